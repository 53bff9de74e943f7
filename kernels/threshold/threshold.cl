// A thread thresholds 16 bytes of input. IN_BYTES and OUT_BYTES are the sizes of a sample, and
// threshold.hpp explains the structs.

#define THREAD_SAMPLES (16 / IN_BYTES)

typedef struct {
  uint keep;
  uint set;
} ThresholdSide;

typedef struct {
  float limit;
  ThresholdSide above;
  ThresholdSide rest;
} ThresholdRule;

DEVICE uint sample_bits(const uint* word, int index) {
  const int byte = index * IN_BYTES;
  return (word[byte / 4] >> (8 * (byte % 4))) & (0xffffffffu >> (32 - 8 * IN_BYTES));
}

DEVICE uint apply_rule(uint bits, ThresholdRule rule) {
  const bool above = IN_BYTES == 4 ? as_float(bits) > rule.limit : (int)bits > (int)rule.limit;
  return above ? (bits & rule.above.keep) | rule.above.set
               : (bits & rule.rest.keep) | rule.rest.set;
}

KERNEL(32, 8)
void threshold(GLOBAL const uchar* RESTRICT in, int in_stride, GLOBAL uchar* RESTRICT out,
               int out_stride, int width, int height, ThresholdRule rule) {
  const int x = global_x() * THREAD_SAMPLES;
  const int y = global_y();
  if (x >= width || y >= height) return;

  const uint4 loaded = load_16_bytes(in + y * in_stride + x * IN_BYTES);
  const uint word[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
  uint result[4] = {0, 0, 0, 0};
  UNROLL for (int i = 0; i < THREAD_SAMPLES; ++i) {
    const int byte = i * OUT_BYTES;
    result[byte / 4] |= apply_rule(sample_bits(word, i), rule) << (8 * (byte % 4));
  }

  GLOBAL uchar* to = out + y * out_stride + x * OUT_BYTES;
#if OUT_BYTES == IN_BYTES
  store_16_bytes(to, make_uint4(result[0], result[1], result[2], result[3]));
#elif IN_BYTES == 2
  store_8_bytes(to, make_uint2(result[0], result[1]));
#else
  store_4_bytes(to, result[0]);
#endif
}
