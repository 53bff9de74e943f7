// The CPU passes of separable filters. Any thread may call them, on rows that it alone writes.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/separable/separable.hpp"

namespace fovea {

// The most rows that one call filters.
constexpr int kFilterStripRows = 32;
// No filter on any back end reaches further than this many samples to either side.
constexpr int kMaxFilterReach = 256;

struct RowRange {
  int first = 0;
  int end = 0;
};

// The working memory of one worker for the two functions below. It must start as zeros.
std::size_t filter_scratch_floats(const ImageSpec& input);

// Both passes: columns first, then rows, each in the order of its taps, as on the GPU.
void filter_strip(const ConstImageView& input, const ImageView& output,
                  const SeparableFilter& filter, RowRange rows, float* scratch);

// Adds the column pass over a float image to `sums`. There are at least three taps.
void add_filtered_columns(const ConstImageView& input, const ImageView& sums,
                          std::span<const float> taps, Border border, RowRange rows,
                          float* scratch);

// The row pass over one line that has its border already. `out` has room for a padded row.
void filter_extended_line(const float* line, int width, std::span<const float> taps, float* out);

}  // namespace fovea
