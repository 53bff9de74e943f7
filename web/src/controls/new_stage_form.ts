import type { Param, Stage, StageType } from "fovea/v1/catalog_pb";

import { element, form, placeChildren, refusalLine, setReason, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { changeStream } from "../streams/changes";
import { withAdded } from "../streams/stage_edits";
import {
  isFilledByDaemon,
  isNeededFirst,
  namedParamsHelp,
  paramsThatApply,
} from "../streams/stage_params";
import { NamedParamFields } from "./named_param_fields";
import { ParamControl } from "./param_control";

/** Adds a stage at the end, with any values that it needs from the start. */
export class NewStageForm {
  readonly root: HTMLElement;
  private readonly types = element("select", { ariaLabel: "Type of stage" });
  private readonly add = element(
    "button",
    { ariaLabel: "Add", title: "Add this stage at the end" },
    "Add",
  );
  private readonly help = element("p", { className: "hint" });
  private readonly needed = element("div");
  private readonly named = new NamedParamFields();
  private readonly name = element("input", { type: "text", ariaLabel: "Name of the new stage" });
  private readonly others = element("div");
  private readonly more = element("details", {}, element("summary", {}, "Name and settings"));
  private readonly refusal = refusalLine();
  private readonly controls = new Map<string, ParamControl>();
  private values: Stage["params"] = {};
  private isAdding = false;

  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
  ) {
    this.types.onchange = () => this.reset();
    const name = [element("span", {}, "name"), element("div", {}, this.name)];
    this.more.append(element("div", { className: "param" }, ...name), this.others);
    this.root = form(() => void this.submit());
    this.root.append(element("div", { className: "row" }, this.types, this.add), this.help);
    this.root.append(this.needed, this.named.root, this.more, this.refusal);
  }

  update(): void {
    const names = ["", ...this.daemon.stageTypes.keys()];
    if (names.join() === [...this.types.options].map(({ value }) => value).join()) return;
    this.types.replaceChildren(...names.map((name) => new Option(name || "Add a stage…", name)));
    this.reset();
  }

  private get type(): StageType | undefined {
    return this.daemon.stageTypes.get(this.types.value);
  }

  private reset(): void {
    const { type } = this;
    this.values = {};
    this.controls.clear();
    this.named.clear();
    this.named.root.hidden = namedParamsHelp(type) === undefined;
    this.name.value = "";
    this.more.hidden = !type;
    setText(this.help, type?.help ?? "");
    setReason(this.refusal, "");
    this.showParams();
  }

  private showParams(): void {
    const { type } = this;
    const params = type ? paramsThatApply(type, this.values) : [];
    // Code is written in the stage's own box, once it is there.
    const isOffered = (param: Param) =>
      !param.isAction && !isFilledByDaemon(param) && (!param.isCode || param.isPath);
    const rows = (isNeeded: boolean) =>
      params
        .filter((param) => type && isOffered(param) && isNeededFirst(type, param) === isNeeded)
        .map((param) => this.controlFor(param).root);
    placeChildren(this.needed, rows(true));
    placeChildren(this.others, rows(false));
  }

  private controlFor(param: Param): ParamControl {
    const known = this.controls.get(param.name);
    if (known) return known;
    const control = new ParamControl(param, (value) => {
      this.values[param.name] = value;
      this.showParams();
      return Promise.resolve("");
    });
    for (const input of control.root.querySelectorAll("[aria-label]")) {
      input.ariaLabel = `${param.name} of the new stage`;
    }
    if (param.defaultValue) control.update(param.defaultValue);
    this.controls.set(param.name, control);
    return control;
  }

  private async submit(): Promise<void> {
    if (this.isAdding) return;
    this.isAdding = true;
    const error = await this.send();
    this.isAdding = false;
    if (error) {
      setReason(this.refusal, error);
      this.refusal.scrollIntoView({ block: "nearest" });
    } else {
      this.types.value = "";
      this.reset();
    }
  }

  private async send(): Promise<string> {
    const { type } = this;
    if (!type) return "Choose a type of stage first.";
    const params = { ...this.values };
    if (!this.named.isEmpty) {
      const param = this.named.read(type.params.map(({ name }) => name));
      if (typeof param === "string") return param;
      params[param.name] = param.value;
    }
    const name = this.name.value.trim();
    return changeStream(this.daemon, this.stream, {
      label: `Add ${name || type.name}`,
      stages: (stages) => withAdded(stages, type, params, name),
    });
  }
}
