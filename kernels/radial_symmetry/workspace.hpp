// How radial symmetry divides its CPU scratch. These are views: the plan owns the memory. Made
// without memory, they only count its bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/radial_symmetry/radial_symmetry.hpp"
#include "kernels/separable/separable_cpu.hpp"
#include "kernels/sobel/sobel.hpp"

namespace fovea {

constexpr int kMaxVoteBandRows = 64;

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

// Where the voters of one row lie in the arrays of all voters.
struct VoterList {
  std::size_t first = 0;
  int count = 0;

  std::size_t end() const { return first + count; }
};

// What all workers see. In each step, a row has one writer.
struct SharedWorkspace {
  SharedWorkspace(const ImageSpec& input, std::byte* scratch)
      : stride(round_up(input.width, kRowAlignmentPixels)) {
    ScratchArrays arrays(scratch);
    const std::size_t pixels = stride * input.height;
    voters = arrays.take<VoterList>(input.height);
    voter_x = arrays.take<std::int32_t>(pixels);
    unit_x = arrays.take<float>(pixels);
    unit_y = arrays.take<float>(pixels);
    votes = arrays.take<std::int64_t>(pixels);
    // An odd number of cache lines to a row spreads a column over all of the cache's sets.
    smoothed_rows.spec = float_image_like(input);
    smoothed_rows.stride[0] = stride * sizeof(float) + ScratchArrays::kCacheLineBytes;
    smoothed_rows.data[0] = arrays.take<std::byte>(smoothed_rows.stride[0] * input.height);
    strip_extrema = arrays.take<MapExtrema>(divide_up(input.height, kFilterStripRows));
    bytes = arrays.bytes();
  }

  std::size_t stride;  // Elements in a row, here and in a WorkerWorkspace.
  // The pixels that vote, packed at the start of each strip. A voter adds its vote along its unit
  // vector and subtracts it against that. Both are negated where the gradient points up, so that
  // rows above a band and rows below it each have just one vote that can reach it.
  VoterList* voters;
  std::int32_t* voter_x;
  float* unit_x;
  float* unit_y;
  std::int64_t* votes;
  ImageView smoothed_rows;  // One ring's F after the row pass.
  MapExtrema* strip_extrema;
  std::size_t bytes;
};

struct WorkerWorkspace {
  WorkerWorkspace(const ImageSpec& input, std::byte* scratch) {
    ScratchArrays arrays(scratch);
    const std::size_t stride = round_up(input.width, kRowAlignmentPixels);
    const std::size_t extended = stride + 2 * std::size_t{kMaxFilterReach};
    const auto take_extended = [&]<typename T>(T*& line) {
      line = arrays.take<T>(extended);
      if (line != nullptr) line += kMaxFilterReach;
    };
    scanner = arrays.take<float>(GradientScanner::scratch_floats(input.width));
    gradient = {arrays.take<float>(stride), arrays.take<float>(stride), arrays.take<float>(stride)};
    targets = arrays.take<std::int32_t>(stride);
    cells = arrays.take<std::int64_t>(stride * (kMaxVoteBandRows + 1));
    touched = arrays.take<std::uint8_t>(stride * (kMaxVoteBandRows + 1));
    take_extended(strengths);
    take_extended(positions);
    filter = arrays.take<float>(filter_scratch_floats(input));
    bytes = arrays.bytes();
  }

  float* scanner;
  GradientRow gradient;
  std::int32_t* targets;  // The cells that one row of voters picks.
  // A band of rows, zero between uses, and one more row that takes the votes which miss the band.
  std::int64_t* cells;
  std::uint8_t* touched;  // 1 where a cell has had a vote.
  // One row of F, zero between uses, and a list of where it is not. Both have room for the border.
  float* strengths = nullptr;
  int* positions = nullptr;
  float* filter;
  std::size_t bytes;
};

}  // namespace fovea
