// decode_span() gives the colours of a span of any format: red first, except that RGB orders stay
// as they lie. FROM_GRAY, FROM_RGB, FROM_YUV or FROM_BAYER names the input's colour model, and
// CHANNELS, PLANES and SAMPLE_BYTES its layout. conversion.hpp and weights.hpp explain the structs.

#define TERM_BITS 5
#define NEUTRAL_CHROMA 128

typedef struct {
  int y_gain;
  int y_bias;
  int v_to_red;
  int u_to_green;
  int v_to_green;
  int u_to_blue;
} YuvToRgb;

typedef struct {
  PixelWeights luma;
  YuvToRgb yuv;
  float gray_scale;
  int swapped;
  int red_x;
  int red_y;
} Decoding;

DEVICE uint make_pixel(uint red, uint green, uint blue) {
  return pick_bytes(pick_bytes(red, green, 0x0040), blue, 0x0410);
}

#if defined(FROM_RGB)

DEVICE Span decode_span(GLOBAL const uchar* in, Planes planes, Decoding decoding, int x, int y) {
  return load_span(in + row_offset(planes, 0, y), x);
}

#elif defined(FROM_GRAY)

DEVICE uint scale_four(float4 samples, float scale) {
  return floats_to_bytes(samples.x * scale, samples.y * scale, samples.z * scale,
                         samples.w * scale);
}

DEVICE float4 half_words_to_floats(uint low, uint high) {
  return make_float4(half_word_to_float(low, 0), half_word_to_float(low, 1),
                     half_word_to_float(high, 0), half_word_to_float(high, 1));
}

DEVICE uint2 load_levels(GLOBAL const uchar* from, float scale) {
#if SAMPLE_BYTES == 1
  return load_8_bytes(from);
#elif SAMPLE_BYTES == 2
  const uint4 words = load_16_bytes(from);
  return make_uint2(scale_four(half_words_to_floats(words.x, words.y), scale),
                    scale_four(half_words_to_floats(words.z, words.w), scale));
#else
  return make_uint2(scale_four(load_4_floats(from), scale),
                    scale_four(load_4_floats(from + 16), scale));
#endif
}

DEVICE Span decode_span(GLOBAL const uchar* in, Planes planes, Decoding decoding, int x, int y) {
  const uint2 levels =
      load_levels(in + row_offset(planes, 0, y) + x * SAMPLE_BYTES, decoding.gray_scale);
  Span span;
  UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) {
    span.pixel[i] = pick_bytes(levels.x, levels.y, 0x1111 * i);
  }
  return span;
}

#elif defined(FROM_YUV)

#define EVEN_BYTES 0x6420
#define ODD_BYTES 0x7531

DEVICE uint2 every_other_byte(GLOBAL const uchar* from, bool odd) {
  const uint4 words = load_16_bytes(from);
  const uint selector = odd ? ODD_BYTES : EVEN_BYTES;
  return make_uint2(pick_bytes(words.x, words.y, selector), pick_bytes(words.z, words.w, selector));
}

DEVICE uint2 load_luma(GLOBAL const uchar* in, Planes planes, Decoding decoding, int x, int y) {
#if PLANES == 1
  return every_other_byte(in + row_offset(planes, 0, y) + 2 * x, decoding.swapped);
#else
  return load_8_bytes(in + row_offset(planes, 0, y) + x);
#endif
}

// U and V by turns, for the span's four pairs of pixels.
DEVICE uint2 load_chroma(GLOBAL const uchar* in, Planes planes, Decoding decoding, int x, int y) {
#if PLANES == 1
  return every_other_byte(in + row_offset(planes, 0, y) + 2 * x, !decoding.swapped);
#elif PLANES == 2
  return load_8_bytes(in + row_offset(planes, 1, y / 2) + x);
#else
  const uint u = load_4_bytes(in + row_offset(planes, 1, y / 2) + x / 2);
  const uint v = load_4_bytes(in + row_offset(planes, 2, y / 2) + x / 2);
  return interleave_bytes(u, v);
#endif
}

