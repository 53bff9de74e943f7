#pragma once

#include <chrono>
#include <string_view>

namespace fovea {

// A stage's name has no brackets, so these are never one.
inline constexpr std::string_view kUploadStep = "(upload)";
inline constexpr std::string_view kDownloadStep = "(download)";

// How long one part of a frame's work took, until the device had finished it.
struct StepTime {
  // A stage, a fused chain such as "gaussian+sobel", an inserted conversion, or a transfer.
  std::string_view name;
  std::chrono::nanoseconds time{};
};

}  // namespace fovea
