// For filters that compare samples of SAMPLE_BYTES, in pixels of CHANNELS samples.
//
// They compare units. A unit is a float, or two 16-bit lanes, since no GPU compares four bytes at
// once. A byte is the high half of its lane, and the low half may hold anything, so a word of bytes
// is already the unit of its odd bytes, and the word that starts a byte earlier is that of the even
// ones. These are its two planes.

#define PIXEL_BYTES (SAMPLE_BYTES * CHANNELS)
#define PLANES (SAMPLE_BYTES == 1 ? 2 : 1)

#if !defined(FOVEA_PTX) && (defined(__x86_64__) || defined(__aarch64__))
#define COMPILES_FOR_CPU 1
#endif
#if defined(FOVEA_PTX) && FOVEA_SM >= 90 && (!defined(FOVEA_CUDA) || __CUDACC_VER_MAJOR__ >= 12)
#define COMPARES_HALVES 1
#endif

DEVICE uint larger_halves(uint a, uint b) {
#ifdef COMPARES_HALVES
  uint kept;
  asm("max.u16x2 %0, %1, %2;" : "=r"(kept) : "r"(a), "r"(b));
  return kept;
#else
  return (max(a, b) & 0xffff0000u) | max(a & 0xffffu, b & 0xffffu);
#endif
}

DEVICE uint smaller_halves(uint a, uint b) {
#ifdef COMPARES_HALVES
  uint kept;
  asm("min.u16x2 %0, %1, %2;" : "=r"(kept) : "r"(a), "r"(b));
  return kept;
#else
  return (min(a, b) & 0xffff0000u) | min(a & 0xffffu, b & 0xffffu);
#endif
}

DEVICE uint low_bytes_mask(int count) { return count >= 4 ? ~0u : (1u << (8 * max(count, 0))) - 1; }

// The bits of the word at byte `x` of a row that lie from byte `begin` up to `end`.
DEVICE uint bytes_between(int x, int begin, int end) {
  return low_bytes_mask(end - x) & ~low_bytes_mask(begin - x);
}

DEVICE uint join_planes(uint first, uint last) {
  return PLANES == 1 ? first : pick_bytes(first, last, 0x7351);
}

DEVICE void load_words(GLOBAL const uchar* from, int count, uint* to) {
  if (count == 1) {
    to[0] = load_4_bytes(from);
  } else if (count == 2) {
    const uint2 words = load_8_bytes(from);
    to[0] = words.x;
    to[1] = words.y;
  } else {
    const uint4 words = load_16_bytes(from);
    to[0] = words.x;
    to[1] = words.y;
    to[2] = words.z;
    to[3] = words.w;
  }
}

DEVICE uint word_at(const uint* row, int byte) {
  const int shift = 8 * (byte % 4);
  return shift == 0 ? row[byte / 4]
                    : (row[byte / 4] >> shift) | (row[byte / 4 + 1] << (32 - shift));
}
