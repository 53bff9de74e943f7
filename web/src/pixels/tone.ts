import { PixelFormat } from "fovea/v1/image_pb";

export type Samples = Uint8Array | Uint16Array | Float32Array;

/** Evenly spaced colours, from the lowest value to the highest. */
const STOPS = {
  gray: [0x000000, 0xffffff],
  heat: [0x020208, 0x2a1060, 0x7d1f74, 0xcc3f55, 0xf5852a, 0xfbd05a, 0xffffe6],
  ocean: [0x03051a, 0x16306e, 0x14708f, 0x25ab8e, 0x9adb6c, 0xfbf7b4],
  signed: [0xd6f6ff, 0x45b1f0, 0x1e4d9c, 0x07080c, 0x96361c, 0xf08f33, 0xfff1c2],
};
type MapName = keyof typeof STOPS;

export const COLOR_MAPS = ["auto", "gray", "heat", "ocean", "signed"] as const;
export const CONTRASTS = ["auto", "stretch", "full"] as const;

/** How the user wants grey images shown. */
export interface ToneOptions {
  map: (typeof COLOR_MAPS)[number];
  contrast: (typeof CONTRASTS)[number];
}

/** The colours, and the values at their two ends. */
export interface Tone {
  map: MapName;
  low: number;
  high: number;
}

const LEVELS = 256;
const RANGE_SAMPLES = 4096;
/** Left out at each end, so that a hot pixel does not darken the picture. */
const OUTLIER_SHARE = 0.001;
/** How far the range moves towards each frame's own, so that the picture does not flicker. */
const RANGE_EASE = 0.2;

const tables = new Map<MapName, Uint32Array>();

function tableOf(map: MapName): Uint32Array {
  let table = tables.get(map);
  if (table) return table;
  const stops = STOPS[map];
  const bytes = new Uint8ClampedArray(4 * LEVELS).fill(255);
  for (let level = 0; level < LEVELS; level++) {
    const place = (level / (LEVELS - 1)) * (stops.length - 1);
    const [below = 0, above = below] = stops.slice(Math.floor(place));
    [16, 8, 0].forEach((shift, channel) => {
      const [from, to] = [(below >> shift) & 255, (above >> shift) & 255];
      bytes[4 * level + channel] = from + (to - from) * (place % 1);
    });
  }
  tables.set(map, (table = new Uint32Array(bytes.buffer)));
  return table;
}

export function gradientOf(map: MapName): string {
  const colors = STOPS[map].map((color) => `#${color.toString(16).padStart(6, "0")}`);
  return `linear-gradient(to right, ${colors.join(", ")})`;
}

/** Whether an 8-bit grey image is to be shown as it is. */
export function isPlain({ map, contrast }: ToneOptions): boolean {
  return (map === "auto" || map === "gray") && contrast !== "stretch";
}

function fullRange(samples: Samples): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of samples) {
    if (value < low && value > -Infinity) low = value;
    if (value > high && value < Infinity) high = value;
  }
  return low <= high ? [low, high] : [0, 0];
}

export function robustRange(samples: Samples): [number, number] {
  // A step that 2 and 3 do not divide does not stay in the same few columns, or in one channel.
  const odd = Math.floor(samples.length / RANGE_SAMPLES) | 1;
  const step = odd % 3 === 0 ? odd + 2 : odd;
  const picked = new Float32Array(Math.ceil(samples.length / step))
    .map((_, index) => samples[index * step] ?? 0)
    .filter(Number.isFinite)
    .sort();
  const outliers = Math.floor(OUTLIER_SHARE * picked.length);
  const [low = 0, high = 0] = [picked[outliers], picked.at(-1 - outliers)];
  return low < high ? [low, high] : fullRange(samples);
}

export function chooseTone(
  samples: Samples,
  format: PixelFormat,
  toning: ToneOptions,
  last?: Tone,
): Tone {
  const isFixed = format === PixelFormat.GRAY8 && toning.contrast !== "stretch";
  const isFull = toning.contrast === "full";
  let [low, high] = isFixed ? [0, 255] : isFull ? fullRange(samples) : robustRange(samples);
  const usual = low < 0 ? "signed" : format === PixelFormat.FLOAT32 ? "heat" : "gray";
  const map = toning.map === "auto" ? usual : toning.map;
  if (map === "signed") {
    high = Math.max(high, -low);
    low = -high;
  }
  const shift = last ? Math.abs(low - last.low) + Math.abs(high - last.high) : Infinity;
  if (last?.map === map && !isFull && !isFixed && shift < (high - low) / 2) {
    low = last.low + RANGE_EASE * (low - last.low);
    high = last.high + RANGE_EASE * (high - last.high);
  }
  return { map, low, high };
}

export function applyTone(samples: Samples, width: number, { map, low, high }: Tone): ImageData {
  const picture = new ImageData(width, samples.length / width);
  const pixels = new Uint32Array(picture.data.buffer);
  const table = tableOf(map);
  const gain = high > low ? (LEVELS - 1) / (high - low) : 0;
  for (let at = 0; at < samples.length; at++) {
    const level = ((samples[at] ?? 0) - low) * gain + 0.5;
    pixels[at] = table[level > 0 ? Math.min(level, LEVELS - 1) | 0 : 0] ?? 0;
  }
  return picture;
}
