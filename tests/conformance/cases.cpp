#include "tests/conformance/cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "base/error.hpp"
#include "kernels/core/random.hpp"

namespace fovea::test {
namespace {

struct Size {
  int width;
  int height;
};

// Around the widths of vectors, tiles and padded rows. The last has the default parameters.
constexpr std::array<Size, 13> kSizes{{{1, 1},
                                       {2, 2},
                                       {1, 37},
                                       {67, 1},
                                       {3, 5},
                                       {17, 9},
                                       {64, 32},
                                       {63, 33},
                                       {129, 66},
                                       {256, 70},
                                       {1101, 19},
                                       {301, 203},
                                       {849, 481}}};
constexpr std::array kPatternNames{"noise",  "extremes",   "discs", "white",
                                   "sliver", "non-finite", "eye"};
constexpr int kFinitePatterns = 5;
constexpr std::int64_t kLargestOutputPixels = 1 << 19;
// Deep colour shares its tiling with other formats or has none, so it is spared the slowest cases.
constexpr int kLargestDeepPixels = 1 << 15;
constexpr int kMaxAttempts = 200;

// Each order of magnitude is equally likely.
double draw_magnitude(double high, Random& dice) {
  return std::expm1(dice.uniform() * std::log1p(high));
}

double draw_number(const ParamSpec& spec, Random& dice) {
  constexpr double kLargestTypical = 65535;
  const auto kind = dice.below(12);
  if (kind == 0) return spec.min;
  if (kind == 1) return spec.max;
  const double base = std::clamp(0.0, spec.min, spec.max);
  return base + draw_magnitude(std::min(spec.max - base, kLargestTypical), dice);
}

std::vector<double> draw_list(const ParamSpec& spec, Random& dice) {
  const auto longest = static_cast<double>(spec.max_length - 1);
  std::vector<double> list(
      1 + std::lround(dice.below(12) == 0 ? longest : draw_magnitude(longest, dice)));
  const double spread = 2 / std::sqrt(list.size());
  for (double& item : list) {
    item = spec.type == ParamType::integers
               ? std::round(draw_number(spec, dice))
               : std::clamp((dice.uniform() - 0.4) * spread, spec.min, spec.max);
  }
  return list;
}

ParamValue draw_value(const ParamSpec& spec, Random& dice) {
  if (spec.type == ParamType::choice) return spec.choices[dice.below(spec.choices.size())];
  if (spec.type == ParamType::flag) return dice.below(2) == 1;
  if (spec.type == ParamType::text || dice.below(4) == 0) return spec.default_value;
  if (spec.type == ParamType::number) return draw_number(spec, dice);
  if (spec.type == ParamType::integer) return std::int64_t{std::lround(draw_number(spec, dice))};
  return draw_list(spec, dice);
}

bool suits(const StageType& type, const ImageSpec& spec, const ParamMap& given) {
  try {
    const Params params(type.name, type.params, given);
    if (type.check != nullptr) type.check(params);
    if (type.reads != nullptr && !accepts(type.reads(params), spec.format)) return false;
    if (type.does_nothing != nullptr && type.does_nothing(spec, params)) return false;
    const auto output = type.make({spec, type.name, {}}, params)->output();
    return !output || std::int64_t{output->width} * output->height <= kLargestOutputPixels;
  } catch (const UsageError&) {
    return false;
  }
}

std::optional<ParamMap> draw_params(const StageType& type, const ImageSpec& spec, Random& dice) {
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    ParamMap params;
    for (const ParamSpec& param : type.params) params[param.name] = draw_value(param, dice);
    if (suits(type, spec, params)) return params;
  }
  // Most of some stages' parameters exclude one another. Other cases keep their own draws.
  Random own_dice = dice;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    ParamMap params;
    for (const ParamSpec& param : type.params) {
      if (own_dice.below(3) == 0) params[param.name] = draw_value(param, own_dice);
    }
    if (suits(type, spec, params)) return params;
  }
  return std::nullopt;
}

ImageSpec draw_spec(const FormatInfo& format, Size size, Random& dice) {
  ImageSpec spec{format.format, size.width, size.height};
  if (format.model == ColorModel::yuv) {
    spec.matrix = static_cast<ColorMatrix>(dice.below(2));
    spec.range = static_cast<ColorRange>(dice.below(2));
  }
  if (has_float_samples(format.format)) spec.float_white = dice.below(2) == 0 ? 1 : 255;
  return spec;
}

