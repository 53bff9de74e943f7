// Grey or RGB to rgb8, with the frame's own range from black to white. The input has CHANNELS
// samples of SAMPLE_BYTES in a pixel; overlay.hpp explains GRID_SIDE and SAMPLES_PER_OUTLIER.

#define COLORS (CHANNELS == 1 ? 1 : 3)
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define THREAD_PIXELS 4
#define SIGN_BIT 0x80000000u
#define LARGEST_FLOAT 3.402823466e38f

DEVICE float sample_at(GLOBAL const uchar* row, int index) {
  if (SAMPLE_BYTES == 4) return ((GLOBAL const float*)row)[index];
  if (SAMPLE_BYTES == 2) return ((GLOBAL const ushort*)row)[index];
  return row[index];
}

// Keys sort as their samples do, and have SAMPLE_BYTES bytes.
DEVICE uint key_of(float sample) {
  if (SAMPLE_BYTES < 4) return (uint)sample;
  const uint bits = as_uint(sample);
  return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

DEVICE float sample_of(uint key) {
  if (SAMPLE_BYTES < 4) return (float)key;
  return as_float(key & SIGN_BIT ? key & ~SIGN_BIT : ~key);
}

// Counts the digit at `shift` of the grid's finite samples whose higher digits are `prefix`.
DEVICE void count_digits(GLOBAL const uchar* in, int stride, int width, int height, uint prefix,
                         int shift, LOCAL int* counts) {
  const int columns = min(width, GRID_SIDE);
  const int rows = min(height, GRID_SIDE);
  for (int cell = local_x(); cell < rows * columns; cell += DIGITS) {
    const int x = (2 * (cell % columns) + 1) * width / (2 * columns);
    const int y = (2 * (cell / columns) + 1) * height / (2 * rows);
    UNROLL for (int color = 0; color < COLORS; ++color) {
      const float sample = sample_at(in + y * stride, x * CHANNELS + color);
      const uint digits = key_of(sample) >> shift;
      if (fabs(sample) <= LARGEST_FLOAT && digits >> DIGIT_BITS == prefix) {
        atomic_add_local(&counts[digits % DIGITS], 1);
      }
    }
  }
}

// Group 0 finds the low end of the range and group 1 the high end, one digit of its key at a time.
KERNEL(DIGITS, 1)
void find_range(GLOBAL const uchar* RESTRICT in, int stride, int width, int height,
                GLOBAL float* RESTRICT range) {
  SHARED int counts[DIGITS];
  SHARED uint prefix;
  const int first_shift = DIGIT_BITS * (SAMPLE_BYTES - 1);
  int total = 0;  // Only thread 0 keeps these two.
  int rank = 0;
  if (local_x() == 0) prefix = 0;

  for (int shift = first_shift; shift >= 0; shift -= DIGIT_BITS) {
    counts[local_x()] = 0;
    group_barrier();
    count_digits(in, stride, width, height, prefix, shift, counts);
    group_barrier();
    if (local_x() == 0) {
      if (shift == first_shift) {
        for (int digit = 0; digit < DIGITS; ++digit) total += counts[digit];
        const int outliers = total / SAMPLES_PER_OUTLIER;
        rank = group_x() == 0 ? outliers : total - 1 - outliers;
      }
      int digit = 0;
      while (digit < DIGITS - 1 && rank >= counts[digit]) rank -= counts[digit++];
      prefix = prefix << DIGIT_BITS | digit;
    }
    group_barrier();
  }
  if (local_x() == 0) range[group_x()] = total > 0 ? sample_of(prefix) : 0.0f;
}

KERNEL(32, 8)
void stretch(GLOBAL const uchar* RESTRICT in, int in_stride, GLOBAL uchar* RESTRICT out,
             int out_stride, int width, int height, GLOBAL const float* RESTRICT range, float white,
             int blue_first) {
  const int x = global_x() * THREAD_PIXELS;
  const int y = global_y();
  if (x >= width || y >= height) return;

  // Without a range, the one level keeps its brightness, and all else is black or white.
  const float low = range[0];
  const bool has_range = low < range[1];
  const float gain = has_range ? 255.0f / (range[1] - low) : LARGEST_FLOAT;
  const float base = has_range ? 0.0f : clamp(low * (255.0f / white), 0.0f, 255.0f);

  float level[3 * THREAD_PIXELS];
  UNROLL for (int i = 0; i < 3 * THREAD_PIXELS; ++i) {
    const int color = COLORS == 1 ? 0 : blue_first ? 2 - i % 3 : i % 3;
    level[i] = base + (sample_at(in + y * in_stride, (x + i / 3) * CHANNELS + color) - low) * gain;
  }
  UNROLL for (int i = 0; i < 3 * THREAD_PIXELS; i += 4) {
    store_4_bytes(out + y * out_stride + 3 * x + i,
                  floats_to_bytes(level[i], level[i + 1], level[i + 2], level[i + 3]));
  }
}
