// The part of a history that is on show.
import type { ResultSample, Samples, StatsSample } from "./history";
import type { TimeAxis } from "./time_axis";

/** The spans of time that the plots can show, in seconds. */
export const SPANS = ["10", "30", "120", "all"] as const;
/** An axis is never shorter. */
const MIN_FILE_SPAN_MS = 100;
const MIN_CLOCK_SPAN_MS = 10_000;
/** The line of stats enters from beyond the left edge. */
const STATS_LEAD_MS = 2000;

export interface Mark {
  time: number;
  text: string;
}

export interface Span {
  axis: TimeAxis;
  /** The frames on the axis, by their time. A file's frame counts once, as it was last played. */
  frames: ResultSample[];
  times: number[];
  newest?: ResultSample;
  markers: Mark[];
  /** Every result of the span, in the order in which they came. */
  results: ResultSample[];
  /** Stats are always by the time of day. */
  statsAxis: TimeAxis;
  stats: StatsSample[];
}

/** `previous` is the axis that was on show, which stays while a file steps back within it. */
export function spanOf(all: Samples, spanMs: number, isFile: boolean, previous?: TimeAxis): Span {
  const from = (all.results.at(-1)?.elapsed ?? 0) - spanMs;
  const results = all.results.filter(({ elapsed }) => elapsed >= from);
  const plotted = isFile ? sinceRestart(all.results) : all.results;
  const played = (isFile ? plotted : results).filter(({ markersOnly }) => !markersOnly);
  const newest = played.at(-1);
  const ordered = isFile ? inFileOrder(played) : played;
  const axis = isFile
    ? fileAxis(ordered, newest?.time ?? 0, spanMs, previous)
    : clockAxis(results, spanMs);
  const isOnAxis = ({ time }: { time: number }) => time >= axis.start && time <= axis.end;
  const frames = ordered.filter(isOnAxis);
  const marked = plotted.filter((sample) => sample.markers.length > 0 && isOnAxis(sample));
  const statsAxis = clockAxis(all.stats, spanMs);
  return {
    axis,
    frames,
    times: frames.map(({ time }) => time),
    newest,
    markers: marked.flatMap(({ time, markers }) => markers.map(({ text }) => ({ time, text }))),
    results,
    statsAxis,
    stats: all.stats.filter(({ time }) => time >= statsAxis.start - STATS_LEAD_MS),
  };
}

/** A restart may bring another file or another `fps`, whose times do not fit the earlier ones. */
function sinceRestart(results: ResultSample[]): ResultSample[] {
  let first = results.length;
  while (first > 0 && results[first - 1]?.restarts === results.at(-1)?.restarts) first--;
  return results.slice(first);
}

function inFileOrder(played: ResultSample[]): ResultSample[] {
  const rises = played.every(({ time }, index) => time > (played[index - 1]?.time ?? -Infinity));
  if (rises) return played;
  const byTime = new Map(played.map((sample) => [sample.time, sample]));
  return [...byTime.values()].sort((a, b) => a.time - b.time);
}

/** It ends with the newest sample, so that nothing scrolls away while none come. */
function clockAxis(samples: { time: number }[], spanMs: number): TimeAxis {
  const end = samples.at(-1)?.time ?? Date.now();
  const known = Math.max(end - (samples[0]?.time ?? end), MIN_CLOCK_SPAN_MS);
  return { start: end - (spanMs === Infinity ? known : spanMs), end, now: end, isFileTime: false };
}

function fileAxis(frames: ResultSample[], now: number, spanMs: number, previous?: TimeAxis) {
  const first = frames[0]?.time ?? 0;
  if (spanMs === Infinity) {
    const end = Math.max(frames.at(-1)?.time ?? 0, first + MIN_FILE_SPAN_MS);
    return { start: first, end, now, isFileTime: true };
  }
  const isAlike = previous?.isFileTime && Math.abs(previous.end - previous.start - spanMs) < 1;
  if (isAlike && now >= previous.start && now <= previous.end) return { ...previous, now };
  const end = Math.max(now, first + spanMs);
  return { start: end - spanMs, end, now, isFileTime: true };
}
