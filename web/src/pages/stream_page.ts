import type { StreamInfo } from "fovea/v1/catalog_pb";

import { mayPush } from "../camera/camera";
import { CameraPanel } from "../camera/camera_panel";
import { SaveBar } from "../controls/save_bar";
import { StageList } from "../controls/stage_list";
import { StaleRefusals } from "../controls/stale_refusals";
import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import { COLOR_MAPS, CONTRASTS } from "../pixels/tone";
import { Playback } from "../playback/playback";
import { PlotPanel } from "../plots/plot_panel";
import { SinkPanel } from "../rig/sink_panel";
import { SourcePanel } from "../rig/source_panel";
import { changeRoute, currentRoute, linkToPage, oneOf } from "../route";
import { RouteField } from "../route_field";
import { outputNames, tracksEllipse } from "../streams/kinds";
import type { Point } from "../streams/mapping";
import { canClearRegion, setRegion } from "../streams/region";
import { ColorPicker } from "../tools/color_picker";
import { ToolHolder } from "../tools/picture_tool";
import { RegionControls } from "../tools/region_controls";
import { toolMaker } from "../tools/stage_tools";
import { defaultDisplay } from "../views/frame_view";
import type { InspectorState } from "../views/inspector";
import { detailsInRoute } from "./mark_buttons";
import { OutputStrip } from "./output_strip";
import type { Page } from "./page";
import { Panes } from "./panes";
import { StreamStatus } from "./stream_status";
import { type Actions, Toolbar } from "./toolbar";

const REGION_ADVICE = "Drag over the picture, or zoom in and press Enter to take what is in view.";

