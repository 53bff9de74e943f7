// A result's tables, read as their declarations say. See docs/reference/results.md.
import type { StreamInfo } from "fovea/v1/catalog_pb";
import type { Result } from "fovea/v1/result_pb";
import {
  type Column,
  type ColumnInfo,
  type ColumnRole,
  ColumnType,
  type Table,
  type TableInfo,
} from "fovea/v1/table_pb";

import { SOURCE } from "../streams/stage_edits";

export type Cell = number | string | number[];
type TableId = Pick<TableInfo, "stage" | "name">;
type Fields = Record<string, unknown>;

/** More numbers than this go into a typed array, which lies outside the script's limited heap. */
const MAX_UNPACKED = 256;

export function declaredTables({ declarations }: StreamInfo): TableInfo[] {
  return declarations?.tables ?? [];
}

export function isSameTable(one: TableId, other: TableId): boolean {
  return one.stage === other.stage && one.name === other.name;
}

export function columnWith({ columns }: TableInfo, role: ColumnRole): ColumnInfo | undefined {
  return columns.find((column) => column.role === role);
}

/** A table's or a column's name for a legend or a mark, where room is scarce. */
export function shortName(name: string): string {
  return name.replace(/^(min|max)imum$/, "$1");
}

/** One frame's rows of one table. It is compact, and does not keep the Result alive. */
export class Rows {
  readonly count: number;
  readonly truncated: boolean;
  /** Row after row. */
  readonly cells: Cell[] | Float64Array;

  constructor(
    readonly info: TableInfo | Table,
    table: Table,
    result: Result,
  ) {
    this.count = table.rows;
    this.truncated = table.truncated;
    const messages = messagesOf(table, result);
    const readers = info.columns.map(({ name }) => {
      const column = table.columns.find((each) => each.name === name);
      return column ? columnReader(column) : fieldReader(messages, name);
    });
    const cells: Cell[] = [];
    for (let row = 0; row < this.count; row++) {
      for (const read of readers) cells.push(read(row));
    }
    const isPacked = cells.length > MAX_UNPACKED && cells.every((cell) => typeof cell === "number");
    this.cells = isPacked ? new Float64Array(cells as number[]) : cells;
  }

  /** A copy that knows only how many rows there were. */
  withoutCells(): Rows {
    return Object.assign(Object.create(Rows.prototype) as Rows, this, { cells: [] });
  }

  /** A column's index, by its name or its role; or -1. */
  indexOf(column: string | ColumnRole): number {
    return this.info.columns.findIndex(({ name, role }) => name === column || role === column);
  }

  cell(index: number, row = 0): Cell | undefined {
    return index < 0 ? undefined : this.cells[row * this.info.columns.length + index];
  }

  /** NaN if there is none. */
  number(index: number, row = 0): number {
    const cell = this.cell(index, row);
    return typeof cell === "number" ? cell : NaN;
  }

  /** The number in the first row. */
  value(column: string | ColumnRole): number {
    return this.number(this.indexOf(column));
  }
}

/** A source's lists, such as the true spots, are neither drawn, plotted nor in the CSV. */
export function isRead({ stage, many }: TableInfo | Table): boolean {
  return stage !== SOURCE || !many;
}

/** A table whose declaration has yet to arrive describes itself. */
export function readTables(result: Result, stream: StreamInfo): Rows[] {
  const tables = result.tables.filter(isRead);
  const keyOf = ({ stage, name }: TableId) => `${stage}.${name}`;
  const declared = new Map(declaredTables(stream).map((info) => [keyOf(info), info]));
  return tables.map((table) => new Rows(declared.get(keyOf(table)) ?? table, table, result));
}

export function findRows(tables: Rows[], id: TableId): Rows | undefined {
  return tables.find(({ info }) => isSameTable(info, id));
}

function columnReader({ type, numbers, texts }: Column): (row: number) => Cell {
  if (type === ColumnType.LIST) return () => numbers;
  return type === ColumnType.TEXT ? (row) => texts[row] ?? "" : (row) => numbers[row] ?? NaN;
}

function fieldReader(messages: Fields[], name: string): (row: number) => Cell {
  const key = propertyName(name);
  return (row) => {
    const value = messages[row]?.[key];
    return typeof value === "string" || Array.isArray(value) ? (value as Cell) : Number(value);
  };
}

/** The messages in the table's `field`. A list that stages share names the stage in each item. */
function messagesOf({ field, stage }: Table, result: Result): Fields[] {
  if (!field) return [];
  let messages: Fields[] = [result];
  for (const key of field.split(".").map(propertyName)) {
    const found = (messages[0]?.[key] ?? []) as Fields | Fields[];
    messages = Array.isArray(found) ? found : [found];
    if (messages[0]?.stage) messages = messages.filter((message) => message.stage === stage);
  }
  return messages;
}

function propertyName(field: string): string {
  return field.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}
