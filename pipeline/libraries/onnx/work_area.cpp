#include "pipeline/libraries/onnx/work_area.hpp"

#include <algorithm>
#include <cassert>
#include <iterator>

#include "kernels/core/image.hpp"

namespace fovea::ort {
namespace {

constexpr std::size_t kAlignment = 256;  // As CUDA's own allocations have.

std::uintptr_t address_of(const Buffer& buffer) {
  return buffer.host != nullptr ? reinterpret_cast<std::uintptr_t>(buffer.host) : buffer.handle;
}

}  // namespace

std::uintptr_t WorkArea::allocate(std::size_t bytes) {
  assert(bytes > 0);
  const std::size_t taken = round_up(bytes, kAlignment);
  auto best = free_.end();
  for (auto part = free_.begin(); part != free_.end(); ++part) {
    if (part->second >= taken && (best == free_.end() || part->second < best->second)) best = part;
  }
  if (best == free_.end()) best = grow(taken);
  const auto [address, room] = *best;
  free_.erase(best);
  if (room > taken) free_[address + taken] = room - taken;
  used_[address] = bytes;
  return address;
}

void WorkArea::free(std::uintptr_t address) {
  const auto used = used_.extract(address);
  assert(used);
  const auto part = free_.emplace(address, round_up(used.mapped(), kAlignment)).first;
  join_with_next(part);
  if (part != free_.begin()) join_with_next(std::prev(part));
}

std::size_t WorkArea::bytes_at(std::uintptr_t address) const {
  const auto part = used_.find(address);
  return part != used_.end() ? part->second : 0;
}

WorkArea::Parts::iterator WorkArea::grow(std::size_t bytes) {
  const std::size_t added = round_up(bytes, step_bytes_);
  device_.budget(place_).require(added, "the network");
  buffers_.push_back(device_.allocate(added, place_));
  return free_.emplace(address_of(buffers_.back()), added).first;
}

// Buffers may lie side by side, but CUDA refuses a copy that spans two of them.
void WorkArea::join_with_next(Parts::iterator part) {
  const std::uintptr_t end = part->first + part->second;
  const auto next = free_.find(end);
  if (next == free_.end() || std::ranges::count(buffers_, end, address_of) > 0) return;
  part->second += next->second;
  free_.erase(next);
}

}  // namespace fovea::ort
