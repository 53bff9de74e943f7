// The columns that can be plotted, and the chart of any one of them.
import type { StreamInfo } from "fovea/v1/catalog_pb";
import { type ColumnInfo, ColumnRole, ColumnType, Shape, type TableInfo } from "fovea/v1/table_pb";

import { type Cell, declaredTables, findRows, isRead, type Rows } from "../results/tables";
import { SOURCE } from "../streams/stage_edits";
import { bandOf, type Chart, colorOf, hueOf, type Line, MIN_COUNT_RANGE } from "./chart";
import { asWord } from "./choice";
import type { ResultSample } from "./history";
import type { Span } from "./span";

/** Of a table of many rows, unless the user names them; and of the texts in a column. */
const DEFAULT_ROWS = 12;
const MAX_ROWS = 64;
/** The legend of more needs a wide plot. */
const MAX_NARROW_LINES = 4;
/** Not a declared column: the number of a table's rows. */
const COUNT = "count";

/** A stage's polygons, which share their columns, or else one table. */
export type Group = [TableInfo, ...TableInfo[]];

export interface Plottable {
  /** Such as "left.a". */
  name: string;
  group: Group;
  /** Absent for the number of rows. */
  column?: ColumnInfo;
}

/** One row's cells over time. */
interface Track {
  name: string;
  cells: (Cell | undefined)[];
  color?: string;
}

export function groupsOf(stream: StreamInfo): Group[] {
  const groups: Group[] = [];
  for (const table of declaredTables(stream).filter(isRead)) {
    const last = groups.at(-1);
    const isAlike = last?.[0].stage === table.stage && last[0].shape === table.shape;
    if (isAlike && table.shape === Shape.POLYGONS) last.push(table);
    else groups.push([table]);
  }
  return groups;
}

export function groupName([{ stage, name, shape }]: Group): string {
  return name && shape !== Shape.POLYGONS ? `${stage}.${name}` : stage;
}

export function plottables(stream: StreamInfo): Plottable[] {
  return groupsOf(stream).flatMap((group) => {
    const [{ stage, shape, many, columns }] = group;
    // The bodies' positions are not kept, and a polygon's vertices do not move.
    const hasLists = stage !== SOURCE && shape !== Shape.POLYGONS;
    const kept = columns.filter(({ type }) => hasLists || type !== ColumnType.LIST);
    const prefix = groupName(group);
    const count = many ? [{ name: `${prefix}.${COUNT}`, group }] : [];
    const named = kept.map((column) => ({ name: `${prefix}.${column.name}`, group, column }));
    return [...count, ...named];
  });
}

export function hasRows({ group: [table], column }: Plottable): boolean {
  if (!column) return false;
  return table.many || table.shape === Shape.POLYGONS || column.type === ColumnType.LIST;
}

/** The names by which a user can choose among the rows that this frame has. */
export function rowNames({ group, column }: Plottable, frame?: ResultSample): string[] {
  const [table] = group;
  if (table.shape === Shape.POLYGONS) return group.map(({ name }) => asWord(name));
  const rows = frame && findRows(frame.tables, table);
  if (!rows || !column) return [];
  if (table.many) return Array.from({ length: rows.count }, rowNamer(rows));
  const list = rows.cell(rows.indexOf(column.name));
  return Array.isArray(list) ? list.map((_, index) => String(index)) : [];
}

/** A row goes by its id, or else by its label, or else by its place from 0. */
function rowNamer(rows: Rows): (_: unknown, row: number) => string {
  const [id, label] = [rows.indexOf(ColumnRole.ID), rows.indexOf(ColumnRole.LABEL)];
  return (_, row) => {
    if (rows.number(id, row) > 0) return String(rows.number(id, row));
    const text = rows.cell(label, row);
    return id < 0 && typeof text === "string" && text ? asWord(text) : String(row);
  };
}

/** The chart that an entry of the URL asks for, such as "beads.x:3:7". */
export function addedChart(id: string, all: Plottable[], span: Span): Chart {
  const [name = "", ...chosen] = id.split(":");
  const title = chosen.length > 0 ? `${name} of ${chosen.join(", ")}` : name;
  const plottable = all.find((each) => each.name === name);
  if (plottable) return { ...columnChart(plottable, span, chosen), id, title, isWide: true };
  const note = "This stream has no such column.";
  return { id, title, unit: "", axis: span.axis, times: [], lines: [], note };
}

