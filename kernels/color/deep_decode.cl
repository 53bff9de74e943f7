// read_color() gives a pixel of rgb16, rgb_float32 or 16-bit Bayer (FROM_BAYER), in the units of its
// samples. It follows gpu/border.cl and expr/samples.cl.

#ifdef FROM_BAYER

DEVICE float mosaic_at(GLOBAL const uchar* in, int stride, int width, int height, int x, int y) {
  return sample_in_row(in + near_border_index(y, height, BORDER_REFLECT101) * stride,
                       near_border_index(x, width, BORDER_REFLECT101), SAMPLE_BYTES);
}

DEVICE void read_color(GLOBAL const uchar* in, int stride, int width, int height, int x, int y,
                       int red_x, int red_y, float* rgb) {
  float block[9];
  UNROLL for (int i = 0; i < 9; ++i) {
    block[i] = mosaic_at(in, stride, width, height, x + i % 3 - 1, y + i / 3 - 1);
  }
  const float centre = block[4];
  const float horizontal = 0.5f * (block[3] + block[5]);
  const float vertical = 0.5f * (block[1] + block[7]);
  const float diagonal = 0.25f * (block[0] + block[2] + block[6] + block[8]);

  // A row has green and one more colour: its own. The rows around it have the other.
  const bool red_row = (y & 1) == red_y;
  const bool on_green = ((x & 1) == red_x) != red_row;
  const float own = on_green ? horizontal : centre;
  const float other = on_green ? vertical : diagonal;
  rgb[0] = red_row ? own : other;
  rgb[1] = on_green ? centre : 0.5f * (horizontal + vertical);
  rgb[2] = red_row ? other : own;
}

#else

DEVICE void read_color(GLOBAL const uchar* in, int stride, int width, int height, int x, int y,
                       int red_x, int red_y, float* rgb) {
  UNROLL for (int i = 0; i < 3; ++i) {
    rgb[i] = sample_in_row(in + y * stride, 3 * x + i, SAMPLE_BYTES);
  }
}

#endif

// In this form, equal channels give exactly their own value.
DEVICE float deep_luma(const float* rgb) {
  return rgb[1] + (0.299f * (rgb[0] - rgb[1]) + 0.114f * (rgb[2] - rgb[1]));
}
