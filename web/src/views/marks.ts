// Draws the rows of tables over an image, by their declared shapes.
import type { StreamInfo } from "fovea/v1/catalog_pb";
import { ColumnRole, Shape, type TableInfo } from "fovea/v1/table_pb";

import { declaredTables, type Rows, shortName } from "../results/tables";
import { pairsOf } from "../streams/shapes";
import { SOURCE } from "../streams/stage_edits";
import { columnOf, MIN_RADIUS, type Outline, outlinerOf } from "./mark_shapes";
import { byColor, colorsOf, type Context, drawWithin, hairline, LINE_WIDTH } from "./pen";
import { strokeOutlined, write } from "./pen";
import type { Placement, Point } from "./placement";
import { labelPlace, MANY_POLYGONS, polygonOnScreen, tracePolygon } from "./polygons";
import type { Trails } from "./trails";

/** What may be drawn with the marks. Each is a field of the URL. */
export const DETAILS = ["ids", "labels", "trails"] as const;
export type Details = Record<(typeof DETAILS)[number], boolean>;

/** A row that is in view. */
export interface Mark {
  row: number;
  /** 0 if it is not tracked. */
  id: number;
  color: string;
  centre: Point;
  outline: Outline;
}

/** By its middle. */
type TextBox = Point & { halfWidth: number };

/** More marks in view go without outlines and text, which would be slow and hide the picture. */
const MAX_DETAILED_MARKS = 200;
/** In CSS pixels. Within a smaller mark, a thick line would leave little to see. */
const MIN_BOLD_RADIUS = 2 * MIN_RADIUS;
/** Lines that would cover more of the picture are made fainter. */
const MAX_COVERED_SHARE = 0.12;
const MIN_OPACITY = 0.25;
const LABEL_GAP = 8;
const TEXT_HALF_HEIGHT = 5;

/** Whether a table's marks belong on an image whose coordinates are those of `space`. */
export function isDrawnOn(table: Pick<TableInfo, "stage" | "shape" | "space">, space: string) {
  return table.stage !== SOURCE && table.shape !== Shape.VALUES && table.space === space;
}

/** The tables that the viewer draws on an output. */
export function tablesOn(stream: StreamInfo, output: string): TableInfo[] {
  const { space = "", hasMarks = true } = stream.outputs.find(({ name }) => name === output) ?? {};
  return hasMarks ? [] : declaredTables(stream).filter((table) => isDrawnOn(table, space));
}

export function hasMarksOn(stream: StreamInfo, output: string): boolean {
  return tablesOn(stream, output).length > 0;
}

/** Draws the marks of one picture. */
export class MarkPainter {
  /** `view` is the part of the canvas that holds the picture. */
  constructor(
    private readonly context: Context,
    private readonly placement: Placement,
    private readonly view: DOMRect,
    private readonly details: Details,
  ) {}

  draw(tables: Rows[], trails: Trails): void {
    drawWithin(this.context, this.view, () => {
      const polygons = tables.filter(({ info }) => info.shape === Shape.POLYGONS);
      for (const rows of polygons) this.drawPolygon(rows, polygons.length);
      for (const rows of tables.filter(({ info }) => info.many)) {
        const marks = this.marksInView(rows);
        if (this.details.trails) trails.draw(this.context, rows, marks, this.placement);
        this.drawMarks(rows, marks);
      }
      // Single marks go on top. They often lie close together, so their names take turns of side.
      const singles = tables.filter(({ info }) => !info.many && info.shape !== Shape.POLYGONS);
      singles.forEach((rows, index) => {
        const side = rows.info.name && index % 2 === 0 ? 1 : -1;
        this.drawMarks(rows, this.marksInView(rows), nameAmong(singles, rows), side);
      });
    });
  }

  private marksInView(rows: Rows): Mark[] {
    const { left, top, right, bottom } = this.view;
    const outlineOf = outlinerOf(rows, this.placement);
    const colorOf = colorsOf(rows.info.color);
    const [x, y] = [columnOf(rows, "x"), columnOf(rows, "y")];
    const [idOf, strength] = [columnOf(rows, ColumnRole.ID), columnOf(rows, ColumnRole.STRENGTH)];
    const marks: Mark[] = [];
    for (let row = 0; row < rows.count; row++) {
      if (strength(row) === 0) continue;
      const at = { x: x(row), y: y(row) };
      const centre = this.placement.fromSource(at);
      const outline = outlineOf(row, at, centre);
      const isInView =
        Math.max(left - centre.x, centre.x - right) < outline.halfWidth &&
        Math.max(top - centre.y, centre.y - bottom) < outline.halfHeight;
      const id = idOf(row) || 0;
      if (isInView) marks.push({ row, id, color: colorOf(id), centre, outline });
    }
    return marks;
  }

