// Any format to rgb8. It follows color/color.cl and color/decode.cl.

// A span's 24 bytes are stored as three chunks.
#define CHUNK_BYTES 8
#define SPAN_CHUNKS 3

DEVICE Span red_first(Span span, Decoding decoding) {
#ifdef FROM_RGB
  const uint order = decoding.swapped ? 0x3012 : 0x3210;
  UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) span.pixel[i] = pick_bytes(span.pixel[i], 0, order);
#endif
  return span;
}

DEVICE void pack_triples(Span span, LOCAL uint2* chunk) {
  const uint* pixel = span.pixel;
  chunk[0] = make_uint2(pick_bytes(pixel[0], pixel[1], 0x4210),
                        pick_bytes(pixel[1], pixel[2], 0x5421));
  chunk[1] = make_uint2(pick_bytes(pixel[2], pixel[3], 0x6542),
                        pick_bytes(pixel[4], pixel[5], 0x4210));
  chunk[2] = make_uint2(pick_bytes(pixel[5], pixel[6], 0x5421),
                        pick_bytes(pixel[6], pixel[7], 0x6542));
}

KERNEL(SPAN_THREADS_X, SPAN_THREADS_Y)
void to_rgb(GLOBAL const uchar* RESTRICT in, Planes planes, GLOBAL uchar* RESTRICT out,
            int out_stride, Decoding decoding) {
  // Threads trade chunks so that neighbours store neighbouring bytes, and fill whole sectors.
  SHARED uint2 chunks[SPAN_THREADS_Y][SPAN_THREADS_X * SPAN_CHUNKS];
  const int x = global_x() * SPAN_PIXELS;
  const int y = global_y();
  if (x < planes.width && y < planes.height) {
    const Span span = red_first(decode_span(in, planes, decoding, x, y), decoding);
    pack_triples(span, &chunks[local_y()][local_x() * SPAN_CHUNKS]);
  }
  group_barrier();

  const int group_start = group_x() * SPAN_THREADS_X * SPAN_CHUNKS;
  UNROLL for (int i = 0; i < SPAN_CHUNKS; ++i) {
    const int chunk = i * SPAN_THREADS_X + local_x();
    const int byte = (group_start + chunk) * CHUNK_BYTES;
    if (byte < 3 * planes.width && y < planes.height) {
      store_8_bytes(out + y * out_stride + byte, chunks[local_y()][chunk]);
    }
  }
}
