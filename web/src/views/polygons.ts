// Where a polygon, and its name, lie on the screen.
import type { Placement, Point } from "./placement";

export const MANY_POLYGONS = 32;
/** In the polygon's pixels. A lens bends an edge, so it is cut into pieces of about this length. */
const PIECE_LENGTH = 24;
const MAX_PIECES = 64;
const LABEL_MARGIN = 4;
const LABEL_GAP = 9;

export function polygonOnScreen(vertices: Point[], toScreen: (point: Point) => Point): Point[] {
  const points: Point[] = [];
  vertices.forEach(({ x, y }, index) => {
    const next = vertices[(index + 1) % vertices.length] ?? { x, y };
    const [right, down] = [next.x - x, next.y - y];
    const pieces = Math.min(Math.ceil(Math.hypot(right, down) / PIECE_LENGTH), MAX_PIECES);
    for (let piece = 0; piece < pieces; piece++) {
      const share = piece / pieces;
      points.push(toScreen({ x: x + share * right, y: y + share * down }));
    }
  });
  return points.filter(({ x, y }) => Number.isFinite(x + y));
}

export function tracePolygon(path: CanvasPath, vertices: Point[]): void {
  vertices.forEach(({ x, y }, index) => (index === 0 ? path.moveTo(x, y) : path.lineTo(x, y)));
  // Unlike closePath(), this takes no longer as the path grows.
  for (const { x, y } of vertices.slice(0, 2)) path.lineTo(x, y);
}

/** The middle of a label: below the top vertex, or above it if it is wider than the polygon. */
export function labelPlace(vertices: Point[], width: number, { box }: Placement) {
  const top = vertices.reduce((highest, vertex) => (vertex.y < highest.y ? vertex : highest));
  const leftmost = vertices.reduce((least, { x }) => Math.min(least, x), Infinity);
  const rightmost = vertices.reduce((most, { x }) => Math.max(most, x), -Infinity);
  const margin = LABEL_MARGIN + width / 2;
  const first = Math.max(leftmost, box.x) + margin;
  const last = Math.min(rightmost, box.x + box.width) - margin;
  const fits = first <= last;
  const x = fits ? Math.max(Math.min(top.x, last), first) : (first + last) / 2;
  return { x, y: Math.max(top.y + (fits ? LABEL_GAP : -LABEL_GAP), box.y + LABEL_GAP), fits };
}
