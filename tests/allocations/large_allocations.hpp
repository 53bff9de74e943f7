// Counts large requests to the C allocator, from any library, in a program that links this.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fovea::test {

// Less than a grey image of 320x240.
constexpr std::size_t kLargeAllocationBytes = std::size_t{64} << 10;

// False under a sanitizer, which brings its own allocator, and without glibc.
bool can_count_allocations();
// So far, by every thread but those that have been excused.
std::uint64_t large_allocations();
void excuse_this_thread();

}  // namespace fovea::test
