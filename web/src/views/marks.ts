// Draws the rows of tables over an image, by their declared shapes.
import type { StreamInfo } from "fovea/v1/catalog_pb";
import { ColumnRole, Shape, type TableInfo } from "fovea/v1/table_pb";

import { declaredTables, type Rows, shortName } from "../results/tables";
import { SOURCE } from "../streams/stage_edits";
import type { Placement, Point } from "./placement";
import { labelPlace, MANY_POLYGONS, polygonOnScreen } from "./polygons";

type Context = CanvasRenderingContext2D;
/** Adds a row's mark, whose centre in the table's pixels is `at`, to the context's path. */
type Trace = (at: Point, row: number) => void;

/** The golden angle, which keeps the hues of nearby ids far apart. */
const HUE_STEP_DEG = 137.508;
const HUES = Array.from({ length: 360 }, (_, hue) => `hsl(${hue} 100% 60%)`);
/** Lies under each mark, so that it shows on a bright picture too. */
const OUTLINE_COLOR = "rgba(0, 0, 0, 0.6)";
/** A table with more rows goes without outlines and labels, which would be slow and hide it. */
const MAX_DETAILED_ROWS = 200;
const LINE_WIDTH = 1.5;
const OUTLINE_WIDTH = 3.5;
const CROSS_ARM = 4;
const RING_RADIUS = 7;
const TICK_LENGTH = 5;
const TICK_DIRECTIONS = [[1, 0], [0, 1], [-1, 0], [0, -1]] as const;
const BOX_CORNERS = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]] as const;
const LABEL_GAP = 9;

/** Whether a table's marks belong on an image whose coordinates are those of `space`. */
export function isDrawnOn(table: Pick<TableInfo, "stage" | "shape" | "space">, space: string) {
  return table.stage !== SOURCE && table.shape !== Shape.VALUES && table.space === space;
}

/** Whether the viewer has anything to draw on an output. */
export function hasMarksOn(stream: StreamInfo, output: string): boolean {
  const { space = "", hasMarks = true } = stream.outputs.find(({ name }) => name === output) ?? {};
  return !hasMarks && declaredTables(stream).some((table) => isDrawnOn(table, space));
}

export function drawMarks(context: Context, tables: Rows[], placement: Placement): void {
  const { box } = placement;
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  context.font = "600 11px system-ui, sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineJoin = "round";
  context.lineWidth = LINE_WIDTH;

  const polygons = tables.filter(({ info }) => info.shape === Shape.POLYGONS);
  for (const rows of polygons) drawPolygon(context, rows, placement, polygons.length);
  for (const rows of tables.filter(({ info }) => info.many)) drawRows(context, rows, placement);
  // Single marks go on top. They often lie close together, so their names take turns of side.
  const singles = tables.filter(({ info }) => !info.many && info.shape !== Shape.POLYGONS);
  singles.forEach((rows, index) => {
    const side = rows.info.name && index % 2 === 0 ? 1 : -1;
    drawRows(context, rows, placement, nameAmong(singles, rows), side);
  });
  context.restore();
}

/** A single mark is named by its table, and by its stage if another stage's looks the same. */
function nameAmong(singles: Rows[], { info: { stage, name, shape } }: Rows): string {
  const isAmbiguous = singles.some(({ info }) => info.shape === shape && info.stage !== stage);
  return [isAmbiguous ? stage : "", shortName(name)].filter(Boolean).join(" ");
}

function drawRows(context: Context, rows: Rows, placement: Placement, name = "", side = -1): void {
  const trace = tracerOf(context, rows, placement);
  const [x, y] = [columnOf(rows, "x"), columnOf(rows, "y")];
  const [id, strength] = [columnOf(rows, ColumnRole.ID), columnOf(rows, ColumnRole.STRENGTH)];
  const labelIndex = rows.indexOf(ColumnRole.LABEL);
  const fixedColor = rows.info.color && cssColor(rows.info.color);
  const isDetailed = rows.count <= MAX_DETAILED_ROWS;
  for (let row = 0; row < rows.count; row++) {
    if (strength(row) === 0) continue;
    const at = { x: x(row), y: y(row) };
    const color = fixedColor || (HUES[Math.floor((id(row) || 0) * HUE_STEP_DEG) % 360] ?? "");
    context.beginPath();
    trace(at, row);
    if (isDetailed && fixedColor) strokeOutline(context, () => context.stroke());
    context.strokeStyle = color;
    context.stroke();

    const label = isDetailed && String(rows.cell(labelIndex, row) ?? name);
    if (!label) continue;
    const edge = placement.fromSource({ x: at.x, y: at.y + side * halfHeight(rows, row) });
    const gap = LABEL_GAP + (rows.info.shape === Shape.POINTS ? RING_RADIUS + TICK_LENGTH : 0);
    strokeOutline(context, () => context.strokeText(label, edge.x, edge.y + side * gap));
    context.fillStyle = color;
    context.fillText(label, edge.x, edge.y + side * gap);
  }
}

