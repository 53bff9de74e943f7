import { ColorMatrix, ColorRange, type Image, PixelFormat } from "fovea/v1/image_pb";

import { isDeep, rowSamples } from "./formats";
import { type Samples } from "./tone";

/** Where in an image's data the three samples of a pixel lie: R, G and B, or Y, U and V. */
type Locate = (x: number, y: number, places: Int32Array) => void;

/** The red sample's column and row within a 2x2 block. */
const BAYER_RED: Partial<Record<PixelFormat, [number, number]>> = {
  [PixelFormat.BAYER_RGGB8]: [0, 0],
  [PixelFormat.BAYER_BGGR8]: [1, 1],
  [PixelFormat.BAYER_GRBG8]: [1, 0],
  [PixelFormat.BAYER_GBRG8]: [0, 1],
  [PixelFormat.BAYER_RGGB16]: [0, 0],
  [PixelFormat.BAYER_BGGR16]: [1, 1],
  [PixelFormat.BAYER_GRBG16]: [1, 0],
  [PixelFormat.BAYER_GBRG16]: [0, 1],
};
const YUV = [PixelFormat.YUYV, PixelFormat.UYVY, PixelFormat.NV12, PixelFormat.I420];
/** The weights of red and blue in luma. */
const LUMA = {
  [ColorMatrix.BT601]: [0.299, 0.114],
  [ColorMatrix.BT709]: [0.2126, 0.0722],
} as const;

function put(places: Int32Array, first: number, second: number, third: number): void {
  places[0] = first;
  places[1] = second;
  places[2] = third;
}

/** In samples. Those of a deep image are a copy without padding, and the others are its data. */
function strideOf({ format, width, strides }: Image): number {
  return isDeep(format) ? rowSamples(format, width) : (strides[0] ?? 0);
}

function locator(image: Image): Locate {
  const { format, width, height } = image;
  const stride = strideOf(image);
  const [, chromaStride = 0, lastStride = 0] = image.strides;
  const chroma = stride * height;
  const red = BAYER_RED[format];
  if (red) {
    const [redX, redY] = red;
    // At an odd edge, the block before has the missing colour.
    const within = (place: number, size: number) => (place < size ? place : Math.max(place - 2, 0));
    const at = (x: number, y: number) => within(y, height) * stride + within(x, width);
    return (x, y, places) => {
      const column = (x & ~1) + redX;
      const row = (y & ~1) + redY;
      put(places, at(column, row), at(column ^ 1, row), at(column ^ 1, row ^ 1));
    };
  }
  if (format === PixelFormat.YUYV || format === PixelFormat.UYVY) {
    const luma = format === PixelFormat.YUYV ? 0 : 1;
    return (x, y, places) => {
      const u = y * stride + 4 * (x >> 1) + 1 - luma;
      put(places, y * stride + 2 * x + luma, u, u + 2);
    };
  }
  if (format === PixelFormat.NV12) {
    return (x, y, places) => {
      const u = chroma + (y >> 1) * chromaStride + (x & ~1);
      put(places, y * stride + x, u, u + 1);
    };
  }
  if (format === PixelFormat.I420) {
    const last = chroma + chromaStride * Math.ceil(height / 2);
    return (x, y, places) => {
      const u = chroma + (y >> 1) * chromaStride + (x >> 1);
      put(places, y * stride + x, u, last + (y >> 1) * lastStride + (x >> 1));
    };
  }
  const size = format === PixelFormat.RGBA8 || format === PixelFormat.BGRA8 ? 4 : 3;
  const redAt = format === PixelFormat.BGR8 || format === PixelFormat.BGRA8 ? 2 : 0;
  return (x, y, places) => {
    const at = y * stride + size * x;
    put(places, at + redAt, at + 1, at + 2 - redAt);
  };
}

/** The samples of one pixel of a raw colour image, as they are stored, and their name. */
export function readColor(image: Image, data: Samples, x: number, y: number): [string, number[]] {
  if (image.format in BAYER_RED) return ["", [data[y * strideOf(image) + x] ?? 0]];
  const places = new Int32Array(3);
  locator(image)(x, y, places);
  const name = YUV.includes(image.format) ? "YUV" : "RGB";
  return [name, Array.from(places, (place) => data[place] ?? 0)];
}

/** Reads red, green and blue in the samples' own units. */
export function rgbReader(image: Image, data: Samples): (x: number, y: number) => number[] {
  const locate = locator(image);
  const places = new Int32Array(3);
  return (x, y) => {
    locate(x, y, places);
    const samples = Array.from(places, (place) => data[place] ?? 0);
    if (!YUV.includes(image.format)) return samples;
    const pixel = Uint8ClampedArray.from(samples);
    convertYuv(pixel, image);
    return Array.from(pixel);
  };
}

/** `low` and `high` become black and white. */
export function colorToRgba(image: Image, data: Samples, low = 0, high = 255): ImageData {
  const { width, height } = image;
  const gain = high > low ? 255 / (high - low) : 0;
  const picture = new ImageData(width, height);
  const rgba = picture.data;
  const locate = locator(image);
  const places = new Int32Array(3);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      locate(x, y, places);
      for (let channel = 0; channel < 3; channel++) {
        rgba[at + channel] = ((data[places[channel] ?? 0] ?? 0) - low) * gain;
      }
      rgba[at + 3] = 255;
    }
  }
  if (YUV.includes(image.format)) convertYuv(rgba, image);
  return picture;
}

function convertYuv(pixels: Uint8ClampedArray, { matrix, range }: Image): void {
  const [kr, kb] = LUMA[matrix];
  const isFull = range === ColorRange.FULL;
  const [black, lumaGain, chromaGain] = isFull ? [0, 1, 1] : [16, 255 / 219, 255 / 224];
  for (let at = 0; at < pixels.length; at += 4) {
    const luma = ((pixels[at] ?? 0) - black) * lumaGain;
    const blue = luma + ((pixels[at + 1] ?? 0) - 128) * chromaGain * 2 * (1 - kb);
    const red = luma + ((pixels[at + 2] ?? 0) - 128) * chromaGain * 2 * (1 - kr);
    pixels[at] = red;
    pixels[at + 1] = (luma - kr * red - kb * blue) / (1 - kr - kb);
    pixels[at + 2] = blue;
  }
}
