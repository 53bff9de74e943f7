import type { Stage, StreamInfo } from "fovea/v1/catalog_pb";

import { element, placeChildren } from "../dom";
import type { Daemon } from "../link/daemon";
import { controlOnly } from "./control_only";
import { NewStageForm } from "./new_stage_form";
import { StagePanel } from "./stage_panel";
import type { MakeStageTool } from "./stage_tool";
import { TomlExport } from "./toml_export";

const VIEW_ONLY = "Your token may only view. Changes need one with the control role.";

/** The controls of all of a stream's stages, and those that change the list. */
export class StageList {
  readonly root: HTMLElement;
  private readonly viewOnly = element("p", { className: "stage hint", role: "note" }, VIEW_ONLY);
  private readonly list = element("div", { tabIndex: -1 });
  private readonly newStage: NewStageForm;
  private readonly toml: TomlExport;
  /** A panel lasts as long as its stage, and so do the focus and the text within it. */
  private panels = new Map<string, StagePanel>();
  private version = "";

  constructor(
    private readonly daemon: Daemon,
    { name }: StreamInfo,
    private readonly tools: MakeStageTool[] = [],
  ) {
    this.newStage = new NewStageForm(daemon, name);
    this.toml = new TomlExport(daemon.access, name);
    const footer = element("footer", { className: "stage" }, this.newStage.root, this.toml.root);
    this.root = element("div", {}, this.viewOnly, controlOnly(this.list, footer));
  }

  update(stream: StreamInfo): void {
    this.viewOnly.hidden = this.daemon.access.role !== "view";
    const panelFor = (stage: Stage) =>
      this.panels.get(keyOf(stage)) ?? new StagePanel(this.daemon, stream.name, stage, this.tools);
    this.panels = new Map(stream.stages.map((stage) => [keyOf(stage), panelFor(stage)]));
    placeChildren(this.list, [...this.panels.values()].map(({ root }) => root));
    for (const stage of stream.stages) this.panels.get(keyOf(stage))?.update(stream, stage);
    this.newStage.update();

    const version = [stream.restarts, stream.revision].join();
    if (version !== this.version) this.toml.hide();
    this.version = version;
  }
}

function keyOf({ name, type }: Stage): string {
  return `${name}/${type}`;
}
