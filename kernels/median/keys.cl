// What both kernels of `median` use. It follows gpu/units.cl, and median.hpp explains the keys.

#define SIGN_BIT 0x80000000u
#define INFINITY_BITS 0x7f800000u

// median_gpu.cpp declares the same.
typedef struct {
  int width;
  int height;
  int channels;
  int in_stride;
  int out_stride;
  uint one;
  uint minus_one;
} MedianShape;

DEVICE uint key_of(uint bits) {
  if (SAMPLE_BYTES != 4) return bits;
  return (bits & ~SIGN_BIT) > INFINITY_BITS ? ~0u : bits ^ ((uint)((int)bits >> 31) | SIGN_BIT);
}

DEVICE uint bits_of(uint key) {
  return SAMPLE_BYTES == 4 ? key ^ ((uint)((int)~key >> 31) | SIGN_BIT) : key;
}

DEVICE uint smaller(uint a, uint b) { return SAMPLE_BYTES == 4 ? min(a, b) : smaller_halves(a, b); }
DEVICE uint larger(uint a, uint b) { return SAMPLE_BYTES == 4 ? max(a, b) : larger_halves(a, b); }

// In each lane, whichever of `a` and `b` is not `taken`. Comparisons keep one half of an NVIDIA
// multiprocessor busy, and multiplications run on the other: hence factors that the compiler cannot
// see through.
DEVICE uint remaining(uint a, uint b, uint taken, MedianShape shape) {
#ifdef COMPARES_HALVES
  return taken * shape.minus_one + (a * shape.one + b);
#else
  return a ^ b ^ taken;
#endif
}
