#include "kernels/gaze/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"

namespace fovea::gaze {

Request read_request(const Params& params) {
  Request request{.collects = params.integer("collect"),
                  .validates = params.integer("validate"),
                  .drops = params.integer("drop") > 0,
                  .resets = params.integer("reset") > 0,
                  .target = params.list("target")};
  if (request.target.size() != 2) {
    throw SettingError("target", "gaze: 'target' must be two numbers, such as [10, -5]");
  }
  if ((request.collects > 0 && request.validates > 0) ||
      (request.drops && request.needs_samples())) {
    throw SettingError("",
                       "gaze: 'collect', 'validate' and 'drop' work one at a time; wait until the "
                       "one under way is back at 0, or set it to 0");
  }
  if (params.number("timeout_ms") <= params.number("settle_ms") + params.number("sample_ms")) {
    throw SettingError("timeout_ms",
                       "gaze: 'timeout_ms' must be more than 'settle_ms' plus 'sample_ms'");
  }
  return request;
}

std::vector<Target> remaining_targets(const Params& params, const Request& request) {
  std::vector<Target> targets = parse_targets(params.text("calibration"));
  if (request.resets) return {};
  const Target named = request.target_with({});
  const auto is_there = [&](const Target& target) { return is_same(target.place, named.place); };
  if (request.drops && std::erase_if(targets, is_there) == 0) {
    throw SettingError("drop", fmt::format("gaze: the calibration has no target at ({}, {})",
                                           named.place.x, named.place.y));
  }
  const auto is_replaced = [&](const Target& target) { return named.replaces(target); };
  if (request.needs_samples() && targets.size() == kMaxTargets &&
      std::ranges::none_of(targets, is_replaced)) {
    throw SettingError(
        "target", fmt::format("gaze: a calibration has at most {} targets; drop one", kMaxTargets));
  }
  return targets;
}

}  // namespace fovea::gaze
