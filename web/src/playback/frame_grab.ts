import type { StreamInfo } from "fovea/v1/catalog_pb";
import { Encoding } from "fovea/v1/image_pb";

import type { Daemon } from "../link/daemon";
import type { Delivery } from "../link/image_feed";
import type { Received } from "../link/wire";
import { bytesPerPixel } from "../pixels/formats";

/** The stages that are not on show come too if the link carries them in this time. */
const MAX_EXTRA_SECONDS = 1;
const MAX_EXTRA_BYTES = 32_000_000;
/** The fewer the subscriptions, the likelier it is that they all begin with the same frame. */
const TRIES_WITH_EXTRAS = 3;

/** Fetches one frame's true pixels and its result, for several stages. */
export class FrameGrab {
  private readonly listener = (message: Received) => this.receive(message);
  private subscriptions = new Map<number, string>();
  private frames = new Map<string, Delivery>();
  private tries = 0;
  private connection = 0;

  constructor(
    private readonly daemon: Daemon,
    private stream: StreamInfo,
    private readonly needed: string[],
    private readonly onDone: (frames: Map<string, Delivery>) => void,
  ) {
    daemon.listeners.add(this.listener);
    this.subscribe();
  }

  /** Begins again if the connection or the stages have changed. */
  update(stream: StreamInfo): void {
    const isChanged = stream.revision !== this.stream.revision;
    this.stream = stream;
    if (isChanged || this.connection !== this.daemon.connectionCount) this.subscribe();
  }

  dispose(): void {
    this.daemon.listeners.delete(this.listener);
    for (const subscription of this.subscriptions.keys()) this.unsubscribe(subscription);
  }

  private stages(): string[] {
    const { outputs } = this.stream;
    const bytes = outputs.reduce(
      (sum, { width, height, format }) => sum + width * height * bytesPerPixel(format),
      0,
    );
    const room = Math.min(MAX_EXTRA_SECONDS * this.daemon.pacer.bytesPerSecond(), MAX_EXTRA_BYTES);
    const takesAll = bytes <= room && this.tries <= TRIES_WITH_EXTRAS;
    return outputs.map(({ name }) => name).filter((name) => takesAll || this.needed.includes(name));
  }

  private subscribe(): void {
    const { daemon } = this;
    for (const subscription of this.subscriptions.keys()) this.unsubscribe(subscription);
    this.tries++;
    this.connection = daemon.connectionCount;
    this.frames = new Map();
    this.subscriptions = new Map(this.stages().map((stage) => [daemon.newSubscriptionId(), stage]));
    for (const [subscription, stage] of this.subscriptions) {
      const form = { encoding: Encoding.RAW, withResult: true, window: 1 };
      const value = { ...form, subscription, stream: this.stream.name, stage };
      daemon.connection.send({ case: "subscribeImages", value });
    }
  }

  private unsubscribe(subscription: number): void {
    this.subscriptions.delete(subscription);
    if (this.connection !== this.daemon.connectionCount) return;
    this.daemon.connection.send({ case: "unsubscribe", value: { subscription } });
  }

  private receive({ kind, positions }: Received): void {
    if (kind.case !== "image") return;
    const { subscription, image, result } = kind.value;
    const stage = this.subscriptions.get(subscription);
    if (stage === undefined || !image) return;
    this.unsubscribe(subscription);
    this.frames.set(stage, { image, result, positions });
    if (this.subscriptions.size > 0) return;
    if (isOneFrame([...this.frames.values()])) {
      this.dispose();
      this.onDone(this.frames);
    } else {
      this.subscribe();
    }
  }
}

export function isOneFrame(deliveries: Delivery[]): boolean {
  const frames = deliveries.map(({ image }) => `${image.frameId}/${image.captureTimeNs}`);
  return new Set(frames).size === 1;
}
