// The `median` stage. Its kernels compare unsigned keys: an integer sample is its own key, and a
// float's keeps its order, with -0 below 0 and every NaN as one key above infinity.
#pragma once

#include "kernels/core/stage.hpp"
#include "kernels/median/network.hpp"

namespace fovea {

constexpr int kMaxMedianSize = 11;
constexpr int kMedianTileRows = 8;

struct Median {
  int size = 0;
  MedianNetwork network;  // For kMedianTileRows rows.
};

CpuScratch median_scratch(const ImageSpec& spec, const Median& median);
void median_on_cpu(const CpuRun& run, const Median& median);
GpuRecipe median_recipe(const Median& median, const GpuTarget& target);
Expected median_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
