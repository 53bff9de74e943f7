// Regions of interest: a stage's own `roi_` parameters, or else a crop ahead of all stages.
import { create } from "@bufbuild/protobuf";
import { type Stage, StageSchema, type StreamInfo, type Value } from "fovea/v1/catalog_pb";

import { valueOf } from "../controls/editors";
import type { Daemon } from "../link/daemon";
import { changeStream } from "./changes";
import { cornersOf, Mapping, type Point } from "./mapping";
import { moved, shapeIn, shapeNames, shapeText } from "./shapes";
import { inputOf, SOURCE, withFirst, withRemoved } from "./stage_edits";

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

  /** In the input's pixels. */
  rect(): DOMRect {
    const [x = 0, y = 0, width = 0, height = 0] = this.given();
    return new DOMRect(x, y, width || this.input.width - x, height || this.input.height - y);
  }

  /** In source pixels. Absent if it is the whole image. */
  corners(): Point[] | undefined {
    if (this.given().every((side) => side === 0)) return undefined;
    const mapping = new Mapping(this.input);
    return cornersOf(this.rect()).map(({ x, y }) => mapping.toSource({ x: x - 0.5, y: y - 0.5 }));
  }

  /** The rectangle around points of the source, counted from the corner of the input. */
  around(points: Point[]): DOMRect {
    const mapping = new Mapping(this.input);
    const { x, y, width, height } = new DOMQuad(
      ...points.map((point) => mapping.fromSource(point)),
    ).getBounds();
    return new DOMRect(x + 0.5, y + 0.5, width, height);
  }

  private given(): number[] {
    return SIDES.map((side) => Number(this.stage?.params[this.prefix + side]?.kind.value ?? 0));
  }
}

/** Those in the same coordinates as the output `shown`: the crop, and the stages' own. */
function paramsOn(stream: StreamInfo, shown: string) {
  const space = stream.outputs.find(({ name }) => name === shown)?.space;
  const isOnShown = ({ input }: RegionParams) => input.space === space;
  const withSides = (prefix: string) =>
    stream.stages
      .filter((stage) => hasSides(stage, prefix))
      .map((stage) => new RegionParams(stream, stage, prefix))
      .filter(isOnShown);
  const own = withSides(ROI);
  return {
    crop: withSides("").find(({ stage }) => stage?.name === CROP.name),
    own,
    ofShown: own.find(({ stage }) => stage?.name === shown),
    newCrop: [new RegionParams(stream)].find(isOnShown),
  };
}

/** Those that a drag over `shown` sets. A stage behind the crop cannot reach beyond it. */
function editedOn(stream: StreamInfo, shown: string): RegionParams | undefined {
  const { crop, own, ofShown, newCrop } = paramsOn(stream, shown);
  return ofShown ?? crop ?? own[0] ?? newCrop;
}

/** The innermost that are set, so that each region can be cleared in turn. */
function clearedOn(stream: StreamInfo, shown: string): RegionParams | undefined {
  const { crop, own, ofShown } = paramsOn(stream, shown);
  return (ofShown ? [ofShown] : own).find((params) => params.corners()) ?? crop;
}

/** The regions to draw on an output, as their corners in source pixels. */
export function regionsOn(stream: StreamInfo, shown: string): Point[][] {
  const { crop, own, ofShown } = paramsOn(stream, shown);
  const regions = (ofShown ? [ofShown] : own).map((params) => params.corners());
  // If any stage looks everywhere, only the crop leaves a part of the picture out.
  const isWhole = regions.length === 0 || regions.includes(undefined);
  return (isWhole ? [crop?.corners()] : regions).flatMap((corners) => (corners ? [corners] : []));
}

export function canSetRegion(stream: StreamInfo, shown: string): boolean {
  return editedOn(stream, shown) !== undefined;
}

export function canClearRegion(stream: StreamInfo, shown: string): boolean {
  return clearedOn(stream, shown) !== undefined;
}

/** Sets or clears it. Resolves to the reason for a refusal, which is empty on success. */
export async function setRegion(daemon: Daemon, stream: StreamInfo, shown: string, to?: Point[]) {
  const edited = to ? editedOn(stream, shown) : clearedOn(stream, shown);
  if (!edited) return `The pixels of ${shown} have no place in the source.`;
  const { stage, prefix, input } = edited;
  const sides = to ? clipped(edited.around(to), input) : new DOMRect();
  if (!sides) return `That region holds no pixel of ${input.name}.`;
  const label = to ? "Set the region" : "Clear the region";
  const params = paramsFor(sides, prefix);
  if (stage && prefix === ROI) {
    return changeStream(daemon, stream.name, { label, stage: stage.name, params });
  }
  const stages = (present: Stage[]) => {
    const kept = keptInPlace({ ...stream, stages: present }, edited, to ? sides : undefined);
    if (!to) return withRemoved(kept, CROP.name);
    if (!stage) return withFirst(kept, create(StageSchema, { ...CROP, params }));
    return kept.map((each) => (each.name === CROP.name ? { ...each, params } : each));
  };
  return changeStream(daemon, stream.name, { label, stages });
}

/**
 * The stages for when `crop` changes to `sides`, or goes. Rectangles and shapes that count its
 * pixels stay over the same part of the scene, and a rectangle that it leaves out is cleared.
 */
function keptInPlace(stream: StreamInfo, crop: RegionParams, sides?: DOMRect): Stage[] {
  const [before, after] = [crop.rect(), sides ?? DOMRect.fromRect(crop.input)];
  const by = { x: before.x - after.x, y: before.y - after.y };
  const first = crop.stage?.name ?? SOURCE;
  const geometryOf = (output: string) => {
    const { transform, space } = stream.outputs.find(({ name }) => name === output) ?? {};
    return JSON.stringify([transform, space]);
  };
  const inItsPixels = new Set([first]);
  return stream.stages.map((stage) => {
    if (!inItsPixels.has(inputOf(stream.stages, stage))) return stage;
    if (geometryOf(stage.name) === geometryOf(first)) inItsPixels.add(stage.name);
    const params = { ...stage.params };
    for (const name of shapeNames(stage)) {
      const shape = shapeIn(stage, name);
      if (shape) params[name] = valueOf({ case: "text", value: shapeText(moved(shape, by)) });
    }
    const own = new RegionParams(stream, stage, ROI);
    if (hasSides(stage, ROI) && own.corners()) {
      const { x, y, width, height } = own.rect();
      const shifted = clipped(new DOMRect(x + by.x, y + by.y, width, height), after);
      Object.assign(params, paramsFor(shifted ?? new DOMRect(), ROI));
    }
    return { ...stage, params };
  });
}

function hasSides({ params }: Stage, prefix: string): boolean {
  return SIDES.every((side) => prefix + side in params);
}

/** The whole pixels of an image that a rectangle holds, if any. */
function clipped(rect: DOMRect, image: { width: number; height: number }): DOMRect | undefined {
  const [x, y] = [Math.max(Math.round(rect.left), 0), Math.max(Math.round(rect.top), 0)];
  const width = Math.min(Math.round(rect.right), image.width) - x;
  const height = Math.min(Math.round(rect.bottom), image.height) - y;
  return width >= 1 && height >= 1 ? new DOMRect(x, y, width, height) : undefined;
}

function paramsFor(sides: DOMRect, prefix: string): Record<string, Value> {
  return Object.fromEntries(
    SIDES.map((side) => [prefix + side, valueOf({ case: "integer", value: BigInt(sides[side]) })]),
  );
}
