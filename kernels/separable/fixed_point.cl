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

// Keeps the thread's `index`th input row in `window`, and stores the line that it completes.
DEVICE void add_to_window(float* window, float4 samples, int index, Taps taps, int radius,
                          LOCAL float* lines) {
  spread(samples, window + 4 * index);
  if (index < 2 * radius) return;
  float line[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    const float* middle = window + 4 * (index - radius) + i;
    line[i] = add_pairs(INTEGER_BIAS, middle, 4, taps.column + MAX_RADIUS, radius) - INTEGER_BIAS;
  }
  *(LOCAL float4*)(lines + (index - 2 * radius) * TILE_WIDTH) = gather(line);
}

// Returns the level plus INTEGER_BIAS.
DEVICE float finish_level(const float* middle, int step, Taps taps, int radius) {
  const float start = INTEGER_BIAS + taps.start;
  const float sum = add_pairs(start, middle, step, taps.row + MAX_RADIUS, radius);
  return add_rounded_down(INTEGER_BIAS - INTEGER_BIAS / STEPS_IN_LEVEL, 1 / STEPS_IN_LEVEL, sum);
}
