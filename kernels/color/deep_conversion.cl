// rgb16, rgb_float32 or 16-bit Bayer (FROM_BAYER) to OUT_CHANNELS samples of the same SAMPLE_BYTES.
// A thread makes one pixel. It follows deep_decode.cl.

KERNEL(32, 8)
void convert_deep(GLOBAL const uchar* RESTRICT in, int in_stride, GLOBAL uchar* RESTRICT out,
                  int out_stride, int width, int height, int red_x, int red_y) {
  const int x = global_x();
  const int y = global_y();
  if (x >= width || y >= height) return;

  float rgb[3];
  read_color(in, in_stride, width, height, x, y, red_x, red_y, rgb);
  GLOBAL uchar* row = out + y * out_stride;
#if OUT_CHANNELS == 1
  put_in_row(row, x, SAMPLE_BYTES, deep_luma(rgb));
#else
  UNROLL for (int i = 0; i < 3; ++i) put_in_row(row, 3 * x + i, SAMPLE_BYTES, rgb[i]);
#endif
}
