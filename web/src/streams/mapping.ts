// The way between an image's pixels and the source's, as `transform` and `lens` describe it.
import { type Lens, LensModel } from "fovea/v1/image_pb";

export interface Point {
  x: number;
  y: number;
}

const IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1];
const NOWHERE = { x: NaN, y: NaN };
const NEWTON_STEPS = 20;
const CONVERGED_PIXELS = 0.01;

/** Pixel centres are at integers. Plain numbers, since a DOMMatrix is too slow for many marks. */
export class Mapping {
  private readonly matrix: number[];
  private readonly inverse: number[];
  private readonly lens?: Lens;

  constructor({ transform, lens }: { transform: number[]; lens?: Lens }) {
    this.matrix = transform.length === IDENTITY.length ? transform : IDENTITY;
    this.inverse = inverted(this.matrix);
    this.lens = lens;
  }

  toSource(point: Point): Point {
    const { lens } = this;
    if (!lens) return project(this.matrix, point);
    return project(lens.after, distort(lens, project(lens.before, point)));
  }

  /** NaN behind the horizon, and beyond all that the lens reaches. */
  fromSource(point: Point): Point {
    if (!this.lens) return project(this.inverse, point);
    let { x, y } = project(this.inverse, point);
    for (let step = 0; step < NEWTON_STEPS; step++) {
      const at = this.toSource({ x, y });
      const miss = between(at, point);
      if (Math.hypot(miss.x, miss.y) < CONVERGED_PIXELS) return { x, y };
      const right = between(at, this.toSource({ x: x + 1, y }));
      const down = between(at, this.toSource({ x, y: y + 1 }));
      const determinant = right.x * down.y - right.y * down.x;
      x += (down.y * miss.x - down.x * miss.y) / determinant;
      y += (right.x * miss.y - right.y * miss.x) / determinant;
    }
    return NOWHERE;
  }
}

export function rectBetween(a: Point, b: Point): DOMRect {
  const [width, height] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
  return new DOMRect(Math.min(a.x, b.x), Math.min(a.y, b.y), width, height);
}

/** In order round the rectangle. */
export function cornersOf({ left, top, right, bottom }: DOMRect): Point[] {
  return [
    { x: left, y: top },
    { x: right, y: top },
    { x: right, y: bottom },
    { x: left, y: bottom },
  ];
}

function between(from: Point, to: Point): Point {
  return { x: to.x - from.x, y: to.y - from.y };
}

function project(m: number[], { x, y }: Point): Point {
  const row = (at: number) => (m[at] ?? 0) * x + (m[at + 1] ?? 0) * y + (m[at + 2] ?? 0);
  const w = row(6);
  return w > 0 ? { x: row(0) / w, y: row(3) / w } : NOWHERE;
}

function inverted(m: number[]): number[] {
  const at = (row: number, column: number) => m[(row % 3) * 3 + (column % 3)] ?? 0;
  const cofactor = (row: number, column: number) =>
    at(row + 1, column + 1) * at(row + 2, column + 2) -
    at(row + 1, column + 2) * at(row + 2, column + 1);
  const determinant = [0, 1, 2].reduce((sum, row) => sum + at(row, 0) * cofactor(row, 0), 0);
  return m.map((_, index) => cofactor(index % 3, Math.floor(index / 3)) / determinant);
}

function distort({ model, coefficients }: Lens, { x, y }: Point): Point {
  const r2 = x * x + y * y;
  // The sum of these coefficients times value, value squared and so on.
  const series = (value: number, ...indexes: number[]) =>
    indexes.reduceRight((sum, index) => (sum + (coefficients[index] ?? 0)) * value, 0);
  if (model === LensModel.FISHEYE) {
    const angle = Math.atan(Math.sqrt(r2));
    const scale = r2 > 0 ? (angle * (1 + series(angle * angle, 0, 1, 2, 3))) / Math.sqrt(r2) : 1;
    return { x: x * scale, y: y * scale };
  }
  const [, , p1 = 0, p2 = 0] = coefficients;
  const radial = (1 + series(r2, 0, 1, 4)) / (1 + series(r2, 5, 6, 7));
  return {
    x: x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + series(r2, 8, 9),
    y: y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + series(r2, 10, 11),
  };
}
