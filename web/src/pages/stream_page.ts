import type { StreamInfo } from "fovea/v1/catalog_pb";

import { StagePanel } from "../controls/stage_panel";
import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import { currentRoute } from "../route";
import { stageListKey } from "../stage_list";
import { outputNames, previewOutput, Screen } from "../views/screen";
import { OutputTabs } from "./output_tabs";
import type { Page } from "./page";
import { StreamStatus } from "./stream_status";

const VIEW_ONLY = "Your token may only view. Changing parameters needs one with the control role.";

/** One stream up close: any of its outputs, beside the controls of its stages. */
export class StreamPage implements Page {
  readonly root: HTMLElement;
  private readonly name: string;
  private readonly screen: Screen;
  private readonly tabs = new OutputTabs();
  private readonly status = new StreamStatus();
  private readonly viewOnly = element(
    "section",
    { className: "stage", role: "note" },
    element("small", {}, VIEW_ONLY),
  );
  private readonly stages = element("div");
  private panels = new Map<string, StagePanel>();
  private panelsKey?: string;

  constructor(
    private readonly daemon: Daemon,
    stream: StreamInfo,
  ) {
    this.name = stream.name;
    this.screen = new Screen(daemon, "close");
    this.root = element(
      "div",
      { className: "close-up" },
      element("div", { className: "picture" }, this.screen.root, this.tabs.root),
      element("aside", {}, this.status.root, this.viewOnly, this.stages),
    );
  }

  update(): void {
    const stream = this.daemon.streams.get(this.name);
    if (!stream) return;
    const asked = currentRoute().output;
    const output = outputNames(stream).find((name) => name === asked) ?? previewOutput(stream);
    this.screen.show(stream, output);
    this.tabs.update(stream, output);
    this.status.update(stream);
    this.viewOnly.hidden = this.daemon.access.role !== "view" || stream.stages.length === 0;
    this.followStageList(stream);
    for (const stage of stream.stages) this.panels.get(stage.name)?.update(stage);
  }

  dispose(): void {
    this.screen.dispose();
  }

  private followStageList(stream: StreamInfo): void {
    const key = stageListKey(stream);
    if (key === this.panelsKey) return;
    this.panelsKey = key;
    this.panels = new Map(
      stream.stages.map((stage) => [stage.name, new StagePanel(this.daemon, stream.name, stage)]),
    );
    this.stages.replaceChildren(...[...this.panels.values()].map((panel) => panel.root));
  }
}
