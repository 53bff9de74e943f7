// How radial symmetry divides its CPU scratch. These are views: the plan owns the memory. Made
// without memory, they only count its bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/radial_symmetry/radial_symmetry.hpp"
#include "kernels/sobel/sobel.hpp"

namespace fovea {

// Each row's voters are sorted into this many bins, by the y of their unit vectors.
constexpr int kSlopeBins = 128;

// Hands out consecutive arrays, each on a cache line's boundary.
class ScratchArrays {
 public:
  static constexpr std::size_t kCacheLineBytes = 64;

  explicit ScratchArrays(std::byte* base) : base_(base) {}
  std::size_t bytes() const { return used_; }

  template <typename T>
  T* take(std::size_t count) {
    const std::size_t offset = used_;
    used_ += round_up(count * sizeof(T), kCacheLineBytes);
    return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + offset);
  }

 private:
  std::byte* base_;
  std::size_t used_ = 0;
};

// The pixels that vote, packed at the start of each row. A voter adds its vote along its unit
// vector and subtracts it against that. Both are negated where the gradient points up, so that one
// of the votes always goes down and the other up.
struct Voters {
  Voters(std::size_t count, ScratchArrays& arrays)
      : x(arrays.take<std::uint16_t>(count)),
        unit_x(arrays.take<float>(count)),
        unit_y(arrays.take<float>(count)),
        votes(arrays.take<std::int64_t>(count)) {}

  std::uint16_t* x;
  float* unit_x;
  float* unit_y;
  std::int64_t* votes;
};

// Where in its row each bin's voters start, and where the last end.
using BinStarts = std::array<std::uint16_t, kSlopeBins + 1>;
static_assert(kMaxImageSide <= std::numeric_limits<std::uint16_t>::max());

inline int largest_margin(const SymmetrySettings& settings) {
  return std::ranges::max(settings.gaussians, {}, &BundleGaussian::margin).margin();
}

// What all workers see. In each step, an element has one writer.
struct SharedWorkspace {
  SharedWorkspace(const ImageSpec& input, const SymmetrySettings& settings, std::byte* scratch)
      : width(input.width),
        height(input.height),
        stride(round_up(width, kRowAlignmentPixels)),
        strips(divide_up(width, kBundleLines)),
        margin(largest_margin(settings)),
        strip_positions(round_up(height, kBundleLines) + 2 * margin),
        arrays(scratch),
        voters(stride * height, arrays),
        bin_starts(arrays.take<BinStarts>(height)),
        smoothed_rows(arrays.take<BundleSamples>(settings.rings.size() * strips * strip_positions)),
        strip_extrema(arrays.take<MapExtrema>(strips)) {}

  // One strip of one ring's F after the row pass.
  BundleSamples* smoothed_strip(std::size_t ring, int strip) const {
    return smoothed_rows + (ring * strips + strip) * strip_positions + margin;
  }

  int width;
  int height;
  std::size_t stride;  // Elements in a row, here and in a WorkerWorkspace.
  int strips;          // Bundles of columns.
  int margin;
  std::size_t strip_positions;
  ScratchArrays arrays;
  Voters voters;
  BinStarts* bin_starts;
  BundleSamples* smoothed_rows;
  MapExtrema* strip_extrema;
};

struct WorkerWorkspace {
  WorkerWorkspace(const ImageSpec& input, const SymmetrySettings& settings, std::byte* scratch) {
    ScratchArrays arrays(scratch);
    const std::size_t stride = round_up(input.width, kRowAlignmentPixels);
    scanner = arrays.take<float>(GradientScanner::scratch_floats(input.width));
    gradient = {arrays.take<float>(stride), arrays.take<float>(stride), arrays.take<float>(stride)};
    bins = arrays.take<std::int32_t>(stride);
    ranks = arrays.take<std::int32_t>(stride);
    targets = arrays.take<std::int32_t>(stride);
    cells = arrays.take<std::int64_t>((stride + 1) * kBundleLines);
    const std::size_t margin = largest_margin(settings);
    arrays.take<BundleSamples>(margin);
    bundle = arrays.take<BundleSamples>(stride + margin);
    sums = arrays.take<BundleSamples>(std::max<std::size_t>(stride, input.height) + 2 * margin);
    bytes = arrays.bytes();
  }

  float* scanner;
  // Of each pixel of one row.
  GradientRow gradient;
  std::int32_t* bins;
  std::int32_t* ranks;    // Its place in its bin.
  std::int32_t* targets;  // The cells that a run of voters picks.
  // A bundle of rows, zero between uses. A position past its end takes the votes that miss it.
  std::int64_t* cells;
  BundleSamples* bundle;  // The same rows of F.
  BundleSamples* sums;    // What a Gaussian's pass writes.
  std::size_t bytes;
};

}  // namespace fovea
