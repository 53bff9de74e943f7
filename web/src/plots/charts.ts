// What each plot shows, as the tables' declarations say.
import type { StreamInfo } from "fovea/v1/catalog_pb";
import { type ColumnInfo, ColumnRole, ColumnType, Shape, type TableInfo } from "fovea/v1/table_pb";

import { columnWith, declaredTables, findRows, type Rows, shortName } from "../results/tables";
import { SOURCE } from "../streams/stage_edits";
import type { HistogramChart } from "./histogram_plot";
import { columnKey, type History, since, type StatsSample } from "./history";
import type { Chart, Line } from "./plot";

/** The line of stats enters from beyond the left edge. */
const STATS_LEAD_MS = 2000;
const PARTS_PER_MILLION = 1e6;
const MIN_COUNT_RANGE = 4;
const MIN_PIXEL_RANGE = 4;
/** As many as a plot has colours. */
const MAX_POLYGON_LINES = 6;
/** An ellipse's semi-axes are plotted doubled, since its size is usually given as a diameter. */
const DIAMETERS = new Map([["a", "diameter"], ["b", "minor"]]);

export type AnyChart = Chart | HistogramChart;
/** One table's rows over time. They are absent in frames from before its stage was added. */
type Series = { time: number; rows?: Rows }[];
type Group = [TableInfo, ...TableInfo[]];

/** The charts that suit a stream, from `start` on. No two have the same title. */
export function chartsOf(stream: StreamInfo, history: History, start: number): AnyChart[] {
  const results = since(history.results, start);
  const seriesOf = (table: TableInfo) =>
    results.map(({ time, tables }) => ({ time, rows: findRows(tables, table) }));
  const owned = groupPolygons(declaredTables(stream)).flatMap((group) => {
    const [table] = group;
    if (table.shape === Shape.POLYGONS) {
      return polygonCharts(group, seriesOf).map((chart) => ({ name: table.stage, chart }));
    }
    const charts = tableCharts(table, seriesOf(table), history);
    return charts.map((chart) => ({ name: nameOf(table), chart }));
  });
  const stats = statsCharts(since(history.stats, start - STATS_LEAD_MS));
  const titles = [...owned.map(({ chart }) => chart), ...stats].map(({ title }) => title);
  const named = owned.map(({ name, chart }) => {
    const isShared = titles.filter((title) => title === chart.title).length > 1;
    return isShared ? { ...chart, title: `${name}: ${chart.title}` } : chart;
  });
  return [...named, ...stats];
}

function nameOf({ stage, name }: TableInfo): string {
  return name ? `${stage}.${name}` : stage;
}

/** A stage's polygons form one group, and any other table is alone. */
function groupPolygons(tables: TableInfo[]): Group[] {
  const groups: Group[] = [];
  for (const table of tables) {
    const last = groups.at(-1);
    const isAlike = last?.[0].stage === table.stage && last[0].shape === table.shape;
    if (isAlike && table.shape === Shape.POLYGONS) last.push(table);
    else groups.push([table]);
  }
  return groups;
}

/** A chart for each column that has values, with a line for each polygon. */
function polygonCharts(group: Group, seriesOf: (table: TableInfo) => Series): Chart[] {
  const shown = group.slice(0, MAX_POLYGON_LINES).map((table) => [table, seriesOf(table)] as const);
  const note = shown.length < group.length ? ` (first ${shown.length} of ${group.length})` : "";
  return group[0].columns.flatMap(({ name, plot, unit, type }) => {
    if (!plot) return [];
    const lines = shown.map(([table, series]) => {
      return lineOf(table.name || table.stage, series, (rows) => rows.value(name));
    });
    if (lines.every(({ points }) => points.every(({ value }) => Number.isNaN(value)))) return [];
    const scale = type === ColumnType.INTEGER ? { minRange: MIN_COUNT_RANGE, fromZero: true } : {};
    return { title: plot + note, unit, lines, ...scale };
  });
}

function tableCharts(table: TableInfo, series: Series, history: History): AnyChart[] {
  const isMain = table.stage !== SOURCE && table.name === "";
  if (table.many) return isMain ? [countChart(table, series)] : [];
  const charts: AnyChart[] = [];
  if (columnWith(table, ColumnRole.HISTOGRAM)) {
    const newest = history.results.at(-1);
    charts.push({ title: "Histogram", rows: newest && findRows(newest.tables, table) });
  }
  for (const [title, columns] of plottedColumns(table, isMain)) {
    charts.push(columnsChart(title, table, columns, series, history));
  }
  return charts;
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
  const points = series.map(({ time, rows }) => ({ time, value: rows ? valueOf(rows) : NaN }));
  return { name, points };
}

function columnLine({ shape }: TableInfo, column: string, series: Series): Line {
  const diameter = shape === Shape.ELLIPSES ? DIAMETERS.get(column) : undefined;
  const name = diameter ?? shortName(column);
  return lineOf(name, series, (rows) => (diameter ? 2 : 1) * rows.value(column));
}

function countChart({ stage }: TableInfo, series: Series): Chart {
  const lines = [lineOf("found", series, ({ count }) => count)];
  return { title: stage, unit: "", lines, minRange: MIN_COUNT_RANGE, fromZero: true };
}

function columnsChart(
  title: string,
  table: TableInfo,
  columns: ColumnInfo[],
  series: Series,
  { firstValues, peaks }: History,
): Chart {
  const { name = "", unit = "", role } = columns[0] ?? {};
  const key = columnKey(table, name);
  if (role === ColumnRole.CONSERVED && columns.length === 1) {
    const first = firstValues.get(key) ?? NaN;
    const scale = PARTS_PER_MILLION / Math.abs(first);
    const drift = (rows: Rows) => scale * (rows.value(name) - first);
    return { title, unit: "ppm", lines: [lineOf("since opened", series, drift)], minRange: 1 };
  }
  const lines = columns.map((column) => columnLine(table, column.name, series));
  if (role === ColumnRole.FOCUS) {
    const peak = { value: peaks.get(key) ?? NaN, reset: () => peaks.delete(key) };
    return { title, unit, lines, minRange: peak.value || 1, fromZero: true, peak };
  }
  if (table.shape === Shape.VALUES) return { title, unit, lines };
  const minRange = unit === "px" ? MIN_PIXEL_RANGE : undefined;
  return { title, unit, lines, minRange, bands: misses(series) };
}

/** The times in which the stage found nothing, such as blinks. */
function misses(series: Series): [number, number][] {
  const bands: [number, number][] = [];
  series.forEach(({ time, rows }, index) => {
    if (rows?.count !== 0) return;
    const end = series[index + 1]?.time ?? time;
    const last = bands.at(-1);
    if (last?.[1] === time) last[1] = end;
    else bands.push([time, end]);
  });
  return bands;
}

function statsCharts(stats: StatsSample[]): Chart[] {
  const line = (name: string, of: (sample: StatsSample) => number | undefined): Line => ({
    name,
    points: stats.map((sample) => ({ time: sample.time, value: of(sample) ?? NaN })),
  });
  const names = [...new Set(stats.flatMap(({ stepMs }) => [...stepMs.keys()]))];
  const steps = names.map((name) => line(name, ({ stepMs }) => stepMs.get(name)));
  const losses = (["dropped", "failed"] as const).map((name) => line(name, (each) => each[name]));
  return [
    { title: "Time per stage", unit: "ms", lines: steps, minRange: 0.1, fromZero: true },
    { title: "Drops", unit: "per second", lines: losses, minRange: 2, fromZero: true },
  ];
}
