import type { Stage } from "fovea/v1/catalog_pb";

import { element } from "../dom";
import type { Daemon } from "../link/daemon";
import { ParamControl } from "./param_control";

/** The controls of one stage, built from what the catalogue says of its type. */
export class StagePanel {
  readonly root = element("section", { className: "stage" });
  private readonly controls = new Map<string, ParamControl>();

  constructor(daemon: Daemon, stream: string, stage: Stage) {
    const type = daemon.stageTypes.get(stage.type);
    const notes = [];
    if (stage.type !== stage.name) notes.push(stage.type);
    if (stage.input) notes.push(`reads ${stage.input}`);
    const title = element("h3", { title: type?.help ?? "" }, stage.name);
    this.root.append(element("header", {}, title, element("small", {}, notes.join(", "))));
    this.root.ariaLabel = stage.name;

    for (const param of type?.params ?? []) {
      const control = new ParamControl(param, (value) =>
        daemon.setParams(stream, stage.name, { [param.name]: value }),
      );
      this.controls.set(param.name, control);
      this.root.append(control.root);
    }
  }

  update(stage: Stage): void {
    for (const [name, value] of Object.entries(stage.params)) {
      this.controls.get(name)?.update(value);
    }
  }
}
