// Any colour format to gray8. It follows color/color.cl and color/decode.cl.

KERNEL(SPAN_THREADS_X, SPAN_THREADS_Y)
void to_gray(GLOBAL const uchar* RESTRICT in, Planes planes, GLOBAL uchar* RESTRICT out,
             int out_stride, Decoding decoding) {
  const int x = global_x() * SPAN_PIXELS;
  const int y = global_y();
  if (x >= planes.width || y >= planes.height) return;

#ifdef FROM_YUV
  const uint2 luma = load_luma(in, planes, decoding, x, y);
  uint level[SPAN_PIXELS];
  UNROLL for (int i = 0; i < SPAN_PIXELS; ++i) {
    level[i] = terms_to_level(luma_term(byte_of_span(luma, i), decoding.yuv));
  }
  const uint2 levels = pack_span_bytes(level);
#else
  const uint2 levels = span_luma(decode_span(in, planes, decoding, x, y), decoding.luma);
#endif
  store_8_bytes(out + y * out_stride + x, levels);
}
