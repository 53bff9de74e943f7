import type { Stage, StageType, Value } from "fovea/v1/catalog_pb";
import { Encoding } from "fovea/v1/image_pb";

import { valueOf } from "../controls/editors";
import type { StageTool } from "../controls/stage_tool";
import { button, element } from "../dom";
import { type Limits, limitsAround } from "../pixels/color_range";
import { isDeep, isFloat } from "../pixels/formats";
import { changeRoute } from "../route";
import { cornersOf, rectBetween } from "../streams/mapping";
import { ACCENT, type Context, drawWithin, strokeOutlined } from "../views/pen";
import type { Point } from "../views/placement";
import { tracePolygon } from "../views/polygons";
import { middleOf, type PictureTool, type ToolView } from "./picture_tool";
import type { ToolTarget } from "./stage_tools";

const RANGES = ["hue", "saturation", "value", "gray"];
const LIMIT = /^(.*)_(min|max)$/;
const ADVICE = "Click the colour, or drag over its shades. Enter takes the middle. Esc ends.";
const INEXACT = " The picture was reduced for the link, so these are approximate.";
/** Along each side of a drag. */
const MAX_SAMPLES = 128;

/** Sets a stage's ranges of hue, saturation and level from pixels of its input. */
export class ColorPicker implements StageTool, PictureTool {
  readonly readsPixels = true;
  private readonly button = button("Pick colour", () => this.toggle(), {
    title: "Set the ranges from the picture",
  });
  readonly root = element("div", {}, element("div", { className: "row" }, this.button));
  private dragged?: { from: Point; to: Point; output: string };

  static suits(_: Stage, { params }: StageType): boolean {
    return RANGES.every((range) => params.some(({ name }) => name === `${range}_min`));
  }

  constructor(
    private readonly target: ToolTarget,
    private readonly type: StageType,
  ) {
    this.root.append(target.status);
  }

  update(): void {
    this.button.disabled = !this.target.isEditable();
    const isActive = this.target.holder.active === this;
    this.button.ariaPressed = String(isActive);
    this.target.status.hidden = !isActive;
  }

  worksOn(output: string): boolean {
    return this.target.isEditable() && output === this.target.input()?.name;
  }

  press(at: Point, { output }: ToolView): boolean {
    this.dragged = { from: at, to: at, output };
    return true;
  }

  drag(to: Point): void {
    if (this.dragged) this.dragged.to = to;
  }

  release(at: Point, view: ToolView): void {
    if (this.dragged) this.pick(rectBetween(this.dragged.from, at), view);
    this.cancel();
  }

  cancel(): void {
    this.dragged = undefined;
  }

  key({ key, type }: KeyboardEvent, view: ToolView): boolean {
    if (key !== "Enter" || type !== "keydown") return false;
    this.pick(DOMRect.fromRect(middleOf(view.area)), view);
    return true;
  }

  paint(context: Context, { area, output }: ToolView): void {
    if (this.dragged?.output !== output) return;
    const corners = cornersOf(rectBetween(this.dragged.from, this.dragged.to));
    drawWithin(context, area, () => {
      context.beginPath();
      tracePolygon(context, corners);
      strokeOutlined(context, ACCENT);
    });
  }

  private toggle(): void {
    const { holder, name } = this.target;
    if (holder.active === this) {
      holder.putDown();
      return;
    }
    if (!holder.fits(this)) changeRoute({ output: this.target.input()?.name, beside: name });
    this.target.say(ADVICE);
    holder.take(this);
  }

  private pick(rect: DOMRect, view: ToolView): void {
    const { image, picture } = view;
    const { low = 0, high = 255 } = isDeep(image.format) ? picture.rangeOf(image) : {};
    const levels = { span: high - low, areWhole: !isFloat(image.format) };
    const limits = limitsAround(pixelsIn(rect, view), levels);
    if (Object.keys(limits).length === 0) return;

    const params = this.paramsFor(limits);
    const ranges = Object.keys(limits).map((range) => {
      const [from, to] = ["min", "max"].map((end) => Number(params[`${range}_${end}`]?.kind.value));
      return `${range} ${from ?? ""} to ${to ?? ""}`;
    });
    const isExact = image.encoding === Encoding.RAW && image.width === this.target.input()?.width;
    const done = `Picked ${ranges.join(", ")}.${isExact ? "" : INEXACT}`;
    void this.target.change({ label: "Pick colour", stage: this.target.name, params }, done);
  }

  /** Any other range is opened, since it might shut out the picked colour. */
  private paramsFor(limits: Limits): Record<string, Value> {
    const params: Record<string, Value> = {};
    for (const { name, min, max, defaultValue } of this.type.params) {
      const [, range, end] = LIMIT.exec(name) ?? [];
      if (!range || !defaultValue) continue;
      const limit = limits[range as keyof Limits]?.[end === "min" ? 0 : 1];
      params[name] = limit === undefined
        ? defaultValue
        : valueOf({ case: "number", value: Math.min(Math.max(limit, min), max) });
    }
    return params;
  }
}

/** Those that a rectangle on the canvas touches, or an even sample of them. */
function pixelsIn(rect: DOMRect, { placement: { box }, picture, image }: ToolView): number[][] {
  const along = (from: number, to: number, size: number) => {
    const first = Math.max(Math.floor(from * size), 0);
    const count = Math.min(Math.floor(to * size), size - 1) - first + 1;
    const length = Math.min(count, MAX_SAMPLES);
    return Array.from({ length }, (_, index) => first + Math.floor((index * count) / length));
  };
  const [left, top] = [rect.x - box.x, rect.y - box.y];
  const columns = along(left / box.width, (left + rect.width) / box.width, image.width);
  const rows = along(top / box.height, (top + rect.height) / box.height, image.height);
  const read = picture.levelReader(image);
  return rows.flatMap((y) => columns.map((x) => read(x, y)));
}
