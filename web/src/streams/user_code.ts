// The stages that run user code, which are known by their parameters that are code.
import type { Param, Stage, StageType } from "fovea/v1/catalog_pb";

/** A program has no default code, so one that is added here begins with this. */
export const FIRST_KERNEL = `PARAM_FLOAT(gain, 1, 0, 4, "A factor.")

KERNEL(32, 8)
void process(FRAME_ARGUMENTS) {
  const int x = global_x();
  const int y = global_y();
  float v = read_sample(x, y, 0);
  v *= params.gain;
  write_sample(x, y, 0, v);
}
`;

/** Whether its code is a program, which may come from a `file` and declares its own parameters. */
export function takesProgram(type: StageType | undefined): boolean {
  return type?.params.some(({ name, isCode }) => isCode && name === "file") ?? false;
}

/** Whether it runs a neural network, and so cannot be added without the path of a `model`. */
export function takesModel(type: StageType | undefined): boolean {
  return type?.params.some(({ name, isCode }) => isCode && name === "model") ?? false;
}

/** Whether the daemon fills this parameter in from the stage's `model`. */
export function comesFromModel(type: StageType | undefined, param: Param): boolean {
  return takesModel(type) && ["sha256", "model_labels"].includes(param.name);
}

export function hasFile(stage: Stage, type: StageType | undefined): boolean {
  return takesProgram(type) && Boolean(stage.params.file?.kind.value);
}

/** Whether the daemon fills this parameter in from the stage's `file` or `model`. */
export function comesFromFile(stage: Stage, type: StageType | undefined, param: Param): boolean {
  const isCodeOfFile = param.isCode && param.name === "code" && hasFile(stage, type);
  return isCodeOfFile || comesFromModel(type, param);
}
