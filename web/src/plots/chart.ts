// What a plot over time shows.
import type { Mark } from "./span";
import type { TimeAxis } from "./time_axis";

export interface Line {
  name: string;
  /** One for each of the chart's times. NaN breaks the line. */
  values: number[];
  color?: string;
}

/** The times in which something held, such as a trigger's state. */
export interface Band {
  name: string;
  color: string;
  /** Their starts and ends. */
  times: [number, number][];
}

export interface Chart {
  /** Names it in the URL. */
  id: string;
  title: string;
  unit: string;
  axis: TimeAxis;
  times: number[];
  lines: Line[];
  bands?: Band[];
  markers?: Mark[];
  /** It needs more room than most. */
  isWide?: boolean;
  /** For the start of the legend. */
  note?: string;
  /** The axis spans at least this, so that noise is not blown up. By default, 2% of its ends. */
  minRange?: number;
  fromZero?: boolean;
  /** The highest value that the first line has had, also before the plot's span. */
  peak?: { value: number; reset: () => void };
}

export const MIN_COUNT_RANGE = 4;
const COLORS = ["#6cc5d9", "#e8b964", "#b79cf2", "#6fcf97", "#f08a80", "#9aa7b8"];
/** In degrees. Its multiples stay apart, however many there are. */
const GOLDEN_ANGLE = 137.508;
const MAX_STEP_MS = 3000;
const MAX_STEPS = 3;

export function hueOf(index: number): string {
  return `hsl(${(index * GOLDEN_ANGLE) % 360}, 80%, 65%)`;
}

export function colorOf(index: number): string {
  return COLORS[index] ?? hueOf(index);
}

/** Lines and bands are not drawn across a longer silence, in which nothing is known. */
export function longestStep(times: number[]): number {
  const usualStep = ((times.at(-1) ?? 0) - (times[0] ?? 0)) / times.length;
  return Math.max(MAX_STEP_MS, MAX_STEPS * usualStep);
}

/** A frame's state lasts until the next frame. */
export function bandOf(name: string, color: string, times: number[], holds: boolean[]): Band {
  const band: Band = { name, color, times: [] };
  const maxStep = longestStep(times);
  times.forEach((time, index) => {
    if (!holds[index]) return;
    const next = times[index + 1] ?? time;
    const end = next - time <= maxStep ? next : time;
    const last = band.times.at(-1);
    if (last?.[1] === time) last[1] = end;
    else band.times.push([time, end]);
  });
  return band;
}
