#include "kernels/linking/assignment.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "kernels/core/random.hpp"

namespace fovea::linking {
namespace {

constexpr int kSide = 7;
using Gains = std::array<std::array<double, kSide>, kSide>;

double largest_sum(const Gains& gains, int row, unsigned taken) {
  if (row == kSide) return 0;
  double best = largest_sum(gains, row + 1, taken);
  for (int column = 0; column < kSide; ++column) {
    if (gains[row][column] <= 0 || (taken >> column & 1) != 0) continue;
    best = std::max(best, gains[row][column] + largest_sum(gains, row + 1, taken | 1U << column));
  }
  return best;
}

TEST(Assignment, FindsTheSumThatTryingEverythingFinds) {
  Assignment assignment(kSide, kSide);
  for (int seed = 0; seed < 500; ++seed) {
    Random random(seed);
    Gains gains;
    assignment.begin(kSide, kSide);
    for (auto& row : gains) {
      for (int column = 0; column < kSide; ++column) {
        // Whole numbers, for ties.
        row[column] = static_cast<double>(random.below(20)) - seed % 16;
        assignment.add_candidate(column, row[column]);
      }
      assignment.end_row();
    }
    double sum = 0;
    std::array<int, kSide> uses{};
    int row = 0;
    for (const int column : assignment.solve()) {
      if (column >= 0) {
        sum += gains[row][column];
        ASSERT_EQ(++uses[column], 1) << seed;
      }
      ++row;
    }
    ASSERT_EQ(sum, largest_sum(gains, 0, 0)) << seed;
  }
}

}  // namespace
}  // namespace fovea::linking
