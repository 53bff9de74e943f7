#pragma once

#include "kernels/background/portable.hpp"

namespace fovea::background {

// A frame, the model, and the working memory.
struct Buffers {
  const uchar* in = nullptr;
  Scene* scene = nullptr;
  Cell* cells = nullptr;
  Outlines* outlines = nullptr;
  uint64* held = nullptr;
  uchar* levels = nullptr;
  Survey* survey = nullptr;
  Cell* cells_before = nullptr;
  PatchSums* patches = nullptr;
  uint64* outliers = nullptr;
};

// What compare_with_model in compare.cl does, for a row of cells. The survey is complete.
void compare_cell_row(const Buffers& buffers, int row, const Settings& settings);

}  // namespace fovea::background
