// The `yuv420` stage: RGB orders to I420 or NV12.
#pragma once

#include <cstdint>

#include "kernels/color/weights.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {

enum class Yuv420Layout : std::uint8_t { i420, nv12 };

void yuv420_on_cpu(const CpuRun& run, const RgbToYuv& weights);
Expected yuv420_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