// A dark, tilted pupil in an iris, with one reflection. It is scaled to the frame.
double eye_level(const ImageSpec& spec, int x, int y) {
  const double radius = 0.1 * std::min(spec.width, spec.height);
  const double u = (x - 0.47 * spec.width) / radius;
  const double v = (y - 0.52 * spec.height) / radius;
  const auto inside = [&](double distance, double edge) {
    return std::clamp(0.5 + (edge - distance) * radius / 2, 0.0, 1.0);
  };
  const double from_centre = std::hypot(u + 0.15 * v, 1.1 * v);
  const double level = 0.7 - 0.25 * inside(from_centre, 2.6) - 0.37 * inside(from_centre, 1);
  return std::lerp(level, 1, inside(std::hypot(u - 0.4, v - 0.3), 0.12));
}

// Noise shows the most in an image, and things to find show the most in a detector.
Pattern draw_pattern(const StageType& type, bool use_defaults, Random& dice) {
  if (type.reference == nullptr && (use_defaults || dice.below(3) != 0)) {
    return use_defaults || dice.below(3) == 0 ? Pattern::eye : Pattern::discs;
  }
  return static_cast<Pattern>(dice.below(2) == 0 ? 0 : dice.below(kFinitePatterns));
}

// As a share of white. Only float images keep what lies outside [0, 1].
double pattern_level(const ImageSpec& spec, Pattern pattern, int x, int y, Random& dice) {
  constexpr int kDiscPitch = 23;
  switch (pattern) {
    case Pattern::noise:
      return 1.02 * dice.uniform() - 0.01;
    case Pattern::extremes:
      return dice.below(2) == 0 ? -40 : 40;
    case Pattern::discs: {
      const bool inside = std::hypot(x % kDiscPitch - 11, y % kDiscPitch - 10) < 7;
      const double disc = (x / kDiscPitch + y / kDiscPitch) % 2 == 0 ? 0.05 : 0.9;
      return (inside ? disc : 0.5) + 0.05 * dice.uniform();
    }
    case Pattern::white:
      return 1;
    case Pattern::sliver:
      return 0.008 + 0.004 * dice.uniform();
    case Pattern::non_finite: {
      using Limits = std::numeric_limits<float>;
      const std::array<double, 6> levels{
          Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), Limits::max(), 0, 1};
      return levels[dice.below(levels.size())];
    }
    case Pattern::eye:
      return eye_level(spec, x, y) + 0.02 * dice.uniform();
  }
  return 0;
}

}  // namespace

std::string Case::describe() const {
  std::string text =
      fmt::format("{} ({}, matrix {}, range {}, white {}, extra stride {})", to_string(spec),
                  kPatternNames[static_cast<int>(pattern)], static_cast<int>(spec.matrix),
                  static_cast<int>(spec.range), spec.white(), extra_stride);
  for (const auto& [name, value] : params) text += fmt::format(" {}={}", name, to_string(value));
  return text;
}

std::vector<Case> make_cases(const StageType& type, std::uint64_t seed) {
  Random dice(seed ^ std::hash<std::string>{}(type.name));
  std::vector<Case> cases;
  for (const FormatInfo& format : all_formats()) {
    for (const Size& size : kSizes) {
      if (is_deep_color(format.format) && size.width * size.height > kLargestDeepPixels) continue;
      const ImageSpec spec = draw_spec(format, size, dice);
      const bool use_defaults = &size == &kSizes.back() && suits(type, spec, {});
      const auto params = use_defaults ? ParamMap{} : draw_params(type, spec, dice);
      if (!params) continue;
      cases.push_back({spec, draw_pattern(type, use_defaults, dice), dice.bits(),
                       std::size_t{64} * dice.below(3), *params});
    }
  }
  return cases;
}

Image make_image(const ImageSpec& spec, Pattern pattern, std::uint64_t seed) {
  Random dice(seed);
  Image image(spec);
  const ImageView view = image.view();
  const FormatInfo& format = info(spec.format);
  for (int plane = 0; plane < format.planes; ++plane) {
    for (int y = 0; y < spec.rows(plane); ++y) {
      for (int x = 0; x < spec.row_samples(plane); ++x) {
        const double value =
            pattern_level(spec, pattern, x / format.channels, y, dice) * spec.white();
        const auto whole = [&] { return std::lround(std::clamp<double>(value, 0, spec.white())); };
        if (format.sample_bytes == 1) view.row(y, plane)[x] = whole();
        if (format.sample_bytes == 2) view.row<std::uint16_t>(y, plane)[x] = whole();
        if (format.sample_bytes == 4) view.row<float>(y, plane)[x] = static_cast<float>(value);
      }
    }
  }
  return image;
}

}  // namespace fovea::test
