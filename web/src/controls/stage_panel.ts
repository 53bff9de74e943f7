import type { Stage } from "fovea/v1/catalog_pb";

import { button, element, refusalLine } from "../dom";
import type { IconName } from "../icons";
import type { Daemon } from "../link/daemon";
import { inputOf, SOURCE, withInput, withMoved, withRemoved } from "../streams/stage_edits";
import { ParamControl } from "./param_control";

/** Changes the list of stages, and shows a refusal in `refusal`. */
export type EditStages = (edit: (stages: Stage[]) => Stage[], refusal: HTMLElement) => void;

/** The controls of one stage, built from what the catalogue says of its type. */
export class StagePanel {
  readonly root: HTMLElement;
  private readonly controls = new Map<string, ParamControl>();
  private readonly refusal = refusalLine();
  private readonly input = element("select", { ariaLabel: "input" });
  private inputInForce = "";

  constructor(
    daemon: Daemon,
    stream: string,
    private readonly stage: Stage,
    stages: Stage[],
    private readonly edit: EditStages,
  ) {
    const type = daemon.stageTypes.get(stage.type);
    const title = element("h3", { title: type?.help ?? "" }, stage.name, " ");
    if (stage.type !== stage.name) title.append(element("small", {}, stage.type));
    const header = element("header", {}, title, ...this.buttons(stages));
    this.root = element("section", { className: "stage", ariaLabel: stage.name });
    this.root.append(header, this.refusal);
    if (stage !== stages[0]) this.root.append(this.inputRow(stages));

    for (const param of type?.params ?? []) {
      const control = new ParamControl(param, async (edited) => {
        const value = { stream, stage: stage.name, params: { [param.name]: edited } };
        return (await daemon.command({ case: "setParams", value })).error;
      });
      this.controls.set(param.name, control);
      this.root.append(control.root);
    }
  }

  update(stage: Stage): void {
    if (this.refusal.textContent) this.input.value = this.inputInForce;
    for (const [name, value] of Object.entries(stage.params)) {
      this.controls.get(name)?.update(value);
    }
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
