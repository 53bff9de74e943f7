// Contrast for colour pictures of 8 bits, once they are decoded.
import { PixelFormat } from "fovea/v1/image_pb";

import { chooseTone, type Tone } from "./tone";

const SAMPLED_PIXELS = 4096;
/** Compression tints a grey picture by a few levels. */
const MAX_TINT = 6;
/** So does a coloured time stamp, in a few pixels. */
const MAX_COLORED_SHARE = 0.002;

/** The red, green and blue of pixels all over the picture. */
function sampleOf({ data }: ImageData): Uint8Array {
  const step = Math.floor(data.length / 4 / SAMPLED_PIXELS) | 1;
  return new Uint8Array(3 * Math.floor(data.length / 4 / step)).map(
    (_, index) => data[4 * step * Math.floor(index / 3) + (index % 3)] ?? 0,
  );
}

export function isMonochrome(picture: ImageData): boolean {
  const sample = sampleOf(picture);
  let colored = 0;
  for (let at = 0; at < sample.length; at += 3) {
    const color = sample.subarray(at, at + 3);
    if (Math.max(...color) - Math.min(...color) > MAX_TINT) colored++;
  }
  return colored <= (MAX_COLORED_SHARE * sample.length) / 3;
}

/** Green is nearest to the luma. */
export function grayLevels({ data }: ImageData): Uint8Array {
  const levels = new Uint8Array(data.length / 4);
  for (let at = 0; at < levels.length; at++) levels[at] = data[4 * at + 1] ?? 0;
  return levels;
}

/** In place, and all channels alike, which keeps the hues. */
export function stretch(picture: ImageData, last?: Tone): Tone {
  const toning = { map: "gray", contrast: "stretch" } as const;
  const tone = chooseTone(sampleOf(picture), PixelFormat.GRAY8, toning, last);
  const gain = 255 / (tone.high - tone.low);
  const { data } = picture;
  for (let at = 0; at < data.length; at++) {
    if (at % 4 < 3) data[at] = ((data[at] ?? 0) - tone.low) * gain;
  }
  return tone;
}
