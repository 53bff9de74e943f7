import type { StreamInfo } from "fovea/v1/catalog_pb";
import { Encoding, type Image } from "fovea/v1/image_pb";

import { element, setText } from "../dom";
import type { Delivery } from "../link/image_feed";
import type { WantedImage } from "../link/quality_levels";
import { isDeep } from "../pixels/formats";
import { gradientOf, type Tone } from "../pixels/tone";
import { hasMeasurements, isSimulation } from "../streams/kinds";
import { cornersOf } from "../streams/mapping";
import { regionsOn } from "../streams/region";
import { attachTool, type ToolHolder } from "../tools/picture_tool";
import { type Display, FrameView } from "./frame_view";
import { attachGestures, pointOf } from "./gestures";
import type { ViewTarget } from "./live_view";
import type { Point } from "./placement";
import { drawRegions, RegionPicker } from "./region_picker";
import type { Size } from "./surface";

const GUIDE_COLOR = "rgba(255, 255, 255, 0.7)";
/** As a share of the picture's height. */
export const GUIDE_RADIUS = 0.3;
const MIN_DIGITS = 3;
const MAX_DIGITS = 7;
/** The daemon sends no frame twice, so rarer ones come with their true values unasked. */
const STILLS_PER_SECOND = 2;

/** What the large pictures of a page share. */
export interface InspectorState extends Display {
  isPickingRegion: boolean;
  readonly tools: ToolHolder;
  /** Whether to draw the ring in which to hold an eye. */
  showsGuide: boolean;
  /** In source pixels, counted from their corners. */
  onRegion(output: string, corners: Point[]): void;
}

/** A large picture, with zoom, the value under the cursor, a legend and the region of interest. */
export class Inspector extends FrameView {
  private readonly readout = element("output", { className: "badge readout" });
  private readonly ramp = element("i");
  private readonly ends = [element("span"), element("span")] as const;
  private readonly legend = element("span", { className: "badge legend", hidden: true });
  private readonly picker: RegionPicker;
  private readonly repaint = () => this.surface.repaint();
  private cursor?: Point;

  constructor(
    target: ViewTarget,
    stage: string,
    private readonly state: InspectorState,
  ) {
    super(target, stage, state);
    this.legend.append(this.ends[0], this.ramp, this.ends[1]);
    this.root.append(this.readout, this.legend);
    attachTool(this.surface, () => this.toolInUse());
    this.picker = new RegionPicker(this.surface, () => state.isPickingRegion, (rect) => {
      const { placement } = this;
      if (placement) state.onRegion(stage, cornersOf(rect).map((at) => placement.toSource(at)));
    });
    this.followCursor();
    attachGestures(this.surface.canvas, {
      move: (x, y) => this.shift({ x: 0, y: 0 }, { x, y }, 1),
      magnify: (factor, about = this.middle()) => this.shift(about, about, factor),
      reset: () => state.viewport.set(),
    });
    state.viewport.listeners.add(this.repaint);
  }

  override dispose(): void {
    this.state.viewport.listeners.delete(this.repaint);
    super.dispose();
  }

  protected override wanted({ width, height }: Size, stream: StreamInfo): WantedImage {
    const { zoom } = this.state.viewport;
    const output = this.output();
    const showsStills = (stream.stats?.framesPerSecond ?? 0) < STILLS_PER_SECOND;
    const tool = this.state.tools.active;
    const isSampled = tool?.readsPixels === true && tool.worksOn(this.stage);
    const wantsValues = showsStills || isSampled || this.probedPoint() !== undefined;
    const least = wantsValues && output ? output : { width: 0, height: 0 };
    // Stretching would bring out the flaws of a JPEG.
    const isStretched =
      this.state.toning.contrast === "stretch" || (output !== undefined && isDeep(output.format));
    return {
      width: Math.max(zoom * width, least.width),
      height: Math.max(zoom * height, least.height),
      raw: wantsValues || zoom > 1 || isStretched,
      bodies: false,
      result: isSimulation(stream) && !hasMeasurements(stream) ? "none" : "needed",
    };
  }

