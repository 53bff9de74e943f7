// A pupil network's input, made from a frame on the CPU. network_io.cl defines it.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/core/image.hpp"
#include "kernels/pupil/convolution.hpp"
#include "kernels/pupil/networks.hpp"

namespace fovea::pupil {

// What each column and row of the input covers, in rising or falling order.
struct InputGrid {
  std::span<const dialect::Span> columns;
  std::span<const dialect::Span> rows;
  int window_margin = 0;  // On each side.
  bool inverted = false;
};

std::size_t input_scratch_bytes(const ImageSpec& frame, int width, int height);

// Writes all of `input`, its border too. `scratch` is on a 64-byte boundary.
void make_input(const ConstImageView& frame, const InputGrid& grid, std::byte* scratch,
                const FeatureMap& input);

}  // namespace fovea::pupil
