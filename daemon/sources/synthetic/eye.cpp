// Paints the eye row by row, from the back to the front: sclera, iris and pupil, reflections, lids.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "daemon/sources/synthetic/eye_pose.hpp"
#include "daemon/sources/synthetic/eye_textures.hpp"
#include "daemon/sources/synthetic/scene.hpp"
#include "daemon/sources/synthetic/sensor.hpp"
#include "kernels/core/random.hpp"

namespace fovea {
namespace {

constexpr float kPupilLevel = 20;
constexpr float kReflectionLevel = 255;
constexpr double kMinVisibleShare = 0.5;
constexpr std::uint64_t kLashPurpose = 20;

// Widths in scene units.
constexpr double kLimbusWidth = 0.022;
constexpr double kLidShadowWidth = 0.13;
constexpr double kLashLineWidth = 0.045;
constexpr double kLowerRimWidth = 0.03;

float mix(float from, float to, float share) { return from + share * (to - from); }

// A clamp without comparisons, which would keep the loops that use it from being vectorised.
float within_one(float value) { return (std::abs(value + 1) - std::abs(value - 1)) / 2; }

// 0 up to -1 and 1 from +1. It is symmetric, so the halfway level lies exactly on the edge.
float soft_edge(float inside) {
  const float t = within_one(inside);
  return 0.5F + t * (0.75F - 0.25F * t * t);
}

// 1 at 0, fading to 0 at 1.
float fade(float distance) {
  const float rest = 1 - std::abs(distance);
  return rest * (rest + std::abs(rest)) / 2;
}

// The first and the end index of the pixels within `reach` of `centre`.
std::pair<int, int> pixels_near(double centre, double reach, int size) {
  return {std::max(0, static_cast<int>(std::ceil(centre - reach))),
          std::min(size, static_cast<int>(std::floor(centre + reach)) + 1)};
}

// What varies across the frame but not down it, for a block of columns. Lids are in pixels.
struct Columns {
  PaintBlock upper_lid{};
  PaintBlock lower_lid{};
  PaintBlock presence{};  // The lids' margins fade out beyond the corners.
  float top = 0;          // Rows outside top and bottom are plain skin.
  float bottom = 0;
};

struct Lash {
  double root_x = 0;
  double length = 0;
  double lean = 0;
  bool upper = false;
};

std::vector<Lash> grow_lashes(std::uint64_t seed) {
  constexpr int kUpperLashes = 80;
  constexpr int kLowerLashes = 40;
  Random random(seed, kLashPurpose);
  std::vector<Lash> lashes;
  for (const bool upper : {true, false}) {
    const int count = upper ? kUpperLashes : kLowerLashes;
    for (int i = 0; i < count; ++i) {
      const double along = -0.75 + 1.7 * (i + random.uniform(-0.5, 1.5)) / count;
      const double longest = (upper ? 0.21 : 0.11) * (1 - 0.5 * along * along);
      lashes.push_back({along * kEyeHalfWidth, longest * random.uniform(0.55, 1),
                        0.15 + 0.95 * along + 0.14 * random.normal(), upper});
    }
  }
  return lashes;
}

class EyeScene : public Scene {
 public:
  EyeScene(const EyeSettings& settings, Point shift_px)
      : settings_(settings),
        framing_(settings.scene, shift_px),
        // The slope of soft_edge() is a parabola, whose standard deviation is 1 / sqrt(5).
        edge_width_(static_cast<float>(settings.blur * std::sqrt(5.0))),
        sensor_(settings.scene.width, settings.noise, settings.scene.seed),
        skin_(paint_skin(settings.scene, framing_)),
        iris_(settings.scene.seed),
        lashes_(grow_lashes(settings.scene.seed)),
        columns_(divide_up(settings.scene.width, kPaintBlock)),
        row_(sensor_.make_row()),
        eyeball_(row_) {
    for (int x = 0; x < std::ssize(row_); ++x) {
      const auto along = static_cast<float>(framing_.to_scene({1.0 * x, 0}).x / kEyeHalfWidth);
      const float caruncle = soft_edge((-0.86F - along) / 0.04F);
      sclera_.push_back(mix(std::max(208 - 78 * along * along, 0.F), 118, caruncle));
      columns_[x / kPaintBlock].presence[x % kPaintBlock] =
          soft_edge((1.02F - std::abs(along)) / 0.09F);
    }
  }

