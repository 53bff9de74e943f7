// The limits of hue, saturation and level that take in some picked pixels, and a little more.

/** `NAME_min` and `NAME_max`, by name. */
export type Limits = Partial<Record<"hue" | "saturation" | "value" | "gray", [number, number]>>;

export interface Levels {
  /** From black to white in the picture. */
  span: number;
  areWhole: boolean;
}

/** Left out at each end, so that a drag may touch a few pixels of something else. */
const OUTLIER_SHARE = 0.02;
const HUE_MARGIN_DEG = 10;
const SATURATION_MARGIN = 0.15;
/** Shares of the span. Shading changes a colour's value much more than its hue. */
const VALUE_MARGIN = 0.2;
const GRAY_MARGIN = 0.06;
/** A pixel with less saturation, or less chroma as a share of the span, has only noise for hue. */
const MIN_SATURATION = 0.12;
const MIN_CHROMA = 0.04;

/** Each pixel is one grey level, or red, green and blue. Empty if none is finite. */
export function limitsAround(pixels: number[][], { span, areWhole }: Levels): Limits {
  const finite = pixels.filter((pixel) => pixel.every(Number.isFinite));
  if (finite.length === 0) return {};
  const levels = (margin: number): [number, number] => {
    const [low, high] = widened(finite.map((pixel) => Math.max(...pixel)), margin * span);
    if (areWhole) return [Math.max(Math.floor(low), 0), Math.ceil(high)];
    return [Number(low.toPrecision(7)), Number(high.toPrecision(7))];
  };
  if (finite[0]?.length === 1) return { gray: levels(GRAY_MARGIN) };

  const colors = finite.map(hsvOf);
  const [low, high] = widened(colors.map(({ saturation }) => saturation), SATURATION_MARGIN);
  const hues = colors
    .filter(({ saturation, chroma }) => saturation >= MIN_SATURATION && chroma >= MIN_CHROMA * span)
    .map(({ hue }) => hue);
  const hundredths = (share: number) => Math.round(100 * share) / 100;
  if (2 * hues.length < colors.length) {
    return { saturation: [0, hundredths(high)], value: levels(GRAY_MARGIN) };
  }
  // Greys have a hue of 0, and must not pass for red.
  const least = Math.max(low, MIN_SATURATION / 2);
  return {
    hue: hueRange(hues),
    saturation: [hundredths(least), hundredths(high)],
    value: levels(VALUE_MARGIN),
  };
}

function hsvOf([red = 0, green = 0, blue = 0]: number[]) {
  const value = Math.max(red, green, blue);
  const chroma = value - Math.min(red, green, blue);
  let hue = (60 * (green - blue)) / chroma;
  if (value === green) hue = 120 + (60 * (blue - red)) / chroma;
  else if (value === blue) hue = 240 + (60 * (red - green)) / chroma;
  return { hue, chroma, saturation: value > 0 ? chroma / value : 0 };
}

function widened(values: number[], margin: number): [number, number] {
  const sorted = Float64Array.from(values).sort();
  const outliers = Math.floor(OUTLIER_SHARE * sorted.length);
  return [(sorted[outliers] ?? 0) - margin, (sorted.at(-1 - outliers) ?? 0) + margin];
}

/** Hues are counted from their mean, so that a range of reds wraps round. */
function hueRange(hues: number[]): [number, number] {
  const sumOf = (part: (radians: number) => number) =>
    hues.reduce((sum, hue) => sum + part((hue * Math.PI) / 180), 0);
  const mean = (Math.atan2(sumOf(Math.sin), sumOf(Math.cos)) * 180) / Math.PI;
  const wrapped = (degrees: number) => ((degrees % 360) + 360) % 360;
  const [low, high] = widened(hues.map((hue) => wrapped(hue - mean + 180) - 180), HUE_MARGIN_DEG);
  if (high - low >= 359) return [0, 360];
  return [wrapped(Math.round(mean + low)), wrapped(Math.round(mean + high))];
}
