// Pictures with their ground truth. They need no stream, so tests and benchmarks use them too.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/core/geometry.hpp"
#include "kernels/core/image.hpp"
#include "kernels/pupil/tables.hpp"

namespace fovea {

// What a scene has drawn.
struct Truth : Eye {
  std::vector<Spot> spots;
  std::vector<OrientedEllipse> animals;
  Point gaze_deg;  // An eye's azimuth and elevation from the camera's axis: to the right, and down.
};

// A frame depends only on the settings and its id. One thread at a time may paint.
class Scene {
 public:
  virtual ~Scene() = default;
  virtual ImageSpec spec() const = 0;
  // Fills `image`, which has spec() and any strides, and returns what is in it.
  virtual Truth paint(std::uint64_t frame_id, const ImageView& image) = 0;
};

struct SceneSettings {
  int width = 640;
  int height = 480;
  double fps = 30;
  std::uint64_t seed = 1;

  double seconds_at(std::uint64_t frame_id) const { return static_cast<double>(frame_id) / fps; }
};

// In seconds. One blink must end before the next begins.
constexpr double kMinBlinkInterval = 0.5;

struct EyeSettings {
  SceneSettings scene;
  double pupil_size = 0.33;     // Its mean radius, as a share of the iris's.
  double blink_interval_s = 4;  // 0: it never blinks.
  int reflections = 2;
  double blur = 0.8;  // The standard deviation of the blur across an edge, in pixels.
  double noise = 3;   // Standard deviation, in levels.
  // If there are any, it looks at these in turn, again and again. They are as Truth::gaze_deg.
  std::vector<Point> targets_deg;
  double target_interval_s = 1.5;
  double reaction_time_s = 0.2;  // From a target's appearance to the saccade.
  Point slip_px;                 // How far the whole picture moves at `slip_time_s`.
  double slip_time_s = 0;
};

// An eye under near-infrared light, in gray8. The truth is the pupil, whose confidence is the share
// of its area that the lids leave visible, and the reflections. Below half there is no pupil.
std::unique_ptr<Scene> make_eye_scene(const EyeSettings& settings);

// Levels are in the format's own units. What is left out is chosen to suit the other settings.
struct SpotsSettings {
  SceneSettings scene;
  PixelFormat format = PixelFormat::gray8;  // Or gray16.
  int count = 24;
  bool dark = false;
  double speed = 20;  // Pixels per second, at most.
  std::optional<double> sigma;
  std::optional<double> peak;  // How far a spot's centre lies from the background.
  std::optional<double> background;
  std::optional<double> noise;
};

// Throws SettingError if the spots cannot be kept apart, or their levels do not fit the format.
void check_spots(const SpotsSettings& settings);
// Gaussian spots that drift and never meet. The truth lists them in the same order in every frame,
// with sigma times the square root of 2 as the radius and the peak as the score.
std::unique_ptr<Scene> make_spots_scene(const SpotsSettings& settings);

struct ArenaSettings {
  SceneSettings scene;
  int animals = 2;
  bool dark = true;
  double length = 0;    // An animal's, in pixels. 0: to suit the frame.
  double speed = 2;     // The mean, in body lengths per second.
  double drift = 0.15;  // By what share the light rises and falls.
  double noise = 4;     // Standard deviation, in levels.
};

// Oblong animals in an open field, seen from above, in gray8. They walk, rest and pass over each
// other. The truth lists them in the same order in every frame.
std::unique_ptr<Scene> make_arena_scene(const ArenaSettings& settings);

struct BarsSettings {
  SceneSettings scene;
  PixelFormat format = PixelFormat::rgb8;
  ColorMatrix matrix = ColorMatrix::bt601;
  ColorRange range = ColorRange::limited;
  int speed = 2;  // Pixels per frame.
};

// Eight full-strength colour bars that move left, above a grey ramp that stands still.
std::unique_ptr<Scene> make_bars_scene(const BarsSettings& settings);

}  // namespace fovea
