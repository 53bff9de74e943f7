#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/spots/spots.hpp"

namespace fovea::spots {
namespace {

// Each level doubles the variance of the blur. The frame itself is taken to have this much.
constexpr double kPixelVariance = 0.25;
// A plane is halved once its blur is two of its samples wide.
constexpr int kFirstHalvedLevel = 3;
constexpr int kLevelsPerOctave = 2;
// A level finds the spots within this factor of its own radius: half a level, and a margin.
constexpr double kLevelReach = 1.3;
// That of a spot two steps of an integer image high. Rounding alone makes lower ones.
constexpr float kMinIntegerResponse = 0.35F;

// What blurring adds to the frame before level `index`, in pixels squared.
double variance_before(int index) { return std::ldexp(kPixelVariance, index) - kPixelVariance; }

double spot_variance(int index) { return kPixelVariance * (std::exp2(index + 0.5) + 1); }

double spot_radius(int index) { return std::sqrt(2 * spot_variance(index)); }

void set_taps(Level& level, double variance) {
  const auto gaussian = [&](int distance) {
    return std::exp(-distance * distance / 2.0 / variance);
  };
  double sum = 0;
  for (int i = -BLUR_RADIUS; i <= BLUR_RADIUS; ++i) sum += gaussian(i);
  for (int i = 0; i < BLUR_RADIUS; ++i) level.taps[i] = static_cast<float>(gaussian(i + 1) / sum);
}

// Follows one pixel through the blurs along one axis. They are separable, so that is enough.
void set_noise_gains(std::vector<Level>& levels) {
  int reach = 0;
  for (const Level& level : levels) reach += BLUR_RADIUS * level.sharp.pitch;
  std::vector<double> sharp(2 * static_cast<std::size_t>(reach) + 1);
  sharp[reach] = 1;
  const auto energy = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::pow(std::inner_product(a.begin(), a.end(), b.begin(), 0.0), 2);
  };
  for (Level& level : levels) {
    std::vector<double> blurred = sharp;
    for (int tap = 0; tap < BLUR_RADIUS; ++tap) {
      const int distance = (tap + 1) * level.sharp.pitch;
      for (int i = 0; i + distance <= 2 * reach; ++i) {
        const double flow = level.taps[tap] * (sharp[i + distance] - sharp[i]);
        blurred[i] += flow;
        blurred[i + distance] -= flow;
      }
    }
    level.noise_gain = static_cast<float>(
        std::sqrt(energy(sharp, sharp) - 2 * energy(sharp, blurred) + energy(blurred, blurred)));
    sharp = std::move(blurred);
  }
}

std::vector<Level> make_levels(const ImageSpec& input, int count, std::size_t& floats) {
  const auto add_plane = [&](int pitch) {
    const int width = divide_up(input.width, pitch);
    const Plane plane{static_cast<int>(floats), round_up(width, kRowAlignmentPixels), width,
                      divide_up(input.height, pitch), pitch};
    floats += static_cast<std::size_t>(plane.stride) * plane.height;
    return plane;
  };
  std::vector<Level> levels(count);
  Plane sharp = add_plane(1);
  int base = 0;
  for (int index = 0; index < count; ++index) {
    Level& level = levels[index];
    const bool ends_octave =
        index >= kFirstHalvedLevel && (index - kFirstHalvedLevel) % kLevelsPerOctave == 0;
    level.sharp = sharp;
    level.blurred = add_plane(sharp.pitch);
    if (ends_octave) level.halved = add_plane(2 * sharp.pitch);
    set_taps(level,
             (variance_before(index + 1) - variance_before(index)) / std::pow(sharp.pitch, 2));
    sharp = ends_octave ? level.halved : level.blurred;

    // The first plane of an octave in which the level's spots are two samples wide, or so.
    if (ends_octave && index > kFirstHalvedLevel) base = index - 1;
    level.base = levels[base].sharp;
    const double sample_area = std::pow(level.base.pitch, 2);
    level.base_variance = static_cast<float>(variance_before(base) / sample_area);
    level.spot_variance = static_cast<float>(spot_variance(index) / sample_area);
  }
  set_noise_gains(levels);
  return levels;
}

}  // namespace

Pyramid::Pyramid(const ImageSpec& input, const DetectorSettings& settings) {
  int first = 0;
  while (spot_radius(first) * kLevelReach < settings.radius_min) ++first;
  int last = first;
  while (spot_radius(last + 1) / kLevelReach < settings.radius_max) ++last;
  levels = make_levels(input, std::max(last + 1, NOISE_LEVEL) + 1, floats);

  search = {.levels = static_cast<int>(levels.size()),
            .first_level = first,
            .sign = 1,
            .threshold = static_cast<float>(settings.threshold),
            .least_response = input.format == PixelFormat::float32 ? 0 : kMinIntegerResponse,
            .radius_min = static_cast<float>(settings.radius_min),
            .radius_max = static_cast<float>(settings.radius_max)};
  // A block of 2x2 samples holds one peak at most.
  for (int index = first; index < search.levels - 1; ++index) {
    const Plane& plane = levels[index].sharp;
    possible_peaks += std::size_t{1} * divide_up(plane.width, 2) * divide_up(plane.height, 2);
  }
  search.capacity = static_cast<int>(std::min<std::size_t>(settings.max_peaks, possible_peaks));
}

}  // namespace fovea::spots
