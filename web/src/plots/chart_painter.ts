import type { Size } from "../views/surface";
import { GRID_COLOR, LABEL_COLOR, LABEL_FONT, tickText } from "./axes";
import { type Chart, colorOf, type Line, longestStep } from "./chart";
import { axisName, ticksOf } from "./time_axis";

export const PEAK_COLOR = "#e8b964";
export const MARKER_COLOR = "#dde2e9";
/** The room for the labels of the values, at the left. */
export const AXIS_WIDTH = 34;
const TOP = 7;
/** The room for the times, and below them for the name of the axis. */
const LABEL_HEIGHT = 11;
const BOTTOM = 2 * LABEL_HEIGHT + 4;
const DASHES = [4, 4];
const BAND_OPACITY = 0.2;
const MIN_BAND_WIDTH = 2;
const MAX_MARKER_LETTERS = 40;
const MIN_RANGE_SHARE = 0.02;

/** Paints a chart once. */
export class ChartPainter {
  private readonly box: DOMRect;
  private readonly low: number;
  private readonly high: number;

  constructor(
    private readonly context: CanvasRenderingContext2D,
    { width, height }: Size,
    private readonly chart: Chart,
  ) {
    this.box = new DOMRect(AXIS_WIDTH, TOP, width - AXIS_WIDTH - 1, height - TOP - BOTTOM);
    [this.low, this.high] = rangeOf(chart);
  }

  paint(cursor?: number): void {
    const { context, box, chart } = this;
    if (box.width <= 0) return;
    context.font = LABEL_FONT;
    if (chart.lines.length > 0) this.paintValueAxis();
    this.paintTimeAxis();
    context.beginPath();
    context.rect(box.left - 1, 0, box.width + 2, box.bottom + 2);
    context.clip();
    this.paintBands();
    if (chart.peak) this.paintPeak(chart.peak.value);
    // The first line goes on top.
    for (const [index, line] of [...chart.lines.entries()].reverse()) this.paintLine(line, index);
    this.paintMarkers();
    if (chart.axis.now < (chart.times.at(-1) ?? 0)) this.paintRule(chart.axis.now, LABEL_COLOR);
    if (cursor !== undefined) this.paintRule(cursor, MARKER_COLOR);
  }

  private xOf(time: number): number {
    const { start, end } = this.chart.axis;
    return AXIS_WIDTH + ((time - start) / (end - start)) * this.box.width;
  }

  private yOf(value: number): number {
    return TOP + ((this.high - value) / (this.high - this.low)) * this.box.height;
  }

  private paintRule(time: number, color: string): void {
    this.context.fillStyle = color;
    this.context.fillRect(Math.round(this.xOf(time)), TOP, 1, this.box.height);
  }

  private paintValueAxis(): void {
    const { context, box, low, high } = this;
    context.textAlign = "right";
    context.textBaseline = "middle";
    for (const value of [low, (low + high) / 2, high]) {
      context.fillStyle = GRID_COLOR;
      context.fillRect(box.left, Math.round(this.yOf(value)), box.width, 1);
      context.fillStyle = LABEL_COLOR;
      context.fillText(tickText(value), box.left - 5, this.yOf(value));
    }
  }

  private paintTimeAxis(): void {
    const { context, box, chart } = this;
    const top = box.bottom + 5;
    context.textAlign = "center";
    context.textBaseline = "top";
    for (const { time, text } of ticksOf(chart.axis, box.width)) {
      this.paintRule(time, GRID_COLOR);
      context.fillStyle = LABEL_COLOR;
      context.fillRect(Math.round(this.xOf(time)), box.bottom, 1, 3);
      const fits = this.xOf(time) + context.measureText(text).width / 2 <= box.right;
      if (fits) context.fillText(text, this.xOf(time), top);
    }
    context.fillStyle = LABEL_COLOR;
    context.fillText(axisName(chart.axis), box.left + box.width / 2, top + LABEL_HEIGHT);
  }

  private paintBands(): void {
    const { context, box } = this;
    context.globalAlpha = BAND_OPACITY;
    for (const { color, times } of this.chart.bands ?? []) {
      context.beginPath();
      for (const [from, to] of times) {
        const width = Math.max(this.xOf(to) - this.xOf(from), MIN_BAND_WIDTH);
        context.rect(this.xOf(from), TOP, width, box.height);
      }
      context.fillStyle = color;
      context.fill();
    }
    context.globalAlpha = 1;
  }

  private paintPeak(value: number): void {
    const { context, box } = this;
    context.beginPath();
    context.moveTo(box.left, this.yOf(value));
    context.lineTo(box.right, this.yOf(value));
    context.strokeStyle = PEAK_COLOR;
    context.setLineDash(DASHES);
    context.stroke();
    context.setLineDash([]);
  }

  /** Within a column of the screen, only values beyond those before them add to the path. */
  private paintLine({ values, color }: Line, index: number): void {
    const { context, chart: { times } } = this;
    const maxStep = longestStep(times);
    let [lastTime, column, low, high] = [-Infinity, NaN, 0, 0];
    context.beginPath();
    values.forEach((value, at) => {
      const time = times[at] ?? 0;
      const isJoined = time - lastTime <= maxStep;
      lastTime = Number.isFinite(value) ? time : -Infinity;
      if (lastTime === -Infinity) return;
      const x = this.xOf(time);
      const isSameColumn = isJoined && Math.floor(x) === column;
      if (isSameColumn && value >= low && value <= high) return;
      [low, high] = isSameColumn ? [Math.min(low, value), Math.max(high, value)] : [value, value];
      column = Math.floor(x);
      // A path of no length leaves no dot.
      if (!isJoined) context.moveTo(x - 0.1, this.yOf(value));
      context.lineTo(x, this.yOf(value));
    });
    context.lineWidth = 1.5;
    context.lineJoin = context.lineCap = "round";
    context.strokeStyle = color ?? colorOf(index);
    context.stroke();
  }

  /** Where texts would overlap, the later one is shown. */
  private paintMarkers(): void {
    const { context, box } = this;
    let limit = box.right;
    context.textAlign = "left";
    context.textBaseline = "top";
    for (const { time, text } of [...(this.chart.markers ?? [])].sort((a, b) => b.time - a.time)) {
      this.paintRule(time, MARKER_COLOR);
      const label = text.slice(0, MAX_MARKER_LETTERS);
      const [x, width] = [this.xOf(time), context.measureText(label).width + 3];
      if (x > limit) continue;
      const left = x + width <= limit ? x + 3 : Math.max(x - width, box.left);
      context.fillText(label, left, 0);
      limit = Math.min(left, x) - 3;
    }
  }
}

/** Round ends, which stay put while the values wander a little. */
function rangeOf({ lines, minRange, fromZero }: Chart): [number, number] {
  let [low, high] = fromZero ? [0, 0] : [Infinity, -Infinity];
  for (const { values } of lines) {
    for (const value of values) {
      if (!Number.isFinite(value)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  if (low > high) return [0, minRange ?? 1];
  high = Math.max(high, low + (minRange ?? (MIN_RANGE_SHARE * Math.max(high, -low) || 1)));
  const decade = 10 ** Math.floor(Math.log10((high - low) / 2));
  const step = decade * (high - low > 10 * decade ? 4 : 2);
  return [step * Math.floor(low / step), step * Math.ceil(high / step)];
}