  ImageSpec spec() const override { return skin_.spec(); }

  Truth paint(std::uint64_t frame_id, const ImageView& image) override {
    const EyePose pose = eye_pose_at(settings_, settings_.scene.seconds_at(frame_id));
    place_columns(pose.lids);
    for (int y = 0; y < image.spec.height; ++y) {
      paint_skin_row(y);
      const auto crosses_eye = [row = static_cast<float>(y)](const Columns& block) {
        return row >= block.top && row <= block.bottom;
      };
      if (std::ranges::any_of(columns_, crosses_eye)) {
        eyeball_ = sclera_;
        paint_iris_row(pose, y);
        for (const Point& reflection : pose.reflections) paint_reflection_row(reflection, y);
        for (std::size_t block = 0; block < columns_.size(); ++block) {
          if (crosses_eye(columns_[block])) paint_lids(block, y);
        }
      }
      sensor_.expose(row_, frame_id, y, image);
    }
    for (const Lash& lash : lashes_) paint_lash(lash, pose.lids, image);
    return truth_of(pose);
  }

 private:
  float pixels(double units) const { return static_cast<float>(units * framing_.scale); }

  void place_columns(const Lids& lids) {
    const float reach = pixels(kLashLineWidth) + edge_width_;
    int x = 0;
    for (Columns& block : columns_) {
      for (int i = 0; i < kPaintBlock; ++i, ++x) {
        const double at = framing_.to_scene({1.0 * x, 0}).x;
        block.upper_lid[i] = static_cast<float>(framing_.to_pixels({at, lids.upper(at)}).y);
        block.lower_lid[i] = static_cast<float>(framing_.to_pixels({at, lids.lower(at)}).y);
      }
      block.top = std::ranges::min(block.upper_lid) - reach;
      block.bottom = std::ranges::max(block.lower_lid) + reach;
    }
  }

  void paint_skin_row(int y) {
    const std::uint8_t* skin = skin_.view().row(y);
    for (std::size_t x = 0; x < row_.size(); x += kPaintBlock) {
      std::array<std::uint8_t, kPaintBlock> block;
      std::copy_n(skin + x, kPaintBlock, block.begin());
      for (int i = 0; i < kPaintBlock; ++i) row_[x + i] = block[i];
    }
  }

  float limbus_width() const { return pixels(kLimbusWidth) + edge_width_; }

  void paint_iris_row(const EyePose& pose, int y) {
    const Point centre = framing_.to_pixels(pose.centre);
    const double reach = pixels(kIrisRadius) + limbus_width();
    const double dy = y - centre.y;
    if (std::abs(dy) >= reach) return;
    const auto [first, end] =
        pixels_near(centre.x, std::sqrt(reach * reach - dy * dy), settings_.scene.width);
    for (int x = first - first % kPaintBlock; x < end; x += kPaintBlock) {
      paint_iris(pose, static_cast<float>(x - centre.x), static_cast<float>(dy), &eyeball_[x]);
    }
  }

