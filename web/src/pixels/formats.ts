import { PixelFormat } from "fovea/v1/image_pb";

/** Whether its values need a range to be shown. */
export function isDeep(format: PixelFormat): boolean {
  return format === PixelFormat.FLOAT32 || format === PixelFormat.GRAY16;
}

export function isGray(format: PixelFormat): boolean {
  return format === PixelFormat.GRAY8 || isDeep(format);
}

/** At most: YUV and Bayer become RGB when they are scaled. */
export function bytesPerPixel(format: PixelFormat): number {
  if (format === PixelFormat.GRAY8) return 1;
  if (format === PixelFormat.GRAY16) return 2;
  return [PixelFormat.FLOAT32, PixelFormat.RGBA8, PixelFormat.BGRA8].includes(format) ? 4 : 3;
}
