import type { Access } from "../link/access";

/** One entry of /api/events. Times are in ms since the Unix epoch. */
export interface DaemonEvent {
  id: number;
  kind: string;
  /** Empty for the daemon itself. */
  stream: string;
  text: string;
  was: string;
  route: string;
  count: number;
  first_ms: number;
  last_ms: number;
  duration_ms: number;
  ongoing: boolean;
}

interface Answer {
  since_ms: number;
  saved: boolean;
  revision: number;
  total: number;
  events: DaemonEvent[];
}

const PAUSE_MS = 1500;
const TIMEOUT_MS = 60_000;
/** With this many more events than the daemon still has, the list is fetched afresh. */
const MAX_SURPLUS = 200;

/** The daemon's events. After the first answer, it asks only for those that have changed. */
export class EventFeed {
  events = new Map<number, DaemonEvent>();
  /** Absent until the daemon has answered. */
  latest?: Answer;
  /** Why the last request failed, or empty. */
  failure = "";
  private isDisposed = false;

  /** `session` must change when the daemon or the role may have. It is empty while offline. */
  constructor(
    private readonly access: Access,
    private readonly session: () => string,
    private readonly onChange: () => void,
  ) {
    void this.poll();
  }

  dispose(): void {
    this.isDisposed = true;
  }

  private async poll(): Promise<void> {
    let answeredFor = "";
    while (!this.isDisposed) {
      const session = this.session();
      if (session && !document.hidden && (await this.refresh(session !== answeredFor))) {
        answeredFor = session;
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  }

  private async refresh(isNewSession: boolean): Promise<boolean> {
    const { latest } = this;
    const isWhole = isNewSession || !latest || this.events.size > latest.total + MAX_SURPLUS;
    try {
      const url = new URL(`api/events?after=${isWhole ? 0 : latest.revision}`, location.href);
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const response = await fetch(url, { headers: this.access.headers(), signal });
      if (!response.ok) throw new Error(`HTTP status ${response.status}`);
      this.latest = (await response.json()) as Answer;
      if (isWhole) this.events.clear();
      for (const event of this.latest.events) this.events.set(event.id, event);
      this.failure = "";
    } catch (error) {
      this.failure = (error as Error).message;
    }
    this.onChange();
    return !this.failure;
  }
}
