// One layer of a pupil network on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/image.hpp"
#include "kernels/pupil/weights.hpp"

namespace fovea::pupil {

// Pixels with their channels side by side, in memory that someone else owns. The border holds the
// zeros that the next layer is padded with.
struct FeatureMap {
  int width = 0;
  int height = 0;
  int pixel_bytes = 0;
  int border = 0;
  std::uint8_t* data = nullptr;

  std::ptrdiff_t row_bytes() const { return std::ptrdiff_t{width + 2 * border} * pixel_bytes; }
  std::size_t bytes() const { return row_bytes() * (height + 2 * border); }
  template <typename T = std::uint8_t>
  T* at(int x, int y) const {
    return reinterpret_cast<T*>(data + (y + border) * row_bytes() + (x + border) * pixel_bytes);
  }
};

// A 32-bit lane multiplies this many inputs at a time.
constexpr int kLaneInputs = 4;
// Of one output: the kernel's pixels times their channels.
constexpr int kMaxKernelInputs = 4096;

struct PackedLayer : Layer {
  AlignedBytes packed_weights;  // By row, column, group of kLaneInputs, output and input.
  std::vector<std::int32_t> limits;
  bool is_last = false;  // It writes its 32-bit totals instead of activations.
};

// Whether to use VNNI or Arm's dot product if the processor has it. The results are the same.
enum class DotProduct : std::uint8_t { native, emulated };

// Writes the output's pixels from `first` to `end`, counted in row order. The input's border is the
// layer's padding.
void convolve(const PackedLayer& layer, const FeatureMap& input, const FeatureMap& output,
              int first, int end, DotProduct dot_product);

}  // namespace fovea::pupil
