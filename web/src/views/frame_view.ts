import type { Output, StreamInfo } from "fovea/v1/catalog_pb";

import { setText } from "../dom";
import type { Delivery } from "../link/image_feed";
import type { WantedImage } from "../link/quality_levels";
import type { ToneOptions } from "../pixels/tone";
import { summarize } from "../results/summary";
import { readTables, type Rows } from "../results/tables";
import { isSimulation } from "../streams/kinds";
import { rectBetween } from "../streams/mapping";
import { LiveView, type ViewTarget } from "./live_view";
import { type Details, hasMarksOn, isDrawnOn, MarkPainter } from "./marks";
import { Placement } from "./placement";
import type { Size } from "./surface";
import { Trails } from "./trails";
import { Viewport } from "./viewport";

/** From this magnification on, pixels are shown as squares. */
const BLOCKY_SCALE = 4;

/** How pictures are shown. A page may change it at any time. */
export interface Display {
  toning: ToneOptions;
  marks: boolean;
  details: Details;
  readonly viewport: Viewport;
}

export function defaultDisplay(): Display {
  return {
    toning: { map: "auto", contrast: "auto" },
    marks: true,
    details: { ids: false, labels: true, trails: false },
    viewport: new Viewport(),
  };
}

/** One stage's live image, with the marks of that very frame drawn over it. */
export class FrameView extends LiveView {
  protected placement?: Placement;
  /** A stage whose marks are left off. */
  protected unmarkedStage?: string;
  private tables: Rows[] = [];
  private readonly trails = new Trails();

  constructor(
    target: ViewTarget,
    protected readonly stage: string,
    protected readonly display: Display,
  ) {
    super(target, stage, stage);
  }

  override area(): DOMRect {
    const whole = super.area();
    const { left, top, right, bottom } = this.placement?.box ?? whole;
    const end = { x: Math.min(right, whole.width), y: Math.min(bottom, whole.height) };
    return rectBetween({ x: Math.max(left, 0), y: Math.max(top, 0) }, end);
  }

  protected output(): Output | undefined {
    return this.info()?.outputs.find(({ name }) => name === this.stage);
  }

  protected wanted({ width, height }: Size, stream: StreamInfo): WantedImage {
    const isMarked =
      this.target.use === "card" && hasMarksOn(stream, this.stage) && !isSimulation(stream);
    return { width, height, raw: false, bodies: false, result: isMarked ? "optional" : "none" };
  }

  protected onShown({ image, result }: Delivery): void {
    const stream = this.info();
    this.tables = result && stream ? readTables(result, stream) : [];
    if (!this.display.details.trails) this.trails.clear();
    else if (result) this.trails.add(result, this.tables);
    const parts = [`frame ${image.frameId}`];
    if (result?.frameName) parts.push(result.frameName);
    parts.push(...summarize(this.tables));
    setText(this.caption, this.target.use === "main" ? parts.join(" · ") : "");
  }

  protected paint(context: CanvasRenderingContext2D, size: Size, shown: Delivery): void {
    const { image } = shown;
    const { viewport, toning, marks, details } = this.display;
    // Rounding gives a small image a slightly different shape, which would make the picture jump.
    const whole = this.output() ?? image;
    const box = viewport.boxOf(whole, size);
    this.placement = new Placement(image, box);
    const isBlocky = image.width === whole.width && box.width >= BLOCKY_SCALE * image.width;
    context.imageSmoothingEnabled = !isBlocky;
    context.drawImage(this.picture.render(image, toning), box.x, box.y, box.width, box.height);
    if (!marks || this.output()?.hasMarks) return;
    const drawn = this.tables.filter(
      ({ info }) => isDrawnOn(info, image.space) && info.stage !== this.unmarkedStage,
    );
    new MarkPainter(context, this.placement, this.area(), details).draw(drawn, this.trails);
  }
}
