// The method once more, on whole images and in 64 bits, with none of the kernels' code.
#include "kernels/background/background_reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "kernels/color/exact_color.hpp"

namespace fovea {
namespace {

using Number = std::int64_t;
using Step = std::pair<int, int>;

constexpr Number kOne = 1 << 14;      // Of ratios.
constexpr Number kGainOne = 1 << 19;  // Of gains.
constexpr Number kMaxGain = 1 << 14;
constexpr Number kMaxThreshold = 1 << 22;
constexpr int kCell = 16;
constexpr int kProbes = 64;
constexpr int kUnlabelled = std::numeric_limits<int>::max();
constexpr std::array<Step, 4> kSteps{{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}};

Number floor_of(Number value, Number divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
Number rounded(Number value, Number divisor) { return floor_of(value + divisor / 2, divisor); }
Number half_square(Number gain) { return rounded(gain * gain, 2 * kGainOne); }

Number quartile(std::vector<Number> values, std::size_t quarters) {
  std::ranges::sort(values);
  return values[values.size() * quarters / 4];
}

template <typename T>
struct Grid {
  Grid(int columns, int rows)
      : width(columns), height(rows), items(std::size_t{1} * columns * rows) {}

  bool has(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  T& at(int x, int y) { return items[std::size_t{1} * y * width + x]; }
  T get(int x, int y) const { return has(x, y) ? items[std::size_t{1} * y * width + x] : T{}; }
  void for_each(const std::function<void(int, int)>& visit) const {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) visit(x, y);
    }
  }

  int width;
  int height;
  std::vector<T> items;
};
using Mask = Grid<std::uint8_t>;

// Where at least so many of the 3x3 pixels are set.
Mask at_least(const Mask& mask, int count) {
  Mask result(mask.width, mask.height);
  mask.for_each([&](int x, int y) {
    int set = 0;
    for (int i = 0; i < 9; ++i) set += mask.get(x + i % 3 - 1, y + i / 3 - 1);
    result.at(x, y) = set >= count ? 1 : 0;
  });
  return result;
}

struct ExactOutline {
  int places = 0;
  int edges = 0;
  int model_edges = 0;
  int ghost_edges = 0;
  int border = 0;
};

struct ExactCell {
  Number gain = 0;
  Number light = 0;
  Number level = 0;
  Number factor = kOne;
  Number outliers = 0;
  bool is_held = false;

  std::array<bool, 4> touches{};
  int label = kUnlabelled;
  int doubt = 0;
  int trust = 0;
  ExactOutline outline;
};

struct ExactSums {
  Number levels = 0;
  Number differences = 0;
  Number pixels = 0;
  Number outliers = 0;
  bool is_held = false;
  std::array<bool, 4> touches{};
};

struct ExactProbe {
  Number before = 0;
  Number now = 0;
  Number roughness = 0;
  bool is_held = false;
  bool is_clipped = false;
};

struct ExactLight {
  Number ratio = kOne;
  Number offset = 0;
};

class ExactModel {
 public:
  ExactModel(const ImageSpec& spec, const Params& params)
      : params_(params),
        is_float_(has_float_samples(spec.format)),
        is_frozen_(params.flag("freeze")),
        highest_(is_float_ ? 1 << 28 : std::lround(spec.white()) * 256),
        lowest_(is_float_ ? -highest_ : 0),
        frame_(spec.width, spec.height),
        levels_(frame_),
        held_(spec.width, spec.height),
        cells_(divide_up(spec.width, kCell), divide_up(spec.height, kCell)) {}

  Mask next(const ConstImageView& image) {
    frame_.for_each([&](int x, int y) { frame_.at(x, y) = to_level(image, x, y); });
    read_probes();
    const ExactLight light = age_ > 0 && !is_frozen_ ? find_light() : ExactLight{};
    Grid<ExactSums> sums(cells_.width, cells_.height);
    Mask mask(frame_.width, frame_.height);
    frame_.for_each([&](int x, int y) {
      mask.at(x, y) = compare(x, y, light, sums.at(x / kCell, y / kCell)) ? 1 : 0;
    });
    if (age_ > 0 && !is_frozen_) {
      const Grid<ExactCell> before = cells_;
      cells_.for_each([&](int x, int y) { update_cell(x, y, sums.get(x, y), before); });
    }
    if (!is_frozen_ || age_ < 8) update_scene(light);

    if (params_.text("cleanup") != "none") mask = at_least(mask, 5);
    if (params_.text("cleanup") == "open") mask = at_least(at_least(mask, 9), 1);
    held_ = at_least(mask, 1);
    has_outlines_ = ++frames_ % 8 == 0 && !is_frozen_;
    if (has_outlines_) measure_outlines();
    return mask;
  }

