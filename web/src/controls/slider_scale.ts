const WIDEST_RANGE = 1e6;
const STEEPEST_CURVE = 3;
const DEFAULT_POSITION = 0.3;
const SIGNIFICANT_DIGITS = 3;

/**
 * Maps a slider's position, from 0 to 1, to a parameter's value. Most ranges reach far above the
 * values in common use, so the scale is bent to give those around the default more room.
 */
export class SliderScale {
  /** False for a range so wide that no slider could pick a value from it. */
  readonly usable: boolean;
  private readonly curve: number;

  constructor(
    private readonly min: number,
    private readonly max: number,
    usual: number,
    private readonly whole: boolean,
  ) {
    this.usable = max > min && max - min <= WIDEST_RANGE;
    const curve = Math.log((usual - min) / (max - min)) / Math.log(DEFAULT_POSITION);
    this.curve = curve > 1 ? Math.min(curve, STEEPEST_CURVE) : 1;
  }

  valueAt(position: number): number {
    const exact = this.min + (this.max - this.min) * position ** this.curve;
    const round = this.whole ? Math.round(exact) : Number(exact.toPrecision(SIGNIFICANT_DIGITS));
    return Math.min(Math.max(round, this.min), this.max);
  }

  positionOf(value: number): number {
    return ((value - this.min) / (this.max - this.min)) ** (1 / this.curve);
  }
}
