import type { Stage, Value } from "fovea/v1/catalog_pb";

import { valueOf } from "../controls/editors";
import { type RegionShape, shapeIn, shapeNames, shapeText } from "../streams/shapes";
import type { ToolTarget } from "./stage_tools";

/** A stage that is given no region has this one, which is the whole image. */
const DEFAULT_NAME = "roi";

/** A stage's regions, and the changes to them. Each change resolves to whether it was made. */
export class RegionList {
  constructor(private readonly target: ToolTarget) {}

  names(): string[] {
    const stage = this.target.stage();
    return stage ? shapeNames(stage) : [];
  }

  shape(name: string): RegionShape | undefined {
    const stage = this.target.stage();
    return stage && shapeIn(stage, name);
  }

  /** The first region that is drawn takes the place of the default one. */
  nextName(): string {
    const names = this.names();
    if (names.join() === DEFAULT_NAME && !this.shape(DEFAULT_NAME)) return DEFAULT_NAME;
    let name = DEFAULT_NAME;
    for (let count = 2; names.includes(name); count++) name = `${DEFAULT_NAME}_${count}`;
    return name;
  }

  set(name: string, shape: RegionShape, done: string): Promise<boolean> {
    const value = valueOf({ case: "text", value: shapeText(shape) });
    const label = `${this.names().includes(name) ? "Change" : "Draw"} ${name}`;
    return this.edit(label, done, (params) => [...params, [name, value]]);
  }

  async rename(name: string, to: string): Promise<boolean> {
    if (Object.hasOwn(this.target.stage()?.params ?? {}, to)) {
      this.target.say(`${this.target.name} has a '${to}' already.`, true);
      return false;
    }
    return this.edit(`Rename ${name}`, "", (params) =>
      params.map(([key, value]) => [key === name ? to : key, value]),
    );
  }

  remove(name: string): Promise<boolean> {
    return this.edit(`Delete ${name}`, "", (params) => params.filter(([key]) => key !== name));
  }

  private edit(
    label: string,
    done: string,
    edited: (params: [string, Value][]) => [string, Value][],
  ): Promise<boolean> {
    const changed = (stage: Stage) =>
      stage.name === this.target.name
        ? { ...stage, params: Object.fromEntries(edited(Object.entries(stage.params))) }
        : stage;
    return this.target.change({ label, stages: (stages) => stages.map(changed) }, done);
  }
}
