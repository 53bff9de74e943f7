#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "daemon/sources/synthetic/scene.hpp"
#include "daemon/sources/synthetic/sensor.hpp"
#include "kernels/core/random.hpp"

namespace fovea {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr std::uint64_t kFloorPurpose = 1;
constexpr std::uint64_t kAnimalPurpose = 2;

// Levels under the mean light.
constexpr float kFloorLevel = 140;
constexpr float kWallLevel = 95;
constexpr double kGrainLevels = 4;
constexpr double kDarkAnimalLevel = 45;
constexpr double kBrightAnimalLevel = 205;
constexpr double kVignetting = 0.2;  // The share of the light that the corners lack.

// As shares of the frame's shorter side.
constexpr double kWallWidth = 0.04;
constexpr double kDefaultLength = 0.11;

constexpr double kWidthToLength = 0.38;
constexpr double kWalkingShare = 0.85;  // Of each bout. The animal rests for the remainder.
constexpr double kDriftPeriodS = 40;

// A walk along the sum of two opposite circular motions. That crosses the arena's middle again and
// again, and since their speeds differ it always has a heading.
class Animal {
 public:
  Animal(const ArenaSettings& settings, Random random) {
    const SceneSettings& scene = settings.scene;
    const double side = std::min(scene.width, scene.height);
    a_ = (settings.length > 0 ? settings.length : kDefaultLength * side) / 2;
    const double margin = kWallWidth * side + a_ * (1 + kSizeSpread);
    a_ *= random.uniform(1 - kSizeSpread, 1 + kSizeSpread);
    centre_ = {(scene.width - 1) / 2.0, (scene.height - 1) / 2.0};
    radius_ = {std::max(centre_.x - margin, 1.0) / 2, std::max(centre_.y - margin, 1.0) / 2};
    const double lengths_per_second = settings.speed * random.uniform(0.8, 1.2);
    radians_per_second_ = (random.below(2) == 0 ? 1 : -1) * lengths_per_second * 2 * a_ /
                          std::sqrt(radius_.x * radius_.y);
    second_rate_ = -random.uniform(0.25, 0.5);
    phases_ = {random.angle(), random.angle()};
    bout_s_ = random.uniform(6, 10);
    first_bout_ = random.uniform();
  }

  OrientedEllipse at(double seconds) const {
    const double angle = radians_per_second_ * walked_s(seconds);
    const std::complex first = std::polar(1.0, phases_[0] + angle);
    const std::complex second = std::polar(1.0, phases_[1] + second_rate_ * angle);
    const std::complex place = first + second;
    const std::complex tangent = std::complex(0.0, 1.0) * (first + second_rate_ * second);
    const double heading = std::atan2(radius_.y * tangent.imag(), radius_.x * tangent.real());
    return {{centre_.x + radius_.x * place.real(), centre_.y + radius_.y * place.imag()},
            a_,
            kWidthToLength * a_,
            std::fmod(heading * 360 / kTurn + 360, 180)};
  }

 private:
  static constexpr double kSizeSpread = 0.1;

  // How long the distance so far would have taken at the mean speed.
  double walked_s(double seconds) const {
    const double bouts = first_bout_ + seconds / bout_s_;
    const double walk = std::min((bouts - std::floor(bouts)) / kWalkingShare, 1.0);
    return bout_s_ * (std::floor(bouts) + walk - std::sin(kTurn * walk) / kTurn);
  }

  double a_ = 0;
  Point centre_;
  Point radius_;  // Of each of the two motions.
  double radians_per_second_ = 0;
  double second_rate_ = 0;
  std::array<double, 2> phases_{};
  double bout_s_ = 0;
  double first_bout_ = 0;
};

class ArenaScene : public Scene {
 public:
  explicit ArenaScene(const ArenaSettings& settings)
      : settings_(settings),
        sensor_(settings.scene.width, settings.noise, settings.scene.seed),
        row_(sensor_.make_row()),
        empty_(row_.size() * settings.scene.height) {
    paint_empty_arena();
    for (int index = 0; index < settings.animals; ++index) {
      animals_.emplace_back(settings, Random(settings.scene.seed, kAnimalPurpose, index));
    }
  }

  ImageSpec spec() const override {
    return {PixelFormat::gray8, settings_.scene.width, settings_.scene.height};
  }

  Truth paint(std::uint64_t frame_id, const ImageView& image) override {
    const double seconds = settings_.scene.seconds_at(frame_id);
    const auto light =
        static_cast<float>(1 + settings_.drift * std::sin(kTurn * seconds / kDriftPeriodS));
    Truth truth;
    for (const Animal& animal : animals_) truth.animals.push_back(animal.at(seconds));
    for (int y = 0; y < image.spec.height; ++y) {
      const float* empty = &empty_[y * row_.size()];
      for (std::size_t x = 0; x < row_.size(); x += kPaintBlock) {
        PaintBlock block;
        for (int i = 0; i < kPaintBlock; ++i) block[i] = light * empty[x + i];
        std::ranges::copy(block, &row_[x]);
      }
      for (const OrientedEllipse& body : truth.animals) cover_row(body, light, y);
      sensor_.expose(row_, frame_id, y, image);
    }
    return truth;
  }

 private:
  double vignetting(int x, int y) const {
    const double across = 2.0 * x / settings_.scene.width - 1;
    const double down = 2.0 * y / settings_.scene.height - 1;
    return 1 - kVignetting * (across * across + down * down) / 2;
  }

  void paint_empty_arena() {
    const auto [width, height, fps, seed] = settings_.scene;
    const double wall = kWallWidth * std::min(width, height);
    Random random(seed, kFloorPurpose);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const bool is_wall = std::min({x, y, width - 1 - x, height - 1 - y}) < wall;
        const double level =
            (is_wall ? kWallLevel : kFloorLevel) + random.uniform(-kGrainLevels, kGrainLevels);
        empty_[y * row_.size() + x] = static_cast<float>(level * vignetting(x, y));
      }
    }
  }

  // The edge is about a pixel wide, and covers half on the true outline.
  void cover_row(const OrientedEllipse& body, double light, int y) {
    const double extent = body.a + 2;
    const double down = y - body.centre.y;
    if (std::abs(down) > extent) return;
    const double cosine = std::cos(body.angle_deg * kTurn / 360);
    const double sine = std::sin(body.angle_deg * kTurn / 360);
    const double level = light * (settings_.dark ? kDarkAnimalLevel : kBrightAnimalLevel);
    const int end = std::min(settings_.scene.width, static_cast<int>(body.centre.x + extent) + 1);
    for (int x = std::max(0, static_cast<int>(body.centre.x - extent)); x < end; ++x) {
      const double across = x - body.centre.x;
      const double along = (across * cosine + down * sine) / body.a;
      const double aside = (down * cosine - across * sine) / body.b;
      const double radius = std::sqrt(along * along + aside * aside);
      const double cover = std::clamp(0.5 + (1 - radius) * body.b, 0.0, 1.0);
      row_[x] += static_cast<float>(cover * (level * vignetting(x, y) - row_[x]));
    }
  }

  ArenaSettings settings_;
  Sensor sensor_;
  std::vector<float> row_;
  std::vector<float> empty_;
  std::vector<Animal> animals_;
};

}  // namespace

std::unique_ptr<Scene> make_arena_scene(const ArenaSettings& settings) {
  return std::make_unique<ArenaScene>(settings);
}

}  // namespace fovea
