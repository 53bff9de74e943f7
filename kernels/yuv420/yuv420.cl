// RGB orders to I420 and NV12. It follows color/color.cl. A thread converts a span of two rows.

#define SPAN_BLOCKS (SPAN_PIXELS / 2)
#define BLOCK_WEIGHT_BITS (WEIGHT_BITS + 2)

typedef struct {
  PixelWeights y;
  PixelWeights u;
  PixelWeights v;
} RgbToYuv;

// At an odd width the last block's right half lies in the padding.
DEVICE Span repeat_edge(Span span, int pixels_left) {
  UNROLL for (int i = 1; i < SPAN_PIXELS; i += 2) {
    if (i == pixels_left) span.pixel[i] = span.pixel[i - 1];
  }
  return span;
}

// One byte for each 2x2 block.
DEVICE uint span_chroma(Span top, Span bottom, PixelWeights weights) {
  uint level[SPAN_BLOCKS];
  UNROLL for (int block = 0; block < SPAN_BLOCKS; ++block) {
    int sum = weights.bias;
    UNROLL for (int i = 2 * block; i < 2 * block + 2; ++i) {
      sum = weigh_pixel(bottom.pixel[i], weights, weigh_pixel(top.pixel[i], weights, sum));
    }
    // In full range, pure red and pure blue round up to 256.
    level[block] = min(sum >> BLOCK_WEIGHT_BITS, 255);
  }
  return pack_low_bytes(level[0], level[1], level[2], level[3]);
}

DEVICE void convert(GLOBAL const uchar* RESTRICT in, int in_stride, GLOBAL uchar* RESTRICT out,
                    Planes planes, RgbToYuv weights, bool planar) {
  const int x = global_x() * SPAN_PIXELS;
  const int chroma_y = global_y();
  const int top_y = 2 * chroma_y;
  if (x >= planes.width || top_y >= planes.height) return;
  // At an odd height the last row is read, and written, twice.
  const int bottom_y = min(top_y + 1, planes.height - 1);

  const Span top = repeat_edge(load_span(in + top_y * in_stride, x), planes.width - x);
  const Span bottom = repeat_edge(load_span(in + bottom_y * in_stride, x), planes.width - x);
  store_8_bytes(out + row_offset(planes, 0, top_y) + x, span_luma(top, weights.y));
  store_8_bytes(out + row_offset(planes, 0, bottom_y) + x, span_luma(bottom, weights.y));

  const uint u = span_chroma(top, bottom, weights.u);
  const uint v = span_chroma(top, bottom, weights.v);
  if (planar) {
    store_4_bytes(out + row_offset(planes, 1, chroma_y) + x / 2, u);
    store_4_bytes(out + row_offset(planes, 2, chroma_y) + x / 2, v);
  } else {
    store_8_bytes(out + row_offset(planes, 1, chroma_y) + x, interleave_bytes(u, v));
  }
}

KERNEL(SPAN_THREADS_X, SPAN_THREADS_Y)
void to_i420(GLOBAL const uchar* RESTRICT in, int in_stride, GLOBAL uchar* RESTRICT out,
             Planes planes, RgbToYuv weights) {
  convert(in, in_stride, out, planes, weights, true);
}

KERNEL(SPAN_THREADS_X, SPAN_THREADS_Y)
void to_nv12(GLOBAL const uchar* RESTRICT in, int in_stride, GLOBAL uchar* RESTRICT out,
             Planes planes, RgbToYuv weights) {
  convert(in, in_stride, out, planes, weights, false);
}
