import { Mapping, type Point } from "../streams/mapping";
import { contains, handlesOf, moved, outlinesOf, polygonThrough } from "../streams/shapes";
import { type RegionShape, reshaped, shapeBetween, type ShapeKind } from "../streams/shapes";
import { withoutVertex } from "../streams/shapes";
import { ARROWS } from "../views/gestures";
import type { Context } from "../views/pen";
import { middleOf, type PictureTool, type ToolView } from "./picture_tool";
import type { RegionList } from "./region_list";
import { type Drawing, paintRegions } from "./region_painter";
import type { ToolTarget } from "./stage_tools";

export const EDITING_ADVICE =
  "Drag a region or its handles. Arrows move it, Space picks a handle, and Esc ends.";
/** In CSS pixels: how far a press may miss a handle, and how far it may slip and be a click. */
const GRAB_DISTANCE = matchMedia("(pointer: coarse)").matches ? 18 : 9;
const CLICK_DISTANCE = 4;
/** Of a shape that Enter makes, as a share of the view. */
const KEYBOARD_SIZE = 0.25;
/** In the input's pixels, for an arrow key with Shift. */
const LARGE_STEP = 10;

/** Draws, moves and reshapes a stage's regions on any picture that has their pixels. */
export class RegionEditor implements PictureTool {
  readonly drawsStage: string;
  /** The kind of shape that is being drawn. Without one, existing regions are edited. */
  kind?: ShapeKind;
  selected?: string;
  private handle?: number;
  /** Those of the polygon that is being drawn. */
  private vertices: Point[] = [];
  /** `start` is on the canvas, and `shapeAt` takes a point of the input. */
  private grip?: { start: Point; hasMoved: boolean; shapeAt(to: Point): RegionShape };
  /** Stands in for a region until the daemon has taken or refused it. */
  private draft?: { name: string; shape: RegionShape; isSent?: boolean };
  /** Changes go one after another, since each begins from the stages that the last one left. */
  private sending = Promise.resolve();

  constructor(
    private readonly target: ToolTarget,
    private readonly regions: RegionList,
  ) {
    this.drawsStage = target.name;
  }

  select(name: string | undefined): void {
    if (name !== this.selected) this.handle = undefined;
    this.selected = name;
    this.target.holder.page.update();
  }

  worksOn(output: string): boolean {
    const { target } = this;
    return target.isEditable() && target.output(output)?.space === target.input()?.space;
  }

  press(at: Point, view: ToolView): boolean {
    const { toInput, toScreen } = this.mapsOf(view);
    const from = toInput(at);
    const { kind } = this;
    if (!Number.isFinite(from.x + from.y)) return false;
    if (kind === "polygon") {
      const ends = [this.vertices[0], this.vertices.at(-1)];
      if (ends.some((end) => end && distance(toScreen(end), at) < GRAB_DISTANCE)) this.close();
      else this.vertices.push(from);
      return true;
    }
    const shapeAt = kind ? (to: Point) => shapeBetween(kind, from, to) : this.grab(at, view);
    this.grip = shapeAt && { start: at, hasMoved: false, shapeAt };
    return this.grip !== undefined;
  }

  drag(to: Point, view: ToolView): void {
    const { grip } = this;
    const point = this.mapsOf(view).toInput(to);
    if (!grip || !Number.isFinite(point.x + point.y)) return;
    grip.hasMoved ||= distance(grip.start, to) > CLICK_DISTANCE;
    const name = this.kind ? this.regions.nextName() : this.selected;
    if (grip.hasMoved && name !== undefined) this.draft = { name, shape: grip.shapeAt(point) };
  }

  release(): void {
    this.grip = undefined;
    this.send();
  }

  cancel(): void {
    this.grip = this.draft = this.handle = undefined;
    this.vertices = [];
  }

  key({ key, type, shiftKey }: KeyboardEvent, view: ToolView): boolean {
    const arrow = ARROWS[key];
    // A key that is held down makes one change.
    if (type === "keyup" && arrow) this.send();
    if (type === "keyup") return false;
    if (this.kind) return this.drawByKey(key, view);
    const name = this.selected ?? "";
    const shape = this.shapeOf(name);
    if (!shape) return false;
    if (arrow) this.draft = { name, shape: this.nudged(shape, arrow, shiftKey, view) };
    else if (key === " ") this.pickNextHandle(shape);
    else if (key === "Delete" || key === "Backspace") this.removeSelected(name, shape);
    else return false;
    return true;
  }

  paint(context: Context, view: ToolView): void {
    const names = new Set(this.regions.names()).add(this.draft?.name ?? "");
    const drawing: Drawing = {
      shapes: [...names].map((name) => [name, this.shapeOf(name)]),
      selected: this.kind ? undefined : this.selected,
      handle: this.handle,
      vertices: this.vertices,
    };
    paintRegions(context, view, drawing, this.mapsOf(view).toScreen);
  }

