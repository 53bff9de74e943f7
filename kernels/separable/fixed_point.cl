// A symmetric filter of bytes, in the very arithmetic of gaussian/gaussian_cpu.hpp. Lines hold
// 1/128 levels. Each product is rounded down, which the addition to a float with steps of one does
// at no cost. It follows tile.cl.

#define STEPS_IN_LEVEL 128.0f

// `biased`, `value` and 65536 `weight` are whole numbers, and the result is at least INTEGER_BIAS.
DEVICE float add_rounded_down(float biased, float weight, float value) {
#ifdef FOVEA_PTX
  asm("fma.rm.f32 %0, %1, %2, %0;" : "+f"(biased) : "f"(weight), "f"(value));
  return biased;
#else
  return biased + (float)(uint)(((uint64)(uint)value * (uint)(weight * 65536.0f)) >> 16);
#endif
}

// Adds the samples around `middle`, which lie `step` apart. `weights` starts with the middle one's.
DEVICE float add_pairs(float sum, const float* middle, int step, const float* weights, int radius) {
  sum = add_rounded_down(sum, weights[0], middle[0]);
  UNROLL for (int i = 1; i <= radius; ++i) {
    sum = add_rounded_down(sum, weights[i], middle[-i * step] + middle[i * step]);
  }
  return sum;
}

// A float of 2^15 has its ones in its second byte, so a level goes in with one shuffle.
#define BYTE_BIAS 32768.0f
#define BYTE_BIAS_BITS 0x47000000u

DEVICE float4 biased_bytes(uint word) {
  float levels[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    levels[i] = as_float(pick_bytes(word, BYTE_BIAS_BITS, 0x7404 + 0x10 * i));
  }
  return gather(levels);
}

// Makes a thread's lines from the four samples of each row that they reach. Callers load all of
// `rows` first: a load that follows a store to local memory would wait for it. Each sample carries
// a `bias` of 256 or more, whose products are whole, and so can be taken off at the end.
DEVICE void sum_columns(const float* rows, float bias, Taps taps, int radius, LOCAL float* lines) {
  const float* weights = taps.column + MAX_RADIUS;
  const float black = add_pairs(INTEGER_BIAS, &bias, 0, weights, radius);
  UNROLL for (int j = 0; j < ROWS_PER_THREAD; ++j) {
    float line[4];
    UNROLL for (int i = 0; i < 4; ++i) {
      line[i] = add_pairs(INTEGER_BIAS, rows + 4 * (j + radius) + i, 4, weights, radius) - black;
    }
    *(LOCAL float4*)(lines + j * TILE_WIDTH) = gather(line);
  }
}

// Returns the level plus INTEGER_BIAS.
DEVICE float finish_level(const float* middle, int step, Taps taps, int radius) {
  const float start = INTEGER_BIAS + taps.start;
  const float sum = add_pairs(start, middle, step, taps.row + MAX_RADIUS, radius);
  return add_rounded_down(INTEGER_BIAS - INTEGER_BIAS / STEPS_IN_LEVEL, 1 / STEPS_IN_LEVEL, sum);
}
