// A value for each of several columns of a window. On a GPU a thread has one column, and so one
// float. lanes_simd.hpp gives the same names to the CPU's vectors.

typedef float Lanes;

// Rows of sums start in different banks of local memory.
#define SUM_PADDING 1
#define FOR_COLUMNS(x, count) for (int x = local_x(); x < (count); x = (count))

DEVICE Lanes lanes_of(float value) { return value; }
DEVICE Lanes lane_positions(int first) { return (float)first; }
DEVICE Lanes load_lanes(LOCAL const float* from) { return *from; }
DEVICE void store_lanes(Lanes values, LOCAL float* to) { *to = values; }
DEVICE Lanes least(Lanes a, Lanes b) { return fmin(a, b); }
DEVICE Lanes greatest(Lanes a, Lanes b) { return fmax(a, b); }
// A NaN is not positive.
DEVICE Lanes if_positive(Lanes test, Lanes yes, Lanes no) { return test > 0.0f ? yes : no; }

// Keeps the upper half of the digits. The product of two such values is exact, so add_product()
// gives the same bits whether or not a device fuses it.
DEVICE Lanes shortened(Lanes values) { return as_float(as_uint(values) & SHORT_FLOAT_MASK); }
DEVICE Lanes add_product(Lanes sum, Lanes a, Lanes b) { return fma(a, b, sum); }

// Each lane's sum of `bin` pixels in a row, from left to right.
DEVICE Lanes add_pixels(GLOBAL const float* from, int bin) {
  float sum = from[0];
  for (int i = 1; i < bin; ++i) sum += from[i];
  return sum;
}
