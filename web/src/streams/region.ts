// The region of interest: the pupil stage's own, or else a crop ahead of all stages.
import { create } from "@bufbuild/protobuf";
import { type Stage, StageSchema, type StreamInfo, ValueSchema } from "fovea/v1/catalog_pb";

import type { Daemon } from "../link/daemon";
import { inputOf, setStages, SOURCE, withFirst, withRemoved } from "./stage_edits";

const CROP_NAME = "region";
const SIDES = ["x", "y", "width", "height"] as const;

interface Holder {
  stage?: Stage;
  /** Comes before the names of the four parameters. */
  prefix: string;
  /** The output whose pixels they count. */
  input: string;
}

function holderOf({ stages }: StreamInfo): Holder {
  const pupil = stages.find(({ type }) => type === "pupil");
  const stage = pupil ?? stages.find(({ name, type }) => name === CROP_NAME && type === "crop");
  return { stage, prefix: pupil ? "roi_" : "", input: stage ? inputOf(stages, stage) : SOURCE };
}

function numberOf(stage: Stage, param: string): number {
  return Number(stage.params[param]?.kind.value ?? 0);
}

function sizeOf({ outputs }: StreamInfo, output: string): { width: number; height: number } {
  return outputs.find(({ name }) => name === output) ?? { width: 1, height: 1 };
}

/** From an output's pixels to the source's, both counted from their corners. */
function toSource(stream: StreamInfo, output: string): DOMMatrix {
  const stage = stream.stages.find(({ name }) => name === output);
  if (!stage) return new DOMMatrix();
  const input = inputOf(stream.stages, stage);
  const matrix = toSource(stream, input);
  if (stage.type === "crop") return matrix.translate(numberOf(stage, "x"), numberOf(stage, "y"));
  const [from, to] = [sizeOf(stream, input), sizeOf(stream, output)];
  return matrix.scale(from.width / to.width, from.height / to.height);
}

function mapped({ x, y, width, height }: DOMRect, matrix: DOMMatrix): DOMRect {
  const corner = matrix.transformPoint({ x, y });
  return new DOMRect(corner.x, corner.y, width * matrix.a, height * matrix.d);
}

/** In source pixels, counted from their corners. */
export function regionOf(stream: StreamInfo): DOMRect | undefined {
  const { stage, prefix, input } = holderOf(stream);
  if (!stage) return undefined;
  const [x = 0, y = 0, width = 0, height = 0] = SIDES.map((side) => numberOf(stage, prefix + side));
  if (x + y + width + height === 0) return undefined;
  const whole = sizeOf(stream, input);
  const region = new DOMRect(x, y, width || whole.width - x, height || whole.height - y);
  return mapped(region, toSource(stream, input));
}

/** Sets or clears it. Resolves to the reason for a refusal, which is empty on success. */
export async function setRegion(daemon: Daemon, stream: StreamInfo, region?: DOMRect) {
  const { stage, prefix, input } = holderOf(stream);
  const sides = new DOMRect();
  if (region) {
    const { left, top, right, bottom } = mapped(region, toSource(stream, input).inverse());
    const whole = sizeOf(stream, input);
    sides.x = Math.max(Math.round(left), 0);
    sides.y = Math.max(Math.round(top), 0);
    sides.width = Math.min(Math.round(right), whole.width) - sides.x;
    sides.height = Math.min(Math.round(bottom), whole.height) - sides.y;
    if (sides.width < 1 || sides.height < 1) return `That region holds no pixel of ${input}.`;
  } else if (stage?.type === "crop") {
    return setStages(daemon, stream, withRemoved(stream.stages, stage.name));
  }
  const params = Object.fromEntries(
    SIDES.map((side) => [
      prefix + side,
      create(ValueSchema, { kind: { case: "integer", value: BigInt(sides[side]) } }),
    ]),
  );
  if (!stage) {
    const crop = create(StageSchema, { name: CROP_NAME, type: "crop", params });
    return setStages(daemon, stream, withFirst(stream.stages, crop));
  }
  const value = { stream: stream.name, stage: stage.name, params };
  return (await daemon.command({ case: "setParams", value })).error;
}
