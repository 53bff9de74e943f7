// What each plot shows, as the tables' declarations and the user's choice say.
import type { StreamInfo } from "fovea/v1/catalog_pb";
import { type ColumnInfo, ColumnRole, ColumnType, Shape, type TableInfo } from "fovea/v1/table_pb";

import { columnWith, findRows, type Rows, shortName } from "../results/tables";
import { SOURCE } from "../streams/stage_edits";
import { type Band, bandOf, type Chart, hueOf, type Line } from "./chart";
import { addedPlots, asWord, hiddenPlots } from "./choice";
import { addedChart, columnChart, type Group, groupName, groupsOf, plottables } from "./columns";
import type { HistogramChart } from "./histogram_plot";
import { columnKey, type History, type StatsSample } from "./history";
import type { Span } from "./span";

const PARTS_PER_MILLION = 1e6;
const MIN_PIXEL_RANGE = 4;
const MISS_COLOR = "#b79cf2";
/** An ellipse's semi-axes are plotted doubled, since its size is usually given as a diameter. */
const DIAMETERS = new Map([["a", "diameter"], ["b", "minor"]]);

export type AnyChart = Chart | HistogramChart;
/** One table's rows in each frame. They are absent in frames from before its stage was added. */
type Series = (Rows | undefined)[];

/** The charts that the user added, and then those that suit the stream. */
export function chartsOf(stream: StreamInfo, history: History, span: Span): AnyChart[] {
  const groups = groupsOf(stream);
  const owned = groups.flatMap((group) => {
    const name = groupName(group);
    return groupCharts(group, span, history).map((chart) => {
      return { name, chart: { ...chart, id: `${name}-${asWord(chart.title)}` } };
    });
  });
  const stats = statsCharts(span);
  const titles = [...owned.map(({ chart }) => chart), ...stats].map(({ title }) => title);
  const named = owned.map(({ name, chart }) => {
    const isShared = titles.filter((title) => title === chart.title).length > 1;
    return isShared ? { ...chart, title: `${name}: ${chart.title}` } : chart;
  });
  const all = plottables(stream);
  const added = addedPlots().map((id) => addedChart(id, all, span));
  const states = stateBands(groups.flat(), span);
  const annotate = (chart: AnyChart) => "lines" in chart
    ? { ...chart, markers: span.markers, bands: [...(chart.bands ?? []), ...states] }
    : chart;
  const gone = [...hiddenPlots(), ...addedPlots()];
  const isShown = ({ id }: AnyChart) => !gone.includes(id);
  return [...[...added, ...named.filter(isShown)].map(annotate), ...stats.filter(isShown)];
}

function seriesOf(table: TableInfo, { frames }: Span): Series {
  return frames.map(({ tables }) => findRows(tables, table));
}

function groupCharts(group: Group, span: Span, history: History): AnyChart[] {
  const [table] = group;
  if (table.shape === Shape.POLYGONS) return polygonCharts(group, span);
  const isMain = table.stage !== SOURCE && table.name === "";
  if (table.many) return isMain ? [columnChart({ name: table.stage, group }, span)] : [];
  const charts: AnyChart[] = [];
  if (columnWith(table, ColumnRole.HISTOGRAM)) {
    charts.push({ id: "", title: "Histogram", rows: findRows(span.newest?.tables ?? [], table) });
  }
  for (const [title, columns] of plottedColumns(table, isMain)) {
    const { axis, times } = span;
    const unit = columns[0]?.unit ?? "";
    charts.push({ id: "", title, unit, axis, times, ...linesOf(table, columns, span, history) });
  }
  return charts;
}

/** A chart for each column that has values, with a line for each polygon. */
function polygonCharts(group: Group, span: Span): Chart[] {
  return group[0].columns
    .filter(({ plot }) => plot)
    .map((column) => columnChart({ name: column.plot, group, column }, span))
    .filter(({ lines }) => lines.some(({ values }) => values.some(Number.isFinite)));
}

