// Frames held in memory, and what a stage finds in them.
#pragma once

#include <memory>
#include <vector>

#include "daemon/sources/source.hpp"
#include "eval/scoring.hpp"
#include "pipeline/device_set.hpp"

namespace fovea::eval {

struct ClipFrame {
  FrameInfo info;
  Image image;
};

using Clip = std::vector<ClipFrame>;

struct Observation {
  std::vector<Table> tables;  // The stage's.
  // What the stream's thread spent on the frame: on a CPU device with one thread, the whole cost.
  double cpu_seconds = 0;
};

// Every frame of a source. Throws Error if one is lost.
Clip read_clip(const SourceSpec& source);

// Runs the clip through a new stream with this one stage, as consecutive frames.
// Throws Error if a frame fails.
std::vector<Observation> observe(const Clip& clip, const StageSpec& stage,
                                 const std::shared_ptr<Device>& device);

// The pupil that the stage finds in each frame.
PupilTrack track_pupil(const Clip& clip, const std::shared_ptr<Device>& device,
                       const StageSpec& stage = {"pupil"});

// The processor time that the calling thread has used, which other programs do not add to.
double thread_cpu_seconds();

}  // namespace fovea::eval
