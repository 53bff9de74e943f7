import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";

import { type Component, element, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { type Delivery, ImageFeed, type Use } from "../link/image_feed";
import type { WantedImage } from "../link/quality_levels";
import { Picture } from "../pixels/picture";
import { type Size, Surface } from "./surface";

const STALE_MS = 1000;
const AGE_REFRESH_MS = 250;
/** The pictures at the start are small on any link. */
const SETTLING_MS = 4000;

export interface ViewTarget {
  daemon: Daemon;
  stream: string;
  use: Use;
}

/** A canvas that a feed keeps fresh, and that says how old it is when that fails. */
export abstract class LiveView implements Component {
  readonly root: HTMLElement;
  readonly surface: Surface;
  /** What is on show. It changes together with `picture`. */
  shown?: Delivery;
  protected readonly picture = new Picture();
  protected readonly caption = element("figcaption");
  private readonly badge = element("span", { className: "badge age" });
  private readonly feed: ImageFeed;
  private readonly timer = setInterval(() => this.showAge(), AGE_REFRESH_MS);
  private reducedSince = performance.now();
  private sentAt = 0;
  /** Images are decoded one after another, so that they cannot overtake each other. */
  private decoding = Promise.resolve();

  constructor(
    protected readonly target: ViewTarget,
    stage: string,
    label: string,
  ) {
    const { daemon, stream, use } = target;
    const name = `${stream}: ${label}${use === "thumbnail" ? ", small" : ""}`;
    this.surface = new Surface(name, (context, size) => {
      if (!this.shown) return;
      this.paint(context, size, this.shown);
      this.surface.canvas.dataset.captureTimeNs = String(this.shown.image.captureTimeNs);
    });
    this.root = element("figure", {}, this.surface.canvas, this.caption, this.badge);
    setText(this.caption, this.isOver() ? "This stream has no more frames" : "Waiting for a frame");
    this.feed = new ImageFeed(daemon, { stream, stage, use }, {
      wanted: () => this.wantedIfVisible(),
      onDelivery: (delivery) => this.take(delivery),
      onRefusal: (reason) => setText(this.caption, reason),
    });
  }

  dispose(): void {
    clearInterval(this.timer);
    this.feed.dispose();
    this.surface.dispose();
    void this.decoding.then(() => this.picture.dispose());
  }

  /** The part of the canvas that holds the picture, in CSS pixels. */
  area(): DOMRect {
    return DOMRect.fromRect(this.surface.size);
  }

  /** `size` is the canvas's, in device pixels. */
  protected abstract wanted(size: Size, stream: StreamInfo): WantedImage;
  protected abstract onShown(delivery: Delivery): void;
  protected abstract paint(context: CanvasRenderingContext2D, size: Size, shown: Delivery): void;

  protected info(): StreamInfo | undefined {
    return this.target.daemon.streams.get(this.target.stream);
  }

  private isOver(): boolean {
    const state = this.info()?.state;
    return state === StreamState.ENDED || state === StreamState.FAILED;
  }

  private wantedIfVisible(): WantedImage | undefined {
    const { canvas, isVisible } = this.surface;
    const stream = this.info();
    return stream && isVisible && canvas.width > 0 ? this.wanted(canvas, stream) : undefined;
  }

  private async take(delivery: Delivery): Promise<void> {
    const sentAt = performance.now() - this.target.daemon.pacer.delayMs();
    await (this.decoding = this.decoding.then(async () => {
      try {
        await this.picture.load(delivery.image);
      } catch {
        setText(this.caption, "This image cannot be decoded.");
        return;
      }
      this.shown = delivery;
      this.sentAt = sentAt;
      this.onShown(delivery);
    }));
    await this.surface.painted();
  }

  private showAge(): void {
    const now = performance.now();
    if (!this.feed.isReduced) this.reducedSince = now;
    const rate = this.info()?.stats?.framesPerSecond ?? 0;
    const ageMs = now - this.sentAt;
    const isStale = this.shown !== undefined && ageMs > STALE_MS + (rate > 0 ? 1000 / rate : 0);
    const isSlow = this.target.use === "main" && now - this.reducedSince > SETTLING_MS;
    const otherwise = isSlow ? "Reduced to stay live" : "";
    setText(this.badge, this.feed.whyHeld() ?? (isStale ? `${describeAge(ageMs)} old` : otherwise));
  }
}

function describeAge(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}
