// Loads, blends and stores whole pixels, for resample.cl.

#define PIXEL_BYTES (CHANNELS * SAMPLE_BYTES)

// The four pixels around a position are blended by its fractions, which fill a word from the top.

#if SAMPLE_BYTES == 1

// A byte for each channel, from the lowest. Any further bytes mean nothing.
typedef uint Pixel;

DEVICE Pixel fill_pixel(uint fill_word) { return fill_word; }

DEVICE Pixel load_global_pixel(GLOBAL const uchar* from) {
  if (CHANNELS == 4) return load_4_bytes(from);
  return CHANNELS == 1 ? from[0] : from[0] | from[1] << 8 | from[2] << 16;
}

// A pixel and the one to its right.
DEVICE void load_local_pair(LOCAL const uchar* from, int at, Pixel* left, Pixel* right) {
  if (CHANNELS == 1) {
    *left = from[at];
    *right = from[at + 1];
  } else if (CHANNELS == 4) {
    *left = *(LOCAL const uint*)(from + at);
    *right = *(LOCAL const uint*)(from + at + 4);
  } else {
    LOCAL const uint* words = (LOCAL const uint*)(from + (at & ~3));
    const uint shift = 0x3210 + 0x1111 * (at & 3);
    *left = pick_bytes(words[0], words[1], shift);
    *right = pick_bytes(*left, pick_bytes(words[1], words[2], shift), 0x6543);
  }
}

DEVICE void store_local_pixel(LOCAL uchar* to, Pixel pixel) {
  if (CHANNELS == 4) {
    *(LOCAL uint*)to = pixel;
  } else {
    UNROLL for (int channel = 0; channel < CHANNELS; ++channel) to[channel] = pixel >> 8 * channel;
  }
}

DEVICE Pixel blend(Pixel top_left, Pixel top_right, Pixel bottom_left, Pixel bottom_right,
                   uint fraction_x, uint fraction_y) {
  const uint one = 1 << WEIGHT_BITS;
  const uint right = fraction_x >> (32 - WEIGHT_BITS);
  // Two 16-bit weights in each: the left pixel's, and the right one's.
  const uint across = one + right * 0xffff;
  const uint bottom_weights = across * (fraction_y >> (32 - WEIGHT_BITS));
  const uint top_weights = across * one - bottom_weights;
  uint levels[4] = {0, 0, 0, 0};
  UNROLL for (int channel = 0; channel < CHANNELS; channel += 2) {
    const uint pairs = 0x5140 + 0x1111 * channel;
    const uint top = pick_bytes(top_left, top_right, pairs);
    const uint bottom = pick_bytes(bottom_left, bottom_right, pairs);
    const int low = dot_low_bytes(top, top_weights, BYTE_ROUNDING);
    levels[channel] = dot_low_bytes(bottom, bottom_weights, low) >> 2 * WEIGHT_BITS;
    if (channel + 1 == CHANNELS) break;
    const int high = dot_high_bytes(top, top_weights, BYTE_ROUNDING);
    levels[channel + 1] = dot_high_bytes(bottom, bottom_weights, high) >> 2 * WEIGHT_BITS;
  }
  return CHANNELS == 1 ? levels[0] : pack_low_bytes(levels[0], levels[1], levels[2], levels[3]);
}

#else

#if SAMPLE_BYTES == 2
typedef ushort Sample;
DEVICE float to_level(uint sample) { return as_float(sample | INTEGER_BIAS_BITS) - INTEGER_BIAS; }
DEVICE uint to_sample(float level) { return biased_integer(level, 65535.0f); }
#else
typedef uint Sample;
DEVICE float to_level(uint sample) { return as_float(sample); }
DEVICE uint to_sample(float level) { return as_uint(level); }
#endif

typedef struct {
  uint samples[CHANNELS];
} Pixel;

DEVICE Pixel fill_pixel(uint fill_word) {
  Pixel pixel;
  UNROLL for (int i = 0; i < CHANNELS; ++i) pixel.samples[i] = (Sample)fill_word;
  return pixel;
}

DEVICE Pixel load_global_pixel(GLOBAL const uchar* from) {
  Pixel pixel;
  UNROLL for (int i = 0; i < CHANNELS; ++i) pixel.samples[i] = ((GLOBAL const Sample*)from)[i];
  return pixel;
}

DEVICE void load_local_pair(LOCAL const uchar* from, int at, Pixel* left, Pixel* right) {
  LOCAL const Sample* samples = (LOCAL const Sample*)(from + at);
  UNROLL for (int i = 0; i < CHANNELS; ++i) {
    left->samples[i] = samples[i];
    right->samples[i] = samples[CHANNELS + i];
  }
}

DEVICE void store_local_pixel(LOCAL uchar* to, Pixel pixel) {
  UNROLL for (int i = 0; i < CHANNELS; ++i) ((LOCAL Sample*)to)[i] = (Sample)pixel.samples[i];
}

// The top 23 bits become the mantissa of a number from 1 to 2.
DEVICE float to_share(uint fraction) { return as_float(fraction >> 9 | 0x3f800000u) - 1.0f; }

DEVICE float between(float from, float to, float share) { return from + (to - from) * share; }

DEVICE Pixel blend(Pixel top_left, Pixel top_right, Pixel bottom_left, Pixel bottom_right,
                   uint fraction_x, uint fraction_y) {
  const float right = to_share(fraction_x);
  Pixel pixel;
  UNROLL for (int i = 0; i < CHANNELS; ++i) {
    const float top = between(to_level(top_left.samples[i]), to_level(top_right.samples[i]), right);
    const float bottom =
        between(to_level(bottom_left.samples[i]), to_level(bottom_right.samples[i]), right);
    pixel.samples[i] = to_sample(between(top, bottom, to_share(fraction_y)));
  }
  return pixel;
}

#endif
