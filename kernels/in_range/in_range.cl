// A thread tests THREAD_SPANS spans of pixels. It follows color/color.cl and color/decode.cl, and
// color_rule.hpp explains the structs. The arithmetic is that of in_range_cpu.cpp, step for step.

typedef struct {
  float low;
  float high;
} LevelRange;

typedef struct {
  float first;
  float third;
} HuePlane;

typedef struct {
  int tests_channels;
  int tests_gray;
  int tests_hsv;
  LevelRange channels[3];
  LevelRange gray;
  PixelWeights luma;
  LevelRange value;
  HuePlane hue_start;
  HuePlane hue_end;
  int either_plane;
  LevelRange saturation;
  LevelRange chroma_excess;
} ColorRule;

#define SPAN_WORDS (SPAN_PIXELS * CHANNELS * SAMPLE_BYTES / 4)
#define LOW_BITS 0x7f7f7f7fu
#define TOP_BITS 0x80808080u

// Clears the bytes of `mask` whose pixel `i` fails the test.
#define KEEP_WHERE(mask, test)                             \
  UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) {           \
    if (!(test)) mask[i / 4] &= ~(0xffu << (8 * (i % 4))); \
  }

DEVICE bool within(float level, LevelRange range) {
  return (level >= range.low) & (level <= range.high);
}

// Each sample of `color` is too large by `bias`.
DEVICE bool passes_hsv(const float* color, float bias, ColorRule rule) {
  const float first = color[0] - color[1];
  const float third = color[1] - color[2];
  const bool after_start = rule.hue_start.first * first >= rule.hue_start.third * third;
  const bool before_end = rule.hue_end.first * first >= rule.hue_end.third * third;
  const bool either = rule.either_plane != 0;
  const bool has_hue = (after_start & before_end) | (either & (after_start | before_end));

  const float largest = fmax(fmax(color[0], color[1]), color[2]);
  const float value = largest - bias;
  const float chroma = largest - fmin(fmin(color[0], color[1]), color[2]);
  return has_hue & within(value, rule.value) &
         (chroma - rule.saturation.low * fabs(value) >= rule.chroma_excess.low) &
         (chroma - rule.saturation.high * fabs(value) <= rule.chroma_excess.high);
}

#if SAMPLE_BYTES == 1

// The top bit of each byte says whether that of `a` is at least that of `b`.
DEVICE uint at_least(uint a, uint b) {
  const uint low_bits_are = (a | TOP_BITS) - (b & LOW_BITS);
  return (a & ~b) | (~(a ^ b) & low_bits_are);
}

DEVICE uint bytes_within(uint bytes, LevelRange range) {
  const uint low = (uint)range.low * 0x01010101u;
  const uint high = (uint)range.high * 0x01010101u;
  return ((at_least(bytes, low) & at_least(high, bytes) & TOP_BITS) >> 7) * 0xffu;
}

DEVICE void keep_bytes_within(uint2 bytes, LevelRange range, uint* mask) {
  mask[0] &= bytes_within(bytes.x, range);
  mask[1] &= bytes_within(bytes.y, range);
}

#ifdef FROM_GRAY

DEVICE void test_span(GLOBAL const uchar* in, Planes planes, Decoding decoding, ColorRule rule,
                      int x, int y, uint* mask) {
  const uint4 bytes = load_16_bytes(in + row_offset(planes, 0, y) + x);
  keep_bytes_within(make_uint2(bytes.x, bytes.y), rule.gray, mask);
  keep_bytes_within(make_uint2(bytes.z, bytes.w), rule.gray, mask + 2);
}

#else

DEVICE void test_span(GLOBAL const uchar* in, Planes planes, Decoding decoding, ColorRule rule,
                      int x, int y, uint* mask) {
  const Span span = decode_span(in, planes, decoding, x, y);
  if (rule.tests_hsv) {
    float color[SPAN_PIXELS][3];
    UNROLL for (int i = 0; i < 3 * SPAN_PIXELS; ++i) {
      const uint biased = pick_bytes(span.pixel[i / 3], INTEGER_BIAS_BITS, 0x7440 + i % 3);
      color[i / 3][i % 3] = as_float(biased);
    }
    KEEP_WHERE(mask, passes_hsv(color[i], INTEGER_BIAS, rule))
  }
  if (rule.tests_gray) keep_bytes_within(span_luma(span, rule.luma), rule.gray, mask);
  if (!rule.tests_channels) return;
  UNROLL for (int channel = 0; channel < 3; ++channel) {
    uint level[SPAN_PIXELS];
    UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) level[i] = span.pixel[i] >> (8 * channel);
    keep_bytes_within(pack_span_bytes(level), rule.channels[channel], mask);
  }
}

#endif
#else

DEVICE void load_deep_span(GLOBAL const uchar* from, float* sample) {
  UNROLL for (int i = 0; i < SPAN_WORDS; i += 4) {
    const uint4 loaded = load_16_bytes(from + 4 * i);
    const uint word[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
    UNROLL for (int j = 0; j < 16 / SAMPLE_BYTES; ++j) {
      sample[i * 4 / SAMPLE_BYTES + j] =
          SAMPLE_BYTES == 4 ? as_float(word[j % 4]) : half_word_to_float(word[j / 2], j % 2);
    }
  }
}

DEVICE float deep_gray(const float* color) {
  return color[1] + (0.299f * (color[0] - color[1]) + 0.114f * (color[2] - color[1]));
}

DEVICE void test_span(GLOBAL const uchar* in, Planes planes, Decoding decoding, ColorRule rule,
                      int x, int y, uint* mask) {
  float sample[SPAN_PIXELS * CHANNELS];
  load_deep_span(in + row_offset(planes, 0, y) + x * CHANNELS * SAMPLE_BYTES, sample);
#ifdef FROM_GRAY
  KEEP_WHERE(mask, within(sample[i], rule.gray))
#else
  if (rule.tests_hsv) KEEP_WHERE(mask, passes_hsv(sample + 3 * i, 0.0f, rule))
  if (rule.tests_gray) KEEP_WHERE(mask, within(deep_gray(sample + 3 * i), rule.gray))
  if (!rule.tests_channels) return;
  UNROLL for (int channel = 0; channel < 3; ++channel) {
    KEEP_WHERE(mask, within(sample[3 * i + channel], rule.channels[channel]))
  }
#endif
}

#endif

KERNEL(SPAN_THREADS_X, SPAN_THREADS_Y)
void in_range(GLOBAL const uchar* RESTRICT in, Planes planes, GLOBAL uchar* RESTRICT out,
              int out_stride, Decoding decoding, ColorRule rule) {
  const int x = global_x() * THREAD_SPANS * SPAN_PIXELS;
  const int y = global_y();
  if (x >= planes.width || y >= planes.height) return;

  uint mask[4] = {~0u, ~0u, ~0u, ~0u};
  test_span(in, planes, decoding, rule, x, y, mask);
#if THREAD_SPANS == 2
  store_16_bytes(out + y * out_stride + x, make_uint4(mask[0], mask[1], mask[2], mask[3]));
#else
  store_8_bytes(out + y * out_stride + x, make_uint2(mask[0], mask[1]));
#endif
}
