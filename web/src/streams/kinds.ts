// What a stream offers, as its StreamInfo declares it.
import type { StreamInfo } from "fovea/v1/catalog_pb";
import { ResultSchema } from "fovea/v1/result_pb";
import { ColumnType, Shape, type TableInfo } from "fovea/v1/table_pb";

import { declaredTables } from "../results/tables";
import { SOURCE } from "./stage_edits";

/** Stands for a simulation's positions among a stream's outputs. No stage can be named so. */
export const BODIES = ":bodies";

const TYPICAL_BODIES = 2048;
const BYTES_PER_BODY = 12;
const TYPICAL_FRAME_BYTES = 100;
const TYPICAL_ROW_BYTES = 150;
const TYPICAL_LIST_BYTES = 600;
const TYPICAL_ITEMS_BYTES = 2000;

export function isSimulation(stream: StreamInfo): boolean {
  return declaredTables(stream).some(({ field }) => field === ResultSchema.field.bodies.name);
}

export function takesPushes({ source }: StreamInfo): boolean {
  return source.startsWith("push:");
}

/** Whether its source is a path and no device, so that its frames have a time of their own. */
export function playsFile({ source }: StreamInfo): boolean {
  return source.startsWith("file:") || !/^([a-z0-9+-]+:|\/dev\/(video|v4l))/i.test(source);
}

/** The tables of its stages, without the source's. */
export function stageTables(stream: StreamInfo): TableInfo[] {
  return declaredTables(stream).filter(({ stage }) => stage !== SOURCE);
}

export function hasMeasurements(stream: StreamInfo): boolean {
  return stageTables(stream).length > 0;
}

/** Whether a stage looks for one ellipse, as in an eye. */
export function tracksEllipse(stream: StreamInfo): boolean {
  return stageTables(stream).some(({ shape, many }) => shape === Shape.ELLIPSES && !many);
}

/** The first shows a stream best: its bodies, or else the source, on which marks are drawn. */
export function outputNames(stream: StreamInfo): string[] {
  const images = stream.outputs.map((output) => output.name);
  return isSimulation(stream) && images.length > 0 ? [BODIES, ...images] : images;
}

/** Changes when a stream's stages do, but not with their parameters. */
export function stageListKey(stream: StreamInfo): string {
  return JSON.stringify(stream.stages.map(({ name, type, input }) => [name, type, input]));
}

/** Serves until a result has been seen. */
export function guessResultBytes(stream: StreamInfo): number {
  if (isSimulation(stream)) {
    return BYTES_PER_BODY * Number(/[?&]bodies=(\d+)/.exec(stream.source)?.[1] ?? TYPICAL_BODIES);
  }
  return stageTables(stream).reduce((sum, table) => sum + guessBytes(table), TYPICAL_FRAME_BYTES);
}

function guessBytes({ name, many, columns }: TableInfo): number {
  if (many && name === "") return TYPICAL_ITEMS_BYTES;
  const lists = columns.filter(({ type }) => type === ColumnType.LIST);
  return TYPICAL_ROW_BYTES + TYPICAL_LIST_BYTES * lists.length;
}
