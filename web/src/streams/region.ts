// Regions of interest: a stage's own `roi_` parameters, or else a crop ahead of all stages.
import { create } from "@bufbuild/protobuf";
import { type Stage, StageSchema, type StreamInfo, ValueSchema } from "fovea/v1/catalog_pb";

import type { Daemon } from "../link/daemon";
import { cornersOf, Mapping, type Point } from "./mapping";
import { inputOf, setStages, SOURCE, withFirst, withRemoved } from "./stage_edits";

/** The stage that the viewer adds to a stream that has no region of its own. */
const CROP = { name: "region", type: "crop" };
const ROI = "roi_";
const SIDES = ["x", "y", "width", "height"] as const;
const UNKNOWN_OUTPUT = { name: "", width: 1, height: 1, space: "", transform: [] };

/** The four parameters of one stage that make a rectangle. */
class RegionParams {
  /** The output whose pixels they count. */
  readonly input;

  /** Without a stage, those of a crop that is yet to be added. */
  constructor(
    { stages, outputs }: StreamInfo,
    readonly stage?: Stage,
    readonly prefix = "",
  ) {
    const input = stage ? inputOf(stages, stage) : SOURCE;
    this.input = outputs.find(({ name }) => name === input) ?? UNKNOWN_OUTPUT;
  }

  /** In source pixels. Absent if it is the whole image. */
  corners(): Point[] | undefined {
    const [x = 0, y = 0, width = 0, height = 0] = SIDES.map((side) =>
      Number(this.stage?.params[this.prefix + side]?.kind.value ?? 0),
    );
    if (x + y + width + height === 0) return undefined;
    const size = [width || this.input.width - x, height || this.input.height - y] as const;
    const mapping = new Mapping(this.input);
    return cornersOf(new DOMRect(x - 0.5, y - 0.5, ...size)).map((at) => mapping.toSource(at));
  }

  /** The rectangle around points of the source, counted from the corner of the input. */
  around(points: Point[]): DOMRect {
    const mapping = new Mapping(this.input);
    const { x, y, width, height } = new DOMQuad(
      ...points.map((point) => mapping.fromSource(point)),
    ).getBounds();
    return new DOMRect(x + 0.5, y + 0.5, width, height);
  }
}

/** Those in the same coordinates as the output `shown`. */
function paramsOn(stream: StreamInfo, shown: string): RegionParams[] {
  const withSides = (prefix: string) =>
    stream.stages
      .filter(({ params }) => SIDES.every((side) => prefix + side in params))
      .map((stage) => new RegionParams(stream, stage, prefix));
  const space = stream.outputs.find(({ name }) => name === shown)?.space;
  const isOnShown = ({ input }: RegionParams) => input.space === space;
  const own = withSides(ROI).filter(isOnShown);
  if (own.length > 0) return own;
  const crop = withSides("").find(({ stage }) => stage?.name === CROP.name);
  return [crop ?? new RegionParams(stream)].filter(isOnShown);
}

/** Those that a drag over `shown` sets: its own stage's, or else the first. */
function editedOn(stream: StreamInfo, shown: string): RegionParams | undefined {
  const all = paramsOn(stream, shown);
  return all.find(({ stage }) => stage?.name === shown) ?? all[0];
}

/** The regions to draw on an output, as their corners in source pixels. */
export function regionsOn(stream: StreamInfo, shown: string): Point[][] {
  const all = paramsOn(stream, shown);
  const own = all.filter(({ stage }) => stage?.name === shown);
  const regions = (own.length > 0 ? own : all).map((params) => params.corners());
  // If any stage looks everywhere, no part of the picture is left out.
  return regions.includes(undefined) ? [] : regions.map((corners) => corners ?? []);
}

export function canSetRegion(stream: StreamInfo, shown: string): boolean {
  return editedOn(stream, shown) !== undefined;
}

export function canClearRegion(stream: StreamInfo, shown: string): boolean {
  return editedOn(stream, shown)?.corners() !== undefined;
}

/** Sets or clears it. Resolves to the reason for a refusal, which is empty on success. */
export async function setRegion(daemon: Daemon, stream: StreamInfo, shown: string, to?: Point[]) {
  const edited = editedOn(stream, shown);
  if (!edited) return `The pixels of ${shown} have no place in the source.`;
  const { stage, prefix, input } = edited;
  const sides = new DOMRect();
  if (to) {
    const { left, top, right, bottom } = edited.around(to);
    sides.x = Math.max(Math.round(left), 0);
    sides.y = Math.max(Math.round(top), 0);
    sides.width = Math.min(Math.round(right), input.width) - sides.x;
    sides.height = Math.min(Math.round(bottom), input.height) - sides.y;
    const holdsPixels = sides.width >= 1 && sides.height >= 1;
    if (!holdsPixels) return `That region holds no pixel of ${input.name}.`;
  } else if (stage && prefix !== ROI) {
    return setStages(daemon, stream, withRemoved(stream.stages, stage.name));
  }
  const params = Object.fromEntries(
    SIDES.map((side) => [
      prefix + side,
      create(ValueSchema, { kind: { case: "integer", value: BigInt(sides[side]) } }),
    ]),
  );
  if (!stage) {
    const crop = create(StageSchema, { ...CROP, params });
    return setStages(daemon, stream, withFirst(stream.stages, crop));
  }
  const value = { stream: stream.name, stage: stage.name, params };
  return (await daemon.command({ case: "setParams", value })).error;
}