export function columnChart(plottable: Plottable, span: Span, chosen: string[] = []): Chart {
  const { name, group, column } = plottable;
  const { axis, times, frames } = span;
  const isWide = group.length > MAX_NARROW_LINES;
  const chart = { id: name, title: name, unit: column?.unit ?? "", axis, times, isWide };
  const counting = { minRange: MIN_COUNT_RANGE, fromZero: true };
  if (!column) {
    const values = frames.map(({ tables }) => findRows(tables, group[0])?.count ?? NaN);
    return { ...chart, ...counting, lines: [{ name: "found", values }] };
  }
  const { tracks, note } = tracksOf(plottable, column, span, chosen);
  if (column.type === ColumnType.TEXT) {
    return { ...chart, note, lines: [], bands: textBands(tracks, times, hasRows(plottable)) };
  }
  const lines = tracks.map(({ name, cells, color }): Line => {
    return { name, color, values: cells.map((cell) => (typeof cell === "number" ? cell : NaN)) };
  });
  const scales = new Map([
    [ColumnType.INTEGER, counting],
    [ColumnType.FLAG, { ...counting, minRange: 1 }],
  ]);
  return { ...chart, note, lines, ...scales.get(column.type) };
}

function tracksOf(
  plottable: Plottable,
  column: ColumnInfo,
  span: Span,
  chosen: string[],
): { tracks: Track[]; note?: string } {
  const { group } = plottable;
  const [table] = group;
  const cellsIn = (each?: TableInfo) => span.frames.map(({ tables }) => {
    const rows = each && findRows(tables, each);
    return rows?.cell(rows.indexOf(column.name));
  });
  if (!hasRows(plottable)) return { tracks: [{ name: column.name, cells: cellsIn(table) }] };

  const isPolygons = table.shape === Shape.POLYGONS;
  const known = chosen.length > 0 ? chosen : presentRows(plottable, span);
  const limit = isPolygons ? Infinity : chosen.length > 0 ? MAX_ROWS : DEFAULT_ROWS;
  const names = known.slice(0, limit);
  const note = names.length < known.length
    ? `${names.length} of ${known.length.toLocaleString("en")} rows`
    : undefined;
  const hasIds = table.columns.some(({ role }) => role === ColumnRole.ID);
  const tracks = names.map((name): Track => {
    if (isPolygons) {
      return { name, cells: cellsIn(group.find((each) => asWord(each.name) === name)) };
    }
    const isNumber = /^\d+$/.test(name);
    const cells = table.many
      ? span.frames.map((frame) => pick(frame, plottable, column, name))
      : cellsIn(table).map((list) => (Array.isArray(list) ? list[Number(name)] : undefined));
    // The hue of an id's line is that of its mark.
    const color = hasIds && isNumber ? hueOf(Number(name)) : undefined;
    return { name: isNumber ? `#${name}` : name, cells, color };
  });
  return { tracks, note };
}

/** Those of the newest frame that has any, in an order that holds from frame to frame. */
function presentRows(plottable: Plottable, { frames, newest }: Span): string[] {
  let names = rowNames(plottable, newest);
  for (let index = frames.length - 1; names.length === 0 && index >= 0; index--) {
    if (!frames[index]?.isTrimmed) names = rowNames(plottable, frames[index]);
  }
  return [...new Set(names)].sort((a, b) => Number(a) - Number(b) || 0);
}

function pick(frame: ResultSample, { name, group }: Plottable, column: ColumnInfo, row: string) {
  const key = `${name}:${row}`;
  if (frame.picked?.has(key)) return frame.picked.get(key);
  const rows = findRows(frame.tables, group[0]);
  const cell = rows?.cell(rows.indexOf(column.name), findRow(rows, row));
  if (rows && rows.count > DEFAULT_ROWS) (frame.picked ??= new Map()).set(key, cell);
  return cell;
}

/** Returns `rows.count` if there is no such row. */
function findRow(rows: Rows, name: string): number {
  const id = rows.indexOf(ColumnRole.ID);
  const [wanted, nameOf] = [Number(name), rowNamer(rows)];
  for (let row = 0; row < rows.count; row++) {
    const each = rows.number(id, row);
    if (each > 0 ? each === wanted : nameOf(undefined, row) === name) return row;
  }
  return rows.count;
}

/** A band for each text that a column has had. */
function textBands(tracks: Track[], times: number[], namesRows: boolean) {
  const texts = tracks.flatMap((track) => {
    const distinct = [...new Set(track.cells)].filter((cell) => cell && typeof cell === "string");
    return distinct.map((text) => ({ track, text: String(text) }));
  });
  return texts.slice(-MAX_ROWS).map(({ track, text }, index) => {
    const name = namesRows ? `${track.name} ${text}` : text;
    return bandOf(name, colorOf(index), times, track.cells.map((cell) => cell === text));
  });
}
