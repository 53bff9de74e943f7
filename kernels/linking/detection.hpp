// What a stage hands to the linker.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/geometry.hpp"

namespace fovea::linking {

// In the pixels of the stage's input.
struct Detection {
  // A round thing has a = b = its radius, and a box half its sides. The centre lies in the frame.
  OrientedEllipse shape;
  double area = 0;        // In pixels. Optional: 0 stands for the ellipse's.
  int class_index = 0;    // Only detections of one class are linked.
  std::uint64_t id = 0;   // Set by the linker, counting from 1.
  double brightness = 0;  // Optional, in any unit: it helps to tell objects apart.
};

// What a stage knows about its detections before any frame.
struct Scene {
  int width = 0;
  int height = 0;
  std::size_t max_detections = 0;  // In a frame.
  // Whether objects that touch become one detection that covers them all, as blobs do.
  bool objects_merge = false;
  // How far a centre strays from frame to frame however the object moves, as a share of its size. A
  // detector's box does so as limbs swing, and as parts are hidden.
  double place_jitter = 0;
};

}  // namespace fovea::linking