  // One block, which starts at (left, dy) from the pupil's centre.
  void paint_iris(const EyePose& pose, float left, float dy, float* eyeball) const {
    const float iris_radius = pixels(kIrisRadius);
    const float pupil_radius = pixels(pose.pupil_radius);
    const float per_limbus = 1 / limbus_width();
    const auto axis_x = static_cast<float>(pose.minor_axis.x);
    const auto axis_y = static_cast<float>(pose.minor_axis.y);
    const auto stretch = static_cast<float>(1 / pose.foreshortening);
    // The iris's tissue is squeezed between the pupil and the limbus as the pupil dilates.
    const float squeeze = (1 - IrisTexture::kInnerRadius) / (iris_radius - pupil_radius);

    PaintBlock texture_u;
    PaintBlock texture_v;
    PaintBlock outside_pupil;
    PaintBlock inside_iris;
    for (int i = 0; i < kPaintBlock; ++i) {
      // (u, v) is the point on the iris as seen from the front, where the ellipses are circles.
      const float dx = left + static_cast<float>(i);
      const float minor = dx * axis_x + dy * axis_y;
      const float u = dx + (stretch - 1) * minor * axis_x;
      const float v = dy + (stretch - 1) * minor * axis_y;
      const float radius = std::sqrt(u * u + v * v + 1e-6F);
      const float per_radius = 1 / radius;
      const float tissue =
          within_one(IrisTexture::kInnerRadius + (radius - pupil_radius) * squeeze);
      texture_u[i] = u * per_radius * tissue;
      texture_v[i] = v * per_radius * tissue;
      // Dividing by the radius's gradient gives the distance to the ellipse in the image.
      const float cosine = minor * stretch * per_radius;
      const float gradient = std::sqrt(1 + (stretch * stretch - 1) * cosine * cosine);
      outside_pupil[i] = soft_edge((radius - pupil_radius) / (gradient * edge_width_));
      inside_iris[i] = soft_edge((iris_radius - radius) * per_limbus);
    }
    const PaintBlock levels = iris_.at(texture_u, texture_v);
    for (int i = 0; i < kPaintBlock; ++i) {
      eyeball[i] = mix(eyeball[i], mix(kPupilLevel, levels[i], outside_pupil[i]), inside_iris[i]);
    }
  }

  void paint_reflection_row(Point reflection, int y) {
    const Point centre = framing_.to_pixels(reflection);
    const float radius = pixels(kReflectionRadius);
    const double dy = y - centre.y;
    if (std::abs(dy) >= radius + edge_width_) return;
    const auto [first, end] = pixels_near(centre.x, radius + edge_width_, settings_.scene.width);
    for (int x = first; x < end; ++x) {
      const auto distance =
          static_cast<float>(std::sqrt((x - centre.x) * (x - centre.x) + dy * dy));
      eyeball_[x] =
          mix(eyeball_[x], kReflectionLevel, soft_edge((radius - distance) / edge_width_));
    }
  }

  void paint_lids(std::size_t block, int y) {
    const float per_edge = 1 / edge_width_;
    const float per_shadow = 1 / pixels(kLidShadowWidth);
    const float per_lash_line = 1 / pixels(kLashLineWidth);
    const float per_rim = 1 / pixels(kLowerRimWidth);
    const Columns& columns = columns_[block];
    float* skin = &row_[block * kPaintBlock];
    const float* eyeball = &eyeball_[block * kPaintBlock];
    PaintBlock levels;
    for (int i = 0; i < kPaintBlock; ++i) {
      const float below_upper = static_cast<float>(y) - columns.upper_lid[i];
      const float above_lower = columns.lower_lid[i] - static_cast<float>(y);
      const float open = soft_edge(below_upper * per_edge) - soft_edge(-above_lower * per_edge);
      const float shadow =
          0.45F * fade(below_upper * per_shadow) + 0.25F * fade(above_lower * per_rim);
      const float margins =
          0.7F * fade(below_upper * per_lash_line) - 0.1F * fade(above_lower * per_rim + 0.5F);
      levels[i] =
          mix(skin[i] * (1 - columns.presence[i] * margins), eyeball[i] * (1 - shadow), open);
    }
    std::ranges::copy(levels, skin);
  }

  // A tapering curve of soft dabs. Upper lashes turn downwards as the lid closes.
  void paint_lash(const Lash& lash, const Lids& lids, const ImageView& image) const {
    const double root_y =
        lash.upper ? lids.upper(lash.root_x) - 0.01 : lids.lower(lash.root_x) + 0.03;
    const double drop = lash.upper ? 1.7 * lids.closure - 0.8 : 0.9;
    const float thickness = pixels(lash.upper ? 0.0065 : 0.003);
    const float dab_radius = std::max(thickness, 1.2F);
    const float darkness = 0.55F * thickness / dab_radius;
    const int dabs = 1 + static_cast<int>(1.5F * pixels(lash.length) / dab_radius);
    for (int dab = 0; dab < dabs; ++dab) {
      const double t = 1.0 * dab / dabs;
      const Point centre =
          framing_.to_pixels({lash.root_x + lash.length * lash.lean * t * (1.2 - 0.45 * t),
                              root_y + lash.length * drop * t * (0.45 + 0.55 * t)});
      darken(image, centre, dab_radius, darkness * static_cast<float>(1 - 0.85 * t));
    }
  }

