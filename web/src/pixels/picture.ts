import { Encoding, type Image, PixelFormat } from "fovea/v1/image_pb";

import { element } from "../dom";
import { isDeep, isFloat, isGray, rowSamples, sampleBytes } from "./formats";
import { grayLevels, isMonochrome, stretch } from "./rgba";
import { colorToRgba, readColor, rgbReader } from "./raw_color";
import { applyTone, chooseTone, isPlain, robustRange } from "./tone";
import type { Samples, Tone, ToneOptions } from "./tone";

type Layout = Pick<Image, "format" | "width">;

const scratch = element("canvas").getContext("2d", { willReadFrequently: true });

/** One image after another, decoded and coloured for the screen, with its values at hand. */
export class Picture {
  image?: Image;
  /** Absent if the image is shown as it is. */
  tone?: Tone;
  private readonly canvas = element("canvas");
  private jpeg?: ImageBitmap;
  private samples?: Samples;
  private rendered?: { key: string; source: CanvasImageSource };

  /** Nothing changes until the decoding is done. Throws if it fails. */
  async load(image: Image): Promise<void> {
    const jpeg = image.encoding === Encoding.JPEG
      ? await createImageBitmap(new Blob([image.data], { type: "image/jpeg" }))
      : undefined;
    this.jpeg?.close();
    this.jpeg = jpeg;
    this.image = image;
    this.samples = this.rendered = undefined;
  }

  dispose(): void {
    this.jpeg?.close();
  }

  render(image: Image, toning: ToneOptions): CanvasImageSource {
    const key = `${toning.map}/${toning.contrast}`;
    if (this.rendered?.key !== key) this.rendered = { key, source: this.color(image, toning) };
    return this.rendered.source;
  }

  /** The value at a pixel, which after a JPEG is only near the true one. */
  describe(image: Image, x: number, y: number): string {
    const digits = this.jpeg ? 3 : 6;
    const text = (value: number) =>
      String(isFloat(image.format) ? Number(value.toPrecision(digits)) : Math.round(value));
    if (isGray(image.format)) return text(this.samplesOf(image)[y * image.width + x] ?? 0);
    const [name, values] = this.jpeg
      ? ["RGB", jpegColor(image, this.jpeg, x, y)]
      : readColor(image, this.samplesOf(image), x, y);
    return [name, ...values.map(text)].join(" ").trim();
  }

  /** Reads a pixel's grey level, or its red, green and blue, as a stage would see them. */
  levelReader(image: Image): (x: number, y: number) => number[] {
    const { width, height, format } = image;
    if (isGray(format)) return (x, y) => [this.samplesOf(image)[y * width + x] ?? NaN];
    if (!this.jpeg) return rgbReader(image, this.samplesOf(image));
    const { data } = read(this.jpeg, new DOMRect(0, 0, width, height));
    const startOf = (x: number, y: number) => 4 * (y * width + x);
    return (x, y) => Array.from(data.subarray(startOf(x, y), startOf(x, y) + 3), valueOf(image));
  }

  /** Of a grey or deep image, without its outliers. */
  rangeOf(image: Image): { low: number; high: number } {
    const [low, high] = robustRange(this.samplesOf(image));
    return { low, high };
  }

  private color(image: Image, toning: ToneOptions): CanvasImageSource {
    const { format, width, height } = image;
    const last = this.tone;
    this.tone = undefined;
    // A JPEG of deep colour has been stretched already.
    if (this.jpeg && isPlain(toning) && !(isGray(format) && isDeep(format))) return this.jpeg;
    const pixels = isGray(format)
      ? this.toneGray(this.samplesOf(image), image, toning, last)
      : this.toneColor(image, toning, last);
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
    }
    this.canvas.getContext("2d")?.putImageData(pixels, 0, 0);
    return this.canvas;
  }

  private toneGray(samples: Samples, layout: Layout, toning: ToneOptions, last?: Tone): ImageData {
    const tone = chooseTone(samples, layout.format, toning, last);
    if (isDeep(layout.format) || !isPlain(toning)) this.tone = tone;
    return applyTone(samples, layout.width, tone);
  }

  /** Decoders give monochrome video as YUV or RGB, which is then shown as a grey image is. */
  private toneColor(image: Image, toning: ToneOptions, last?: Tone): ImageData {
    const { format, width, height } = image;
    const uncolored: ToneOptions = { ...toning, map: "gray" };
    if (isDeep(format) && !this.jpeg) {
      const samples = this.samplesOf(image);
      const tone = (this.tone = chooseTone(samples, format, uncolored, last));
      return colorToRgba(image, samples, tone.low, tone.high);
    }
    const pixels = this.jpeg
      ? read(this.jpeg, new DOMRect(0, 0, width, height))
      : colorToRgba(image, this.samplesOf(image));
    if (isPlain(toning) || isDeep(format)) return pixels;
    if (isMonochrome(pixels)) {
      return this.toneGray(grayLevels(pixels), { format: PixelFormat.GRAY8, width }, toning, last);
    }
    if (toning.contrast === "stretch") this.tone = stretch(pixels, last);
    return pixels;
  }

  private samplesOf(image: Image): Samples {
    return (this.samples ??= this.jpeg ? jpegSamples(image, this.jpeg) : rawSamples(image));
  }
}

function read(jpeg: ImageBitmap, { x, y, width, height }: DOMRect): ImageData {
  if (!scratch) return new ImageData(width, height);
  Object.assign(scratch.canvas, { width, height });
  scratch.drawImage(jpeg, -x, -y);
  return scratch.getImageData(0, 0, width, height);
}

/** The value that a level in the image's JPEG stands for. */
function valueOf({ format, displayMin, displayMax }: Image): (level: number) => number {
  const [low, high] = isDeep(format) ? [displayMin, displayMax] : [0, 255];
  return (level) => low + (level * (high - low)) / 255;
}

function jpegColor(image: Image, jpeg: ImageBitmap, x: number, y: number): number[] {
  return Array.from(read(jpeg, new DOMRect(x, y, 1, 1)).data.slice(0, 3), valueOf(image));
}

function jpegSamples(image: Image, jpeg: ImageBitmap): Samples {
  const rgba = read(jpeg, new DOMRect(0, 0, image.width, image.height)).data;
  const value = valueOf(image);
  const samples = new Float32Array(rgba.length / 4);
  for (let at = 0; at < samples.length; at++) {
    samples[at] = value(rgba[4 * at] ?? 0);
  }
  return samples;
}

/** Copies grey and deep rows, since in a message they may be padded and need not be aligned. */
function rawSamples({ format, width, height, strides, data }: Image): Samples {
  if (!isGray(format) && !isDeep(format)) return data;
  const rowBytes = rowSamples(format, width) * sampleBytes(format);
  const [stride = rowBytes] = strides;
  const packed = new Uint8Array(rowBytes * height);
  for (let y = 0; y < height; y++) {
    packed.set(data.subarray(y * stride, y * stride + rowBytes), y * rowBytes);
  }
  if (isFloat(format)) return new Float32Array(packed.buffer);
  return isDeep(format) ? new Uint16Array(packed.buffer) : packed;
}