 private:
  Number to_level(const ConstImageView& image, int x, int y) const {
    const double sample = exact_sample(image, x, y);
    if (!is_float_) return std::lround(sample) * 256;
    const float scaled = static_cast<float>(sample) * ((1 << 18) / image.spec.white());
    return std::isnan(scaled) ? 0 : static_cast<Number>(std::clamp(scaled, -0x1p28F, 0x1p28F));
  }

  Number lit(Number level, ExactLight light) const {
    return std::clamp(rounded(level * light.ratio, kOne) + light.offset, lowest_, highest_);
  }

  Number threshold(const ExactCell& cell = {}) const {
    const auto times = [&](const char* name, Number value) {
      return rounded(value * std::lround(params_.number(name) * kOne), kOne);
    };
    const Number least = times(
        "min_contrast", std::max<Number>({brightness_, cell.level, is_float_ ? 1024 : 80 * 256}));
    const Number of_scene =
        std::clamp<Number>(std::max(times("threshold", noise_), least), 1, kMaxThreshold);
    return std::min(rounded(of_scene * cell.factor, kOne), kMaxThreshold);
  }

  Number time_constant() const {
    const Number frames = std::clamp<Number>(age_ + 1, 2, params_.integer("frames"));
    return Number{1} << std::ilogb(frames);
  }

  void read_probes() {
    for (int index = 0; ExactProbe & probe : probes_) {
      const int x = (2 * index + 1) * frame_.width / (2 * kProbes);
      const int y = (2 * (index++ * 27 % kProbes) + 1) * frame_.height / (2 * kProbes);
      const auto at = [&](int i) { return frame_.get(std::min(x + i, frame_.width - 1), y); };
      probe.now = floor_of(at(0) + at(1) + at(2) + at(3), 4);
      probe.roughness = std::abs(at(0) - at(1) - at(2) + at(3)) / 3;
      probe.is_held = held_.get(x, y) != 0;
      probe.is_clipped = probe.now == probe.before && (probe.now == 0 || probe.now == highest_);
    }
  }

  ExactLight find_light() const {
    std::vector<ExactProbe> usable;
    std::vector<Number> ratios;
    std::vector<Number> offsets;
    int lead = 0;
    for (const ExactProbe& probe : probes_) {
      if (probe.is_held || probe.is_clipped || probe.before <= 0) continue;
      usable.push_back(probe);
      ratios.push_back(std::clamp<Number>(probe.now * kOne / probe.before, 0, 64 * kOne));
      offsets.push_back(probe.now - probe.before);
      if (std::abs(offsets.back()) > probe.before / 64) lead += offsets.back() > 0 ? 1 : -1;
    }
    if (std::abs(lead) < 12 || 8 * std::abs(lead) <= 3 * std::ssize(usable)) return {};
    const ExactLight scaled{.ratio = quartile(ratios, 2)};
    const ExactLight shifted{.offset = quartile(offsets, 2)};
    Number balance = 0;
    for (const ExactProbe& probe : usable) {
      const auto error = [&](ExactLight light) {
        return std::abs(probe.now - lit(probe.before, light));
      };
      balance += 3 * error(scaled) - 4 * error(shifted);
    }
    return balance > 0 ? shifted : scaled;
  }

  int judged_doubt(const ExactCell& cell) {
    if (cell.label == kUnlabelled) return 0;
    const ExactOutline& own = cell.outline;
    const bool is_suspect = cell.trust < 32 && own.model_edges >= 8 &&
                            2 * own.model_edges > own.places && own.edges < own.places / 4;
    auto [places, edges, model_edges, ghost_edges, border] = outlines_[cell.label];
    if (is_suspect && 2 * own.ghost_edges > own.places && model_edges > edges) return 4;
    if (border >= std::min(frame_.width, frame_.height)) places += 4 * border;
    if (4 * edges >= places) return is_suspect ? cell.doubt + 1 : 0;
    return cell.doubt + (8 * edges < places ? 4 : 2);
  }

