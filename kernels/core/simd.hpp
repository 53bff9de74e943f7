// Compiles a CPU kernel file once for each SIMD target. Such a file reads:
//
//   #define FOVEA_SIMD_FILE "kernels/NAME/NAME_cpu.cpp"
//   #include "kernels/core/simd.hpp"
//   FOVEA_SIMD_BEGIN
//   void run(...) { ... hn::Add(a, b) ... }
//   FOVEA_SIMD_END
//   #if HWY_ONCE
//   namespace fovea { HWY_EXPORT(run); ... HWY_DYNAMIC_DISPATCH(run)(...) ... }
//   #endif
//
// There is no include guard: Highway includes the file, and so this header, again for each target.

#ifndef FOVEA_SIMD_BEGIN
// On x86 that leaves AVX-512, AVX2, SSE4 and the portable fallback. The rest add only build time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | (HWY_AVX3 - 1))

#define FOVEA_SIMD_BEGIN           \
  HWY_BEFORE_NAMESPACE();          \
  namespace fovea::HWY_NAMESPACE { \
  namespace hn = hwy::HWY_NAMESPACE;
#define FOVEA_SIMD_END \
  }                    \
  HWY_AFTER_NAMESPACE();
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE FOVEA_SIMD_FILE
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
