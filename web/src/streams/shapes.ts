// The shapes that a stage takes as text, such as "circle(40, 40, 15) grid(12, 8, 36)". They count
// the pixels of the stage's input, whose centres are at integers.
import { ParamType, type Stage } from "fovea/v1/catalog_pb";

import { cornersOf, type Point, rectBetween } from "./mapping";

export const SHAPE_KINDS = ["rect", "circle", "ellipse", "polygon"] as const;
export type ShapeKind = (typeof SHAPE_KINDS)[number];

export interface RegionShape {
  kind: ShapeKind;
  numbers: number[];
  /** Columns, rows and the steps between them; empty if the shape is not repeated. */
  grid: number[];
}

const ELLIPSE_VERTICES = 48;
const RADIANS_PER_DEGREE = Math.PI / 180;

/** The parameters whose help says that they take a shape. */
export function shapeNames({ declaredParams }: Stage): string[] {
  return declaredParams
    .filter(({ type, help }) => type === ParamType.TEXT && help.startsWith("rect("))
    .map(({ name }) => name);
}

/** The daemon has checked the text. Absent for the whole image. */
export function shapeIn(stage: Stage, name: string): RegionShape | undefined {
  const given = stage.params[name]?.kind;
  const [shape = "", grid = ""] = given?.case === "text" ? given.value.split(/grid/i) : [];
  const wordsOf = (text: string) => text.split(/[\s,;()[\]]+/).filter(Boolean);
  const [word = "", ...numbers] = wordsOf(shape.toLowerCase());
  const kind = SHAPE_KINDS.find((each) => word.startsWith(each));
  return kind && { kind, numbers: numbers.map(Number), grid: wordsOf(grid).map(Number) };
}

export function shapeText({ kind, numbers, grid }: RegionShape): string {
  const text = `${kind}(${numbers.map((number) => Number(number.toFixed(2))).join(", ")})`;
  return grid.length > 0 ? `${text} grid(${grid.join(", ")})` : text;
}

/** A circle is dragged from its centre, and the others from corner to corner. */
export function shapeBetween(kind: ShapeKind, from: Point, to: Point): RegionShape {
  const box = rectBetween(from, to);
  if (kind === "polygon") return polygonThrough(cornersOf(box));
  if (kind === "rect") {
    const edge = (place: number) => Math.round(place + 0.5);
    const [left, top] = [edge(box.left), edge(box.top)];
    const size = [edge(box.right) - left, edge(box.bottom) - top].map((side) => Math.max(side, 1));
    return { kind, numbers: [left, top, ...size], grid: [] };
  }
  const [a, b] = [box.width / 2, box.height / 2];
  const numbers = kind === "circle"
    ? [tenths(from.x), tenths(from.y), length(2 * a, 2 * b)]
    : [tenths(box.x + a), tenths(box.y + b), length(a, 0), length(b, 0), 0];
  return { kind, numbers, grid: [] };
}

export function polygonThrough(vertices: Point[]): RegionShape {
  const numbers = vertices.flatMap(({ x, y }) => [tenths(x), tenths(y)]);
  return { kind: "polygon", numbers, grid: [] };
}

/** By whole pixels, so that it keeps covering as many. */
export function moved(shape: RegionShape, by: Point): RegionShape {
  const steps = [Math.round(by.x), Math.round(by.y)];
  const stepAt = (index: number) => steps[shape.kind === "polygon" ? index % 2 : index] ?? 0;
  return { ...shape, numbers: shape.numbers.map((number, index) => number + stepAt(index)) };
}

/** One for each copy in its grid. */
export function outlinesOf(shape: RegionShape): Point[][] {
  const first = verticesOf(shape);
  const [columns = 1, rows = 1, stepX = 0, stepY = stepX] = shape.grid;
  return Array.from({ length: columns * rows }, (_, index) => {
    const [right, down] = [(index % columns) * stepX, Math.floor(index / columns) * stepY];
    return first.map(({ x, y }) => ({ x: x + right, y: y + down }));
  });
}

