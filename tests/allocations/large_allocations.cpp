#include "tests/allocations/large_allocations.hpp"

#include <atomic>
#include <cerrno>

#if defined(__GLIBC__) && !defined(FOVEA_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define FOVEA_REPLACES_MALLOC true
#else
#define FOVEA_REPLACES_MALLOC false
#endif

namespace fovea::test {
namespace {

std::atomic<std::uint64_t> count = 0;
thread_local bool is_excused = false;

[[maybe_unused]] void note(std::size_t bytes) {
  if (bytes >= kLargeAllocationBytes && !is_excused) ++count;
}

}  // namespace

bool can_count_allocations() { return FOVEA_REPLACES_MALLOC; }
std::uint64_t large_allocations() { return count; }
void excuse_this_thread() { is_excused = true; }

}  // namespace fovea::test

#if FOVEA_REPLACES_MALLOC
// Each hands on to glibc's own, so its free() takes what they return.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t items, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
  fovea::test::note(bytes);
  return __libc_malloc(bytes);
}

void* calloc(std::size_t items, std::size_t bytes) noexcept {
  fovea::test::note(items * bytes);
  return __libc_calloc(items, bytes);
}

void* realloc(void* block, std::size_t bytes) noexcept {
  fovea::test::note(bytes);
  return __libc_realloc(block, bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  fovea::test::note(bytes);
  return __libc_memalign(alignment, bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return memalign(alignment, bytes);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
  *block = memalign(alignment, bytes);
  return *block != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif
