import type { Image } from "fovea/v1/image_pb";

import { Mapping, type Point } from "../streams/mapping";

export type { Point };

/** An ellipse's semi-axes, and the tilt of the first in radians. */
export type Axes = [number, number, number];

/** Maps between source pixels and a canvas on which an image fills `box`. */
export class Placement {
  private readonly mapping: Mapping;
  /** Canvas pixels for each of the image's. */
  private readonly scale: Point;

  constructor(
    image: Image,
    readonly box: DOMRect,
  ) {
    this.mapping = new Mapping(image);
    this.scale = { x: box.width / image.width, y: box.height / image.height };
  }

  /** The place on the canvas of a point in source pixels, whose centres are at integers. */
  fromSource(point: Point): Point {
    const { box, scale } = this;
    const { x, y } = this.mapping.fromSource(point);
    return { x: box.x + (x + 0.5) * scale.x, y: box.y + (y + 0.5) * scale.y };
  }

  toSource({ x, y }: Point): Point {
    const { box, scale } = this;
    const inImage = { x: (x - box.x) / scale.x - 0.5, y: (y - box.y) / scale.y - 0.5 };
    return this.mapping.toSource(inImage);
  }

  /** The axes on the canvas of an ellipse in source pixels, with semi-axes `a` and `b`. */
  axes(centre: Point, a: number, b: number, angleDeg: number): Axes {
    const angle = (angleDeg * Math.PI) / 180;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const { x, y } = this.fromSource(centre);
    const endA = this.fromSource({ x: centre.x + a * cos, y: centre.y + a * sin });
    const endB = this.fromSource({ x: centre.x - b * sin, y: centre.y + b * cos });
    // The mapped semi-axes need not be perpendicular. Their matrix is a rotation plus a reflection,
    // whose sizes and angles give the true axes: a singular value decomposition.
    const [ax, ay, bx, by] = [endA.x - x, endA.y - y, endB.x - x, endB.y - y];
    const [turn, flip] = [Math.hypot(ax + by, ay - bx) / 2, Math.hypot(ax - by, ay + bx) / 2];
    const tilt = (Math.atan2(ay - bx, ax + by) + Math.atan2(ay + bx, ax - by)) / 2;
    return [turn + flip, Math.abs(turn - flip), tilt];
  }
}
