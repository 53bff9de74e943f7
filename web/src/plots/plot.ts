import { button, type Component, element } from "../dom";
import { Surface } from "../views/surface";
import { figureText, LABEL_COLOR } from "./axes";
import { type Chart, colorOf } from "./chart";
import { AXIS_WIDTH, ChartPainter, MARKER_COLOR, PEAK_COLOR } from "./chart_painter";
import { Legend, type LegendEntry } from "./legend";
import { axisName, nearestIndex, timeText } from "./time_axis";

/** A marker this near the cursor, in pixels, has its whole text in the legend. */
const MARKER_REACH = 5;
/** By how many frames a key moves the cursor. */
const KEY_STEPS = new Map([
  ["ArrowLeft", -1], ["ArrowRight", 1], ["PageUp", -10], ["PageDown", 10],
  ["Home", -Infinity], ["End", Infinity],
]);

const percents = new Intl.NumberFormat("en", { style: "percent" });
const readings = new Intl.NumberFormat("en", { maximumSignificantDigits: 6 });

/** Where all plots are read: a pointer stays at its share of the axis, and keys pick a time. */
export type Cursor = { share: number } | { time: number } | undefined;

/** A plot over time. Its legend has each line's value at the cursor, or else its newest. */
export class Plot implements Component {
  readonly root: HTMLElement;
  private readonly legend = new Legend();
  private readonly surface: Surface;
  /** Of the frame under the cursor. */
  private index?: number;

  constructor(
    private chart: Chart,
    remove: HTMLElement,
    private readonly onCursor: (cursor: Cursor) => void,
  ) {
    const { title, unit, peak } = chart;
    this.surface = new Surface(title, (context, size) => {
      new ChartPainter(context, size, this.chart).paint(this.chart.times[this.index ?? -1]);
    });
    const heading = element("h3", { title }, title, " ", element("small", {}, unit));
    const header = element("header", {}, heading);
    if (peak) header.append(button("Reset peak", peak.reset));
    header.append(remove);
    const frame = element("div", {}, this.surface.canvas);
    const properties = { className: "plot", ariaLabel: title };
    this.root = element("section", properties, header, frame, this.legend.root);
    this.listen(this.surface.canvas);
  }

  show(chart: Chart, cursor: Cursor): void {
    this.chart = chart;
    this.root.classList.toggle("wide", chart.isWide ?? chart.peak !== undefined);
    const { start, end } = chart.axis;
    const time = cursor && ("time" in cursor ? cursor.time : start + cursor.share * (end - start));
    const isOnAxis = time !== undefined && time >= start && time <= end && chart.times.length > 0;
    this.index = isOnAxis ? nearestIndex(chart.times, time) : undefined;
    if (this.surface.isVisible) this.surface.repaint();
    this.legend.show(this.index === undefined ? this.newest() : this.readout(this.index));
    const description = `${axisName(chart.axis)}, ${timeText(chart.axis, start)} to `;
    this.surface.canvas.setAttribute("aria-description", description + timeText(chart.axis, end));
  }

  dispose(): void {
    this.surface.dispose();
  }

  private listen(canvas: HTMLCanvasElement): void {
    canvas.tabIndex = 0;
    canvas.onpointerdown = canvas.onpointermove = ({ offsetX }) => {
      const share = (offsetX - AXIS_WIDTH) / (canvas.clientWidth - AXIS_WIDTH - 1);
      this.onCursor({ share: Math.min(Math.max(share, 0), 1) });
    };
    // A finger's reading stays after it is lifted.
    canvas.onpointerleave = ({ pointerType }) => {
      if (pointerType !== "touch") this.onCursor(undefined);
    };
    canvas.onblur = canvas.onpointercancel = () => this.onCursor(undefined);
    canvas.onkeydown = (event) => {
      const { times, axis } = this.chart;
      const step = KEY_STEPS.get(event.key);
      if (step === undefined && (event.key !== "Escape" || this.index === undefined)) return;
      event.preventDefault();
      event.stopPropagation();
      const index = (this.index ?? nearestIndex(times, axis.now)) + (step ?? 0);
      const time = times[Math.min(Math.max(index, 0), times.length - 1)];
      this.onCursor(step === undefined || time === undefined ? undefined : { time });
    };
  }

  private newest(): LegendEntry[] {
    const { lines, bands = [], peak, note, times, axis } = this.chart;
    const index = nearestIndex(times, axis.now);
    const entries = this.values(index, figureText);
    entries.push(...bands.filter((band) => band.times.length > 0).map(bandEntry));
    if (peak) entries.push(peakEntry(lines[0]?.values[index] ?? NaN, peak.value));
    if (note) entries.unshift({ text: note, color: LABEL_COLOR });
    return entries;
  }

  private readout(index: number): LegendEntry[] {
    const { times, axis, bands = [], markers = [] } = this.chart;
    const time = times[index] ?? 0;
    const isLast = index === times.length - 1;
    const holds = ([from, to]: [number, number]) =>
      from <= time && (time < to || (isLast && time === to));
    const reach = (MARKER_REACH * (axis.end - axis.start)) / this.surface.size.width;
    const near = markers.filter((marker) => Math.abs(marker.time - time) <= reach);
    return [
      { text: `at ${timeText(axis, time)}`, color: "transparent", isAlarm: true },
      ...this.values(index, readingText),
      ...bands.filter((band) => band.times.some(holds)).map(bandEntry),
      ...near.map(({ text }) => ({ text, color: MARKER_COLOR })),
    ];
  }

  private values(index: number, format: (value: number) => string): LegendEntry[] {
    return this.chart.lines.map(({ name, values, color }, line) => {
      return { text: `${name} ${format(values[index] ?? NaN)}`, color: color ?? colorOf(line) };
    });
  }
}

/** With more digits than the newest value has, since it holds still. */
function readingText(value: number): string {
  const rough = figureText(value);
  return Number.isFinite(value) && !rough.includes("e") ? readings.format(value) : rough;
}

function bandEntry({ name, color }: { name: string; color: string }): LegendEntry {
  return { text: name, color: `color-mix(in srgb, ${color} 45%, transparent)` };
}

function peakEntry(value: number, peak: number): LegendEntry {
  const share = value / peak;
  const now = Number.isFinite(share) ? `, now at ${percents.format(share)}` : "";
  return { text: `peak ${figureText(peak)}${now}`, color: PEAK_COLOR };
}
