import type { Image } from "fovea/v1/image_pb";

import type { Size } from "./surface";

export interface Point {
  x: number;
  y: number;
}

const UNIT_CIRCLE = new Path2D();
UNIT_CIRCLE.arc(0, 0, 1, 0, 2 * Math.PI);

/** Where an image lies on a canvas: centred, and as large as fits. */
export class Placement {
  readonly scale: number;
  readonly box: DOMRect;
  private readonly sourceToImage: DOMMatrix;

  constructor(image: Image, canvas: Size) {
    this.scale = Math.min(canvas.width / image.width, canvas.height / image.height);
    const width = image.width * this.scale;
    const height = image.height * this.scale;
    this.box = new DOMRect((canvas.width - width) / 2, (canvas.height - height) / 2, width, height);

    // DOMMatrix is 4x4 and column-major; z passes through.
    const [a = 1, b = 0, c = 0, d = 0, e = 1, f = 0, g = 0, h = 0, i = 1] = image.transform;
    this.sourceToImage = new DOMMatrix([a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]).inverse();
  }

  /** The place on the canvas of a point in source pixels, whose centres are at integers. */
  fromSource({ x, y }: Point): Point {
    const pixel = this.sourceToImage.transformPoint({ x, y });
    return {
      x: this.box.x + (pixel.x / pixel.w + 0.5) * this.scale,
      y: this.box.y + (pixel.y / pixel.w + 0.5) * this.scale,
    };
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
