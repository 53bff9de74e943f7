// The host's side of long_filter.cl: filters of any length on a GPU, one pass to a kernel.
#pragma once

#include <array>
#include <span>

#include "kernels/separable/separable.hpp"

namespace fovea {

// The kernels below. The column pass reads `input` samples, and the row pass writes `output` ones.
GpuProgram long_filter_program(PixelFormat input, PixelFormat output);

// Puts the taps of some filters into a recipe, and describes the launches that use them.
class LongFilters {
 public:
  LongFilters(std::span<const SeparableFilter> filters, const ImageSpec& input, GpuProgram program,
              GpuRecipe& recipe);

  // The first filter's columns, into floats.
  GpuLaunch columns(BufferId in, BufferId out, const FilterShape& shape) const;
  // The rows of one float image for each filter.
  GpuLaunch rows(BufferId in, BufferId out, const FilterShape& shape) const;

 private:
  GpuProgram program_;
  ImageSpec input_;
  int count_;
  BufferId filters_;
  BufferId taps_;
};

}  // namespace fovea
