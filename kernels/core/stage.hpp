// The description of a kind of stage, and the registry of them all.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/operation.hpp"
#include "kernels/core/params.hpp"

namespace fovea {

// The formats a stage reads. The planner converts any other with the `gray` or the `rgb` stage.
enum class Reads : std::uint8_t {
  anything,
  gray,         // gray8, gray16, float32
  rgb,          // rgb8, bgr8, rgba8, bgra8
  gray_or_rgb,  // Either of those; YUV and Bayer become rgb8.
};

bool accepts(Reads reads, PixelFormat format);

struct StageInput {
  ImageSpec spec;
  std::string stage_name;
  Transform to_source;  // From the input's pixels, for findings.
};

// What a reference computes: exact values, not rounded but limited to the output type's range.
struct Expected {
  std::array<std::vector<double>, kMaxPlanes> planes;  // Rows without padding.
  Findings findings;
};

// A sample may differ from the reference by `levels` if the output is an integer type, and by
// `relative` times the largest magnitude in the input or the expected output if it is float.
// Among the findings, positions and sizes may differ by `pixels`, and scores by `relative` times
// their magnitude, or times 1 if that is more.
struct Tolerance {
  double levels = 0;
  double relative = 0;
  double pixels = 0;
};

struct StageType {
  std::string name;
  std::string help;
  std::vector<ParamSpec> params;
  Tolerance tolerance;

  Reads (*reads)(const Params&) = nullptr;
  // Optional. Rules that a ParamSpec cannot state; throws SettingError.
  void (*check)(const Params&) = nullptr;
  // Optional. True when the input is already what was asked for, whether or not reads() accepts it.
  bool (*does_nothing)(const ImageSpec& input, const Params&) = nullptr;
  // Throws UsageError when the parameters do not suit this input.
  std::unique_ptr<Operation> (*make)(const StageInput&, const Params&) = nullptr;
  // Slow and obvious. It shares no arithmetic with the CPU and GPU code. A detector, which has no
  // closed form, may have none: it is held to the CPU back end, and its own tests know the truth.
  Expected (*reference)(const ConstImageView& input, const Params&) = nullptr;
};

std::span<const StageType> stage_types();
// Throws SettingError with the nearest valid name.
const StageType& find_stage_type(std::string_view name);

}  // namespace fovea
