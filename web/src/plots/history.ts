import type { StreamInfo } from "fovea/v1/catalog_pb";
import type { Result } from "fovea/v1/result_pb";
import { ColumnRole } from "fovea/v1/table_pb";

import { type FrameRecord, toRecord } from "../results/csv";
import { type Cause, type Loss, lossBetween } from "../results/missing";
import type { Cell, Rows } from "../results/tables";
import { playsFile } from "../streams/kinds";

/** Results are kept for at least this long, if they fit. */
const KEPT_MS = 120_000;
/** Of about 8 bytes each, so that a crowded or fast stream cannot fill the memory. */
const KEPT_CELLS = 32_000_000;
/** What the objects around a frame's or a table's cells take, counted in cells. */
const OVERHEAD_CELLS = 50;
/** Taking from the front of a long list is slow, so it is done for many at once. */
const FORGETTING_INTERVAL_MS = 500;
/** Infos also come with every change, and rates over a shorter time would be noise. */
const MIN_STATS_INTERVAL_MS = 700;
/** A step such as "(gray of 0)", whose number means something only to the planner. */
const CONVERSION = /^\((\w+) of \d+\)$/;
const NS_PER_MS = 1e6;

export interface ResultSample extends FrameRecord {
  /** Its place on the time axis: the daemon's time of day, or the position in a file. */
  time: number;
  /** Never falls. For a file, it is how much has been played. */
  elapsed: number;
  frameId: bigint;
  /** The stream's count of restarts when it came. */
  restarts: number;
  /** It is no frame's, and only carries markers. */
  markersOnly: boolean;
  /** The frames between the sample before and this one. */
  losses?: Loss[];
  /** Its tables of many rows have given up their cells, for lack of memory. */
  isTrimmed?: boolean;
  /** What plots have looked up in those tables, which is slow to do again. */
  picked?: Map<string, Cell | undefined>;
}

export interface StatsSample {
  time: number;
  stepMs: Map<string, number>;
  /** A second. */
  dropped: number;
  failed: number;
}

/** What is known at one moment. */
export interface Samples {
  /** In the order in which they came. */
  results: ResultSample[];
  stats: StatsSample[];
}

export function columnKey(table: { stage: string; name: string }, column: string): string {
  return `${table.stage}.${table.name}.${column}`;
}

/** A stream's recent results and stats. Only newer ones push them out, and not the clock. */
export class History implements Samples {
  results: ResultSample[] = [];
  stats: StatsSample[] = [];
  /** Whether only the memory limits what is kept. */
  keepsAll = false;
  /** How many runs of the stream the results came from. */
  runs = 0;
  /** By `columnKey()`: each conserved quantity when this page first saw it. */
  readonly firstValues = new Map<string, number>();
  /** By `columnKey()`: the highest of each measure of focus, since the parameters last changed. */
  readonly peaks = new Map<string, number>();
  private cells = 0;
  private trimmedCount = 0;
  private forgottenAt = 0;
  private isFile = false;
  /** The `elapsed` at which a file's time last went back. */
  private passStart = 0;
  private lastStepMs = 0;
  private last?: Pick<Result, "runId" | "frameId" | "revision">;
  private counted?: { time: number; frames: bigint; dropped: bigint; failed: bigint };

  /** The stream's counters begin again. */
  restartCounts(): void {
    this.counted = undefined;
  }

  addResult(result: Result, stream: StreamInfo, cause: Cause): void {
    if (playsFile(stream) !== this.isFile) {
      // The two kinds of time share no axis.
      this.isFile = !this.isFile;
      this.results = [];
      this.cells = this.trimmedCount = this.passStart = 0;
    }
    const { frameId, markersOnly = false } = result;
    const { restarts } = stream;
    const added: ResultSample = {
      ...this.timesOf(result), frameId, restarts, markersOnly, ...toRecord(result, stream),
    };
    const losses = markersOnly ? [] : this.follow(result, cause);
    if (losses.length > 0) added.losses = losses;
    for (const rows of added.tables) this.noteReferences(rows);
    this.results.push(added);
    this.cells += cellsOf(added);
    if (performance.now() - this.forgottenAt > FORGETTING_INTERVAL_MS) this.forget(added);
  }

