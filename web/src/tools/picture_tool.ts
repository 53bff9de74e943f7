// Tools that a stage's panel lends to the large pictures, such as for drawing its regions.
import type { Image } from "fovea/v1/image_pb";

import type { Picture } from "../pixels/picture";
import { pointOf } from "../views/gestures";
import type { Context } from "../views/pen";
import type { Placement, Point } from "../views/placement";
import type { Surface } from "../views/surface";

/** The picture under a tool. Points are on its canvas, in CSS pixels. */
export interface ToolView {
  output: string;
  placement: Placement;
  /** The part of the canvas that holds the picture. */
  area: DOMRect;
  picture: Picture;
  image: Image;
}

export interface PictureTool {
  /** The stage whose polygons the tool draws itself. */
  readonly drawsStage?: string;
  /** Whether it reads the true values of the picture. */
  readonly readsPixels?: boolean;
  worksOn(output: string): boolean;
  /** Returns whether it takes the drag, which otherwise moves the picture. */
  press(at: Point, view: ToolView): boolean;
  drag(to: Point, view: ToolView): void;
  release(at: Point, view: ToolView): void;
  /** Forgets what is half done. */
  cancel(): void;
  /** Gets both the press and the release of a key, and returns whether it used that. */
  key(event: KeyboardEvent, view: ToolView): boolean;
  paint(context: Context, view: ToolView): void;
}

/** What the tools need of the page. */
export interface ToolPage {
  /** The outputs that are on show. */
  shown(): string[];
  focusPicture(output: string): void;
  update(): void;
}

/** Holds the one tool that is in use on a page. */
export class ToolHolder {
  active?: PictureTool;

  constructor(readonly page: ToolPage) {}

  /** Whether a tool can be used on one of the pictures on show. */
  fits(tool: PictureTool): boolean {
    return this.page.shown().some((output) => tool.worksOn(output));
  }

  /** Puts down a tool that has lost its stage, its picture or the right to make changes. */
  check(): void {
    if (this.active && !this.fits(this.active)) this.putDown();
  }

  take(tool: PictureTool): void {
    this.active?.cancel();
    this.active = tool;
    this.page.update();
    this.page.focusPicture(this.page.shown().find((output) => tool.worksOn(output)) ?? "");
  }

  putDown(): void {
    if (!this.active) return;
    this.active.cancel();
    this.active = undefined;
    this.page.update();
  }
}

/** Must come before other gestures are attached, which it then takes drags and keys from. */
export function attachTool(
  surface: Surface,
  inUse: () => { tool: PictureTool; view: ToolView } | undefined,
): void {
  const { canvas } = surface;
  let pointer: number | undefined;
  const on = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    handle: (event: HTMLElementEventMap[Name], tool: PictureTool, view: ToolView) => void,
  ) =>
    canvas.addEventListener(name, (event) => {
      const used = inUse();
      if (!used) return;
      handle(event, used.tool, used.view);
      surface.repaint();
    });

  on("pointerdown", (event, tool, view) => {
    if (event.button !== 0 || !event.isPrimary || !tool.press(pointOf(event), view)) return;
    event.preventDefault();
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture((pointer = event.pointerId));
  });
  on("pointermove", (event, tool, view) => {
    if (event.pointerId === pointer) tool.drag(pointOf(event), view);
  });
  on("pointerup", (event, tool, view) => {
    if (event.pointerId === pointer) tool.release(pointOf(event), view);
  });
  on("pointercancel", (_, tool) => tool.cancel());
  canvas.addEventListener("lostpointercapture", () => (pointer = undefined));
  on("dblclick", (event) => event.stopImmediatePropagation());
  for (const name of ["keydown", "keyup"] as const) {
    on(name, (event, tool, view) => {
      if (event.altKey || event.ctrlKey || event.metaKey || !tool.key(event, view)) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    });
  }
}

export function middleOf({ x, y, width, height }: DOMRect): Point {
  return { x: x + width / 2, y: y + height / 2 };
}
