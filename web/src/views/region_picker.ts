import { cornersOf, type Point, rectBetween } from "../streams/mapping";
import { pointOf } from "./gestures";
import { ACCENT, LINE_WIDTH } from "./pen";
import type { Surface } from "./surface";

/** Anything smaller was a click. */
const MIN_SIDE = 6;
const SHADE = "rgba(6, 8, 10, 0.55)";

/** Shades what lies in `box` but outside all regions. */
export function drawRegions(context: CanvasRenderingContext2D, regions: Point[][], box: DOMRect) {
  const pathOf = (...outlines: Point[][]) => {
    const path = new Path2D();
    for (const corners of outlines) {
      corners.forEach(({ x, y }, index) => (index === 0 ? path.moveTo(x, y) : path.lineTo(x, y)));
      path.closePath();
    }
    return path;
  };
  const whole = cornersOf(box);
  context.save();
  context.clip(pathOf(whole));
  context.save();
  for (const region of regions) context.clip(pathOf(whole, region), "evenodd");
  context.fillStyle = SHADE;
  context.fill(pathOf(whole));
  context.restore();
  context.strokeStyle = ACCENT;
  context.lineWidth = LINE_WIDTH;
  context.setLineDash([6, 4]);
  context.stroke(pathOf(...regions));
  context.restore();
}

/** Picks a rectangle of a canvas: by a drag while armed or with Shift, or all of it by Enter. */
export class RegionPicker {
  /** While the drag lasts. */
  dragged?: DOMRect;
  private start?: Point;

  /** Must be made before other gestures are attached, which it then takes drags from. */
  constructor(surface: Surface, isArmed: () => boolean, onPick: (rect: DOMRect) => void) {
    const { canvas } = surface;
    const end = () => {
      this.start = this.dragged = undefined;
      surface.repaint();
    };
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.defaultPrevented || !(event.shiftKey || isArmed())) return;
      event.preventDefault();
      canvas.setPointerCapture(event.pointerId);
      this.start = pointOf(event);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.start) this.dragged = rectBetween(this.start, pointOf(event));
    });
    canvas.addEventListener("pointerup", () => {
      const rect = this.dragged;
      end();
      if (rect && Math.min(rect.width, rect.height) >= MIN_SIDE) onPick(rect);
    });
    canvas.addEventListener("pointercancel", end);
    canvas.addEventListener("keydown", ({ key }) => {
      const { width, height } = surface.size;
      if (key === "Enter" && isArmed()) onPick(new DOMRect(0, 0, width, height));
    });
  }
}
