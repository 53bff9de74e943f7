import type { Image } from "fovea/v1/image_pb";

import type { Size } from "./surface";

export interface Point {
  x: number;
  y: number;
}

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
}
