import type { Point } from "./placement";

const ZOOM_PER_WHEEL_PIXEL = 0.002;
const PIXELS_PER_WHEEL_LINE = 30;
const KEY_STEP_PIXELS = 24;
const KEY_ZOOM = 1.25;

export const ARROWS: Record<string, Point | undefined> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
const ZOOMS: Record<string, number | undefined> = {
  "+": KEY_ZOOM,
  "=": KEY_ZOOM,
  "-": 1 / KEY_ZOOM,
};

/** What gestures act on. Distances are in CSS pixels. */
export interface Movable {
  move(dx: number, dy: number): void;
  /** Without a point, about the middle. */
  magnify(factor: number, about?: Point): void;
  reset(): void;
}

export function pointOf({ offsetX, offsetY }: MouseEvent): Point {
  return { x: offsetX, y: offsetY };
}

/** Lets drags, pinches, the wheel and the keys move something. */
export function attachGestures(target: HTMLElement, movable: Movable): void {
  target.tabIndex = 0;
  attachPointers(target, movable);
  target.ondblclick = () => movable.reset();
  target.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? PIXELS_PER_WHEEL_LINE : 1);
    movable.magnify(Math.exp(-pixels * ZOOM_PER_WHEEL_PIXEL), pointOf(event));
  };
  target.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [arrow, factor] = [ARROWS[event.key], ZOOMS[event.key]];
    if (arrow) movable.move(-arrow.x * KEY_STEP_PIXELS, -arrow.y * KEY_STEP_PIXELS);
    else if (factor) movable.magnify(factor);
    else if (event.key === "0") movable.reset();
    else return;
    event.preventDefault();
  };
}

function attachPointers(target: HTMLElement, movable: Movable): void {
  const pointers = new Map<number, Point>();
  target.onpointerdown = (event) => {
    if (event.button !== 0 || event.defaultPrevented) return;
    target.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
  };
  target.onpointerup = target.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
  target.onpointermove = (event) => {
    const [last, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!last) return;
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((point) => point !== now);
    if (other) {
      const distance = ({ x, y }: Point) => Math.max(Math.hypot(x - other.x, y - other.y), 1);
      const middle = { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 };
      movable.magnify(distance(now) / distance(last), middle);
    }
    movable.move((now.x - last.x) / pointers.size, (now.y - last.y) / pointers.size);
  };
}