/** One stream up close: its pictures and plots, beside the controls of its stages. */
export class StreamPage implements Page, Actions {
  readonly root: HTMLElement;
  private readonly state: InspectorState = {
    ...defaultDisplay(),
    isPickingRegion: false,
    tools: new ToolHolder({
      shown: () => this.shown,
      focusPicture: (output) => this.panes.focus(this.shown.indexOf(output)),
      update: () => this.update(),
    }),
    showsGuide: false,
    onRegion: (output, region) => void this.setRegion(output, region),
  };
  private readonly status = new StreamStatus();
  private readonly toolbar: Toolbar;
  private readonly panes: Panes;
  private readonly playback: Playback;
  private readonly strip: OutputStrip;
  private readonly plots: PlotPanel;
  private readonly stages: StageList;
  private readonly source: SourcePanel;
  private readonly sinks: SinkPanel;
  private readonly saveBar: SaveBar;
  private readonly refusals = new StaleRefusals();
  private readonly camera: CameraPanel;
  private readonly cameraButton: HTMLElement;
  /** The outputs that are on show: none, one or two. */
  private shown: string[] = [];
  private readonly zoom = new RouteField("zoom", this.state.viewport);
  private disposed = false;

  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
  ) {
    this.toolbar = new Toolbar(daemon, stream, this);
    this.panes = new Panes(daemon, stream.name, this.state);
    const onShow = () => this.panes.deliveries();
    this.playback = new Playback(daemon, stream, onShow, () => this.update());
    this.toolbar.root.prepend(this.playback.button);
    this.strip = new OutputStrip(daemon);
    this.plots = new PlotPanel(daemon, stream);
    const tools = [RegionControls, ColorPicker].map((kind) =>
      toolMaker(kind, daemon, stream.name, this.state.tools),
    );
    this.stages = new StageList(daemon, stream, tools);
    this.source = new SourcePanel(daemon, stream);
    this.sinks = new SinkPanel(daemon, stream);
    this.saveBar = new SaveBar(daemon, stream.name, () => this.update());
    this.camera = new CameraPanel(daemon, stream.name, (problem) => {
      this.toolbar.showMessage(problem, true);
      this.update();
    });
    this.cameraButton = this.camera.startButton();
    this.panes.addToNotice(this.cameraButton);
    this.panes.root.append(this.toolbar.message);
    this.state.viewport.listeners.add(() => this.zoom.saveSoon());
    this.root = element(
      "div",
      { className: "close-up" },
      this.toolbar.root,
      this.panes.root,
      this.playback.root,
      this.strip.root,
      this.plots.root,
      element("aside", {}, this.status.root, this.camera.root, this.stages.root),
    );
    this.status.root.after(this.source.root);
    this.stages.root.after(this.sinks.root);
    this.status.root.before(this.saveBar.root);
  }

  update(): void {
    if (this.disposed) return;
    const stream = (this.stream = this.daemon.streams.get(this.stream.name) ?? this.stream);
    const { isOn } = this.camera.camera;
    this.followRoute();
    this.state.tools.check();
    if (this.state.tools.active) this.state.isPickingRegion = false;
    this.clearStaleRefusals();
    this.state.showsGuide = isOn && tracksEllipse(stream);
    const offersCamera = mayPush(this.daemon, stream.name);
    this.camera.root.hidden = !isOn && (!offersCamera || this.shown.length === 0);
    this.cameraButton.hidden = isOn || !offersCamera;
    this.panes.root.classList.toggle("picking", this.state.isPickingRegion);
    this.panes.root.classList.toggle("with-tool", this.state.tools.active !== undefined);
    this.toolbar.update(stream, this.shown, this.state);
    this.panes.update(stream, this.shown);
    this.playback.update(stream, this.shown);
    this.strip.update(stream, ...this.shown);
    this.plots.hold(this.playback.isFrozen);
    this.plots.update(stream);
    this.status.update(stream);
    this.source.update(stream);
    this.sinks.update(stream);
    this.stages.update(stream);
    this.saveBar.update(stream);
  }

  dispose(): void {
    this.disposed = true;
    this.zoom.dispose();
    this.playback.dispose();
    this.saveBar.dispose();
    for (const part of [this.panes, this.strip, this.plots, this.camera]) part.dispose();
  }

  press(key: string, event: Event): void {
    this.playback.press(key, event);
    if (key === "[") this.step(-1);
    else if (key === "]") this.step(1);
    else if (key === "c") this.compare();
    else if (key === "m") this.toggleMarks();
    else if (key === "r" && this.daemon.access.role !== "view") this.pickRegion();
    else if (key === "s") this.snapshot();
    else if (key === "p") this.panes.focus();
    else if (key === "Escape" && this.state.tools.active) this.state.tools.putDown();
    else if (key === "Escape" && this.state.isPickingRegion) this.pickRegion();
    else if (key === "Escape") location.hash = linkToPage();
  }

  compare(): void {
    const others = outputNames(this.stream).filter((name) => name !== this.shown[0]);
    changeRoute({ beside: this.shown.length > 1 ? undefined : others.at(-1) });
  }

  toggleMarks(): void {
    changeRoute({ marks: this.state.marks ? "off" : undefined });
  }

  pickRegion(): void {
    this.state.tools.putDown();
    const isPicking = (this.state.isPickingRegion = !this.state.isPickingRegion);
    this.toolbar.showMessage(isPicking ? REGION_ADVICE : "");
    if (isPicking) this.panes.focus();
    this.update();
  }

  clearRegion(): void {
    const output = this.shown.find((each) => canClearRegion(this.stream, each));
    if (output !== undefined) void this.setRegion(output);
  }

  snapshot(): void {
    this.panes.snapshot();
  }

  private step(by: number): void {
    const names = outputNames(this.stream);
    changeRoute({ output: names.at((names.indexOf(this.shown[0] ?? "") + by) % names.length) });
    this.panes.focus();
  }

  private async setRegion(output: string, region?: Point[]): Promise<void> {
    this.state.isPickingRegion = false;
    this.toolbar.showMessage(await setRegion(this.daemon, this.stream, output, region), true);
    this.update();
  }

  private clearStaleRefusals(): void {
    const { daemon, stream, saveBar } = this;
    const state = [daemon.connectionCount, daemon.access.role, stream.restarts, stream.revision];
    if (this.refusals.update(this.root, ...state, saveBar.reloads)) this.toolbar.clearRefusal();
  }

  private followRoute(): void {
    const route = currentRoute();
    const names = outputNames(this.stream);
    const known = (asked?: string) => names.find((name) => name === asked);
    const shown = [known(route.output) ?? names[0], known(route.beside)];
    this.shown = shown.flatMap((name) => name ?? []);
    this.state.marks = route.marks !== "off";
    this.state.details = detailsInRoute();
    this.state.toning = {
      map: oneOf(COLOR_MAPS, route.map),
      contrast: oneOf(CONTRASTS, route.contrast),
    };
    this.zoom.follow();
  }
}
