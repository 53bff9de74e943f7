import { create } from "@bufbuild/protobuf";
import { type Stage, StageSchema, type StageType, type Value } from "fovea/v1/catalog_pb";

import { FIRST_KERNEL, takesProgram } from "./user_code";

export const SOURCE = "source";

/** The name of the output that a stage reads. */
export function inputOf(stages: Stage[], stage: Stage): string {
  return stage.input || (stages[stages.indexOf(stage) - 1]?.name ?? SOURCE);
}

/** Without a name, it gets one from its type. */
export function withAdded(
  stages: Stage[],
  stageType: StageType,
  values: Stage["params"] = {},
  givenName = "",
): Stage[] {
  const type = stageType.name;
  let name = type;
  const names = new Set(stages.map((stage) => stage.name));
  for (let count = 2; names.has(name); count++) name = `${type}_${count}`;
  const needsCode = takesProgram(stageType) && !values.file?.kind.value;
  const code = { kind: { case: "text", value: FIRST_KERNEL } } as const;
  const params = needsCode ? { code, ...values } : values;
  return [...stages, create(StageSchema, { name: givenName || name, type, params })];
}

/** Takes out a parameter that a user has named, and the range of its slider. */
export function withoutParam(stages: Stage[], name: string, key: string): Stage[] {
  const isKept = ([each, { kind }]: [string, Value]) =>
    each !== key && !(each === `${key}_range` && kind.case === "list");
  return stages.map((stage) =>
    stage.name === name
      ? { ...stage, params: Object.fromEntries(Object.entries(stage.params).filter(isKept)) }
      : stage,
  );
}

/** Whatever read the stage reads its input instead. */
export function withRemoved(stages: Stage[], name: string): Stage[] {
  const removed = stages.find((stage) => stage.name === name);
  if (!removed) return stages;
  const bypass = (stage: Stage) =>
    inputOf(stages, stage) === name ? { ...stage, input: inputOf(stages, removed) } : stage;
  return normalized(stages.map(bypass).filter((stage) => stage.name !== name));
}

/** A stage keeps an input that it names, as long as that still comes before it. */
export function withMoved(stages: Stage[], name: string, by: number): Stage[] {
  const moved = normalized(stages);
  const index = moved.findIndex((stage) => stage.name === name);
  if (index >= 0) moved.splice(Math.max(index + by, 0), 0, ...moved.splice(index, 1));
  return normalized(moved);
}

export function withInput(stages: Stage[], name: string, input: string): Stage[] {
  return normalized(stages.map((stage) => (stage.name === name ? { ...stage, input } : stage)));
}

/** Whatever read the source reads the new stage instead. */
export function withFirst(stages: Stage[], first: Stage): Stage[] {
  const follow = (stage: Stage) =>
    stage.input === SOURCE ? { ...stage, input: first.name } : stage;
  return normalized([first, ...stages.map(follow)]);
}

/** Leaves out each input that goes without saying, or that does not come before its reader. */
function normalized(stages: Stage[]): Stage[] {
  const names = [SOURCE, ...stages.map(({ name }) => name)];
  return stages.map((stage, index) =>
    names.slice(0, index).includes(stage.input) ? stage : { ...stage, input: "" },
  );
}
