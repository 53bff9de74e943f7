import { type StreamInfo, StreamState } from "fovea/v1/catalog_pb";
import { type Image, PixelFormat } from "fovea/v1/image_pb";
import type { Result } from "fovea/v1/result_pb";

import type { Component } from "../dom";
import type { Cancel, Daemon, ImageOrder } from "../link/daemon";
import { describeFindings, drawFindings } from "./findings";
import { Placement } from "./placement";
import { type Size, Surface } from "./surface";

/** Results come ahead of their images. This many are kept for the images to catch up. */
const KEPT_RESULTS = 256;
/** Images are ordered in steps of this size, so that dragging a window's edge reorders seldom. */
const SIZE_STEP = 256;
/** From this magnification on, pixels are shown as squares. */
const BLOCKY_SCALE = 4;

interface Frame {
  image: Image;
  bitmap: ImageBitmap;
  result?: Result;
}

/** One stage's live image, with the findings of that very frame drawn over it. */
export class FrameView implements Component {
  readonly root: HTMLElement;
  private readonly surface: Surface;
  private readonly results = new Map<bigint, Result>();
  private readonly cancelResults?: Cancel;
  private readonly stageTypes: string[];
  /** An overlay's image has the findings in it already. */
  private readonly isOverlay: boolean;
  private cancelImages?: Cancel;
  private order: ImageOrder;
  private frame?: Frame;
  /** Images are decoded one after another, so that they cannot overtake each other. */
  private decoding = Promise.resolve();
  private dueAcknowledgements: (() => void)[] = [];
  private disposed = false;

  constructor(
    private readonly daemon: Daemon,
    stream: StreamInfo,
    stage: string,
    maxRate: number,
  ) {
    this.order = { stream: stream.name, stage, maxRate, maxWidth: 0, maxHeight: 0 };
    this.stageTypes = stream.stages.map(({ type }) => type);
    this.isOverlay = stream.stages.some(({ name, type }) => name === stage && type === "overlay");
    this.surface = new Surface(`${stream.name}: ${stage}`, {
      paint: (context, size) => this.paint(context, size),
      onResize: (size) => this.orderImages(size),
    });
    this.root = this.surface.root;
    const isOver = stream.state === StreamState.ENDED || stream.state === StreamState.FAILED;
    this.surface.setCaption(isOver ? "This stream has no more frames" : "Waiting for a frame");
    if (stream.stages.length > 0) {
      this.cancelResults = daemon.subscribeResults(stream.name, 0, (result) => this.keep(result));
    }
  }

  dispose(): void {
    this.disposed = true;
    this.cancelImages?.();
    this.cancelResults?.();
    this.surface.dispose();
    this.frame?.bitmap.close();
  }

  private orderImages({ width, height }: Size): void {
    const maxWidth = SIZE_STEP * Math.max(1, Math.ceil(width / SIZE_STEP));
    const maxHeight = SIZE_STEP * Math.max(1, Math.ceil(height / SIZE_STEP));
    if (maxWidth === this.order.maxWidth && maxHeight === this.order.maxHeight) return;
    this.order = { ...this.order, maxWidth, maxHeight };
    this.cancelImages?.();
    this.cancelImages = this.daemon.subscribeImages(this.order, {
      onImage: (image, acknowledge) => {
        this.decoding = this.decoding.then(() => this.decode(image, acknowledge));
      },
      onRefusal: (reason) => this.surface.setCaption(reason),
    });
  }

  private keep(result: Result): void {
    // A Map iterates in order of insertion, and a sender may use an id again.
    this.results.delete(result.frameId);
    this.results.set(result.frameId, result);
    for (const oldest of this.results.keys()) {
      if (this.results.size <= KEPT_RESULTS) break;
      this.results.delete(oldest);
    }
  }

  private async decode(image: Image, acknowledge: () => void): Promise<void> {
    const result = this.results.get(image.frameId);
    const jpeg = new Blob([image.data], { type: "image/jpeg" });
    const bitmap = await createImageBitmap(jpeg).catch(() => undefined);
    if (this.disposed) {
      bitmap?.close();
      return;
    }
    if (bitmap) {
      this.frame?.bitmap.close();
      this.frame = { image, bitmap, result };
    }
    const caption = describe(image, result, this.stageTypes);
    this.surface.setCaption(bitmap ? caption : "This image cannot be decoded.");
    this.dueAcknowledgements.push(acknowledge);
    this.surface.repaint();
  }

  private paint(context: CanvasRenderingContext2D, size: Size): void {
    if (this.frame) {
      const { image, bitmap, result } = this.frame;
      const placement = new Placement(image, size);
      const { x, y, width, height } = placement.box;
      context.imageSmoothingEnabled = placement.scale < BLOCKY_SCALE;
      context.drawImage(bitmap, x, y, width, height);
      if (result && !this.isOverlay) drawFindings(context, result, placement);
    }
    // Only now, so that a slow browser or a hidden tab gets fewer images instead of old ones.
    for (const acknowledge of this.dueAcknowledgements.splice(0)) acknowledge();
  }
}

function describe(image: Image, result: Result | undefined, stageTypes: string[]): string {
  const parts = [`frame ${image.frameId}`];
  if (result?.frameName) parts.push(result.frameName);
  if (result) parts.push(...describeFindings(result, stageTypes));
  if (image.format === PixelFormat.FLOAT32 || image.format === PixelFormat.GRAY16) {
    const [black, white] = [image.displayMin, image.displayMax].map((v) => v.toPrecision(4));
    parts.push(`black ${Number(black)}`, `white ${Number(white)}`);
  }
  return parts.join(" · ");
}
