// The lines, colours and lettering of everything that is drawn over a picture.
import type { Point } from "./placement";

export type Context = CanvasRenderingContext2D;

export const LINE_WIDTH = 1.5;
export const ACCENT = "#6cc5d9";
/** Lies under a line, so that it shows on a bright picture too. */
const OUTLINE_COLOR = "rgba(0, 0, 0, 0.6)";
const OUTLINE_WIDTH = 3.5;
/** The golden angle, which keeps the hues of nearby ids far apart. */
const HUE_STEP_DEG = 137.508;
/** Few enough that the marks of each hue are worth drawing together. */
const HUE_COUNT = 36;
const HUES = Array.from(
  { length: HUE_COUNT },
  (_, index) => `hsl(${(index * 360) / HUE_COUNT} 100% 60%)`,
);

/** Confines drawing to `box` while `draw` runs. */
export function drawWithin(context: Context, box: DOMRect, draw: () => void): void {
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  context.font = "600 11px system-ui, sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineJoin = "round";
  context.lineWidth = LINE_WIDTH;
  draw();
  context.restore();
}

/** Gives each id the colour of a table that declares `rgb`, or with 0 a hue of its own. */
export function colorsOf(rgb: number): (id: number) => string {
  const fixed = `#${rgb.toString(16).padStart(6, "0")}`;
  if (rgb) return () => fixed;
  return (id) => HUES[Math.floor((id * HUE_STEP_DEG * HUE_COUNT) / 360) % HUE_COUNT] ?? fixed;
}

/** Strokes the context's path. */
export function strokeOutlined(context: Context, color: string): void {
  outline(context, () => context.stroke());
  context.strokeStyle = color;
  context.stroke();
}

export function write(context: Context, text: string, { x, y }: Point, color: string): void {
  outline(context, () => context.strokeText(text, x, y));
  context.fillStyle = color;
  context.fillText(text, x, y);
}

/** The width of the thinnest solid line, which browsers draw several times faster than others. */
export function hairline(context: Context): number {
  const { a, d } = context.getTransform();
  return 1 / Math.max(a, d);
}

/** Items by their colours. */
export function byColor<Item>(items: Item[], colorOf: (item: Item) => string) {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const color = colorOf(item);
    if (groups.get(color)?.push(item) === undefined) groups.set(color, [item]);
  }
  return groups;
}

function outline(context: Context, stroke: () => void): void {
  const { lineWidth } = context;
  context.strokeStyle = OUTLINE_COLOR;
  context.lineWidth = OUTLINE_WIDTH;
  stroke();
  context.lineWidth = lineWidth;
}