  private drawMarks(rows: Rows, marks: Mark[], name = "", side = -1): void {
    const { context, details } = this;
    if (marks.length > MAX_DETAILED_MARKS) {
      this.drawCrowd(marks);
      return;
    }
    const { left, top, right } = this.view;
    const labelIndex = rows.indexOf(ColumnRole.LABEL);
    const taken = marks.map(({ centre }) => ({ ...centre, halfWidth: MIN_RADIUS }));
    for (const { row, id, color, centre, outline } of marks) {
      const isBold = Math.min(outline.halfHeight, outline.halfWidth) >= MIN_BOLD_RADIUS;
      context.beginPath();
      outline.trace(context);
      context.lineWidth = isBold ? LINE_WIDTH : 1;
      context.strokeStyle = color;
      if (isBold) strokeOutlined(context, color);
      else context.stroke();

      const label = details.labels && String(rows.cell(labelIndex, row) ?? name);
      const number = details.ids && id > 0 && (label ? `#${id}` : String(id));
      const text = [label, number].filter(Boolean).join(" ");
      if (!text) continue;
      const halfWidth = context.measureText(text).width / 2;
      const places = [side, -side].map((towards) => {
        const y = centre.y + towards * (outline.halfHeight + LABEL_GAP);
        return { x: within(centre.x, left + halfWidth, right - halfWidth), y, halfWidth };
      });
      // The text of a small mark gives way, rather than hide a neighbour.
      const mustShow = isBold || !rows.info.many;
      const place = places.find((each) => this.isFree(each, taken)) ?? (mustShow && places[0]);
      if (!place) continue;
      taken.push(place);
      write(context, text, { x: place.x, y: Math.max(place.y, top + TEXT_HALF_HEIGHT) }, color);
    }
  }

  private isFree({ x, y, halfWidth }: TextBox, taken: TextBox[]): boolean {
    const overlaps = (other: TextBox) =>
      Math.abs(other.y - y) < 2 * TEXT_HALF_HEIGHT &&
      Math.abs(other.x - x) < halfWidth + other.halfWidth;
    const { top, bottom } = this.view;
    return Math.min(y - top, bottom - y) >= TEXT_HALF_HEIGHT && !taken.some(overlaps);
  }

  private drawCrowd(marks: Mark[]): void {
    const { context, view } = this;
    context.save();
    context.lineWidth = hairline(context);
    const lengthOf = ({ outline }: Mark) => Math.PI * (outline.halfWidth + outline.halfHeight);
    const covered = context.lineWidth * marks.reduce((sum, mark) => sum + lengthOf(mark), 0);
    const opacity = (MAX_COVERED_SHARE * view.width * view.height) / covered;
    context.globalAlpha = within(opacity, MIN_OPACITY, 1);
    for (const [color, group] of byColor(marks, (mark) => mark.color)) {
      context.beginPath();
      for (const { outline } of group) outline.trace(context);
      context.strokeStyle = color;
      context.stroke();
    }
    context.restore();
  }

  /** It is named by its table. Among many, only a name that fits inside is shown. */
  private drawPolygon(rows: Rows, among: number): void {
    const { context, placement } = this;
    const list = rows.cell(rows.indexOf("vertices"));
    if (!Array.isArray(list)) return;
    const vertices = polygonOnScreen(pairsOf(list), (point) => placement.fromSource(point));
    if (vertices.length === 0) return;
    const { name } = rows.info;
    const color = (context.strokeStyle = colorsOf(rows.info.color)(0));
    context.beginPath();
    tracePolygon(context, vertices);
    if (among <= MAX_DETAILED_MARKS) strokeOutlined(context, color);
    else context.stroke();

    if (!this.details.labels) return;
    const place = labelPlace(vertices, context.measureText(name).width, placement);
    if (place.fits || among <= MANY_POLYGONS) write(context, name, place, color);
  }
}

function within(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** A single mark is named by its table, and by its stage if another stage's looks the same. */
function nameAmong(singles: Rows[], { info: { stage, name, shape } }: Rows): string {
  const isAmbiguous = singles.some(({ info }) => info.shape === shape && info.stage !== stage);
  return [isAmbiguous ? stage : "", shortName(name)].filter(Boolean).join(" ");
}
