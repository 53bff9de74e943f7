import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";
import type { Result } from "fovea/v1/result_pb";

import type { Cause } from "../results/missing";
import { guessResultBytes, isSimulation } from "../streams/kinds";
import type { Daemon } from "./daemon";
import type { Consumer } from "./pacer";
import type { Received } from "./wire";

/** Results have no window, so those that the link cannot carry would delay the pictures. */
const SHARE_OF_LINK = 0.15;
/** More would keep the page busy with decoding. Full quality accepts that. */
const MAX_BYTES_PER_SECOND = 2_000_000;
const MAX_BYTES_AT_FULL_QUALITY = 8_000_000;
const RATES = [1000, 500, 250, 120, 60, 30, 15, 8, 4, 2, 1, 0.5, 0.2, 0.1];
const ALL = Infinity;
const TYPICAL_FRAME_RATE = 30;
/** The pacer learns a link's rate only from pictures, so one this short is taken to have room. */
const NEAR_MS = 30;
/** After a delay like this, it is not trusted for a while, and for twice as long each time. */
const CONGESTED_MS = 600;
const CAUTION_MS = 15_000;
/** What came with pictures counts for this long. */
const RECENT_MS = 2000;

export interface ResultClient {
  wantsResults(stream: StreamInfo): boolean;
  /** `cause` explains any frames that are missing before it. */
  onResult(result: Result, cause: Cause): void;
}

/** A stream's results: all of them, or as many as the link has room for. */
export class ResultFeed implements Consumer {
  /** Why frames after the last result would be missing, unless the stream itself lost them. */
  cause?: Cause = "late";
  private readonly id: number;
  private readonly listener = (message: Received) => this.receive(message);
  private subscribed = { rate: 0, connection: 0 };
  /** Counts the changes of rate that the daemon has yet to confirm. */
  private unconfirmed = 0;
  /** Whether a rate was chosen to suit the link. Until then, no gap is the link's fault. */
  private hasChosen = false;
  private cautiousUntil = 0;
  private cautionMs = CAUTION_MS;
  private pictureAt = performance.now();
  private pictureWithResultAt = -Infinity;
  private lastReadyTimeNs = 0n;

  constructor(
    private readonly daemon: Daemon,
    private readonly stream: string,
    private readonly client: ResultClient,
  ) {
    this.id = daemon.newSubscriptionId();
    daemon.listeners.add(this.listener);
    daemon.pacer.add(this);
  }

  dispose(): void {
    this.daemon.listeners.delete(this.listener);
    this.daemon.pacer.remove(this);
    this.subscribe(0);
  }

  weight(): number {
    return 0;
  }

  load(): number {
    return 0;
  }

  /** Whether the link has room for no result at all. */
  isStarved(): boolean {
    return this.subscribed.rate === 0 && !isRecent(this.pictureWithResultAt);
  }

  /** Also to be called with each change of the stream, since the pacer rests in a hidden tab. */
  plan(): number {
    const stream = this.daemon.streams.get(this.stream);
    if (!stream) return 0;
    const isWanted = this.client.wantsResults(stream);
    const { rate, connection } = this.subscribed;
    if (rate > 0 && connection !== this.daemon.connectionCount) this.cause = "offline";
    this.hasChosen &&= isWanted;
    this.subscribe(isWanted ? this.chooseRate(stream) : 0);
    if (this.subscribed.rate !== ALL) this.cause ??= this.causeOfThinning();
    return 0;
  }

  private causeOfThinning(): Cause {
    return this.hasChosen ? "thinned" : "late";
  }

  private chooseRate(stream: StreamInfo): number {
    const { pacer, resultBytes } = this.daemon;
    // Until the link has been timed. A file that waits for a client begins with this subscription.
    const isUnknown = !pacer.unlimited && pacer.roundTripMs() === Infinity;
    if (isUnknown) return stream.state === StreamState.STARTING ? ALL : this.subscribed.rate;
    this.hasChosen = true;
    const bytes = resultBytes.get(this.stream) ?? guessResultBytes(stream);
    const room = this.bytesPerSecond();
    // Any limit, however high, would leave out frames that come in a burst.
    const frameRate = stream.stats?.framesPerSecond ?? 0;
    if (bytes * (frameRate > 0 ? frameRate : TYPICAL_FRAME_RATE) <= room) return ALL;
    // A simulation's results are large, and should not cross the link twice.
    if (isSimulation(stream) && isRecent(this.pictureWithResultAt)) return 0;
    const rate = RATES.find((each) => each * bytes <= room) ?? 0;
    return rate < 1 && isRecent(this.pictureAt) ? 0 : rate;
  }

  private bytesPerSecond(): number {
    const { pacer } = this.daemon;
    if (pacer.unlimited) return MAX_BYTES_AT_FULL_QUALITY;
    const now = performance.now();
    if (pacer.delayMs() > CONGESTED_MS && now >= this.cautiousUntil) {
      this.cautiousUntil = now + this.cautionMs;
      this.cautionMs *= 2;
    }
    const isClear = pacer.roundTripMs() < NEAR_MS && now >= this.cautiousUntil;
    const share = isClear ? Infinity : SHARE_OF_LINK * pacer.bytesPerSecond();
    return Math.min(share, MAX_BYTES_PER_SECOND);
  }

  private subscribe(rate: number): void {
    const { connection, connectionCount } = this.daemon;
    if (rate === this.subscribed.rate && connectionCount === this.subscribed.connection) return;
    const wasThinned = this.subscribed.rate > 0 && this.subscribed.rate !== ALL;
    this.subscribed = { rate, connection: connectionCount };
    const value = { subscription: this.id, stream: this.stream, maxRate: rate === ALL ? 0 : rate };
    const reply = connection.request(
      rate > 0
        ? { case: "subscribeResults", value }
        : { case: "unsubscribe", value: { subscription: this.id } },
    );
    if (wasThinned) this.unconfirmed++;
    void reply.then(({ error }) => {
      if (wasThinned) this.unconfirmed--;
      const isInTime = this.daemon.streams.get(this.stream)?.state === StreamState.STARTING;
      if (!error && isInTime && this.cause === "late" && rate === ALL) this.cause = undefined;
    });
  }

  private receive({ kind }: Received): void {
    if (kind.case === "result" && kind.value.stream === this.stream) this.deliver(kind.value);
    if (kind.case === "gap" && kind.value.stream === this.stream) this.cause = "slow";
    if (kind.case !== "image" || kind.value.image?.stream !== this.stream) return;
    const { result } = kind.value;
    this.pictureAt = performance.now();
    if (!result) return;
    this.pictureWithResultAt = this.pictureAt;
    const isNew = result.readyTimeNs > this.lastReadyTimeNs;
    if (isNew && this.subscribed.rate === 0 && this.cause) this.deliver(result);
  }

  private deliver(result: Result): void {
    // It may have come with a picture just before the subscription began.
    if (result.readyTimeNs === this.lastReadyTimeNs && !result.markersOnly) return;
    if (!result.markersOnly) this.lastReadyTimeNs = result.readyTimeNs;
    this.client.onResult(result, this.cause ?? "dropped");
    const isThinned = this.subscribed.rate !== ALL || this.unconfirmed > 0;
    this.cause = isThinned ? this.causeOfThinning() : undefined;
  }
}

function isRecent(time: number): boolean {
  return performance.now() - time < RECENT_MS;
}
