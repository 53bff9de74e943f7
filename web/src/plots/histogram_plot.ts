import { ColumnRole } from "fovea/v1/table_pb";

import { type Component, element } from "../dom";
import type { Rows } from "../results/tables";
import { type Size, Surface } from "../views/surface";
import { figureText, GRID_COLOR, LABEL_COLOR, LABEL_FONT } from "./axes";
import { Legend } from "./legend";

export interface HistogramChart {
  id: string;
  title: string;
  /** Of the newest frame, once there is one. */
  rows: Rows | undefined;
}

const BAR_COLOR = "#9aa7b8";
/** On either side is a lamp, which is lit while pixels are clipped at that end. */
const LAMPS = [
  { role: ColumnRole.CLIPPED_LOW, color: "#5b9dff" },
  { role: ColumnRole.CLIPPED_HIGH, color: "#ff5c50" },
];
const LAMP_WIDTH = 6;
const SIDE = LAMP_WIDTH + 3;
const TOP = 7;
const BOTTOM = 14;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const MIN_SHARE_SHOWN = 1e-4;

const percents = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });

/** A frame's histogram. Its scale is logarithmic, so that a few bright pixels still show. */
export class HistogramPlot implements Component {
  readonly root: HTMLElement;
  private readonly legend = new Legend();
  private readonly surface: Surface;
  private rows?: Rows;

  constructor({ title }: HistogramChart, remove: HTMLElement) {
    this.surface = new Surface(title, (context, size) => this.paint(context, size));
    const heading = element("h3", { title }, title, " ", element("small", {}, "log"));
    const frame = element("div", {}, this.surface.canvas);
    const properties = { className: "plot wide", ariaLabel: title };
    const header = element("header", {}, heading, remove);
    this.root = element("section", properties, header, frame, this.legend.root);
  }

  show({ rows }: HistogramChart): void {
    if (!rows || rows === this.rows) return;
    this.rows = rows;
    this.surface.repaint();
    const entries = LAMPS.flatMap(({ role, color }) => {
      const name = columnLabel(rows, role);
      return name ? clippingEntry(name, rows.value(role), color) : [];
    });
    const excluded = rows.value(ColumnRole.HISTOGRAM_EXCLUDED);
    if (excluded > 0) {
      const text = `${columnLabel(rows, ColumnRole.HISTOGRAM_EXCLUDED)} ${figureText(excluded)}`;
      entries.push({ text, color: LABEL_COLOR, isAlarm: true });
    }
    this.legend.show(entries);
  }

  dispose(): void {
    this.surface.dispose();
  }

  private paint(context: CanvasRenderingContext2D, { width, height }: Size): void {
    const { rows } = this;
    const counts = rows?.cell(rows.indexOf(ColumnRole.HISTOGRAM));
    if (!rows || !Array.isArray(counts)) return;
    const box = new DOMRect(SIDE, TOP, width - 2 * SIDE, height - TOP - BOTTOM);
    paintAxis(context, box, rows);
    paintBars(context, box, counts);
    LAMPS.forEach(({ role, color }, side) => {
      context.fillStyle = rows.value(role) > 0 ? color : GRID_COLOR;
      context.fillRect(side * (width - LAMP_WIDTH), box.top, LAMP_WIDTH, box.height);
    });
  }
}

/** Empty if the table has no such column. */
function columnLabel(rows: Rows, role: ColumnRole): string {
  return rows.info.columns[rows.indexOf(role)]?.name.replaceAll("_", " ") ?? "";
}

function clippingEntry(name: string, share: number, color: string) {
  const isTiny = share > 0 && share < MIN_SHARE_SHOWN;
  const amount = isTiny ? `<${percents.format(MIN_SHARE_SHOWN)}` : percents.format(share);
  const text = `${name} ${Number.isNaN(share) ? "–" : amount}`;
  return { text, color, isAlarm: share > 0 };
}

function paintAxis(context: CanvasRenderingContext2D, box: DOMRect, rows: Rows): void {
  const [low, high] = [rows.value(ColumnRole.HISTOGRAM_LOW), rows.value(ColumnRole.HISTOGRAM_HIGH)];
  context.font = LABEL_FONT;
  context.textBaseline = "top";
  for (const share of TICKS) {
    const x = box.left + share * box.width;
    context.fillStyle = GRID_COLOR;
    context.fillRect(Math.round(x - share), box.top, 1, box.height);
    context.fillStyle = LABEL_COLOR;
    context.textAlign = share === 0 ? "left" : share === 1 ? "right" : "center";
    context.fillText(figureText(low + share * (high - low)), x, box.bottom + 3);
  }
}

/** A column of the screen shows the fullest of its bins, so that no narrow peak is lost. */
function paintBars(context: CanvasRenderingContext2D, box: DOMRect, counts: number[]): void {
  const fullest = Math.log1p(Math.max(...counts, 1));
  const columns = Math.min(counts.length, Math.floor(box.width));
  const firstBin = (column: number) => Math.floor((column * counts.length) / columns);
  context.beginPath();
  context.moveTo(box.left, box.bottom);
  for (let column = 0; column < columns; column++) {
    const count = Math.max(...counts.slice(firstBin(column), firstBin(column + 1)));
    const y = box.bottom - (box.height * Math.log1p(count)) / fullest;
    context.lineTo(box.left + (box.width * column) / columns, y);
    context.lineTo(box.left + (box.width * (column + 1)) / columns, y);
  }
  context.lineTo(box.right, box.bottom);
  context.fillStyle = BAR_COLOR;
  context.fill();
}
