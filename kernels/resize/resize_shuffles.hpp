// Resizing on the CPU with one or two taps each way, in one pass: byte shuffles pick the inputs of
// each 16 bytes of output from windows of 16 bytes in the input rows.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/resize/resize.hpp"

namespace fovea {

constexpr int kShuffleBytes = 16;
// The blocks of output in the widest vector. Their table entries lie side by side.
constexpr int kShuffleGroup = kRowAlignmentPixels / kShuffleBytes;
// Of the weights along a row of 8-bit samples.
constexpr int kShuffleWeightBits = 14;
// Of those down a column. The product with a high byte keeps 7 fraction bits.
constexpr int kColumnWeightBits = 15;

// The same for every row. A block of output is made in `parts`, each of four 32-bit sums, or in one
// if it only `copies` bytes. A part is the sum of `terms`, and each term reads one window.
struct ResizeShuffles {
  bool copies = false;
  int parts = 0;
  int terms = 0;       // 0 if there are too many taps.
  int group_span = 0;  // The bytes of an input row that are worth prefetching for a group.
  // An entry for each term: by group, then by part, by term, and by block within the group.
  std::vector<std::int32_t> windows;  // Where each starts in the row, in bytes.
  AlignedBytes picks;                 // kShuffleBytes indices into the window; 0x80 picks a zero.
  AlignedBytes weights;               // Four floats, or eight in fixed point for 8-bit samples.

  std::size_t entry(int block, int part, int term) const {
    const std::size_t group = block / kShuffleGroup;
    return ((group * parts + part) * terms + term) * kShuffleGroup + block % kShuffleGroup;
  }
};

ResizeShuffles resize_shuffles(int input_width, const ImageSpec& output,
                               const ResizeTaps& per_column, const ResizeTaps& per_row);

// Does nothing, and returns false, if there are no terms or the processor has no shuffles.
bool resize_by_shuffles(const CpuRun& run, const ResizeShuffles& shuffles,
                        const ResizeTaps& per_row);

}  // namespace fovea