  // Returns whether the pixel is an outlier.
  bool compare(int x, int y, ExactLight light, ExactSums& sums) {
    const ExactCell cell = cells_.get(x / kCell, y / kCell);
    const bool is_held = held_.get(x, y) != 0;
    Number level = lit(levels_.get(x, y), light);
    const bool is_ghost = is_held && has_outlines_ && judged_doubt(cell) >= 4;
    if (age_ == 0 || is_ghost) level = frame_.get(x, y);
    if (!is_frozen_)
      level += rounded(level * std::clamp(cell.gain + drift_, -kMaxGain, kMaxGain), kGainOne);
    level = std::clamp(level, lowest_, highest_);
    const Number difference = frame_.get(x, y) - level;
    const Number limit = threshold(cell);
    const Number counted = is_held || is_frozen_ ? 0 : std::clamp(difference, -limit, limit);
    levels_.at(x, y) = level + rounded(counted, time_constant());

    sums.levels += highest_ == 255 * 256 ? level : floor_of(level, 64) * 64;
    sums.differences += counted;
    sums.pixels += 1;
    sums.outliers += std::abs(difference) > limit ? 1 : 0;
    sums.is_held |= is_held;
    const std::array on_side{x % kCell == 0, x % kCell == kCell - 1, y % kCell == 0,
                             y % kCell == kCell - 1};
    for (std::size_t side = 0; side < on_side.size(); ++side)
      sums.touches[side] |= is_held && on_side[side];
    return std::abs(difference) > limit;
  }

  void follow_light(ExactCell& cell, const ExactSums& sums, bool is_near_foreground,
                    const std::vector<ExactCell>& around) const {
    cell.gain = cell.light = 0;
    if (is_near_foreground || sums.outliers > 32) {
      Number sum = 0;
      Number weights = 0;
      for (const ExactCell& other : around) {
        sum += other.light * other.level;
        weights += other.level;
      }
      if (weights > 0)
        cell.light = (sum < 0 ? -1 : 1) * std::min(rounded(std::abs(sum), weights), kMaxGain);
      cell.gain = std::min(cell.light + half_square(cell.light), kMaxGain);
    } else if (sums.levels > threshold(cell) * sums.pixels) {
      const Number change = sums.differences * kGainOne / sums.levels;
      cell.gain = std::clamp(change / 16, -kMaxGain, kMaxGain);
      const Number total = std::clamp(cell.gain + change / time_constant(), -kMaxGain, kMaxGain);
      cell.light = total - half_square(total);
    }
    cell.level = std::max<Number>(sums.levels / 256, 0);
  }

  void update_cell(int x, int y, const ExactSums& sums, const Grid<ExactCell>& before) {
    ExactCell& cell = cells_.at(x, y);
    std::vector<ExactCell> around;
    int label = cell.label;
    for (std::size_t side = 0; const auto& [dx, dy] : kSteps) {
      around.push_back(before.get(x + dx, y + dy));
      if (sums.touches[side] && around.back().touches[side ^ 1])
        label = std::min(label, around.back().label);
      ++side;
    }
    const bool is_near_foreground =
        sums.is_held || std::ranges::any_of(around, &ExactCell::is_held);
    follow_light(cell, sums, is_near_foreground, around);
    if (!is_near_foreground) {
      const bool is_restless = 4 * cell.factor > 5 * kOne;
      const Number noise = is_restless ? cell.outliers : 2 * (cell.outliers - sums.outliers);
      cell.factor += cell.factor * (cell.is_held ? 64 : std::clamp<Number>(noise, 0, 16) - 1) / 128;
      cell.factor = std::clamp(cell.factor, kOne, 8 * kOne);
    }
    cell.outliers = sums.outliers;
    cell.is_held = sums.is_held;
    cell.touches = sums.touches;
    if (!sums.is_held) {
      cell.label = kUnlabelled;
      cell.doubt = 0;
      ++cell.trust;
    } else if (has_outlines_) {
      const int doubt = judged_doubt(cell);
      cell.doubt = doubt < 4 ? doubt : 0;
      if (doubt >= 4) cell.trust = 0;
      cell.label = y * cells_.width + x;
    } else if (cell.label != kUnlabelled) {
      cell.label = std::min(label, before.items[label].label);
    }
  }

  Number find_drift(ExactLight light) const {
    Number count = 0;
    Number levels = 0;
    Number changes = 0;
    for (const ExactProbe& probe : probes_) {
      const Number expected = lit(probe.before, light);
      if (probe.is_held || probe.is_clipped || probe.before <= 0) continue;
      if (std::abs(probe.now - expected) > threshold()) continue;
      count += 1;
      levels += expected / kProbes * kProbes;
      changes += probe.now - expected;
    }
    if (count < 12 || levels <= threshold() * count) return 0;
    return std::clamp(changes * kGainOne / levels, -kMaxGain, kMaxGain);
  }

