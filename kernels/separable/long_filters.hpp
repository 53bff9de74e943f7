// The host's side of long_filter.cl: filters of any length on a GPU, one pass to a kernel.
#pragma once

#include <array>
#include <span>

#include "kernels/separable/separable.hpp"

namespace fovea {

// A GPU filter program's files and formats: the helpers that all share, then `file`.
GpuProgram filter_program(const char* file, PixelFormat input, PixelFormat output);

// Puts the taps of some filters into a recipe, and describes the launches that use them.
class LongFilters {
 public:
  // The column pass reads samples of `input`'s format, and the row pass writes those of `output`.
  LongFilters(std::span<const SeparableFilter> filters, const ImageSpec& input, PixelFormat output,
              GpuRecipe& recipe);

  // The first filter's columns, into floats.
  GpuLaunch columns(BufferId in, BufferId out, const FilterShape& shape) const;
  // The rows of one float image for each filter.
  GpuLaunch rows(BufferId in, BufferId out, const FilterShape& shape) const;

  // Kernels from `file` join the program. They may call add_column_sums() from a launch shaped
  // like that of columns().
  void add_file(const char* file) { program_.files.emplace_back(file); }

 private:
  GpuProgram program_;
  ImageSpec input_;
  int count_;
  BufferId filters_;
  BufferId taps_;
};

}  // namespace fovea
