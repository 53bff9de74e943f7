// The time axis of a plot: the time of day, or the position in a file. All times are in ms.

export interface TimeAxis {
  start: number;
  end: number;
  isFileTime: boolean;
  /** The time of the newest frame. In a file, later ones may have been played before. */
  now: number;
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  HOUR,
];
/** The room that a label needs, in pixels. */
const FILE_TICK_WIDTH = 42;
const CLOCK_TICK_WIDTH = 54;

export function axisName({ isFileTime }: TimeAxis): string {
  return isFileTime ? "time in file" : "time of day";
}

/** Such as "14:03:27", or in a file "4.5 s" and "1:05". It has the digits that `step` needs. */
export function timeText({ isFileTime, end }: TimeAxis, time: number, step = 1): string {
  const digits = Math.max(Math.ceil(Math.log10(SECOND / step)), 0);
  if (isFileTime && end < MINUTE) return `${(time / SECOND).toFixed(digits)} s`;
  const zone = isFileTime ? 0 : new Date(time).getTimezoneOffset() * MINUTE;
  const clock = new Date(Math.round(time - zone)).toISOString().slice("2000-01-01T".length);
  const text = clock.slice(0, "00:00:00".length + (digits > 0 ? digits + 1 : 0));
  return isFileTime ? text.replace(/^(00:)?0?/, "") : text;
}

/** Round times, as many as have room on an axis of this width. */
export function ticksOf(axis: TimeAxis, width: number): { time: number; text: string }[] {
  const { start, end, isFileTime } = axis;
  const least = ((end - start) * (isFileTime ? FILE_TICK_WIDTH : CLOCK_TICK_WIDTH)) / width;
  const steps = TICK_STEPS.filter((each) => isFileTime || each >= SECOND);
  const step = steps.find((each) => each >= least) ?? HOUR * Math.ceil(least / HOUR);
  const ticks = [];
  for (let time = step * Math.ceil(start / step); time <= end; time += step) {
    ticks.push({ time, text: timeText(axis, time, step) });
  }
  return ticks;
}

/** The index of the entry of a rising list that is nearest to `time`; -1 in an empty list. */
export function nearestIndex(times: number[], time: number): number {
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (((times[middle] ?? 0) + (times[middle + 1] ?? 0)) / 2 < time) low = middle + 1;
    else high = middle;
  }
  return high;
}
