import type { Param, Stage, StreamInfo, Value } from "fovea/v1/catalog_pb";

import { button, element, form, placeChildren, refusalLine, setReason } from "../dom";
import type { IconName } from "../icons";
import type { Daemon } from "../link/daemon";
import { changeStream } from "../streams/changes";
import {
  inputOf,
  SOURCE,
  withInput,
  withMoved,
  withoutParam,
  withRemoved,
} from "../streams/stage_edits";
import { isFilledByDaemon, namedParamsHelp, paramsThatApply } from "../streams/stage_params";
import { comesFromFile, hasFile } from "../streams/user_code";
import { CodeControl } from "./code_control";
import { NamedParamFields } from "./named_param_fields";
import { ParamControl } from "./param_control";
import type { MakeStageTool, StageTool } from "./stage_tool";

const FROM_FILE = "Edit its file: the stage reloads when that is saved.";

type Control = ParamControl | CodeControl;

/** The controls of one stage: for the parameters of its type, and for those that it declares. */
export class StagePanel {
  readonly root: HTMLElement;
  /** By `keyOf()` their parameters. */
  private controls = new Map<string, Control>();
  private readonly rows = element("div", { tabIndex: -1 });
  private readonly refusal = refusalLine();
  private readonly input = element("select", { ariaLabel: "input" });
  private readonly inputRow = element(
    "div",
    { className: "param", title: "The image that this stage reads." },
    element("span", {}, "input"),
    element("div", {}, this.input),
  );
  private readonly up: HTMLButtonElement;
  private readonly down: HTMLButtonElement;
  private readonly tools: StageTool[];
  private readonly takesNamedParams: boolean;
  private inputInForce = "";

  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    private stage: Stage,
    tools: MakeStageTool[],
  ) {
    const { name } = stage;
    const type = daemon.stageTypes.get(stage.type);
    const title = element("h3", { title: type?.help ?? "" }, name, " ");
    if (stage.type !== name) title.append(element("small", {}, stage.type));
    this.up = this.action(`Move ${name} up`, "up", (all) => withMoved(all, name, -1));
    this.down = this.action(`Move ${name} down`, "down", (all) => withMoved(all, name, 1));
    const remove = this.action(`Remove ${name}`, "close", (all) => withRemoved(all, name));
    this.input.onchange = () => void this.changeInput(this.input.value);
    this.tools = type ? tools.flatMap((make) => make(stage, type) ?? []) : [];
    this.root = element("section", { className: "stage", ariaLabel: name, tabIndex: -1 });
    this.root.append(element("header", {}, title, this.up, this.down, remove), this.refusal);
    this.root.append(this.inputRow, ...this.tools.map(({ root }) => root), this.rows);
    const help = namedParamsHelp(type);
    this.takesNamedParams = help !== undefined;
    if (help) this.root.append(this.newParamForm(help));
  }

  update(stream: StreamInfo, stage: Stage): void {
    this.stage = stage;
    for (const tool of this.tools) tool.update(stream, stage);
    this.showPlace(stream.stages);
    const type = this.daemon.stageTypes.get(stage.type);
    const params = [...(type ? paramsThatApply(type, stage.params) : []), ...stage.declaredParams];
    this.controls = new Map(params.map((param) => [keyOf(param), this.controlFor(param)]));
    placeChildren(this.rows, [...this.controls.values()].map(({ root }) => root));

    const mayEditCode =
      this.daemon.acceptsCode && this.daemon.access.role !== "view" && !hasFile(stage, type);
    for (const param of params) {
      const control = this.controls.get(keyOf(param));
      const value = stage.params[param.name];
      if (value) control?.update(value);
      if (!(control instanceof CodeControl)) continue;
      control.setEditable(mayEditCode, comesFromFile(stage, type, param) ? FROM_FILE : "");
      control.setNames(params.map(({ name }) => name));
    }
  }

  private showPlace(stages: Stage[]): void {
    const index = stages.indexOf(this.stage);
    const focused = document.activeElement;
    this.up.disabled = this.inputRow.hidden = index === 0;
    this.down.disabled = index === stages.length - 1;
    if ([this.up, this.down].some((each) => each === focused && each.disabled)) this.root.focus();

    const names = [SOURCE, ...stages.slice(0, index).map(({ name }) => name)];
    const input = inputOf(stages, this.stage);
    const isListed = names.join() === [...this.input.options].map(({ value }) => value).join();
    if (!isListed) this.input.replaceChildren(...names.map((name) => new Option(name)));
    if (!isListed || input !== this.inputInForce) this.input.value = this.inputInForce = input;
  }

  private controlFor(param: Param): Control {
    const known = this.controls.get(keyOf(param));
    if (known) return known;
    const apply = (value: Value, gesture?: object) => this.setParam(param.name, value, gesture);
    const control = param.isCode
      ? new CodeControl(param, apply, (name, value) => this.setParam(name, value))
      : new ParamControl(param, apply, isFilledByDaemon(param));
    if (this.takesNamedParams && this.stage.declaredParams.includes(param)) {
      const { name } = this.stage;
      const without = (all: Stage[]) => withoutParam(all, name, param.name);
      const remove = this.action(`Remove ${name}.${param.name}`, "close", without);
      control.root.querySelector("div")?.append(remove);
    }
    return control;
  }

  private setParam(key: string, value: Value, gesture?: object): Promise<string> {
    const stage = this.stage.name;
    const change = { label: `Set ${stage}.${key}`, gesture, stage, params: { [key]: value } };
    return changeStream(this.daemon, this.stream, change);
  }

  private async changeStages(label: string, stages: (all: Stage[]) => Stage[]): Promise<string> {
    const error = await changeStream(this.daemon, this.stream, { label, stages });
    setReason(this.refusal, error);
    return error;
  }

  private async changeInput(input: string): Promise<void> {
    const { name } = this.stage;
    const edit = (all: Stage[]) => withInput(all, name, input);
    if (await this.changeStages(`Set ${name}.input`, edit)) this.input.value = this.inputInForce;
  }

  private action(label: string, icon: IconName, edit: (all: Stage[]) => Stage[]) {
    return button(label, () => void this.changeStages(label, edit), { icon, className: "bare" });
  }

  private newParamForm(help: string): HTMLElement {
    const fields = new NamedParamFields();
    const refusal = refusalLine();
    const submit = async () => {
      const param = fields.read(Object.keys(this.stage.params));
      const error =
        typeof param === "string" ? param : await this.setParam(param.name, param.value);
      setReason(refusal, error);
      if (!error) fields.clear();
    };
    const ariaLabel = `Add a parameter to ${this.stage.name}`;
    fields.root.append(element("button", { ariaLabel, title: help }, "Add"));
    const root = form(() => void submit());
    root.append(fields.root, refusal);
    return root;
  }
}

/** Without the default, which for an `expr` follows the value: a control must outlast a drag. */
function keyOf({ name, type, min, max, choices, help, isCode }: Param): string {
  return JSON.stringify([name, type, min, max, choices, help, isCode]);
}