/** It is named by its table. Among many, only a name that fits inside is shown. */
function drawPolygon(context: Context, rows: Rows, placement: Placement, among: number): void {
  const vertices = polygonOnScreen(rows, placement);
  if (vertices.length === 0) return;
  const { name, color } = rows.info;
  context.beginPath();
  for (const { x, y } of vertices) context.lineTo(x, y);
  context.closePath();
  if (among <= MAX_DETAILED_ROWS) strokeOutline(context, () => context.stroke());
  context.strokeStyle = context.fillStyle = color ? cssColor(color) : (HUES[0] ?? "");
  context.stroke();

  const { x, y, fits } = labelPlace(vertices, context.measureText(name).width, placement);
  if (!fits && among > MANY_POLYGONS) return;
  strokeOutline(context, () => context.strokeText(name, x, y));
  context.fillText(name, x, y);
}

function cssColor(rgb: number): string {
  return `#${rgb.toString(16).padStart(6, "0")}`;
}

function columnOf(rows: Rows, column: string | ColumnRole): (row: number) => number {
  const index = rows.indexOf(column);
  return (row) => rows.number(index, row);
}

function tracerOf(context: Context, rows: Rows, placement: Placement): Trace {
  const { shape, many } = rows.info;
  if (shape === Shape.CIRCLES) {
    const radius = columnOf(rows, "radius");
    return (at, row) => placement.traceEllipse(context, at, radius(row), radius(row), 0);
  }
  if (shape === Shape.ELLIPSES) {
    const [a, b, angle] = [columnOf(rows, "a"), columnOf(rows, "b"), columnOf(rows, "angle_deg")];
    return (at, row) => {
      placement.traceEllipse(context, at, a(row), b(row), angle(row));
      if (!many) traceTicks(context, placement.fromSource(at), 0, CROSS_ARM);
    };
  }
  if (shape === Shape.BOXES) {
    const [width, height] = [columnOf(rows, "width"), columnOf(rows, "height")];
    return (at, row) => {
      for (const [dx, dy] of BOX_CORNERS) {
        const corner = { x: at.x + dx * width(row), y: at.y + dy * height(row) };
        const { x, y } = placement.fromSource(corner);
        context.lineTo(x, y);
      }
      context.closePath();
    };
  }
  if (many) return (at) => traceTicks(context, placement.fromSource(at), 0, CROSS_ARM);
  // A ring with ticks leaves the point itself in view.
  return (at) => {
    const centre = placement.fromSource(at);
    context.arc(centre.x, centre.y, RING_RADIUS, 0, 2 * Math.PI);
    traceTicks(context, centre, RING_RADIUS, RING_RADIUS + TICK_LENGTH);
  };
}

/** From a mark's centre to its top, in the table's pixels. */
function halfHeight(rows: Rows, row: number): number {
  const value = (column: string) => columnOf(rows, column)(row);
  if (rows.info.shape === Shape.CIRCLES) return value("radius");
  if (rows.info.shape === Shape.BOXES) return value("height") / 2;
  if (rows.info.shape !== Shape.ELLIPSES) return 0;
  const angle = (value("angle_deg") * Math.PI) / 180;
  return Math.hypot(value("a") * Math.sin(angle), value("b") * Math.cos(angle));
}

function traceTicks(context: Context, { x, y }: Point, from: number, to: number): void {
  for (const [dx, dy] of TICK_DIRECTIONS) {
    context.moveTo(x + dx * from, y + dy * from);
    context.lineTo(x + dx * to, y + dy * to);
  }
}

function strokeOutline(context: Context, stroke: () => void): void {
  context.strokeStyle = OUTLINE_COLOR;
  context.lineWidth = OUTLINE_WIDTH;
  stroke();
  context.lineWidth = LINE_WIDTH;
}
