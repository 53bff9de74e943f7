import type { Connection } from "./connection";
import { LinkMeter, PING_INTERVAL_MS } from "./link_meter";

/** How long data should queue on the link. The pictures on show age by twice as much. */
const TARGET_WAIT_MS = 45;
const MAX_WAIT_MS = 75;
/** So long a wait is no hiccup of a busy machine. */
const CONGESTED_WAIT_MS = 450;
/** A link that breaks without a word would otherwise stay open for many minutes. */
const DEAD_LINK_MS = 15_000;
const FIRST_BUDGET = 3_000;
const MIN_BUDGET = 1_500;
const MAX_BUDGET = 64_000_000;
const MAX_GROWTH = 4;
/** A link on which pings wait less is all but empty. */
const CLEAR_WAIT_MS = 12;
/** A daemon that can answer as quickly as this is on the same machine or network. */
const NEAR_MS = 10;
/** After an overload, the budget grows only as far as measured traffic supports, for this long. */
const CAUTION_MS = 15_000;
const PINGS_PER_DECISION = 5;
const WAIT_WINDOW_MS = 1500;
/** Leaves out the waits behind the stream infos, which come together once a second. */
const WAIT_QUANTILE = 0.75;

/** Something that takes a share of the link. */
export interface Consumer {
  /** Its share of the budget, relative to others; 0 while it takes nothing. */
  weight(): number;
  /** What it has under way, by the size of what last came. */
  load(): number;
  /** Chooses what to request within `allowance` bytes, and returns how many it expects to use. */
  plan(allowance: number): number;
}

/**
 * Keeps pictures fresh on any link. It sets a budget of bytes that the whole page may have under
 * way, by how long they take to arrive, and shares it out.
 */
export class Pacer {
  /** Whether to request the best pictures, however late they come. */
  unlimited = false;
  private budget = FIRST_BUDGET;
  private readonly consumers = new Set<Consumer>();
  private meter: LinkMeter;
  private timer?: number;
  private changedAt = 0;
  private lastPictureAt = 0;
  private overloadedAt = -Infinity;

  constructor(private readonly connection: Connection) {
    this.meter = new LinkMeter(connection);
    document.addEventListener("visibilitychange", () => this.share());
  }

  start(): void {
    this.stop();
    this.meter = new LinkMeter(this.connection);
    this.budget = FIRST_BUDGET;
    this.lastPictureAt = 0;
    this.timer = setInterval(() => this.tick(), PING_INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  add(consumer: Consumer): void {
    this.consumers.add(consumer);
  }

  remove(consumer: Consumer): void {
    this.consumers.delete(consumer);
  }

  onPicture(): void {
    this.lastPictureAt = performance.now();
  }

  /** About how long what arrives now has been under way. */
  delayMs(): number {
    return this.meter.delayMs();
  }

  /** The quickest so far, and Infinity until the link has been timed. */
  roundTripMs(): number {
    return this.meter.minRoundTripMs;
  }

  /** What the link is known to carry. */
  bytesPerSecond(): number {
    const roundMs = this.meter.minRoundTripMs + TARGET_WAIT_MS;
    return this.unlimited ? Infinity : (1000 * this.budget) / roundMs;
  }

  private tick(): void {
    // A hidden tab still gets results, so its link is timed once.
    if (document.hidden && this.roundTripMs() < Infinity) return;
    if (!this.unlimited && this.meter.delayMs() > DEAD_LINK_MS) {
      this.connection.reopen();
      return;
    }
    const load = [...this.consumers].reduce((sum, consumer) => sum + consumer.load(), 0);
    this.meter.tick();
    if (this.lastPictureAt > 0) this.adapt(load);
    this.share();
  }

  private adapt(load: number): void {
    const now = performance.now();
    const since = Math.max(this.changedAt, now - WAIT_WINDOW_MS);
    const waits = this.meter.waitsSince(since);
    const worst = waits.at(-1) ?? 0;
    if (waits.length < PINGS_PER_DECISION && worst < CONGESTED_WAIT_MS) return;
    const { minRoundTripMs } = this.meter;
    const isNear = minRoundTripMs < NEAR_MS;
    // Nearby, single long waits come from a busy machine more often than from the link.
    const quantile = isNear && worst < CONGESTED_WAIT_MS ? 0.5 : WAIT_QUANTILE;
    const wait = waits[Math.floor(quantile * waits.length)] ?? worst;
    // What is under way takes a round trip and the wait, and more would take longer in proportion.
    const room = (minRoundTripMs + TARGET_WAIT_MS) / (minRoundTripMs + wait);

    let { budget } = this;
    if (wait > MAX_WAIT_MS) {
      budget = room * Math.min(load || budget, budget);
      this.overloadedAt = now;
    } else if (isNear && wait < CLEAR_WAIT_MS && now - this.overloadedAt > CAUTION_MS) {
      // Small pictures cannot show whether raw ones would fit. Only trying does.
      budget *= MAX_GROWTH;
    } else if (this.lastPictureAt > since) {
      const supported = (load * TARGET_WAIT_MS) / Math.max(waits.at(-2) ?? worst, 1);
      budget = Math.max(budget, Math.min(budget * Math.min(room, MAX_GROWTH), supported));
    }
    budget = Math.min(Math.max(budget, MIN_BUDGET), MAX_BUDGET);
    if (budget === this.budget) return;
    this.budget = budget;
    // Pictures of the old size are still to come.
    this.changedAt = now + this.meter.delayMs();
  }

  /** The lightest choose first, and leave what they do not need to the others. */
  private share(): void {
    const shares = [...this.consumers].map((consumer) => ({ consumer, weight: consumer.weight() }));
    shares.sort((a, b) => a.weight - b.weight);
    let weights = shares.reduce((sum, { weight }) => sum + weight, 0);
    let left = this.unlimited ? Infinity : this.budget;
    for (const { consumer, weight } of shares) {
      const used = consumer.plan(weight > 0 ? (left * weight) / weights : left);
      if (weight > 0) left = Math.max(left - used, 0);
      weights -= weight;
    }
  }
}
