// What stages learn from a frame. All coordinates are source pixels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fovea {

struct Extremum {
  double x = 0;
  double y = 0;
  double value = 0;
};

// The lowest and highest value of a stage's map. Among equals, the first in row order wins.
struct Extrema {
  std::string stage;
  Extremum minimum;
  Extremum maximum;
};

// The state of an n-body simulation after one frame's steps.
struct Bodies {
  std::span<const float> positions;  // x, y, z of each body. Valid while the result is published.
  double total_energy = 0;
  double time = 0;
  std::uint64_t step = 0;
  // A rendered body lies at the frame's centre plus (x, y) times this.
  double pixels_per_unit = 0;
};

struct Pupil {
  double x = 0;
  double y = 0;
  double a = 0;  // Semi-axes, a >= b.
  double b = 0;
  double angle_deg = 0;  // Of the major axis, from +x towards +y, in [0, 180).
  double confidence = 0;
};

struct Spot {
  double x = 0;
  double y = 0;
  double radius = 0;
  double score = 0;
  std::uint64_t id = 0;  // Stays with a spot from frame to frame, counting from 1; 0 for none.
};

struct Findings {
  std::vector<Extrema> extrema;
  std::optional<Bodies> bodies;
  std::optional<Pupil> pupil;
  std::vector<Spot> reflections;
  std::vector<Spot> spots;
  bool spots_truncated = false;  // A limit left some out.

  // Keeps the vectors' capacity, so a running stream does not allocate.
  void clear() {
    extrema.clear();
    bodies.reset();
    pupil.reset();
    reflections.clear();
    spots.clear();
    spots_truncated = false;
  }
};

}  // namespace fovea
