import type { Movable } from "./gestures";

const RADIANS_PER_PIXEL = 0.008;
const ZOOM_LIMIT = 20;
/** Enough to show a disc in the x-y plane as a disc. */
const FIRST_TILT = 0.7;
const DRIFT_RADIANS_PER_FRAME = 0.002;

/** A camera that circles the origin: slowly by itself, until the user takes hold of it. */
export class Orbit implements Movable {
  /** About the z axis, in radians. */
  spin = 0;
  /** Away from looking along the z axis, in radians. */
  tilt = FIRST_TILT;
  zoom = 1;
  private drifts = !matchMedia("(prefers-reduced-motion)").matches;

  constructor(private readonly onChange: () => void) {}

  drift(): void {
    if (this.drifts) this.spin += DRIFT_RADIANS_PER_FRAME;
  }

  move(dx: number, dy: number): void {
    this.drifts = false;
    this.spin -= dx * RADIANS_PER_PIXEL;
    this.tilt = Math.min(Math.max(this.tilt - dy * RADIANS_PER_PIXEL, 0), Math.PI);
    this.onChange();
  }

  magnify(factor: number): void {
    this.zoom = Math.min(Math.max(this.zoom * factor, 1 / ZOOM_LIMIT), ZOOM_LIMIT);
    this.onChange();
  }

  reset(): void {
    Object.assign(this, { spin: 0, tilt: FIRST_TILT, zoom: 1 });
    this.onChange();
  }
}