DEVICE int term(int sample, int gain) { return (sample * gain) >> 8; }
DEVICE int luma_term(uint luma, YuvToRgb yuv) { return term(luma, yuv.y_gain) + yuv.y_bias; }
DEVICE uint terms_to_level(int sum) { return clamp(sum >> TERM_BITS, 0, 255); }

DEVICE uint yuv_pixel(uint luma, uint coded_u, uint coded_v, YuvToRgb yuv) {
  const int u = (int)coded_u - NEUTRAL_CHROMA;
  const int v = (int)coded_v - NEUTRAL_CHROMA;
  const int base = luma_term(luma, yuv);
  const int green = term(u, yuv.u_to_green) + term(v, yuv.v_to_green);
  return make_pixel(terms_to_level(base + term(v, yuv.v_to_red)), terms_to_level(base + green),
                    terms_to_level(base + term(u, yuv.u_to_blue)));
}

DEVICE Span decode_span(GLOBAL const uchar* in, Planes planes, Decoding decoding, int x, int y) {
  const uint2 luma = load_luma(in, planes, decoding, x, y);
  const uint2 chroma = load_chroma(in, planes, decoding, x, y);
  Span span;
  UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) {
    span.pixel[i] = yuv_pixel(byte_of_span(luma, i), byte_of_span(chroma, i & ~1),
                              byte_of_span(chroma, i | 1), decoding.yuv);
  }
  return span;
}

#elif defined(FROM_BAYER)

// For an index at most one step outside [0, size).
DEVICE int reflect_neighbour(int index, int size) {
  return index < 0 ? min(1, size - 1) : index < size ? index : max(size - 2, 0);
}

// The span's samples, and one more on each side.
DEVICE void load_mosaic_row(GLOBAL const uchar* in, Planes planes, int x, int y, uint* sample) {
  GLOBAL const uchar* row = in + row_offset(planes, 0, reflect_neighbour(y, planes.height));
  const uint2 bytes = load_8_bytes(row + x);
  sample[0] = row[reflect_neighbour(x - 1, planes.width)];
  sample[1] = byte_of_span(bytes, 0);
  UNROLL for (int i = 1; i < SPAN_PIXELS; ++i) {
    sample[i + 1] = x + i == planes.width ? sample[i - 1] : byte_of_span(bytes, i);
  }
  sample[SPAN_PIXELS + 1] = row[reflect_neighbour(x + SPAN_PIXELS, planes.width)];
}

// From three samples of each row. Only the parities of x and y matter.
DEVICE uint mosaic_pixel(const uint* above, const uint* middle, const uint* below,
                         Decoding decoding, int x, int y) {
  // A row has green and one more colour: its own. The rows around it have the other.
  const bool red_row = (y & 1) == decoding.red_y;
  const int green_x = red_row ? 1 - decoding.red_x : decoding.red_x;
  const bool on_green = (x & 1) == green_x;
  const uint centre = middle[1];
  const uint horizontal = middle[0] + middle[2];
  const uint vertical = above[1] + below[1];
  const uint diagonal = (above[0] + below[0]) + (above[2] + below[2]);
  const uint own = on_green ? (horizontal + 1) / 2 : centre;
  const uint green = on_green ? centre : (horizontal + vertical + 2) / 4;
  const uint other = on_green ? (vertical + 1) / 2 : (diagonal + 2) / 4;
  return make_pixel(red_row ? own : other, green, red_row ? other : own);
}

DEVICE Span decode_span(GLOBAL const uchar* in, Planes planes, Decoding decoding, int x, int y) {
  uint above[SPAN_PIXELS + 2];
  uint middle[SPAN_PIXELS + 2];
  uint below[SPAN_PIXELS + 2];
  load_mosaic_row(in, planes, x, y - 1, above);
  load_mosaic_row(in, planes, x, y, middle);
  load_mosaic_row(in, planes, x, y + 1, below);

  Span span;
  UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) {
    span.pixel[i] = mosaic_pixel(above + i, middle + i, below + i, decoding, i, y);
  }
  return span;
}

#endif
