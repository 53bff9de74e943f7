// The daemon's CSV, byte for byte, from the layout that it declares. See docs/reference/results.md.
import { create } from "@bufbuild/protobuf";
import type { StreamInfo } from "fovea/v1/catalog_pb";
import { type Marker, type Result, ResultSchema } from "fovea/v1/result_pb";
import {
  ColumnType,
  CsvCell,
  type CsvColumn,
  CsvColumnSchema,
  type TableInfo,
} from "fovea/v1/table_pb";

import { type Cell, declaredTables, findRows, readTables, type Rows } from "./tables";

const FRAME_FIELDS = ResultSchema.fields.filter(({ fieldKind }) => fieldKind === "scalar");
/** No layout declares these. They come before `run_id` and `input` if the first result has them. */
const CAMERA_COLUMNS = ["camera_time_ns", "camera_frame_id"];
const LAST_COLUMN_COUNT = 2;
/** The daemon writes an exponent outside this range. */
const MIN_PLAIN = 1e-4;
const MAX_PLAIN = 1e16;

/** What a CSV needs of one Result. */
export interface FrameRecord {
  /** One for each of FRAME_FIELDS. */
  fields: unknown[];
  markers: Marker[];
  tables: Rows[];
}

export function toRecord(result: Result, stream: StreamInfo): FrameRecord {
  // Only the daemon's own files fill `input` in.
  const fields: Record<string, unknown> = { ...result, input: stream.source };
  return {
    fields: FRAME_FIELDS.map(({ localName }) => fields[localName]),
    markers: result.markers,
    tables: readTables(result, stream),
  };
}

/** The header, and then each frame's lines, under the stream's present declarations. */
export function* toCsv(records: FrameRecord[], stream: StreamInfo): Generator<string> {
  const columns = [...(stream.declarations?.csv[0]?.columns ?? [])];
  if (records[0] && frameCell(records[0], "camera_time_ns") !== "") {
    const stamps = CAMERA_COLUMNS.map((name) => create(CsvColumnSchema, { name }));
    columns.splice(-LAST_COLUMN_COUNT, 0, ...stamps);
  }
  yield `${columns.map(({ name }) => textCell(name)).join(",")}\n`;
  for (const record of records) yield linesOf(record, columns, declaredTables(stream));
}

function linesOf(record: FrameRecord, columns: CsvColumn[], infos: TableInfo[]): string {
  const tables = infos.map((info) => findRows(record.tables, info));
  const itemCounts = columns.map(({ cell, table }) =>
    cell === CsvCell.ITEM ? (tables[table]?.count ?? 0) : 0,
  );
  const writers = columns.map((column) =>
    column.cell === CsvCell.FRAME
      ? frameCell(record, column.name)
      : tableCell(column, infos[column.table], tables[column.table]),
  );
  return Array.from({ length: Math.max(...itemCounts, 1) }, (_, line) => {
    const cells = writers.map((writer) => (typeof writer === "string" ? writer : writer(line)));
    return `${cells.join(",")}\n`;
  }).join("");
}

function frameCell({ fields, markers }: FrameRecord, name: string) {
  const onFirstLine = (cell: string) => (line: number) => (line === 0 ? cell : "");
  if (name === "marker") return onFirstLine(textCell(markers.map(({ text }) => text).join("\n")));
  if (name === "marker_time_ns") return onFirstLine(markers.map(({ timeNs }) => timeNs).join(" "));
  const value = fields[FRAME_FIELDS.findIndex((field) => field.name === name)];
  const text = String(value);
  if (value === undefined) return "";
  return typeof value === "string" ? textCell(text) : text;
}

/** The cell of all of a frame's lines, or a function that gives it for each. */
function tableCell({ cell, column, row }: CsvColumn, info?: TableInfo, rows?: Rows) {
  if (!info || !rows) return "";
  if (cell === CsvCell.COUNT) return String(rows.count);
  if (cell === CsvCell.TRUNCATED) return String(rows.truncated);
  // The frame may be of an earlier revision, whose columns had another order.
  const { name = "", type = ColumnType.NUMBER } = info.columns[column] ?? {};
  const index = rows.indexOf(name);
  const cellIn = (line: number) => valueCell(rows.cell(index, line), type, info.field !== "");
  return cell === CsvCell.ITEM ? cellIn : cellIn(row);
}

/** In the Result's own fields, NaN is what was measured. Anywhere else it is a missing value. */
function valueCell(value: Cell | undefined, type: ColumnType, isField: boolean): string {
  if (value === undefined) return "";
  if (typeof value === "string") return textCell(value);
  if (Array.isArray(value)) return value.map(numberCell).join(" ");
  if (Number.isNaN(value) && !(isField && type === ColumnType.NUMBER)) return "";
  if (type === ColumnType.NUMBER) return numberCell(value);
  return String(type === ColumnType.FLAG ? value !== 0 : value);
}

function numberCell(value: number): string {
  if (Number.isNaN(value)) return "nan";
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  const size = Math.abs(value);
  if (size === Infinity) return `${sign}inf`;
  if (size === 0 || (size >= MIN_PLAIN && size < MAX_PLAIN)) return sign + String(size);
  // Its exponents have at least two digits.
  return sign + size.toExponential().replace(/e[+-](?=\d$)/, "$&0");
}

/** A spreadsheet runs a cell that looks like a formula, unless an apostrophe comes first. */
function textCell(text: string): string {
  const guarded = /^('|[ \t\r\n]*[=+\-@])/.test(text) ? `'${text}` : text;
  return /[,;\t"\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
