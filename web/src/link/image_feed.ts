import type { Image } from "fovea/v1/image_pb";
import type { Result } from "fovea/v1/result_pb";

import { guessResultBytes } from "../streams/kinds";
import type { Daemon } from "./daemon";
import { Ladder, type Rung, type Wish } from "./ladder";
import type { Consumer } from "./pacer";
import type { Received } from "./wire";

export interface Delivery {
  image: Image;
  /** Of the very same frame. */
  result?: Result;
  positions?: Float32Array;
}

export interface FeedClient {
  /** Absent while the view is out of sight. */
  wish(): Wish | undefined;
  /** Resolves once it is painted. Others wait, so a slow browser gets fewer, not older, ones. */
  onDelivery(delivery: Delivery): Promise<void>;
  onRefusal(reason: string): void;
}

/** The claim on the link, and the most pictures a second. */
const USES = {
  main: { weight: 10, maxRate: 60 },
  card: { weight: 2, maxRate: 30 },
  thumbnail: { weight: 1, maxRate: 20 },
};
export type Use = keyof typeof USES;

/** A feed that has been silent for this long shows stills, which may take their time. */
const STILL_AFTER_MS = 2000;
const STILL_BYTES = 40_000;
/** After this much silence no picture is under way, and the next may be long in coming. */
const IDLE_AFTER_MS = 500;
/** A better rung must fit with room to spare, or the picture would flicker between two. */
const CLIMBING_MARGIN = 1.15;
/** Two pictures may be under way if the allowance would hold this many. */
const ROOM_FOR_TWO = 4;

type Order = Rung["order"] & { window: number };

/** The subscription to one output's pictures, kept within the share that the pacer gives it. */
export class ImageFeed implements Consumer {
  /** Whether the link holds the picture below what its view wishes for. */
  isReduced = false;
  private readonly id: number;
  private readonly ladder = new Ladder();
  private readonly listener = (message: Received) => this.receive(message);
  private planned?: Order;
  private placed?: { order: Order; connection: number };
  private rungIndex = Infinity;
  private showing = Promise.resolve();
  private lastBytes = 0;
  private lastHeardAt = performance.now();

  constructor(
    private readonly daemon: Daemon,
    private readonly target: { stream: string; stage: string; use: Use },
    private readonly client: FeedClient,
  ) {
    this.id = daemon.newSubscriptionId();
    daemon.listeners.add(this.listener);
    daemon.pacer.add(this);
  }

  dispose(): void {
    this.daemon.listeners.delete(this.listener);
    this.daemon.pacer.remove(this);
    this.planned = undefined;
    this.place();
  }

  weight(): number {
    return this.wish() && !this.isStill() ? USES[this.target.use].weight : 0;
  }

  load(): number {
    return this.placed && !this.isStill() ? this.lastBytes * this.placed.order.window : 0;
  }

  plan(share: number): number {
    if (this.placed?.connection !== this.daemon.connectionCount) {
      this.placed = undefined;
      this.lastHeardAt = performance.now();
    }
    const allowance = this.isStill() ? Math.max(share, STILL_BYTES) : share;
    const rung = this.choose(allowance);
    const window = rung && !this.isReduced && allowance > ROOM_FOR_TWO * rung.bytes ? 2 : 1;
    this.planned = rung && { ...rung.order, window };
    // Otherwise the order changes with the next picture, so that no extra one gets under way.
    if (!this.placed || !this.planned || this.silentMs() > IDLE_AFTER_MS) this.place();
    return window * (rung?.bytes ?? 0);
  }

  private wish(): Wish | undefined {
    return document.hidden ? undefined : this.client.wish();
  }

  private isStill(): boolean {
    return this.silentMs() > STILL_AFTER_MS;
  }

  private silentMs(): number {
    return performance.now() - this.lastHeardAt - this.daemon.pacer.delayMs();
  }

  private choose(allowance: number): Rung | undefined {
    const wish = this.wish();
    const stream = this.daemon.streams.get(this.target.stream);
    const output = stream?.outputs.find(({ name }) => name === this.target.stage);
    if (!wish || !stream || !output) return undefined;
    const resultBytes = this.daemon.resultBytes.get(stream.name) ?? guessResultBytes(stream);
    const rungs = this.ladder.rungs(wish, output, resultBytes);
    const fitting = rungs.findIndex(
      ({ bytes }, index) => bytes * (index < this.rungIndex ? CLIMBING_MARGIN : 1) <= allowance,
    );
    this.rungIndex = fitting < 0 ? rungs.length - 1 : fitting;
    this.isReduced = this.rungIndex > (wish.raw ? 1 : 0);
    return rungs[this.rungIndex];
  }

  /** Tells the daemon of the planned order, and returns whether it is a new one. */
  private place(): boolean {
    const { planned: order, id: subscription, daemon } = this;
    if (JSON.stringify(order) === JSON.stringify(this.placed?.order)) return false;
    this.placed = order && { order, connection: daemon.connectionCount };
    if (!order) {
      daemon.connection.send({ case: "unsubscribe", value: { subscription } });
      return true;
    }
    const { stream, stage, use } = this.target;
    const value = { ...order, subscription, stream, stage, maxRate: USES[use].maxRate };
    void daemon.connection.request({ case: "subscribeImages", value }).then(({ error }) => {
      if (error && daemon.connected) this.client.onRefusal(error);
    });
    return true;
  }

  private receive({ kind, bytes, positions }: Received): void {
    if (kind.case === "reply" && this.id && kind.value.subscription === this.id) {
      this.client.onRefusal(kind.value.error.replace(/^subscription \d+: /, ""));
    }
    if (kind.case !== "image" || kind.value.subscription !== this.id) return;
    const { image, result } = kind.value;
    const { placed } = this;
    if (!image || !placed) return;
    this.daemon.pacer.onPicture();
    this.lastBytes = bytes;
    this.lastHeardAt = performance.now();
    this.ladder.learn(image, placed.order.quality);
    const before = this.showing;
    this.showing = this.client.onDelivery({ image, result, positions });
    // With a window of one, the next picture may travel while this one is being painted.
    void (placed.order.window === 1 ? before : this.showing).finally(() => {
      if (placed !== this.placed || this.place()) return;
      this.daemon.connection.send({ case: "acknowledge", value: { subscription: this.id } });
    });
  }
}
