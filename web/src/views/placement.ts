import type { Image } from "fovea/v1/image_pb";

export interface Point {
  x: number;
  y: number;
}

export function rectBetween(a: Point, b: Point): DOMRect {
  const [width, height] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
  return new DOMRect(Math.min(a.x, b.x), Math.min(a.y, b.y), width, height);
}

const UNIT_CIRCLE = new Path2D();
UNIT_CIRCLE.arc(0, 0, 1, 0, 2 * Math.PI);

/** Maps between source pixels and a canvas on which an image fills `box`. */
export class Placement {
  private readonly sourceToImage: DOMMatrix;

  constructor(
    private readonly image: Image,
    readonly box: DOMRect,
  ) {
    // DOMMatrix is 4x4 and column-major; z passes through.
    const [a = 1, b = 0, c = 0, d = 0, e = 1, f = 0, g = 0, h = 0, i = 1] = image.transform;
    this.sourceToImage = new DOMMatrix([a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]).inverse();
  }

  /** The place on the canvas of a point in source pixels, whose centres are at integers. */
  fromSource({ x, y }: Point): Point {
    const pixel = this.sourceToImage.transformPoint({ x, y });
    return {
      x: this.box.x + ((pixel.x / pixel.w + 0.5) * this.box.width) / this.image.width,
      y: this.box.y + ((pixel.y / pixel.w + 0.5) * this.box.height) / this.image.height,
    };
  }

  /** The place on the canvas of a rectangle in source pixels, counted from their corners. */
  rectFromSource({ left, top, right, bottom }: DOMRect): DOMRect {
    const corner = (x: number, y: number) => this.fromSource({ x: x - 0.5, y: y - 0.5 });
    return rectBetween(corner(left, top), corner(right, bottom));
  }

  rectToSource({ left, top, right, bottom }: DOMRect): DOMRect {
    const unit = this.rectFromSource(new DOMRect(0, 0, 1, 1));
    const corner = (x: number, y: number) => ({
      x: (x - unit.x) / unit.width,
      y: (y - unit.y) / unit.height,
    });
    return rectBetween(corner(left, top), corner(right, bottom));
  }

  /** The outline on the canvas of an ellipse in source pixels, with semi-axes `a` and `b`. */
  ellipse(centre: Point, a: number, b: number, angleDeg: number): Path2D {
    const angle = (angleDeg * Math.PI) / 180;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const { x, y } = this.fromSource(centre);
    const endA = this.fromSource({ x: centre.x + a * cos, y: centre.y + a * sin });
    const endB = this.fromSource({ x: centre.x - b * sin, y: centre.y + b * cos });
    const toCanvas = { a: endA.x - x, b: endA.y - y, c: endB.x - x, d: endB.y - y, e: x, f: y };
    const path = new Path2D();
    path.addPath(UNIT_CIRCLE, toCanvas);
    return path;
  }
}
