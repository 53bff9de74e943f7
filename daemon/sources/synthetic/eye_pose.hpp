// Where the parts of the synthetic eye are at a given moment. Lengths are in scene units: the
// origin is the frame's centre, y points down, and a 4:3 frame is 2 units high.
#pragma once

#include <vector>

#include "daemon/sources/synthetic/scene.hpp"
#include "kernels/core/geometry.hpp"

namespace fovea {

constexpr double kEyeHalfWidth = 1.08;
constexpr double kIrisRadius = 0.40;
constexpr double kReflectionRadius = 0.019;

// The margins of the lids, from corner to corner. Beyond the corners they are one line.
struct Lids {
  double closure = 0;  // 0 is open, 1 is shut.
  double droop = 0;    // The upper lid follows the gaze down.

  double upper(double x) const;
  double lower(double x) const;
  bool show(Point point) const { return point.y > upper(point.x) && point.y < lower(point.x); }
};

struct EyePose {
  Point gaze_deg;
  Point centre;            // Of the pupil and the iris.
  Point minor_axis{0, 1};  // The unit vector along which they are foreshortened.
  double foreshortening = 1;
  double pupil_radius = 0;
  Lids lids;
  std::vector<Point> reflections;

  // The share of the pupil's area that lies between the lids.
  double visible_share() const;
  // A point of the pupil, at `angle` from its minor axis. `radius` is 1 on the outline.
  Point pupil_point(double angle, double radius) const;
};

EyePose eye_pose_at(const EyeSettings& settings, double seconds);

}  // namespace fovea
