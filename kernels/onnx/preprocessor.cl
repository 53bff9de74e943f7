// A frame to a network's input tensor. A thread makes one pixel from the four that it lies between.
// It follows frame_pixels.cl. preprocessing.hpp explains the structs and the fixed-point steps.

#define LINEAR_WEIGHT_ONE 2048.0f
#define ROW_SUM_SHIFT 4
#define ROW_PRODUCT_SHIFT 16
#define LEVEL_FRACTION_BITS 2

typedef struct {
  int first;
  int second;
  float first_weight;
  float second_weight;
} LinearTaps;

typedef struct {
  int left;
  int top;
  int width;
  int height;
} Placement;

typedef struct {
  int width;
  int height;
  Placement placement;
  int channels;
  int element_bytes;
  int pixel_step;
  int channel_step;
  int gray;
  int reversed;
  float padding;
  float gain[3];
  float bias[3];
} TensorCoding;

DEVICE LinearTaps load_taps(GLOBAL const uint4* table, int index) {
  const uint4 words = table[index];
  const LinearTaps taps = {(int)words.x, (int)words.y, as_float(words.z), as_float(words.w)};
  return taps;
}

#if SAMPLE_BYTES == 1

DEVICE uint fixed_point_weight(float weight) { return round_to_int(weight * LINEAR_WEIGHT_ONE); }

// One channel of four pixels, which are given row by row.
DEVICE float blend_levels(const uint* pixels, int channel, LinearTaps column, LinearTaps row) {
  const uint column_weights =
      fixed_point_weight(column.first_weight) | fixed_point_weight(column.second_weight) << 16;
  const uint pair = 0x40 + 0x11 * channel;
  const uint top = dot_low_bytes(pick_bytes(pixels[0], pixels[1], pair), column_weights, 0);
  const uint bottom = dot_low_bytes(pick_bytes(pixels[2], pixels[3], pair), column_weights, 0);
  const uint top_product = (top >> ROW_SUM_SHIFT) * fixed_point_weight(row.first_weight);
  const uint bottom_product = (bottom >> ROW_SUM_SHIFT) * fixed_point_weight(row.second_weight);
  const uint sum = (top_product >> ROW_PRODUCT_SHIFT) + (bottom_product >> ROW_PRODUCT_SHIFT);
  return byte_to_float((sum + (1 << (LEVEL_FRACTION_BITS - 1))) >> LEVEL_FRACTION_BITS, 0);
}

DEVICE void resize_pixel(Frame frame, bool gray, LinearTaps column, LinearTaps row,
                         float* samples) {
  if (gray) {
    const uint levels[4] = {
        gray_at(frame, column.first, row.first), gray_at(frame, column.second, row.first),
        gray_at(frame, column.first, row.second), gray_at(frame, column.second, row.second)};
    samples[0] = samples[1] = samples[2] = blend_levels(levels, 0, column, row);
  } else {
    const uint colors[4] = {
        color_at(frame, column.first, row.first), color_at(frame, column.second, row.first),
        color_at(frame, column.first, row.second), color_at(frame, column.second, row.second)};
    UNROLL for (int i = 0; i < 3; ++i) samples[i] = blend_levels(colors, i, column, row);
  }
}

#else

DEVICE float blend(float first, float second, LinearTaps taps) {
  return first * taps.first_weight + second * taps.second_weight;
}

DEVICE void resize_pixel(Frame frame, bool gray, LinearTaps column, LinearTaps row,
                         float* samples) {
  float corners[4][3];
  samples_at(frame, gray, column.first, row.first, corners[0]);
  samples_at(frame, gray, column.second, row.first, corners[1]);
  samples_at(frame, gray, column.first, row.second, corners[2]);
  samples_at(frame, gray, column.second, row.second, corners[3]);
  UNROLL for (int i = 0; i < 3; ++i) {
    samples[i] = blend(blend(corners[0][i], corners[1][i], column),
                       blend(corners[2][i], corners[3][i], column), row);
  }
}

#endif

// Ties go to the even neighbour.
DEVICE void store_float16(GLOBAL uchar* tensor, int index, float value) {
#ifdef FOVEA_CUDA
  ushort bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  ((ushort*)tensor)[index] = bits;
#else
  vstore_half_rte(value, index, (GLOBAL half*)tensor);
#endif
}

KERNEL(32, 8)
void make_tensor(GLOBAL const uchar* RESTRICT in, Planes planes, Decoding decoding,
                 GLOBAL const uint4* RESTRICT columns, GLOBAL const uint4* RESTRICT rows,
                 TensorCoding coding, GLOBAL uchar* RESTRICT tensor) {
  const int x = global_x();
  const int y = global_y();
  if (x >= coding.width || y >= coding.height) return;

  float samples[3] = {coding.padding, coding.padding, coding.padding};
  const int column = x - coding.placement.left;
  const int row = y - coding.placement.top;
  if (column >= 0 && column < coding.placement.width && row >= 0 && row < coding.placement.height) {
    const Frame frame = {in, planes, decoding};
    resize_pixel(frame, coding.gray, load_taps(columns, column), load_taps(rows, row), samples);
  }

  const int start = (y * coding.width + x) * coding.pixel_step;
  UNROLL for (int channel = 0; channel < 3; ++channel) {
    if (channel >= coding.channels) break;
    const float sample = coding.reversed ? samples[2 - channel] : samples[channel];
    const float value = sample * coding.gain[channel] + coding.bias[channel];
    const int index = start + channel * coding.channel_step;
    if (coding.element_bytes == 4) {
      ((GLOBAL float*)tensor)[index] = value;
    } else if (coding.element_bytes == 2) {
      store_float16(tensor, index, value);
    } else {
      put_in_row(tensor, index, 1, value);
    }
  }
}
