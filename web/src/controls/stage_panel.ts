import type { Param, Stage, StreamInfo, Value } from "fovea/v1/catalog_pb";

import { button, element, refusalLine } from "../dom";
import type { IconName } from "../icons";
import type { Daemon } from "../link/daemon";
import { comesFromFile, comesFromModel, hasFile } from "../streams/user_code";
import { inputOf, SOURCE, withInput, withMoved, withRemoved } from "../streams/stage_edits";
import { CodeControl } from "./code_control";
import { ParamControl } from "./param_control";
import type { MakeStageTool, StageTool } from "./stage_tool";

/** Changes the list of stages, and shows a refusal in `refusal`. */
export type EditStages = (edit: (stages: Stage[]) => Stage[], refusal: HTMLElement) => void;

const FROM_FILE = "Edit its file: the stage reloads when that is saved.";

/** The controls of one stage: for the parameters of its type, and for those that it declares. */
export class StagePanel {
  readonly root: HTMLElement;
  /** By `keyOf()` their parameters. */
  private readonly controls = new Map<string, ParamControl | CodeControl>();
  private readonly rows = element("div");
  private readonly refusal = refusalLine();
  private readonly input = element("select", { ariaLabel: "input" });
  private readonly tools: StageTool[];
  private inputInForce = "";

  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    private readonly stage: Stage,
    stages: Stage[],
    private readonly edit: EditStages,
    tools: MakeStageTool[],
  ) {
    const type = daemon.stageTypes.get(stage.type);
    const title = element("h3", { title: type?.help ?? "" }, stage.name, " ");
    if (stage.type !== stage.name) title.append(element("small", {}, stage.type));
    const header = element("header", {}, title, ...this.buttons(stages));
    this.root = element("section", { className: "stage", ariaLabel: stage.name });
    this.root.append(header, this.refusal);
    if (stage !== stages[0]) this.root.append(this.inputRow(stages));
    this.tools = type ? tools.flatMap((make) => make(stage, type) ?? []) : [];
    this.root.append(...this.tools.map(({ root }) => root), this.rows);
  }

  update(stream: StreamInfo, stage: Stage): void {
    for (const tool of this.tools) tool.update(stream, stage);
    if (this.refusal.textContent) this.input.value = this.inputInForce;
    const { stageTypes, acceptsCode, access } = this.daemon;
    const type = stageTypes.get(stage.type);
    const fixed = type?.params.filter((param) => !comesFromModel(type, param)) ?? [];
    const params = [...fixed, ...stage.declaredParams];
    const mayEditCode = acceptsCode && access.role === "control" && !hasFile(stage, type);
    this.removeControlsBut(params);
    params.forEach((param, index) => {
      const control = this.controlFor(param);
      const place = this.rows.children.item(index);
      if (place !== control.root) this.rows.insertBefore(control.root, place);
      const value = stage.params[param.name];
      if (value) control.update(value);
      if (!(control instanceof CodeControl)) return;
      control.setEditable(mayEditCode, comesFromFile(stage, type, param) ? FROM_FILE : "");
    });
  }

  private removeControlsBut(params: Param[]): void {
    const kept = new Set(params.map(keyOf));
    for (const [key, control] of this.controls) {
      if (kept.has(key)) continue;
      control.root.remove();
      this.controls.delete(key);
    }
  }

  private controlFor(param: Param): ParamControl | CodeControl {
    const apply = async (edited: Value) => {
      const params = { [param.name]: edited };
      const value = { stream: this.stream, stage: this.stage.name, params };
      return (await this.daemon.command({ case: "setParams", value })).error;
    };
    const control =
      this.controls.get(keyOf(param)) ??
      (param.isCode ? new CodeControl(param, apply) : new ParamControl(param, apply));
    this.controls.set(keyOf(param), control);
    return control;
  }

  private buttons(stages: Stage[]): HTMLElement[] {
    const { name } = this.stage;
    const action = (label: string, icon: IconName, edit: (stages: Stage[]) => Stage[]) =>
      button(label, () => this.edit(edit, this.refusal), { icon, className: "bare" });
    const up = action(`Move ${name} up`, "up", (all) => withMoved(all, name, -1));
    const down = action(`Move ${name} down`, "down", (all) => withMoved(all, name, 1));
    up.disabled = this.stage === stages[0];
    down.disabled = this.stage === stages.at(-1);
    return [up, down, action(`Remove ${name}`, "close", (all) => withRemoved(all, name))];
  }

  private inputRow(stages: Stage[]): HTMLElement {
    const { input, stage } = this;
    const earlier = stages.slice(0, stages.indexOf(stage)).map(({ name }) => name);
    input.append(...[SOURCE, ...earlier].map((name) => new Option(name)));
    input.value = this.inputInForce = inputOf(stages, stage);
    input.onchange = () => {
      this.edit((all) => withInput(all, stage.name, input.value), this.refusal);
    };
    const row = { className: "param", title: "The image that this stage reads." };
    return element("div", row, element("span", {}, "input"), element("div", {}, input));
  }
}

/** Without the default, which for an `expr` follows the value: a control must outlast a drag. */
function keyOf({ name, type, min, max, choices, help, isCode }: Param): string {
  return JSON.stringify([name, type, min, max, choices, help, isCode]);
}
