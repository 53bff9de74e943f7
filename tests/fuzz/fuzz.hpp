// Fuzz targets: one for each parser, run by fuzz_test and by libFuzzer (scripts/fuzz).
//
// A target only parses. It opens no socket, and no path outside scratch_folder().
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/image.hpp"

namespace fovea::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Throws Error if the parser refuses the input. Any other exception is a finding.
  void (*run)(std::string_view input);
  // Small inputs that it accepts.
  Inputs (*seeds)();
};

using Targets = std::vector<Target>;

Targets address_targets();
Targets camera_targets();
Targets config_targets();
Targets image_targets();
Targets model_targets();
Targets network_targets();
Targets recording_targets();
Targets text_targets();
Targets tracker_targets();
Targets viewer_targets();
// All of those. The first call turns logging off.
const Targets& all_targets();
// Throws UsageError with the nearest valid name.
const Target& find_target(std::string_view name);

// The message of the Error with which `action` refuses, if it does.
std::optional<std::string> refusal_of(const std::function<void()>& action);
// Throws std::logic_error, which is a finding, unless the invariant holds.
void require(bool holds, std::string_view invariant);

// This process's own, and removed when it exits.
const std::filesystem::path& scratch_folder();
// Replaces the one input file in that folder, and returns its path.
std::filesystem::path store(std::string_view bytes);
std::string load(const std::filesystem::path& path);
// Whether a setting with this text leads to no path outside the folder that it is relative to.
bool stays_inside(std::string_view text);

// None if the image is too large to fuzz with. Requires that its size is within the limits.
std::optional<Image> image_for(const ImageSpec& spec);
Image gradient(const ImageSpec& spec);

}  // namespace fovea::fuzz
