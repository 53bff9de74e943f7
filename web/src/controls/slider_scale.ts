const WIDEST_RANGE = 1e6;
const STEEPEST_CURVE = 3;
const DEFAULT_POSITION = 0.3;
const SIGNIFICANT_DIGITS = 3;
const KEY_STEPS = 100;

/** A range that ends here holds an image's levels, of which those of 8 bits need the most room. */
const LARGEST_LEVEL = 65535;
const LEVEL_STOPS = [0, 255, 4095, LARGEST_LEVEL];
const LEVEL_POSITIONS = [0, 0.7, 0.85, 1];
const NEGATIVE_LEVELS_END = 0.1;

function interpolate(x: number, from: number[], to: number[]): number {
  const end = Math.max(1, from.findIndex((stop, i) => x <= stop || i === from.length - 1));
  const [x0 = 0, x1 = 1] = from.slice(end - 1);
  const [y0 = 0, y1 = 1] = to.slice(end - 1);
  return y0 + ((x - x0) / (x1 - x0)) * (y1 - y0);
}

/**
 * Maps a slider's position, from 0 to 1, to a parameter's value. Most ranges reach far above the
 * values in common use, so the scale is bent to give those around the default more room.
 */
export class SliderScale {
  /** False for a range so wide that no slider could pick a value from it. */
  readonly usable: boolean;
  private readonly curve: number;
  private readonly levels?: { stops: number[]; positions: number[] };

  constructor(
    private readonly min: number,
    private readonly max: number,
    usual: number,
    private readonly whole: boolean,
  ) {
    this.usable = max > min && max - min <= WIDEST_RANGE;
    const curve = Math.log((usual - min) / (max - min)) / Math.log(DEFAULT_POSITION);
    this.curve = curve > 1 ? Math.min(curve, STEEPEST_CURVE) : 1;
    if (max !== LARGEST_LEVEL || whole || min > 0) return;
    this.levels =
      min === 0
        ? { stops: LEVEL_STOPS, positions: LEVEL_POSITIONS }
        : {
            stops: [min, ...LEVEL_STOPS],
            positions: [0, NEGATIVE_LEVELS_END, ...LEVEL_POSITIONS.slice(1)],
          };
  }

  valueAt(position: number): number {
    if (this.levels) {
      return Math.round(interpolate(position, this.levels.positions, this.levels.stops));
    }
    const exact = this.min + (this.max - this.min) * position ** this.curve;
    const round = this.whole ? Math.round(exact) : Number(exact.toPrecision(SIGNIFICANT_DIGITS));
    return Math.min(Math.max(round, this.min), this.max);
  }

  /** The nearest other value above (1) or below (-1), or the same one at the scale's end. */
  next(value: number, direction: number): number {
    const start = this.positionOf(value);
    for (let steps = 1; steps <= KEY_STEPS; steps++) {
      const next = this.valueAt(Math.min(Math.max(start + (direction * steps) / KEY_STEPS, 0), 1));
      if (Math.sign(next - value) === direction) return next;
    }
    return value;
  }

  positionOf(value: number): number {
    if (this.levels) return interpolate(value, this.levels.stops, this.levels.positions);
    return ((value - this.min) / (this.max - this.min)) ** (1 / this.curve);
  }
}
