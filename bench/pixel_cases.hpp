// The cases of `median` and `in_range`, and what their peers need to know of them.
#pragma once

#include <array>
#include <vector>

#include "bench/kernel_cases.hpp"

namespace fovea::bench {

// Task::hsv_range: hue in degrees, saturation and value from 0 to 255. Each limit lies halfway
// between two of OpenCV's levels.
constexpr std::array<double, 3> kHsvLow{79, 99.5, 49.5};
constexpr std::array<double, 3> kHsvHigh{201, 255, 240.5};

// Task::level_range, in every channel.
inline double lowest_level(const ImageSpec& spec) { return spec.white() > 1 ? 60 : 0.25; }
inline double highest_level(const ImageSpec& spec) { return spec.white() - lowest_level(spec); }

// They have no size yet.
std::vector<KernelCase> pixel_cases();

std::vector<Peer> opencv_medians(const PeerJob& job);
std::vector<Peer> opencv_range_masks(const PeerJob& job);

}  // namespace fovea::bench