  addStats({ stats }: StreamInfo): void {
    const time = performance.timeOrigin + performance.now();
    const last = this.counted;
    if (!stats || (last && time - last.time < MIN_STATS_INTERVAL_MS)) return;
    // A file that is paused.
    if (this.isFile && stats.frames === last?.frames) return;
    const rateOf = (count: "dropped" | "failed") =>
      last ? (1000 * Math.max(Number(stats[count] - last[count]), 0)) / (time - last.time) : 0;
    const stepMs = new Map<string, number>();
    for (const { name, timeMs } of stats.steps) {
      const label = name.replace(CONVERSION, "(to $1)");
      stepMs.set(label, (stepMs.get(label) ?? 0) + timeMs);
    }
    this.stats = this.stats.filter((sample) => sample.time > time - KEPT_MS);
    this.stats.push({ time, stepMs, dropped: rateOf("dropped"), failed: rateOf("failed") });
    this.counted = { time, frames: stats.frames, dropped: stats.dropped, failed: stats.failed };
  }

  private timesOf(result: Result): Pick<ResultSample, "time" | "elapsed"> {
    const before = this.results.at(-1);
    if (result.markersOnly && before) return { time: before.time, elapsed: before.elapsed };
    if (!this.isFile) {
      // A sender's capture times may be on any clock.
      const time = Math.max(Number(result.readyTimeNs) / NS_PER_MS, before?.time ?? 0);
      return { time, elapsed: time };
    }
    const time = Number(result.mediaTimeNs) / NS_PER_MS;
    if (!before) return { time, elapsed: 0 };
    // A loop or a seek back counts as one more step.
    if (time > before.time) this.lastStepMs = time - before.time;
    else this.passStart = before.elapsed;
    return { time, elapsed: before.elapsed + this.lastStepMs };
  }

  /** Returns the frames that are missing before this one. */
  private follow({ runId, frameId, revision }: Result, cause: Cause): Loss[] {
    const { last } = this;
    this.last = { runId, frameId, revision };
    if (revision !== last?.revision || runId !== last.runId) this.peaks.clear();
    if (runId === last?.runId) return lossBetween(last.frameId, frameId, cause);
    this.firstValues.clear();
    this.runs++;
    // A seek begins a run, and a frame's id is then its place in the file.
    if (last && this.isFile && cause !== "offline") {
      return frameId > last.frameId ? lossBetween(last.frameId, frameId, "sought") : [];
    }
    const endOfRun = last && cause !== "dropped" ? [{ cause, first: last.frameId + 1n }] : [];
    return [...endOfRun, ...lossBetween(undefined, frameId, cause)];
  }

  /** Long lists go first, so that the plots of counts and single values keep their span. */
  private forget(newest: ResultSample): void {
    this.forgottenAt = performance.now();
    const recent = newest.elapsed - KEPT_MS;
    const keptFrom = this.isFile ? Math.min(recent, this.passStart) : recent;
    if (!this.keepsAll) this.dropWhile(({ elapsed }) => elapsed < keptFrom);
    while (this.cells > KEPT_CELLS && this.trimNext(newest));
    const dropped = this.dropWhile((sample) => this.cells > KEPT_CELLS && sample !== newest);
    const [first] = this.results;
    if (dropped && first) first.losses = [{ cause: "memory", last: first.frameId - 1n }];
  }

  /** Returns false once lists are no longer what fills the memory. */
  private trimNext(newest: ResultSample): boolean {
    const sample = this.results[this.trimmedCount];
    if (!sample || sample === newest) return false;
    const before = cellsOf(sample);
    const tables = sample.tables.map((rows) => (rows.info.many ? rows.withoutCells() : rows));
    const after = cellsOf({ ...sample, tables });
    const isShort = 2 * after > before;
    if (isShort && this.results.length * after > KEPT_CELLS / 2) return false;
    if (after < before) Object.assign(sample, { tables, isTrimmed: true });
    this.cells -= before - after;
    this.trimmedCount++;
    return true;
  }

  private dropWhile(isOld: (sample: ResultSample) => boolean): boolean {
    let count = 0;
    for (const sample of this.results) {
      if (!isOld(sample)) break;
      this.cells -= cellsOf(sample);
      count++;
    }
    this.results.splice(0, count);
    this.trimmedCount = Math.max(this.trimmedCount - count, 0);
    return count > 0;
  }

  private noteReferences(rows: Rows): void {
    rows.info.columns.forEach(({ name, role }, index) => {
      if (role !== ColumnRole.FOCUS && role !== ColumnRole.CONSERVED) return;
      const [key, value] = [columnKey(rows.info, name), rows.number(index)];
      if (role === ColumnRole.FOCUS) {
        if (value >= (this.peaks.get(key) ?? 0)) this.peaks.set(key, value);
      } else if (!this.firstValues.has(key) && Number.isFinite(value)) {
        this.firstValues.set(key, value);
      }
    });
  }
}

function cellsOf({ tables }: FrameRecord): number {
  let count = OVERHEAD_CELLS;
  for (const { info, cells } of tables) {
    count += OVERHEAD_CELLS + (info.many || !Array.isArray(cells) ? cells : cells.flat()).length;
  }
  return count;
}
