// A processor's own prefetcher stops at every page, and rests while a kernel computes. A loop that
// asks for its bytes ahead of time lets the wait for memory and the arithmetic overlap.
#pragma once

#include <cstddef>

namespace fovea {

// `from` may lie outside any image: a prefetch cannot fail.
[[gnu::always_inline]] inline void prefetch(const void* from, std::size_t bytes = 1) {
  constexpr std::size_t kCacheLineBytes = 64;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < bytes; i += kCacheLineBytes) {
    __builtin_prefetch(static_cast<const std::byte*>(from) + i);
  }
}

// For a loop that walks through an image in order, and has come to these bytes.
[[gnu::always_inline]] inline void prefetch_ahead(const void* from, std::size_t bytes) {
  constexpr std::size_t kAheadBytes = 4096;
  prefetch(static_cast<const std::byte*>(from) + kAheadBytes, bytes);
}

}  // namespace fovea
