import { type Component, element, setText } from "../dom";

export interface Size {
  width: number;
  height: number;
}

interface Painter {
  /** Draws on a cleared canvas, in CSS pixels. */
  paint(context: CanvasRenderingContext2D, size: Size): void;
  /** The canvas has a new size, given in device pixels. */
  onResize?(size: Size): void;
}

/** A canvas that fills its box, with a caption. It is painted at most once per screen refresh. */
export class Surface implements Component {
  readonly canvas = element("canvas", { role: "img" });
  private readonly caption = element("figcaption");
  readonly root = element("figure", {}, this.canvas, this.caption);

  private readonly observer = new ResizeObserver(() => this.resize());
  private scheduled?: number;

  constructor(
    label: string,
    private readonly painter: Painter,
  ) {
    this.canvas.ariaLabel = label;
    this.observer.observe(this.canvas);
  }

  setCaption(text: string): void {
    setText(this.caption, text);
  }

  repaint(): void {
    this.scheduled ??= requestAnimationFrame(() => {
      this.scheduled = undefined;
      this.paint();
    });
  }

  dispose(): void {
    this.observer.disconnect();
    if (this.scheduled !== undefined) cancelAnimationFrame(this.scheduled);
  }

  private resize(): void {
    const width = Math.round(this.canvas.clientWidth * devicePixelRatio);
    const height = Math.round(this.canvas.clientHeight * devicePixelRatio);
    Object.assign(this.canvas, { width, height });
    this.painter.onResize?.({ width, height });
    // Resizing clears a canvas, and waiting for the next refresh would flicker.
    this.paint();
  }

  private paint(): void {
    const context = this.canvas.getContext("2d");
    if (!context) return;
    const width = this.canvas.width / devicePixelRatio;
    const height = this.canvas.height / devicePixelRatio;
    context.save();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.clearRect(0, 0, width, height);
    this.painter.paint(context, { width, height });
    context.restore();
  }
}
