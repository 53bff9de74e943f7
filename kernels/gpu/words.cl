// Aligned vector access and arithmetic on packed samples, for every kernel. NVIDIA GPUs get single
// instructions; elsewhere plain C gives the same values, apart from the fast_ functions.

DEVICE uint load_4_bytes(GLOBAL const uchar* from) { return *(GLOBAL const uint*)from; }
DEVICE uint2 load_8_bytes(GLOBAL const uchar* from) { return *(GLOBAL const uint2*)from; }
DEVICE uint4 load_16_bytes(GLOBAL const uchar* from) { return *(GLOBAL const uint4*)from; }
DEVICE float4 load_4_floats(GLOBAL const uchar* from) { return *(GLOBAL const float4*)from; }
DEVICE void store_4_bytes(GLOBAL uchar* to, uint value) { *(GLOBAL uint*)to = value; }
DEVICE void store_8_bytes(GLOBAL uchar* to, uint2 value) { *(GLOBAL uint2*)to = value; }
DEVICE void store_16_bytes(GLOBAL uchar* to, uint4 value) { *(GLOBAL uint4*)to = value; }
DEVICE void store_4_floats(GLOBAL uchar* to, float4 value) { *(GLOBAL float4*)to = value; }

// For images that pass through, so that the cache keeps what the next frame needs again.
DEVICE uint4 load_16_bytes_once(GLOBAL const uchar* from) {
#ifdef FOVEA_CUDA
  uint4 bytes;
  asm("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(bytes.x), "=r"(bytes.y), "=r"(bytes.z), "=r"(bytes.w)
      : "l"(from));
  return bytes;
#else
  return load_16_bytes(from);
#endif
}
DEVICE void store_16_bytes_once(GLOBAL uchar* to, uint4 value) {
#ifdef FOVEA_CUDA
  __stcs((uint4*)to, value);
#else
  store_16_bytes(to, value);
#endif
}

// Nibble i of `selector` (0 to 7) says which of the bytes of low (0-3) and high (4-7) is byte i.
DEVICE uint pick_bytes(uint low, uint high, uint selector) {
  uint picked = 0;
#ifdef FOVEA_PTX
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(selector));
#else
  UNROLL for (int i = 0; i < 4; ++i) {
    const uint index = (selector >> (4 * i)) & 7;
    picked |= (((index < 4 ? low : high) >> (8 * (index & 3))) & 0xff) << (8 * i);
  }
#endif
  return picked;
}

// sum + the dot product of four unsigned bytes and four signed bytes.
DEVICE int dot_bytes(uint samples, uint weights, int sum) {
#if defined(FOVEA_PTX) && FOVEA_SM >= 61
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(samples), "r"(weights));
#else
  UNROLL for (int i = 0; i < 4; ++i) {
    sum += (int)((samples >> (8 * i)) & 0xff) * ((int)(weights << (24 - 8 * i)) >> 24);
  }
#endif
  return sum;
}

// sum + the dot product of the two low unsigned bytes of `samples` and two signed 16-bit weights.
DEVICE int dot_low_bytes(uint samples, uint weights, int sum) {
#if defined(FOVEA_PTX) && FOVEA_SM >= 61
  asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(samples));
  return sum;
#else
  return sum + (int)(samples & 0xff) * ((int)(weights << 16) >> 16) +
         (int)((samples >> 8) & 0xff) * ((int)weights >> 16);
#endif
}

// The same with the two high bytes of `samples`.
DEVICE int dot_high_bytes(uint samples, uint weights, int sum) {
#if defined(FOVEA_PTX) && FOVEA_SM >= 61
  asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(samples));
  return sum;
#else
  return dot_low_bytes(samples >> 16, weights, sum);
#endif
}

// Conversion instructions run at an eighth of the rate of additions. A float of 2^23 has steps of
// one, so a small integer goes in or out of its low bits with one addition instead.
#define INTEGER_BIAS 8388608.0f
#define INTEGER_BIAS_BITS 0x4b000000u

DEVICE float byte_to_float(uint word, int index) {
  return as_float(pick_bytes(word, INTEGER_BIAS_BITS, 0x7440 + index)) - INTEGER_BIAS;
}
DEVICE float half_word_to_float(uint word, int index) {
  return as_float(pick_bytes(word, INTEGER_BIAS_BITS, 0x7410 + 0x22 * index)) - INTEGER_BIAS;
}

// The low bits hold the value, limited to [0, high] and rounded to even. NaN gives 0.
DEVICE uint biased_integer(float value, float high) {
  return as_uint(fmin(fmax(value, 0.0f), high) + INTEGER_BIAS);
}
DEVICE uint pack_low_bytes(uint a, uint b, uint c, uint d) {
  return pick_bytes(pick_bytes(a, b, 0x0040), pick_bytes(c, d, 0x0040), 0x5410);
}
DEVICE uint floats_to_bytes(float a, float b, float c, float d) {
  return pack_low_bytes(biased_integer(a, 255.0f), biased_integer(b, 255.0f),
                        biased_integer(c, 255.0f), biased_integer(d, 255.0f));
}
DEVICE uint floats_to_half_words(float a, float b) {
  return pick_bytes(biased_integer(a, 65535.0f), biased_integer(b, 65535.0f), 0x5410);
}

// Within 2 units in the last place. Plain sqrt and / are rounded correctly, and slower.
DEVICE float fast_sqrt(float value) {
#ifdef FOVEA_PTX
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return sqrt(value);
#endif
}
DEVICE float fast_rsqrt(float value) {
#ifdef FOVEA_PTX
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return rsqrt(value);
#endif
}