/** The points that reshape it. A polygon's vertices are followed by the middles of its edges. */
export function handlesOf(shape: RegionShape): Point[] {
  if (shape.kind === "circle") return [onEllipse(shape, 0)];
  if (shape.kind === "ellipse") return [onEllipse(shape, 0), onEllipse(shape, Math.PI / 2)];
  const vertices = verticesOf(shape);
  if (shape.kind === "rect") return vertices;
  const middles = vertices.map(({ x, y }, index) => {
    const next = vertices[(index + 1) % vertices.length] ?? { x, y };
    return { x: (x + next.x) / 2, y: (y + next.y) / 2 };
  });
  return [...vertices, ...middles];
}

/** An ellipse's first handle also turns it, and the middle of an edge becomes a new vertex. */
export function reshaped(shape: RegionShape, handle: number, to: Point): RegionShape {
  const { kind, grid } = shape;
  const vertices = verticesOf(shape);
  if (kind === "rect") return { ...shapeBetween(kind, vertices[(handle + 2) % 4] ?? to, to), grid };
  if (kind === "polygon") {
    if (handle < vertices.length) vertices[handle] = to;
    else vertices.splice(handle - vertices.length + 1, 0, to);
    return { ...polygonThrough(vertices), grid };
  }
  const [x = 0, y = 0, a = 0, b = 0, angle = 0] = shape.numbers;
  const radius = length(to.x - x, to.y - y);
  if (kind === "circle") return { kind, numbers: [x, y, radius], grid };
  const turned = tenths(Math.atan2(to.y - y, to.x - x) / RADIANS_PER_DEGREE);
  const axes = handle === 0 ? [radius, b, turned] : [a, radius, angle];
  return { kind, numbers: [x, y, ...axes], grid };
}

/** Absent unless the handle is a vertex that a polygon can spare. */
export function withoutVertex(shape: RegionShape, handle: number): RegionShape | undefined {
  const count = shape.numbers.length / 2;
  if (shape.kind !== "polygon" || handle >= count || count <= 3) return undefined;
  return { ...shape, numbers: shape.numbers.filter((_, index) => index >> 1 !== handle) };
}

export function contains(outline: Point[], { x, y }: Point): boolean {
  const crossings = outline.filter((from, index) => {
    const to = outline[(index + 1) % outline.length] ?? from;
    if (from.y <= y === to.y <= y) return false;
    return from.x + ((y - from.y) * (to.x - from.x)) / (to.y - from.y) <= x;
  });
  return crossings.length % 2 === 1;
}

export function verticesOf(shape: RegionShape): Point[] {
  const { kind, numbers } = shape;
  if (kind === "polygon") return pairsOf(numbers);
  const [left = 0, top = 0, width = 0, height = 0] = numbers;
  if (kind === "rect") return cornersOf(new DOMRect(left - 0.5, top - 0.5, width, height));
  return Array.from({ length: ELLIPSE_VERTICES }, (_, index) =>
    onEllipse(shape, (2 * Math.PI * index) / ELLIPSE_VERTICES),
  );
}

/** From the x and y of each point in turn. */
export function pairsOf(numbers: number[]): Point[] {
  return Array.from({ length: numbers.length / 2 }, (_, index) => ({
    x: numbers[2 * index] ?? NaN,
    y: numbers[2 * index + 1] ?? NaN,
  }));
}

function onEllipse({ numbers }: RegionShape, phase: number): Point {
  const [x = 0, y = 0, a = 0, b = a, angleDeg = 0] = numbers;
  const [along, across] = [a * Math.cos(phase), b * Math.sin(phase)];
  const angle = angleDeg * RADIANS_PER_DEGREE;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { x: x + along * cos - across * sin, y: y + along * sin + across * cos };
}

function tenths(value: number): number {
  return Math.round(10 * value) / 10;
}

/** At least a pixel. */
function length(dx: number, dy: number): number {
  return Math.max(tenths(Math.hypot(dx, dy)), 1);
}
