// What the colour kernels share. Each thread works on a span of eight pixels in a row.
// spans.hpp and weights.hpp explain the structs. CHANNELS is the input's samples per pixel.

#define SPAN_PIXELS 8
#define SPAN_THREADS_X 32
#define SPAN_THREADS_Y 8
#define WEIGHT_BITS 15

typedef struct {
  int width;
  int height;
  int offset[3];
  int stride[3];
} Planes;

typedef struct {
  uint low_weights;
  uint high_weights;
  int bias;
} PixelWeights;

// One word per pixel: three colours in the low bytes, and a top byte that may hold anything.
typedef struct {
  uint pixel[SPAN_PIXELS];
} Span;

DEVICE int row_offset(Planes planes, int plane, int y) {
  return planes.offset[plane] + y * planes.stride[plane];
}

DEVICE void unpack_triples(uint a, uint b, uint c, uint* pixel) {
  pixel[0] = a;
  pixel[1] = pick_bytes(a, b, 0x6543);
  pixel[2] = pick_bytes(b, c, 0x5432);
  pixel[3] = c >> 8;
}

// Pixels of an RGB order, as they lie in memory.
DEVICE Span load_span(GLOBAL const uchar* row, int x) {
  GLOBAL const uchar* from = row + x * CHANNELS;
#if CHANNELS == 4
  const uint4 a = load_16_bytes(from);
  const uint4 b = load_16_bytes(from + 16);
  const Span span = {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
#else
  const uint2 a = load_8_bytes(from);
  const uint2 b = load_8_bytes(from + 8);
  const uint2 c = load_8_bytes(from + 16);
  Span span;
  unpack_triples(a.x, a.y, b.x, span.pixel);
  unpack_triples(b.y, c.x, c.y, span.pixel + 4);
#endif
  return span;
}

DEVICE uint byte_of_span(uint2 bytes, int index) {
  return ((index < 4 ? bytes.x : bytes.y) >> (8 * (index & 3))) & 0xff;
}

DEVICE uint2 pack_span_bytes(const uint* level) {
  return make_uint2(pack_low_bytes(level[0], level[1], level[2], level[3]),
                    pack_low_bytes(level[4], level[5], level[6], level[7]));
}

DEVICE uint2 interleave_bytes(uint even, uint odd) {
  return make_uint2(pick_bytes(even, odd, 0x5140), pick_bytes(even, odd, 0x7362));
}

DEVICE int weigh_pixel(uint pixel, PixelWeights weights, int sum) {
  return dot_high_bytes(pixel, weights.high_weights,
                        dot_low_bytes(pixel, weights.low_weights, sum));
}

DEVICE uint2 span_luma(Span span, PixelWeights weights) {
  uint level[SPAN_PIXELS];
  UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) {
    level[i] = weigh_pixel(span.pixel[i], weights, weights.bias) >> WEIGHT_BITS;
  }
  return pack_span_bytes(level);
}
