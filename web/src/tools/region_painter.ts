// How regions look while they are being edited.
import type { Point } from "../streams/mapping";
import { handlesOf, outlinesOf, type RegionShape } from "../streams/shapes";
import { ACCENT, type Context, drawWithin, strokeOutlined, write } from "../views/pen";
import { labelPlace, polygonOnScreen, tracePolygon } from "../views/polygons";
import type { ToolView } from "./picture_tool";

export interface Drawing {
  /** By name. A region that is the whole image has no shape. */
  shapes: [string, RegionShape | undefined][];
  selected?: string;
  handle?: number;
  /** Those of a polygon that is not closed yet. */
  vertices: Point[];
}

const SELECTED = "#ffffff";
const HANDLE_SIDE = 7;

export function paintRegions(
  context: Context,
  { area, placement }: ToolView,
  { shapes, selected, handle, vertices }: Drawing,
  toScreen: (point: Point) => Point,
): void {
  drawWithin(context, area, () => {
    for (const [name, shape] of shapes) {
      if (!shape) continue;
      const color = name === selected ? SELECTED : ACCENT;
      const outlines = outlinesOf(shape).map((outline) => polygonOnScreen(outline, toScreen));
      for (const outline of outlines) {
        context.beginPath();
        tracePolygon(context, outline);
        strokeOutlined(context, color);
      }
      const [first = []] = outlines;
      if (first.length === 0) continue;
      write(context, name, labelPlace(first, context.measureText(name).width, placement), color);
      if (name === selected) paintHandles(context, handlesOf(shape).map(toScreen), handle);
    }
    const corners = vertices.map(toScreen);
    context.beginPath();
    for (const { x, y } of corners) context.lineTo(x, y);
    strokeOutlined(context, SELECTED);
    paintHandles(context, corners, 0);
  });
}

function paintHandles(context: Context, handles: Point[], picked?: number): void {
  handles.forEach(({ x, y }, index) => {
    context.beginPath();
    context.rect(x - HANDLE_SIDE / 2, y - HANDLE_SIDE / 2, HANDLE_SIDE, HANDLE_SIDE);
    strokeOutlined(context, SELECTED);
    context.fillStyle = ACCENT;
    if (index === picked) context.fill();
  });
}
