// What both kinds of kernel for `dilate` and `erode` use. They always keep the largest sample: to
// erode, they reverse the samples' order on the way in and out. It follows gpu/units.cl.

// An OpenCL driver for a CPU takes most of a minute to compile these kernels unrolled.
#ifdef COMPILES_FOR_CPU
#undef UNROLL
#define UNROLL NO_UNROLL
#endif

// element.hpp explains these, and why a border needs so little work.
typedef struct {
  int left;
  int right;
  int up;
  int down;
} ElementBox;

typedef struct {
  int row_bytes;
  int height;
  int in_stride;
  int out_stride;
  int border;
  uint reversal;  // The bits to flip.
  ElementBox bounds;
} MorphologyShape;

// A NaN loses against every number.
DEVICE uint larger(uint a, uint b) {
#if SAMPLE_BYTES == 4
  return as_uint(fmax(as_float(a), as_float(b)));
#else
  return larger_halves(a, b);
#endif
}

// A word of the image, ready to compare. What is not `inside` loses against everything.
DEVICE uint entering(uint word, uint inside, MorphologyShape shape) {
  return SAMPLE_BYTES == 4 ? (word ^ shape.reversal) | ~inside : (word ^ shape.reversal) & inside;
}

// A result at byte `x` of row `y`, with a zero among its neighbours where they leave the image.
DEVICE uint with_zero_border(uint word, int x, int y, MorphologyShape shape) {
  const ElementBox bounds = shape.bounds;
  const uint columns =
      bytes_between(x, bounds.left * PIXEL_BYTES, shape.row_bytes - bounds.right * PIXEL_BYTES);
  const uint inner = y >= bounds.up && y < shape.height - bounds.down ? columns : 0;
  const uint with_zero = SAMPLE_BYTES == 4 ? larger(word, shape.reversal) : word | shape.reversal;
  return (word & inner) | (with_zero & ~inner);
}
