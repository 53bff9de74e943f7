import { create } from "@bufbuild/protobuf";
import { type Stage, StageSchema, type StageType, type StreamInfo } from "fovea/v1/catalog_pb";

import type { Daemon } from "../link/daemon";
import { FIRST_KERNEL, takesProgram } from "./user_code";

export const SOURCE = "source";

/** The name of the output that a stage reads. */
export function inputOf(stages: Stage[], stage: Stage): string {
  return stage.input || (stages[stages.indexOf(stage) - 1]?.name ?? SOURCE);
}

/** `texts` are values for its text and choice parameters. */
export function withAdded(
  stages: Stage[],
  stageType: StageType,
  texts: Record<string, string> = {},
): Stage[] {
  const type = stageType.name;
  let name = type;
  const names = new Set(stages.map((stage) => stage.name));
  for (let count = 2; names.has(name); count++) name = `${type}_${count}`;
  const given = takesProgram(stageType) ? { code: FIRST_KERNEL, ...texts } : texts;
  const params = Object.fromEntries(
    Object.entries(given).map(([key, value]) => [key, { kind: { case: "text", value } } as const]),
  );
  return [...stages, create(StageSchema, { name, type, params })];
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
export function normalized(stages: Stage[]): Stage[] {
  const names = [SOURCE, ...stages.map(({ name }) => name)];
  return stages.map((stage, index) =>
    names.slice(0, index).includes(stage.input) ? stage : { ...stage, input: "" },
  );
}

/** Resolves to the reason for a refusal, which is empty on success. */
export async function setStages(daemon: Daemon, stream: StreamInfo, stages: Stage[]) {
  const value = { stream: stream.name, stages, ifRevision: stream.revision };
  return (await daemon.command({ case: "setStages", value })).error;
}
