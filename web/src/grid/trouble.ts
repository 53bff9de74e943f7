import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import type { Daemon } from "../link/daemon";

/** The gravest first. */
export const TROUBLES = ["failed", "offline", "sink failing", "dropping"] as const;
export type Trouble = (typeof TROUBLES)[number];
/** The filter's word for all of them. */
export const ANY_TROUBLE = "trouble";

/** How long a stream counts as dropping after it has lost a frame. */
const DROP_MEMORY_MS = 10_000;

/** Tells what is wrong with a stream. It follows the counts of lost frames on every page. */
export class TroubleWatch {
  private readonly losses = new Map<string, { total: number; rose: number; restarts: number }>();

  constructor(daemon: Daemon) {
    daemon.listeners.add(({ kind }) => {
      if (kind.case === "streamInfo") this.count(kind.value);
      if (kind.case !== "hello") return;
      this.losses.clear();
      for (const stream of daemon.streams.values()) this.count(stream);
    });
  }

  of(stream: StreamInfo): Trouble[] {
    const rose = this.losses.get(stream.name)?.rose ?? -Infinity;
    const has: Record<Trouble, boolean> = {
      failed: stream.state === StreamState.FAILED,
      offline: stream.state === StreamState.WAITING,
      "sink failing": stream.sinks.some(({ problem }) => problem),
      dropping: stream.state === StreamState.RUNNING && performance.now() - rose < DROP_MEMORY_MS,
    };
    return TROUBLES.filter((trouble) => has[trouble]);
  }

  private count({ name, state, stats, restarts }: StreamInfo): void {
    const total = Number(stats?.dropped ?? 0) + Number(stats?.failed ?? 0);
    const last = this.losses.get(name);
    let rose = last?.restarts === restarts ? last.rose : -Infinity;
    if (last?.restarts === restarts && total > last.total) rose = performance.now();
    if (state === StreamState.REMOVED) this.losses.delete(name);
    else this.losses.set(name, { total, rose, restarts });
  }
}
