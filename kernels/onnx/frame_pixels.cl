// Single pixels of any format, with the values that the `rgb` or the `gray` stage would give them.
// RGB orders stay as they lie. It follows color/decode.cl, expr/samples.cl and, for deep colour,
// color/deep_decode.cl.

typedef struct {
  GLOBAL const uchar* bytes;
  Planes planes;
  Decoding decoding;
} Frame;

DEVICE GLOBAL const uchar* frame_row(Frame frame, int plane, int y) {
  return frame.bytes + row_offset(frame.planes, plane, y);
}

#if SAMPLE_BYTES == 1

// color_at() gives three colours in the low bytes, and gray_at() a level.

#if defined(FROM_GRAY)

DEVICE uint gray_at(Frame frame, int x, int y) { return frame_row(frame, 0, y)[x]; }
DEVICE uint color_at(Frame frame, int x, int y) { return gray_at(frame, x, y) * 0x010101; }

#elif defined(FROM_YUV)

DEVICE uint luma_at(Frame frame, int x, int y) {
  return frame_row(frame, 0, y)[PLANES == 1 ? 2 * x + frame.decoding.swapped : x];
}

DEVICE uint gray_at(Frame frame, int x, int y) {
  return terms_to_level(luma_term(luma_at(frame, x, y), frame.decoding.yuv));
}

DEVICE uint color_at(Frame frame, int x, int y) {
  const int pair = x >> 1;
#if PLANES == 1
  const uint word = load_4_bytes(frame_row(frame, 0, y) + 4 * pair);
  const uint chroma = frame.decoding.swapped ? word : word >> 8;
  const uint u = chroma & 0xff;
  const uint v = (chroma >> 16) & 0xff;
#elif PLANES == 2
  const uint chroma = ((GLOBAL const ushort*)frame_row(frame, 1, y >> 1))[pair];
  const uint u = chroma & 0xff;
  const uint v = chroma >> 8;
#else
  const uint u = frame_row(frame, 1, y >> 1)[pair];
  const uint v = frame_row(frame, 2, y >> 1)[pair];
#endif
  return yuv_pixel(luma_at(frame, x, y), u, v, frame.decoding.yuv);
}

#else

DEVICE uint color_at(Frame frame, int x, int y) {
#if defined(FROM_BAYER)
  uint block[3][3];
  UNROLL for (int j = 0; j < 3; ++j) {
    GLOBAL const uchar* row = frame_row(frame, 0, reflect_neighbour(y + j - 1, frame.planes.height));
    block[j][0] = row[reflect_neighbour(x - 1, frame.planes.width)];
    block[j][1] = row[x];
    block[j][2] = row[reflect_neighbour(x + 1, frame.planes.width)];
  }
  return mosaic_pixel(block[0], block[1], block[2], frame.decoding, x, y);
#elif CHANNELS == 4
  return load_4_bytes(frame_row(frame, 0, y) + 4 * x);
#else
  GLOBAL const uchar* pixel = frame_row(frame, 0, y) + 3 * x;
  return make_pixel(pixel[0], pixel[1], pixel[2]);
#endif
}

DEVICE uint gray_at(Frame frame, int x, int y) {
  const PixelWeights luma = frame.decoding.luma;
  return weigh_pixel(color_at(frame, x, y), luma, luma.bias) >> WEIGHT_BITS;
}

#endif

#else

// As an image would hold it, but with 0 for NaN and the infinities.
DEVICE float finite_sample(float value) {
#if SAMPLE_BYTES == 2
  return (value + INTEGER_BIAS) - INTEGER_BIAS;
#else
  return fabs(value) < INFINITY ? value : 0.0f;
#endif
}

// Three colours, or the grey value three times, in the units of the frame's samples.
DEVICE void samples_at(Frame frame, bool gray, int x, int y, float* samples) {
#ifdef FROM_GRAY
  const float luma = sample_in_row(frame_row(frame, 0, y), x, SAMPLE_BYTES);
  UNROLL for (int i = 0; i < 3; ++i) samples[i] = finite_sample(luma);
#else
  read_color(frame_row(frame, 0, 0), frame.planes.stride[0], frame.planes.width,
             frame.planes.height, x, y, frame.decoding.red_x, frame.decoding.red_y, samples);
  const float luma = deep_luma(samples);
  UNROLL for (int i = 0; i < 3; ++i) samples[i] = finite_sample(gray ? luma : samples[i]);
#endif
}

#endif
