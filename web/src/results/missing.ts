// Which frames a list of results lacks, and why.

const CAUSES = {
  late: "came before this page asked for results",
  thinned: "left out, since the link or this browser cannot take all results",
  slow: "skipped, since this page read too slowly",
  offline: "came while the connection was down",
  memory: "no longer held, since this page's memory for results is full",
  sought: "passed over by a seek",
  dropped: "without a result in the daemon: dropped, failed or never sent",
};
export type Cause = keyof typeof CAUSES;

/** A run of frame ids. An end that is not known is absent. */
export interface Loss {
  cause: Cause;
  first?: bigint;
  last?: bigint;
}

const ADVICE = "A table sink in the daemon keeps every result.";

/** The frames between two results of one run. `previous` is absent before a run's first. */
export function lossBetween(previous: bigint | undefined, next: bigint, cause: Cause): Loss[] {
  if (previous === undefined) {
    // A sender, or a recording, may begin at any id.
    return cause !== "dropped" && next > 0n ? [{ cause, last: next - 1n }] : [];
  }
  if (next > previous + 1n) return [{ cause, first: previous + 1n, last: next - 1n }];
  // A sender's own ids need not rise, and then show nothing.
  return next <= previous && cause !== "dropped" ? [{ cause }] : [];
}

/** Adds to a list, and joins neighbours of one cause. */
export function addLoss(losses: Loss[], loss: Loss): void {
  const before = losses.at(-1);
  const follows = before?.last !== undefined && loss.first === before.last + 1n;
  if (follows && before.cause === loss.cause) before.last = loss.last;
  else losses.push({ ...loss });
}

/** Leaves out the frames of a file that were played another time, which have the same ids. */
export function withoutFrames(losses: Loss[], played: bigint[]): Loss[] {
  const ids = new BigUint64Array(new Set(played)).sort();
  return losses.flatMap((loss) => {
    const { cause, last } = loss;
    if (last === undefined) return [loss];
    const rest: Loss[] = [];
    let first = loss.first ?? 0n;
    for (const id of ids.subarray(countBelow(ids, first), countBelow(ids, last + 1n))) {
      if (id > first) rest.push({ cause, first, last: id - 1n });
      first = id + 1n;
    }
    return first <= last ? [...rest, { cause, first, last }] : rest;
  });
}

function countBelow(sorted: BigUint64Array, id: bigint): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? id) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A sentence for each cause, with at most `maxRanges` runs of ids, and then what to do. */
export function describeLosses(losses: Loss[], maxRanges = Infinity): string[] {
  const causes = [...new Set(losses.map(({ cause }) => cause))];
  const sentences = causes.map((cause) => {
    const alike = losses.filter((loss) => loss.cause === cause);
    return `${describeFrames(alike, maxRanges)}: ${CAUSES[cause]}.`;
  });
  const sinkWouldHelp = causes.some((cause) => cause !== "dropped" && cause !== "sought");
  return sinkWouldHelp ? [...sentences, ADVICE] : sentences;
}

export function framesText(count: number | bigint): string {
  return `${count.toLocaleString("en")} ${Number(count) === 1 ? "frame" : "frames"}`;
}

function describeFrames(losses: Loss[], maxRanges: number): string {
  const named = losses.filter(({ first, last }) => (first ?? last) !== undefined);
  if (named.length === 0) return "Some frames";
  const ranges = named.slice(0, maxRanges).map(rangeText);
  const list = ranges.join(", ") + (ranges.length < losses.length ? " and more" : "");
  let count = 0n;
  for (const { first, last } of losses) {
    if (first === undefined || last === undefined) return `Frames ${list}`;
    count += last - first + 1n;
  }
  return `${framesText(count)} (${list})`;
}

function rangeText({ first, last }: Loss): string {
  if (first === undefined) return `up to ${last ?? ""}`;
  if (last === undefined) return `from ${first} on`;
  return first === last ? String(first) : `${first}–${last}`;
}
