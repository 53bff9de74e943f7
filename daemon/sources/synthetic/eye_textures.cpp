#include "daemon/sources/synthetic/eye_textures.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "daemon/sources/synthetic/eye_pose.hpp"
#include "kernels/core/random.hpp"

namespace fovea {
namespace {

constexpr std::uint64_t kMottlePurpose = 10;
constexpr int kRadius = 127;  // Of the iris's texture, in its own pixels.
constexpr int kSide = 2 * kRadius + 2;

double smooth_step(double from, double to, double value) {
  const double t = std::clamp((value - from) / (to - from), 0.0, 1.0);
  return t * t * (3 - 2 * t);
}

// 1 at a distance of 0, fading to 0 at `width`.
double bump(double distance, double width) { return smooth_step(width, 0, std::abs(distance)); }

// Smooth random values from -1 to 1, with features about one unit across.
class Mottle {
 public:
  static constexpr int kPeriod = 128;

  explicit Mottle(std::uint64_t seed) : knots_(std::size_t{kPeriod} * kPeriod) {
    Random random(seed, kMottlePurpose);
    for (double& knot : knots_) knot = random.uniform(-1, 1);
  }

  // It repeats along x after `period_x`, a power of two up to kPeriod.
  double at(double x, double y, int period_x = kPeriod) const {
    const int column = static_cast<int>(std::floor(x));
    const int row = static_cast<int>(std::floor(y));
    const double across = smooth_step(0, 1, x - column);
    const auto along_row = [&](int index) {
      const double* knots = &knots_[static_cast<std::size_t>(index & (kPeriod - 1)) * kPeriod];
      const double left = knots[column & (period_x - 1)];
      return left + across * (knots[(column + 1) & (period_x - 1)] - left);
    };
    const double top = along_row(row);
    return top + smooth_step(0, 1, y - row) * (along_row(row + 1) - top);
  }

 private:
  std::vector<double> knots_;
};

double skin_level(const Mottle& mottle, Point p) {
  const Lids open;
  const double above = open.upper(p.x * 0.85) - p.y;
  const double below = p.y - open.lower(p.x * 0.85);
  const double near_eye = bump(p.x, 1.7);

  const double lamp = 186 / (1 + 0.16 * (p.x - 0.15) * (p.x - 0.15) + 0.2 * p.y * p.y);
  const double socket = 0.24 * bump(std::hypot(p.x + 1.12, 0.8 * (p.y - 0.02)), 0.62) +
                        0.12 * bump(std::hypot(p.x - 1.14, p.y), 0.42);
  const double wander = 0.012 * mottle.at(3 * p.x, 40 + 3 * p.y);
  const double crease = 0.27 * bump(above - 0.2 + wander, 0.035) + 0.17 * bump(above - 0.2, 0.2) +
                        0.07 * bump(below - 0.17 + wander, 0.035) + 0.09 * bump(below - 0.27, 0.22);
  // Fine wrinkles follow the lids.
  const double contour = std::lerp(above, -below, smooth_step(-0.1, 0.3, p.y));
  const double wrinkles = 0.035 * mottle.at(5 * p.x + 20, 48 * contour);
  const double pores = 0.025 * mottle.at(6 * p.x + 3 * p.y, 6 * p.y - 3 * p.x) +
                       0.022 * mottle.at(57 * p.x + 33 * p.y, 57 * p.y - 33 * p.x);
  return lamp * (1 - socket) * (1 + near_eye * (wrinkles - crease) + pores);
}

double iris_level(const Mottle& mottle, double radius, double turns) {
  // From 0 at the pupil to 1 at the outer edge.
  const double out = (radius - IrisTexture::kInnerRadius) / (1 - IrisTexture::kInnerRadius);
  const auto pattern = [&](int around, double outward) {
    return mottle.at(turns * around, around + out * outward, around);
  };
  const double bend = 0.004 * pattern(16, 4);
  const double fibres = 13 * mottle.at((turns + bend) * 128, out * 2.5) + 8 * pattern(64, 4);
  const double from_collarette = out - 0.36 - 0.08 * pattern(16, 0);
  const double collarette = 17 * bump(from_collarette, 0.13);
  const double crypts =
      -26 * smooth_step(0.35, 0.85, pattern(32, 5)) * bump(from_collarette - 0.14, 0.36);
  const double furrows = -7 * bump(out - 0.76 - 0.03 * pattern(8, 0), 0.04);
  const double limbus = -26 * smooth_step(0.72, 1, out);
  return IrisTexture::kInnerLevel +
         smooth_step(0.07, 0.26, out) * (8 + fibres + collarette + crypts + furrows + limbus);
}

}  // namespace

EyeFraming::EyeFraming(const SceneSettings& scene, Point shift_px)
    : origin{(scene.width - 1) / 2.0 + shift_px.x, (scene.height - 1) / 2.0 + shift_px.y},
      scale(std::min(1.0 * scene.height, 0.75 * scene.width) / 2) {}

Image paint_skin(const SceneSettings& scene, const EyeFraming& framing) {
  const Mottle mottle(scene.seed);
  Image skin({PixelFormat::gray8, scene.width, scene.height});
  for (int y = 0; y < scene.height; ++y) {
    std::uint8_t* row = skin.view().row(y);
    for (int x = 0; x < scene.width; ++x) {
      row[x] = static_cast<std::uint8_t>(skin_level(mottle, framing.to_scene({1.0 * x, 1.0 * y})));
    }
  }
  return skin;
}

IrisTexture::IrisTexture(std::uint64_t seed) {
  const Mottle mottle(seed);
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const double u = 1.0 * column / kRadius - 1;
      const double v = 1.0 * row / kRadius - 1;
      const double turns = std::atan2(v, u) / (2 * std::numbers::pi);
      levels_.push_back(static_cast<float>(iris_level(mottle, std::hypot(u, v), turns)));
    }
  }
}

// Only the middle loop cannot be vectorised.
PaintBlock IrisTexture::at(const PaintBlock& u, const PaintBlock& v) const {
  std::array<int, kPaintBlock> index;
  PaintBlock across;
  PaintBlock down;
  for (int i = 0; i < kPaintBlock; ++i) {
    const float x = (u[i] + 1) * kRadius;
    const float y = (v[i] + 1) * kRadius;
    const int column = static_cast<int>(x);
    const int row = static_cast<int>(y);
    index[i] = row * kSide + column;
    across[i] = x - static_cast<float>(column);
    down[i] = y - static_cast<float>(row);
  }
  std::array<std::array<float, 2>, kPaintBlock> above;
  std::array<std::array<float, 2>, kPaintBlock> below;
  for (int i = 0; i < kPaintBlock; ++i) {
    std::memcpy(&above[i], &levels_[index[i]], sizeof(above[i]));
    std::memcpy(&below[i], &levels_[index[i] + kSide], sizeof(below[i]));
  }
  PaintBlock levels;
  for (int i = 0; i < kPaintBlock; ++i) {
    const float top = above[i][0] + across[i] * (above[i][1] - above[i][0]);
    const float bottom = below[i][0] + across[i] * (below[i][1] - below[i][0]);
    levels[i] = top + down[i] * (bottom - top);
  }
  return levels;
}

}  // namespace fovea
