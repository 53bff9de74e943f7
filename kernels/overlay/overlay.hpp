// The `overlay` stage: what its operation, its CPU code and its reference share.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/stage.hpp"
#include "kernels/overlay/marks.hpp"

namespace fovea {

enum class OverlayContrast : std::uint8_t { automatic, stretch, none };

// A stretch looks at a grid of at most this many pixels a side.
constexpr int kContrastGridSide = 128;
// One in this many of the grid's samples may lie beyond each end of the range.
constexpr int kSamplesPerOutlier = 500;
constexpr int kRgbChannels = 3;

// Needs kStretchScratchBytes of shared scratch.
void stretch_on_cpu(const CpuRun& run);
constexpr std::size_t kStretchScratchBytes =
    sizeof(float) * kRgbChannels * kContrastGridSide * kContrastGridSide;

// Draws on run.output, each mark over those before it.
void draw_on_cpu(const CpuRun& run, std::span<const Mark> marks);

// The picture alone, since a reference is given no findings.
Expected overlay_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
