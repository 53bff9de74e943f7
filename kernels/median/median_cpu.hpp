// The part of median_cpu.cpp that is the same for every SIMD target.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "kernels/median/median.hpp"

namespace fovea {

constexpr std::size_t kMedianSlotBytes = 128;
constexpr std::size_t kMedianPrefetchBytes = 256;

template <std::size_t Steps>
struct CompiledNetwork {
  std::array<NetworkStep, Steps> steps;
  int slots = 0;
};

// Clang does not free a vector that is made within a template's argument.
constexpr std::size_t network_steps(int size) {
  return MedianNetworkBuilder::build(size, kMedianTileRows).steps.size();
}

template <int Size>
constexpr auto kCompiledNetwork = [] {
  const MedianNetwork network = MedianNetworkBuilder::build(Size, kMedianTileRows);
  CompiledNetwork<network_steps(Size)> compiled;
  std::ranges::copy(network.steps, compiled.steps.begin());
  compiled.slots = network.slots;
  return compiled;
}();

// A worker's scratch: a ring of rows, a spare row, a spare slot and the network's slots.
struct MedianWorkspace {
  // On each side of a row. It holds the border, and the rest of the last slot that is loaded.
  static constexpr std::size_t kMarginBytes = 256;

  MedianWorkspace(const ImageSpec& spec, const Median& median)
      : ring_rows(kMedianTileRows + median.size - 1),
        slot_count(median.network.slots),
        pitch(round_up<std::size_t>(spec.row_bytes(), kRowAlignmentPixels) + 2 * kMarginBytes) {}

  std::size_t slots_offset() const { return (ring_rows + 1) * pitch + kMedianSlotBytes; }
  std::size_t bytes() const { return slots_offset() + slot_count * kMedianSlotBytes; }

  template <typename Key>
  Key* row(std::byte* scratch, int index) const {
    return reinterpret_cast<Key*>(scratch + index * pitch + kMarginBytes);
  }
  template <typename Key>
  Key* slots(std::byte* scratch) const {
    return reinterpret_cast<Key*>(scratch + slots_offset());
  }

  int ring_rows;
  int slot_count;
  std::size_t pitch;
};

}  // namespace fovea
