// A thread makes one pixel. CHANNELS and SAMPLE_BYTES give the format, and resize.hpp explains the
// taps.

#if SAMPLE_BYTES == 4
typedef float Sample;
DEVICE float from_sample(Sample sample) { return sample; }
DEVICE Sample to_sample(float value) { return value; }
#else
#if SAMPLE_BYTES == 2
typedef ushort Sample;
#else
typedef uchar Sample;
#endif
DEVICE float from_sample(Sample sample) {
  return as_float(INTEGER_BIAS_BITS | sample) - INTEGER_BIAS;
}
DEVICE Sample to_sample(float value) { return (Sample)biased_integer(value, (Sample)~0); }
#endif

typedef struct {
  int size;
  int stride;
  int taps;
} Axis;

typedef struct {
  float channel[CHANNELS];
} Pixel;

DEVICE Pixel load_pixel(GLOBAL const uchar* from) {
  Pixel pixel;
  UNROLL for (int c = 0; c < CHANNELS; ++c) {
    pixel.channel[c] = from_sample(((GLOBAL const Sample*)from)[c]);
  }
  return pixel;
}

DEVICE Pixel add_weighted(Pixel pixel, float weight, Pixel sum) {
  UNROLL for (int c = 0; c < CHANNELS; ++c) {
    sum.channel[c] = fma(pixel.channel[c], weight, sum.channel[c]);
  }
  return sum;
}

DEVICE Pixel sum_column(GLOBAL const uchar* top, Axis rows, GLOBAL const float* weights) {
  Pixel sum = {{0.0f}};
  for (int start = 0; start < rows.taps; start += TAPS_PER_PART) {
    Pixel part = {{0.0f}};
    for (int tap = start; tap < min(start + TAPS_PER_PART, rows.taps); ++tap) {
      part = add_weighted(load_pixel(top + tap * rows.stride), weights[tap * rows.size], part);
    }
    sum = add_weighted(part, 1.0f, sum);
  }
  return sum;
}

DEVICE Pixel sum_block(GLOBAL const uchar* corner, Axis columns, GLOBAL const float* column_weights,
                       Axis rows, GLOBAL const float* row_weights) {
  Pixel sum = {{0.0f}};
  for (int start = 0; start < columns.taps; start += TAPS_PER_PART) {
    Pixel part = {{0.0f}};
    for (int tap = start; tap < min(start + TAPS_PER_PART, columns.taps); ++tap) {
      const Pixel column = sum_column(corner + tap * columns.stride, rows, row_weights);
      part = add_weighted(column, column_weights[tap * columns.size], part);
    }
    sum = add_weighted(part, 1.0f, sum);
  }
  return sum;
}

DEVICE int fixed_point(float weight, int bits) { return round_to_int(weight * (1 << bits)); }

// Bytes with one or two taps each way, in the very arithmetic of resize_shuffles_cpu.cpp.
DEVICE Pixel blend_bytes(GLOBAL const uchar* corner, Axis columns, GLOBAL const float* across,
                         Axis rows, GLOBAL const float* down) {
  const int top = fixed_point(rows.taps == 1 ? 0.5f : down[0], DOWN_BITS);
  const int bottom = (1 << DOWN_BITS) - top;
  const int left = fixed_point(across[0], ACROSS_BITS);
  const int right = columns.taps == 1 ? 0 : fixed_point(across[columns.size], ACROSS_BITS);
  const int below = (rows.taps - 1) * rows.stride;
  Pixel pixel;
  UNROLL for (int c = 0; c < CHANNELS; ++c) {
    int sum = 0;
    UNROLL for (int tap = 0; tap < 2; ++tap) {
      GLOBAL const uchar* at = corner + c + tap * (columns.taps - 1) * columns.stride;
      sum += (((at[0] * top) >> 8) + ((at[below] * bottom) >> 8)) * (tap == 0 ? left : right);
    }
    pixel.channel[c] = (float)sum * (1.0f / (1 << (DOWN_BITS - 8 + ACROSS_BITS)));
  }
  return pixel;
}

DEVICE Axis with_taps(Axis axis, int taps) {
  axis.taps = taps;
  return axis;
}

KERNEL(32, 8)
void resize(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out, int out_stride,
            Axis columns, GLOBAL const int* RESTRICT first_column,
            GLOBAL const float* RESTRICT column_weights, Axis rows,
            GLOBAL const int* RESTRICT first_row, GLOBAL const float* RESTRICT row_weights) {
  const int x = global_x();
  const int y = global_y();
  if (x >= columns.size || y >= rows.size) return;

  GLOBAL const uchar* corner = in + first_row[y] * rows.stride + first_column[x] * columns.stride;
  GLOBAL const float* across = column_weights + x;
  GLOBAL const float* down = row_weights + y;
  // The usual tap counts are spelled out so that their loops unroll, and all loads start at once.
  Pixel pixel;
  if (columns.taps == 1 && rows.taps == 1) {
    pixel = load_pixel(corner);
  } else if (SAMPLE_BYTES == 1 && columns.taps <= 2 && rows.taps <= 2) {
    pixel = blend_bytes(corner, columns, across, rows, down);
  } else if (columns.taps == 2 && rows.taps == 2) {
    pixel = sum_block(corner, with_taps(columns, 2), across, with_taps(rows, 2), down);
  } else {
    pixel = sum_block(corner, columns, across, rows, down);
  }

  GLOBAL Sample* to = (GLOBAL Sample*)(out + y * out_stride) + x * CHANNELS;
  UNROLL for (int c = 0; c < CHANNELS; ++c) to[c] = to_sample(pixel.channel[c]);
}
