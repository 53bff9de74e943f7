import type { Fleet } from "fovea/v1/fleet_pb";

import type { Access } from "./access";
import { readFleet } from "./fleet_json";

const PAUSE_MS = 2000;
/** A long list on a slow link must leave room for the pictures. */
const PAUSE_PER_ANSWER_TIME = 4;
/** Without the list on show, only the links to other nodes need it. */
const PAUSES_UNWATCHED = 4;
const TIMEOUT_MS = 60_000;

/** The fleet as this node sees it. A daemon outside a fleet is asked once for each connection. */
export class FleetWatch {
  /** Absent until the daemon has answered, and for one that is in no fleet. */
  fleet?: Fleet;
  /** Why the last request failed, or empty. */
  failure = "";

  /** Numbers as Daemon.connectionCount, since a daemon may restart in a fleet or outside. */
  private connection?: number;
  private answeredFor?: number;
  private isWatched = false;
  private isBusy = false;

  constructor(
    private readonly url: URL,
    private readonly access: Access,
    private readonly onChange: () => void,
  ) {
    document.addEventListener("visibilitychange", () => void this.poll());
  }

  /** `connection` is absent while there is none. */
  follow(connection: number | undefined, isWatched: boolean): void {
    this.connection = connection;
    this.isWatched = isWatched;
    void this.poll();
  }

  private isWanted(): boolean {
    if (this.connection === undefined || document.hidden) return false;
    return this.answeredFor !== this.connection || this.fleet !== undefined;
  }

  private async poll(): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      while (this.isWanted()) {
        const startedAt = performance.now();
        await this.refresh();
        const pauseMs = Math.max(PAUSE_MS, PAUSE_PER_ANSWER_TIME * (performance.now() - startedAt));
        this.onChange();
        await this.pause(Math.min(pauseMs, TIMEOUT_MS));
      }
    } finally {
      this.isBusy = false;
    }
  }

  private async pause(pauseMs: number): Promise<void> {
    for (let count = 0; count < PAUSES_UNWATCHED; count++) {
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
      if (this.isWatched || this.answeredFor !== this.connection) return;
    }
  }

  private async refresh(): Promise<void> {
    const { connection } = this;
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const response = await fetch(this.url, { headers: this.access.headers(), signal });
      if (!response.ok) throw new Error(`HTTP status ${response.status}`);
      const fleet = readFleet(await response.text());
      this.fleet = fleet.node ? fleet : undefined;
      this.failure = "";
      this.answeredFor = connection;
    } catch (error) {
      this.failure = `this node did not send it (${(error as Error).message})`;
    }
  }
}