/** By title. A main table that declares no plots gets one for each unit of its numbers. */
function plottedColumns({ stage, columns }: TableInfo, isMain: boolean) {
  const isDefault = isMain && columns.every(({ plot }) => !plot);
  const numeric = columns.filter(({ type }) => ![ColumnType.TEXT, ColumnType.LIST].includes(type));
  const plots = new Map<string, ColumnInfo[]>();
  for (const column of numeric) {
    const alike = numeric.filter(({ unit }) => unit === column.unit).map(({ name }) => name);
    const title = isDefault ? `${stage}: ${alike.join(", ")}` : column.plot;
    if (title) plots.set(title, [...(plots.get(title) ?? []), column]);
  }
  return plots;
}

function lineOf(name: string, series: Series, valueOf: (rows: Rows) => number): Line {
  return { name, values: series.map((rows) => (rows ? valueOf(rows) : NaN)) };
}

function columnLine({ shape }: TableInfo, column: string, series: Series): Line {
  const diameter = shape === Shape.ELLIPSES ? DIAMETERS.get(column) : undefined;
  const name = diameter ?? shortName(column);
  return lineOf(name, series, (rows) => (diameter ? 2 : 1) * rows.value(column));
}

/** The lines of some columns of a table of one row, with the scale that suits them. */
function linesOf(
  table: TableInfo,
  columns: ColumnInfo[],
  span: Span,
  { firstValues, peaks }: History,
): Partial<Chart> & Pick<Chart, "lines"> {
  const series = seriesOf(table, span);
  const { name = "", unit = "", role } = columns[0] ?? {};
  const key = columnKey(table, name);
  if (role === ColumnRole.CONSERVED && columns.length === 1) {
    const first = firstValues.get(key) ?? NaN;
    const scale = PARTS_PER_MILLION / Math.abs(first);
    const drift = (rows: Rows) => scale * (rows.value(name) - first);
    return { unit: "ppm", lines: [lineOf("since opened", series, drift)], minRange: 1 };
  }
  const lines = columns.map((column) => columnLine(table, column.name, series));
  if (role === ColumnRole.FOCUS) {
    const peak = { value: peaks.get(key) ?? NaN, reset: () => peaks.delete(key) };
    return { lines, minRange: peak.value || 1, fromZero: true, peak };
  }
  if (role === ColumnRole.STATE) return { lines, minRange: 1, fromZero: true };
  if (table.shape === Shape.VALUES) return { lines };
  const minRange = unit === "px" ? MIN_PIXEL_RANGE : undefined;
  const misses = series.map((rows) => rows?.count === 0);
  return { lines, minRange, bands: [bandOf("not found", MISS_COLOR, span.times, misses)] };
}

/** When each trigger was on. */
function stateBands(tables: TableInfo[], span: Span): Band[] {
  return tables.filter((table) => columnWith(table, ColumnRole.STATE)).map((table, index) => {
    const isOn = seriesOf(table, span).map((rows) => rows?.value(ColumnRole.STATE) === 1);
    return bandOf(`${table.stage} on`, hueOf(index + 1), span.times, isOn);
  });
}

function statsCharts({ stats, statsAxis: axis }: Span): Chart[] {
  const line = (name: string, of: (sample: StatsSample) => number | undefined): Line => ({
    name,
    values: stats.map((sample) => of(sample) ?? NaN),
  });
  const names = [...new Set(stats.flatMap(({ stepMs }) => [...stepMs.keys()]))];
  const steps = names.map((name) => line(name, ({ stepMs }) => stepMs.get(name)));
  const losses = (["dropped", "failed"] as const).map((name) => line(name, (each) => each[name]));
  const shared = { axis, times: stats.map(({ time }) => time), fromZero: true };
  return [
    { ...shared, id: "times", title: "Time per stage", unit: "ms", lines: steps, minRange: 0.1 },
    { ...shared, id: "drops", title: "Drops", unit: "per second", lines: losses, minRange: 2 },
  ];
}
