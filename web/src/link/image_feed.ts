import { StreamState } from "fovea/v1/catalog_pb";
import type { Image } from "fovea/v1/image_pb";
import type { Result } from "fovea/v1/result_pb";

import { guessResultBytes } from "../streams/kinds";
import type { Daemon } from "./daemon";
import { pauseOf } from "./pause";
import { QualityLevels, type QualityLevel, type WantedImage } from "./quality_levels";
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
  wanted(): WantedImage | undefined;
  /** Resolves once it is painted. Others wait, so a slow browser gets fewer, not older, ones. */
  onDelivery(delivery: Delivery): Promise<void>;
  onRefusal(reason: string): void;
}

/** The share of the link, and the highest frame rate. */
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
/** A better level must fit with room to spare, or the picture would flicker between two. */
const CLIMBING_MARGIN = 1.15;
/** Two pictures may be under way if the allowance would hold this many. */
const ROOM_FOR_TWO = 4;

const WHOLE_PICTURE = { raw: true, width: 2 ** 20, height: 2 ** 20 };
const NOT_FROZEN = "This stage was not kept for the paused frame. Resume to see it.";

type ImageRequest = QualityLevel["request"] & { window: number };

/** The subscription to one output's pictures, kept within the share that the pacer gives it. */
export class ImageFeed implements Consumer {
  /** Whether the link holds the picture below what its view wants. */
  isReduced = false;
  private readonly id: number;
  private readonly qualities = new QualityLevels();
  private readonly listener = (message: Received) => this.receive(message);
  private planned?: ImageRequest;
  private subscribed?: { request: ImageRequest; connection: number };
  private levelIndex = Infinity;
  private showing = Promise.resolve();
  private frozenShown?: Map<string, Delivery>;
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
    this.subscribe();
  }

  /** In a word, why the picture stands still on purpose. */
  whyHeld(): string | undefined {
    const pause = pauseOf(this.target.stream);
    if (pause) return pause.frozen?.size === 0 ? "Pausing…" : "Paused";
    const isEnded = this.daemon.streams.get(this.target.stream)?.state === StreamState.ENDED;
    return isEnded ? "Ended" : undefined;
  }

  weight(): number {
    return this.wanted() && !this.isStill() ? USES[this.target.use].weight : 0;
  }

  load(): number {
    return this.subscribed && !this.isStill() ? this.lastBytes * this.subscribed.request.window : 0;
  }

  plan(share: number): number {
    if (this.subscribed?.connection !== this.daemon.connectionCount) {
      this.subscribed = undefined;
      this.lastHeardAt = performance.now();
    }
    const frozen = pauseOf(this.target.stream)?.frozen;
    if (frozen) return this.showFrozen(frozen);
    if (this.standsStill()) return this.planBest();
    const allowance = this.isStill() ? Math.max(share, STILL_BYTES) : share;
    const level = this.choose(allowance);
    const window = level && !this.isReduced && allowance > ROOM_FOR_TWO * level.bytes ? 2 : 1;
    this.planned = level && { ...level.request, window };
    // Otherwise the request changes with the next picture, so that no extra one gets under way.
    if (!this.subscribed || !this.planned || this.silentMs() > IDLE_AFTER_MS) this.subscribe();
    return window * (level?.bytes ?? 0);
  }

  private showFrozen(frozen: Map<string, Delivery>): number {
    this.planned = undefined;
    this.subscribe();
    if (frozen === this.frozenShown || frozen.size === 0) return 0;
    this.frozenShown = frozen;
    const delivery = frozen.get(this.target.stage);
    if (delivery) void this.client.onDelivery(delivery);
    else this.client.onRefusal(NOT_FROZEN);
    return 0;
  }

  /** The daemon answers each new request with the frame that it holds, so this one stays put. */
  private planBest(): number {
    const level = this.choose(Infinity);
    this.planned = level && { ...level.request, window: 1 };
    this.subscribe();
    return 0;
  }

  private standsStill(): boolean {
    const state = this.daemon.streams.get(this.target.stream)?.state;
    return this.whyHeld() !== undefined || state === StreamState.FAILED;
  }

  private wanted(): WantedImage | undefined {
    const wanted = document.hidden ? undefined : this.client.wanted();
    if (!wanted || this.target.use !== "main" || !this.standsStill()) return wanted;
    return { ...wanted, ...WHOLE_PICTURE };
  }

  private isStill(): boolean {
    return this.silentMs() > STILL_AFTER_MS || this.standsStill();
  }

  private silentMs(): number {
    return performance.now() - this.lastHeardAt - this.daemon.pacer.delayMs();
  }

  private choose(allowance: number): QualityLevel | undefined {
    const wanted = this.wanted();
    const stream = this.daemon.streams.get(this.target.stream);
    const output = stream?.outputs.find(({ name }) => name === this.target.stage);
    if (!wanted || !stream || !output) return undefined;
    const resultBytes = this.daemon.resultBytes.get(stream.name) ?? guessResultBytes(stream);
    const levels = this.qualities.levels(wanted, output, resultBytes);
    const fitting = levels.findIndex(
      ({ bytes }, index) => bytes * (index < this.levelIndex ? CLIMBING_MARGIN : 1) <= allowance,
    );
    this.levelIndex = fitting < 0 ? levels.length - 1 : fitting;
    this.isReduced = this.levelIndex > (wanted.raw ? 1 : 0);
    return levels[this.levelIndex];
  }

  /** Tells the daemon of the planned request, and returns whether it is a new one. */
  private subscribe(): boolean {
    const { planned: request, id: subscription, daemon } = this;
    if (JSON.stringify(request) === JSON.stringify(this.subscribed?.request)) return false;
    this.subscribed = request && { request, connection: daemon.connectionCount };
    if (!request) {
      daemon.connection.send({ case: "unsubscribe", value: { subscription } });
      return true;
    }
    const { stream, stage, use } = this.target;
    const value = { ...request, subscription, stream, stage, maxRate: USES[use].maxRate };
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
    const { subscribed } = this;
    if (!image || !subscribed) return;
    this.daemon.pacer.onPicture();
    this.lastBytes = bytes;
    this.lastHeardAt = performance.now();
    this.qualities.learn(image, subscribed.request.quality);
    const before = this.showing;
    this.showing = this.client.onDelivery({ image, result, positions });
    // With a window of one, the next picture may travel while this one is being painted.
    void (subscribed.request.window === 1 ? before : this.showing).finally(() => {
      if (subscribed !== this.subscribed || this.subscribe()) return;
      this.daemon.connection.send({ case: "acknowledge", value: { subscription: this.id } });
    });
  }
}