  void update_scene(ExactLight light) {
    drift_ = find_drift(light);
    const bool all_count =
        4 * std::ranges::count(probes_, true, &ExactProbe::is_held) > 3 * kProbes;
    std::vector<Number> changes;
    Number brightness = 0;
    for (ExactProbe& probe : probes_) {
      if (age_ == 0) {
        changes.push_back(probe.roughness);
      } else if (!probe.is_clipped && (all_count || !probe.is_held)) {
        changes.push_back(std::abs(probe.now - lit(probe.before, light)));
      }
      brightness += std::abs(probe.now) / kProbes;
      probe.before = probe.now;
    }
    Number noise = changes.size() < 12 ? 0 : std::min(quartile(changes, 3), kMaxThreshold);
    noise = rounded(noise * (kOne * 123 / 100), kOne);
    if (age_ > 1) noise = std::min(noise, threshold());
    const int frames = std::clamp(age_++, 1, 8);
    noise_ += (noise - noise_) / frames;
    brightness_ = lit(brightness_, light);
    brightness_ += (brightness - brightness_) / frames;
  }

  // The lead of the frame's step, and whether the frame has the more usual level inside.
  std::pair<Number, bool> measure_edge(int x, int y, Step step) const {
    const auto [dx, dy] = step;
    const auto holds = [&, dx = dx, dy = dy](int depth) {
      return held_.get(x - depth * dx, y - depth * dy) != 0;
    };
    int depth = holds(1) ? 1 : 0;
    if (holds(4)) depth = holds(8) ? 7 : 3;
    const auto across = [&, dx = dx, dy = dy](const Grid<Number>& image) {
      return image.get(x - depth * dx, y - depth * dy) - image.get(x + dx, y + dy);
    };
    const auto oddness = [&, dx = dx, dy = dy](const Grid<Number>& image) {
      return std::abs(image.get(x - depth * dx, y - depth * dy) - brightness_);
    };
    const bool is_usual = oddness(frame_) < oddness(levels_);
    const Number in_frame = std::abs(across(frame_));
    const Number in_model = std::abs(across(levels_));
    if (depth < 7 && in_frame > in_model && across(frame_) * across(levels_) > 0)
      return {std::max<Number>(in_frame - 2 * in_model, 0), is_usual};
    return {in_frame - in_model, is_usual};
  }

  void measure_outlines() {
    outlines_.clear();
    for (ExactCell& cell : cells_.items) cell.outline = {};
    held_.for_each([&](int x, int y) {
      if (held_.has(x - 1, y - 1) && held_.has(x + 1, y + 1)) return;
      outlines_[cells_.get(x / kCell, y / kCell).label].border += held_.get(x, y);
    });
    for (const Step& step : kSteps) {
      // By four pixels of a row. Their first place decides.
      std::map<Step, std::pair<Number, bool>> samples;
      held_.for_each([&](int x, int y) {
        const int label = cells_.get(x / kCell, y / kCell).label;
        if (label == kUnlabelled || held_.get(x, y) == 0) return;
        if (!held_.has(x + step.first, y + step.second)) return;
        if (held_.get(x + step.first, y + step.second) != 0) return;
        const auto [lead, is_usual] =
            samples.emplace(Step{x / 4, y}, measure_edge(x, y, step)).first->second;
        for (ExactOutline* outline :
             {&outlines_[label], &cells_.at(x / kCell, y / kCell).outline}) {
          outline->places += 1;
          outline->edges += lead > threshold() ? 1 : 0;
          outline->model_edges += -lead > threshold() ? 1 : 0;
          outline->ghost_edges += -lead > threshold() && is_usual ? 1 : 0;
        }
      });
    }
  }

  const Params& params_;
  bool is_float_;
  bool is_frozen_;
  Number highest_;
  Number lowest_;
  Grid<Number> frame_;
  Grid<Number> levels_;
  Mask held_;
  Grid<ExactCell> cells_;
  std::array<ExactProbe, kProbes> probes_{};
  std::map<int, ExactOutline> outlines_;  // By label.
  bool has_outlines_ = false;
  int frames_ = 0;
  int age_ = 0;
  Number noise_ = 0;
  Number drift_ = 0;
  Number brightness_ = 0;
};

}  // namespace

std::vector<Expected> background_reference(std::span<const ConstImageView> frames,
                                           const Params& params) {
  ExactModel model(frames.front().spec, params);
  std::vector<Expected> masks;
  for (const ConstImageView& frame : frames) {
    std::vector<double>& plane = masks.emplace_back().planes[0];
    for (const std::uint8_t is_set : model.next(frame).items) plane.push_back(255 * is_set);
  }
  return masks;
}

}  // namespace fovea
