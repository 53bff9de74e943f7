import type { Movable } from "./gestures";

const RADIANS_PER_PIXEL = 0.008;
const ZOOM_LIMIT = 20;
/** Enough to show a disc in the x-y plane as a disc. */
const FIRST_TILT = 0.7;
const DRIFT_RADIANS_PER_FRAME = 0.002;
const RADIANS_PER_DEGREE = Math.PI / 180;
const MAY_DRIFT = !matchMedia("(prefers-reduced-motion)").matches;

/** A camera that circles the origin: slowly by itself, until the user takes hold of it. */
export class Orbit implements Movable {
  /** About the z axis, in radians. */
  spin = 0;
  /** Away from looking along the z axis, in radians. */
  tilt = FIRST_TILT;
  zoom = 1;
  private drifts = MAY_DRIFT;

  constructor(private readonly onChange: () => void) {}

  drift(): void {
    if (this.drifts) this.spin += DRIFT_RADIANS_PER_FRAME;
  }

  move(dx: number, dy: number): void {
    this.drifts = false;
    this.spin -= dx * RADIANS_PER_PIXEL;
    this.tilt = limitedTilt(this.tilt - dy * RADIANS_PER_PIXEL);
    this.onChange();
  }

  magnify(factor: number): void {
    this.zoom = limitedZoom(this.zoom * factor);
    this.onChange();
  }

  reset(): void {
    Object.assign(this, { spin: 0, tilt: FIRST_TILT, zoom: 1 });
    this.onChange();
  }

  /** The spin and the tilt in degrees, and the zoom. A view that drifts has no spin to keep. */
  toText(): string | undefined {
    if (this.drifts && this.zoom === 1) return undefined;
    const degrees = (radians: number) => ((radians / RADIANS_PER_DEGREE) % 360).toFixed(1);
    const spin = this.drifts ? "" : degrees(this.spin);
    return [spin, degrees(this.tilt), this.zoom.toFixed(2)].join("_");
  }

  setText(text = ""): void {
    const [spin = NaN, tilt = NaN, zoom = NaN] = text.split("_").map(parseFloat);
    this.drifts = !Number.isFinite(spin) && MAY_DRIFT;
    this.spin = Number.isFinite(spin) ? spin * RADIANS_PER_DEGREE : 0;
    this.tilt = Number.isFinite(tilt) ? limitedTilt(tilt * RADIANS_PER_DEGREE) : FIRST_TILT;
    this.zoom = zoom > 0 ? limitedZoom(zoom) : 1;
  }
}

function limitedTilt(tilt: number): number {
  return Math.min(Math.max(tilt, 0), Math.PI);
}

function limitedZoom(zoom: number): number {
  return Math.min(Math.max(zoom, 1 / ZOOM_LIMIT), ZOOM_LIMIT);
}