  private shapeOf(name: string): RegionShape | undefined {
    return this.draft?.name === name ? this.draft.shape : this.regions.shape(name);
  }

  private mapsOf({ placement }: ToolView) {
    const input = new Mapping(this.target.input() ?? { transform: [] });
    return {
      toInput: (point: Point) => input.fromSource(placement.toSource(point)),
      toScreen: (point: Point) => placement.fromSource(input.toSource(point)),
    };
  }

  /** Takes a handle of the selected region, or else selects the innermost region at this point. */
  private grab(at: Point, view: ToolView): ((to: Point) => RegionShape) | undefined {
    const { toInput, toScreen } = this.mapsOf(view);
    const current = this.shapeOf(this.selected ?? "");
    const distances = current ? handlesOf(current).map((each) => distance(toScreen(each), at)) : [];
    const handle = distances.indexOf(Math.min(...distances, GRAB_DISTANCE));
    this.handle = handle < 0 ? undefined : handle;
    if (current && handle >= 0) return (to) => reshaped(current, handle, to);

    const from = toInput(at);
    const hits = this.regions.names().flatMap((name) => {
      const shape = this.shapeOf(name);
      const outline = shape && outlinesOf(shape).find((each) => contains(each, from));
      return shape && outline ? { name, shape, area: areaOf(outline) } : [];
    });
    const [hit] = hits.sort((one, other) => one.area - other.area);
    if (!hit) return undefined;
    this.select(hit.name);
    return (to) => moved(hit.shape, { x: to.x - from.x, y: to.y - from.y });
  }

  private drawByKey(key: string, view: ToolView): boolean {
    const { kind, vertices } = this;
    if (key === "Backspace" || key === "Delete") return vertices.pop() !== undefined;
    if (key !== "Enter" || !kind) return false;
    if (vertices.length > 0) {
      this.close();
      return true;
    }
    const { x, y } = middleOf(view.area);
    const half = (KEYBOARD_SIZE * Math.min(view.area.width, view.area.height)) / 2;
    const along = (by: number) => this.mapsOf(view).toInput({ x: x + by, y: y + by });
    const shape = shapeBetween(kind, along(kind === "circle" ? 0 : -half), along(half));
    this.draft = { name: this.regions.nextName(), shape };
    this.send();
    return true;
  }

  private close(): void {
    if (this.vertices.length < 3) return;
    this.draft = { name: this.regions.nextName(), shape: polygonThrough(this.vertices) };
    this.vertices = [];
    this.send();
  }

  /** It goes the arrow's way on the screen, even where the input is turned. */
  private nudged(shape: RegionShape, arrow: Point, isLarge: boolean, view: ToolView): RegionShape {
    const { toInput, toScreen } = this.mapsOf(view);
    const from = handlesOf(shape)[this.handle ?? 0] ?? arrow;
    const { x, y } = toScreen(from);
    const towards = toInput({ x: x + arrow.x, y: y + arrow.y });
    const scale = (isLarge ? LARGE_STEP : 1) / distance(from, towards);
    const by = { x: scale * (towards.x - from.x), y: scale * (towards.y - from.y) };
    if (!Number.isFinite(by.x + by.y)) return shape;
    if (this.handle === undefined) return moved(shape, by);

    const to = { x: from.x + by.x, y: from.y + by.y };
    const result = reshaped(shape, this.handle, to);
    // The middle of an edge has become a vertex, or a corner has passed another.
    const distances = handlesOf(result).map((each) => distance(each, to));
    this.handle = distances.indexOf(Math.min(...distances));
    return result;
  }

  private pickNextHandle(shape: RegionShape): void {
    const next = (this.handle ?? -1) + 1;
    this.handle = next < handlesOf(shape).length ? next : undefined;
  }

  /** The vertex that is picked, or else the region. */
  private removeSelected(name: string, shape: RegionShape): void {
    const rest = this.handle === undefined ? undefined : withoutVertex(shape, this.handle);
    this.handle = undefined;
    this.draft = rest && { name, shape: rest };
    if (rest) this.send();
    else void this.regions.remove(name);
  }

  private send(): void {
    const { draft } = this;
    if (!draft || draft.isSent) return;
    draft.isSent = true;
    this.kind = undefined;
    this.select(draft.name);
    this.sending = this.sending.then(async () => {
      const isTaken = await this.regions.set(draft.name, draft.shape, EDITING_ADVICE);
      if (!isTaken && !this.regions.names().includes(draft.name)) this.selected = undefined;
      if (this.draft === draft) this.draft = undefined;
      this.target.holder.page.update();
    });
  }
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

function areaOf(outline: Point[]): number {
  const twice = outline.reduce((sum, { x, y }, index) => {
    const next = outline[(index + 1) % outline.length] ?? { x, y };
    return sum + x * next.y - next.x * y;
  }, 0);
  return Math.abs(twice) / 2;
}