  static void darken(const ImageView& image, Point centre, float radius, float darkness) {
    const auto [top, bottom] = pixels_near(centre.y, radius, image.spec.height);
    const auto [left, right] = pixels_near(centre.x, radius, image.spec.width);
    for (int y = top; y < bottom; ++y) {
      std::uint8_t* row = image.row(y);
      for (int x = left; x < right; ++x) {
        const double squared = (x - centre.x) * (x - centre.x) + (y - centre.y) * (y - centre.y);
        const float cover = darkness * fade(static_cast<float>(squared) / (radius * radius));
        row[x] -= static_cast<std::uint8_t>(cover * static_cast<float>(row[x]));
      }
    }
  }

  // The share of the pupil's outline that lies between the lids and in the frame.
  double visible_outline(const EyePose& pose) const {
    constexpr int kPoints = 128;
    const SceneSettings& scene = settings_.scene;
    int visible = 0;
    for (int index = 0; index < kPoints; ++index) {
      const Point point = pose.pupil_point(2 * std::numbers::pi * index / kPoints, 1);
      const auto [x, y] = framing_.to_pixels(point);
      const bool is_in_frame =
          x >= -0.5 && y >= -0.5 && x <= scene.width - 0.5 && y <= scene.height - 0.5;
      if (is_in_frame && pose.lids.show(point)) ++visible;
    }
    return 1.0 * visible / kPoints;
  }

  Truth truth_of(const EyePose& pose) const {
    Truth truth;
    truth.gaze_deg = pose.gaze_deg;
    if (const double visible = pose.visible_share(); visible >= kMinVisibleShare) {
      const Point centre = framing_.to_pixels(pose.centre);
      const double a = pose.pupil_radius * framing_.scale;
      const double minor_deg =
          std::atan2(pose.minor_axis.y, pose.minor_axis.x) * 180 / std::numbers::pi;
      truth.pupil = {centre.x,
                     centre.y,
                     a,
                     a * pose.foreshortening,
                     std::fmod(minor_deg + 270, 180),
                     visible,
                     visible_outline(pose)};
    }
    for (const Point& at : pose.reflections) {
      if (!pose.lids.show(at)) continue;
      const Point centre = framing_.to_pixels(at);
      truth.reflections.push_back({centre.x, centre.y, kReflectionRadius * framing_.scale, 1});
    }
    return truth;
  }

  EyeSettings settings_;
  EyeFraming framing_;
  float edge_width_;  // From an edge to where its blur ends, in pixels.
  Sensor sensor_;
  Image skin_;
  IrisTexture iris_;
  std::vector<Lash> lashes_;
  std::vector<Columns> columns_;
  std::vector<float> sclera_;
  std::vector<float> row_;
  std::vector<float> eyeball_;  // The row as it would be without lids.
};

class SlippingEyeScene : public Scene {
 public:
  explicit SlippingEyeScene(const EyeSettings& settings)
      : settings_(settings), before_(settings, {}), after_(settings, settings.slip_px) {}

  ImageSpec spec() const override { return before_.spec(); }

  Truth paint(std::uint64_t frame_id, const ImageView& image) override {
    const bool has_slipped = settings_.scene.seconds_at(frame_id) >= settings_.slip_time_s;
    return (has_slipped ? after_ : before_).paint(frame_id, image);
  }

 private:
  EyeSettings settings_;
  EyeScene before_;
  EyeScene after_;
};

}  // namespace

std::unique_ptr<Scene> make_eye_scene(const EyeSettings& settings) {
  const bool slips = settings.slip_px.x != 0 || settings.slip_px.y != 0;
  if (slips) return std::make_unique<SlippingEyeScene>(settings);
  return std::make_unique<EyeScene>(settings, Point{});
}

}  // namespace fovea
