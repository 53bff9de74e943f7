// The outline of each row of a table on the screen. None covers the middle of what it marks.
import { type ColumnRole, Shape } from "fovea/v1/table_pb";

import type { Rows } from "../results/tables";
import { cornersOf } from "../streams/mapping";
import type { Axes, Placement, Point } from "./placement";
import { tracePolygon } from "./polygons";

export interface Outline {
  /** From its centre to its top and to its side, in CSS pixels. */
  halfHeight: number;
  halfWidth: number;
  trace(path: CanvasPath): void;
}

/** `at` is the row's place in the table's pixels, and `centre` the same on the screen. */
type Outliner = (row: number, at: Point, centre: Point) => Outline;

/** In CSS pixels. A smaller mark is widened to this, so that it surrounds its object. */
export const MIN_RADIUS = 5;
/** In a crowd it is widened less: to a share of the distance between marks, and at least this. */
const CROWDED_RADIUS = 2;
const SPACING_SHARE = 0.3;
const CROSS_ARM = 4;
const RING_RADIUS = 7;
const TICK_LENGTH = 5;
const TICK_DIRECTIONS = [[1, 0], [0, 1], [-1, 0], [0, -1]] as const;

export function columnOf(rows: Rows, column: string | ColumnRole): (row: number) => number {
  const index = rows.indexOf(column);
  return (row) => rows.number(index, row);
}

export function outlinerOf(rows: Rows, placement: Placement): Outliner {
  const { shape, many } = rows.info;
  const spacing = Math.sqrt((placement.box.width * placement.box.height) / rows.count);
  const least = Math.min(Math.max(SPACING_SHARE * spacing, CROWDED_RADIUS), MIN_RADIUS);
  if (shape === Shape.CIRCLES) {
    const radius = columnOf(rows, "radius");
    return (row, at, centre) =>
      ellipse(centre, placement.axes(at, radius(row), radius(row), 0), least);
  }
  if (shape === Shape.ELLIPSES) {
    const [a, b, angle] = [columnOf(rows, "a"), columnOf(rows, "b"), columnOf(rows, "angle_deg")];
    return (row, at, centre) =>
      ellipse(centre, placement.axes(at, a(row), b(row), angle(row)), least, !many);
  }
  if (shape === Shape.BOXES) {
    const [width, height] = [columnOf(rows, "width"), columnOf(rows, "height")];
    return (row, { x, y }, centre) => {
      const rect = new DOMRect(x - width(row) / 2, y - height(row) / 2, width(row), height(row));
      return box(centre, cornersOf(rect).map((corner) => placement.fromSource(corner)), least);
    };
  }
  return (_row, _at, centre) => (many ? ellipse(centre, [0, 0, 0], least) : target(centre));
}

function ellipse(centre: Point, axes: Axes, least: number, hasCross = false): Outline {
  const [a, b, tilt] = [Math.max(axes[0], least), Math.max(axes[1], least), axes[2]];
  const [cos, sin] = [Math.cos(tilt), Math.sin(tilt)];
  return {
    halfHeight: Math.hypot(a * sin, b * cos),
    halfWidth: Math.hypot(a * cos, b * sin),
    trace(path) {
      path.moveTo(centre.x + a * cos, centre.y + a * sin);
      path.ellipse(centre.x, centre.y, a, b, tilt, 0, 2 * Math.PI);
      if (hasCross && b > 2 * CROSS_ARM) traceTicks(path, centre, 0, CROSS_ARM);
    },
  };
}

function box(centre: Point, corners: Point[], least: number): Outline {
  const [across, down] = [
    Math.max(...corners.map(({ x }) => Math.abs(x - centre.x))),
    Math.max(...corners.map(({ y }) => Math.abs(y - centre.y))),
  ];
  const [halfWidth, halfHeight] = [Math.max(across, least), Math.max(down, least)];
  const [left, top] = [centre.x - halfWidth, centre.y - halfHeight];
  const vertices = Math.min(across, down) < least
    ? cornersOf(new DOMRect(left, top, 2 * halfWidth, 2 * halfHeight))
    : corners;
  return { halfHeight, halfWidth, trace: (path) => tracePolygon(path, vertices) };
}

/** A ring with ticks. */
function target(centre: Point): Outline {
  const reach = RING_RADIUS + TICK_LENGTH;
  const trace = (path: CanvasPath) => {
    ellipse(centre, [0, 0, 0], RING_RADIUS).trace(path);
    traceTicks(path, centre, RING_RADIUS, reach);
  };
  return { halfHeight: reach, halfWidth: reach, trace };
}

function traceTicks(path: CanvasPath, { x, y }: Point, from: number, to: number): void {
  for (const [dx, dy] of TICK_DIRECTIONS) {
    path.moveTo(x + dx * from, y + dy * from);
    path.lineTo(x + dx * to, y + dy * to);
  }
}