  protected override paint(context: CanvasRenderingContext2D, size: Size, shown: Delivery): void {
    this.unmarkedStage = this.state.tools.active?.drawsStage;
    super.paint(context, size, shown);
    const { placement, state } = this;
    const stream = this.info();
    if (!placement || !stream) return;
    const regions = state.marks ? regionsOn(stream, this.stage) : [];
    const { dragged } = this.picker;
    const outlines = dragged
      ? [cornersOf(dragged)]
      : regions.map((corners) => corners.map((corner) => placement.fromSource(corner)));
    if (outlines.length > 0) drawRegions(context, outlines, placement.box);
    if (state.showsGuide) drawGuide(context, placement.box);
    const used = this.toolInUse();
    used?.tool.paint(context, used.view);
    this.surface.canvas.classList.toggle("zoomed", state.viewport.zoom > 1);
    setText(this.readout, this.describePixel(shown.image, placement.box));
    this.showLegend();
  }

  private toolInUse() {
    const { placement, picture, shown, stage: output } = this;
    const tool = this.state.tools.active;
    if (!tool?.worksOn(output) || !placement || !shown) return undefined;
    return { tool, view: { output, placement, area: this.area(), picture, image: shown.image } };
  }

  private middle(): Point {
    return { x: this.surface.size.width / 2, y: this.surface.size.height / 2 };
  }

  private shift(from: Point, to: Point, factor: number): void {
    const { viewport } = this.state;
    const [output, { size }] = [this.output(), this.surface];
    if (output) viewport.shift(viewport.boxOf(output, size), size, from, to, factor);
  }

  private followCursor(): void {
    const { canvas } = this.surface;
    const follow = (cursor?: Point) => {
      this.cursor = cursor;
      this.repaint();
    };
    canvas.addEventListener("pointerdown", (event) => follow(pointOf(event)));
    canvas.addEventListener("pointermove", (event) => follow(pointOf(event)));
    // A finger would hide what it points at, so its reading stays when it lifts.
    canvas.onpointerleave = ({ pointerType }) => pointerType === "touch" || follow();
    canvas.onblur = () => follow();
  }

  /** With the keyboard, the middle of the view stands in for the cursor. */
  private probedPoint(): Point | undefined {
    const hasKeys = this.surface.canvas.matches(":focus-visible");
    return this.cursor ?? (hasKeys ? this.middle() : undefined);
  }

  private describePixel(image: Image, box: DOMRect): string {
    const point = this.probedPoint();
    const { zoom } = this.state.viewport;
    const parts = zoom > 1 ? [`${zoom.toFixed(1)}×`] : [];
    const across = point ? (point.x - box.x) / box.width : -1;
    const down = point ? (point.y - box.y) / box.height : -1;
    if (Math.min(across, down) >= 0 && Math.max(across, down) < 1) {
      const pixelOf = ({ width, height }: Size) =>
        [Math.floor(across * width), Math.floor(down * height)] as const;
      const whole = this.output() ?? image;
      const isExact = image.encoding === Encoding.RAW && image.width === whole.width;
      const value = this.picture.describe(image, ...pixelOf(image));
      parts.push(`(${pixelOf(whole).join(", ")}) ${isExact ? "=" : "≈"} ${value}`);
    }
    return parts.join(" · ");
  }

  private showLegend(): void {
    const { tone } = this.picture;
    this.legend.hidden = !tone;
    if (!tone) return;
    this.ramp.style.background = gradientOf(tone.map);
    setText(this.ends[0], describeEnd(tone.low, tone));
    setText(this.ends[1], describeEnd(tone.high, tone));
  }
}

/** With enough digits to tell the two ends apart, even far from 0. */
function describeEnd(value: number, { low, high }: Tone): string {
  const shared = Math.ceil(Math.log10(Math.abs(value) / (high - low)));
  const digits = shared > 0 ? Math.min(MIN_DIGITS + shared, MAX_DIGITS) : MIN_DIGITS;
  return String(Number(value.toPrecision(digits)));
}

function drawGuide(context: CanvasRenderingContext2D, { x, y, width, height }: DOMRect): void {
  context.beginPath();
  context.arc(x + width / 2, y + height / 2, GUIDE_RADIUS * height, 0, 2 * Math.PI);
  context.strokeStyle = GUIDE_COLOR;
  context.lineWidth = 2;
  context.setLineDash([4, 8]);
  context.stroke();
}
