// A row of 8-bit samples, compared two at a time. From Hopper on, the minimum and maximum of pairs
// of 16 bits are single instructions, which saves integer work.

#if defined(FOVEA_PTX) && FOVEA_SM >= 90 && SAMPLE_BYTES == 1
#define HAS_PAIRS 1
#define PAIR_OF_ONES 0x10001u
// A difference within this threshold, with the bias and the rounding, stays within 16 bits.
#define MAX_PAIR_THRESHOLD 32000
#define PAIR_BIAS 0x8000u

DEVICE uint min_pair(uint a, uint b) {
  asm("min.u16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

DEVICE uint max_pair(uint a, uint b) {
  asm("max.u16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

DEVICE int add_pair(int sum, uint pair) {
  asm("dp2a.lo.u32.u32 %0, %1, 0x0101, %0;" : "+r"(sum) : "r"(pair));
  return sum;
}

DEVICE uint gained_pair(uint pair, int gain) {
  const int highest = 255 << LEVEL_FRACTION_BITS;
  const uint low = min(gained_short(pair & 0xffff, gain), highest);
  const uint high = min(gained_short(pair >> 16, gain), highest);
  return high * 0x10000 + low;
}

// As compare_row().
DEVICE uint compare_pairs(uint* levels, const uint* samples, uint learning, CellRule rule,
                          PatchSums* sums) {
  const uint threshold = rule.threshold * PAIR_OF_ONES;
  const uint bias = PAIR_BIAS + (1 << (rule.shift - 1));
  const uint step_bits = (0xffffu >> rule.shift) * PAIR_OF_ONES;
  const uint step_bias = (PAIR_BIAS >> rule.shift) * PAIR_OF_ONES;
  // The low half has the bits of the even pixels, and the high half those of the odd ones.
  const uint learning_pairs = (learning & 0x5555) | ((learning & 0xaaaa) << 15);
  uint outlier_pairs = 0;
  UNROLL for (int pair = 0; pair < CELL_SIDE / 2; ++pair) {
    const uint level = gained_pair(levels[pair], rule.gain);
    const uint sample = pick_bytes(samples[pair / 2], 0, pair % 2 == 0 ? 0x1404 : 0x3424);
    const uint lowest = max_pair(level, threshold) - threshold;
    const uint highest = min_pair(level, ~threshold) + threshold;
    const uint limited = min_pair(max_pair(sample, lowest), highest);
    outlier_pairs += min_pair(sample ^ limited, PAIR_OF_ONES) * (1u << (2 * pair));
    const uint learns = ((learning_pairs >> (2 * pair)) & PAIR_OF_ONES) * 0xffff;
    const uint biased = ((limited & learns) | (level & ~learns)) - level + bias * PAIR_OF_ONES;
    sums->differences = add_pair(sums->differences, biased);
    sums->levels = add_pair(sums->levels, level);
    levels[pair] = level + ((biased >> rule.shift) & step_bits) - step_bias;
  }
  sums->differences -= CELL_SIDE * bias;
  return (outlier_pairs | (outlier_pairs >> 15)) & ROW_BITS;
}
#endif
