// For each SIMD target's namespace, so it has no include guard.
//
// add_products() adds to each lane of `totals` the four products of its bytes in `inputs`, from 0
// to 127, and in `weights`, from -127 to 127. The sum of two such products fits in 16 bits.
//
// Highway 1.0.3 has no such operation, and no target for most processors that have an instruction
// for it. Assembly lets a target use that instruction where has_dot_product() says so.

constexpr int kVectorBytes = std::max<int>(hn::MaxLanes(hn::ScalableTag<std::uint8_t>()), 16);
// Highway's x86 vectors have 64-bit lanes inside, and GCC would keep two copies of each total.
using Words [[gnu::vector_size(kVectorBytes)]] = std::int32_t;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3

inline bool has_dot_product() {
  // A virtual machine is slow to answer.
  static const bool has_it = [] {
    constexpr unsigned kExtendedFeatures = 7;
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __get_cpuid_count(kExtendedFeatures, HWY_TARGET <= HWY_AVX3 ? 0 : 1, &eax, &ebx, &ecx, &edx);
    if (HWY_TARGET <= HWY_AVX3) return (ecx & bit_AVX512VNNI) != 0;
    return HWY_TARGET == HWY_AVX2 && (eax & bit_AVXVNNI) != 0;
  }();
  return has_it;
}

template <bool kNative>
HWY_INLINE void add_products(Words& totals, Words inputs, Words weights) {
#if HWY_TARGET <= HWY_AVX3
  if constexpr (kNative) {
    asm("vpdpbusd %2, %1, %0" : "+v"(totals) : "v"(inputs), "v"(weights));
    return;
  }
  const __m512i pairs = _mm512_maddubs_epi16(__m512i(inputs), __m512i(weights));
  totals += Words(_mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
#elif HWY_TARGET == HWY_AVX2
  if constexpr (kNative) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(totals) : "x"(inputs), "x"(weights));
    return;
  }
  const __m256i pairs = _mm256_maddubs_epi16(__m256i(inputs), __m256i(weights));
  totals += Words(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
#else
  const __m128i pairs = _mm_maddubs_epi16(__m128i(inputs), __m128i(weights));
  totals += Words(_mm_madd_epi16(pairs, _mm_set1_epi16(1)));
#endif
}

#elif HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON

inline bool has_dot_product() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }

template <bool kNative>
HWY_INLINE void add_products(Words& totals, Words inputs, Words weights) {
  if constexpr (kNative) {
#ifndef __ARM_FEATURE_DOTPROD
    asm(".arch armv8.4-a\n"  // For the assembler only.
        "sdot %0.4s, %1.16b, %2.16b"
        : "+w"(totals)
        : "w"(inputs), "w"(weights));
#else
    totals = Words(vdotq_s32(int32x4_t(totals), int8x16_t(inputs), int8x16_t(weights)));
#endif
    return;
  }
  const int16x8_t low = vmull_s8(vget_low_s8(int8x16_t(inputs)), vget_low_s8(int8x16_t(weights)));
  const int16x8_t high = vmull_high_s8(int8x16_t(inputs), int8x16_t(weights));
  totals = Words(vpadalq_s16(int32x4_t(totals), vpaddq_s16(low, high)));
}

#else

inline bool has_dot_product() { return false; }

// Highway's portable target has a single lane, so this too uses the compiler's own vectors.
template <bool kNative>
HWY_INLINE void add_products(Words& totals, Words inputs, Words weights) {
  using Halves [[gnu::vector_size(kVectorBytes)]] = std::int16_t;
  const Halves even = (Halves(inputs) & 0xff) * (Halves(weights) << 8 >> 8);
  const Halves odd = (Halves(inputs) >> 8) * (Halves(weights) >> 8);
  const auto pairs = Words(even + odd);
  totals += (pairs << 16 >> 16) + (pairs >> 16);
}

#endif
