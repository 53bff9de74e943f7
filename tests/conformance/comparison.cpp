#include "tests/conformance/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/table_comparison.hpp"

namespace fovea::test {
namespace {

std::vector<double> samples_of(const ConstImageView& image, int plane) {
  const int sample_bytes = info(image.spec.format).sample_bytes;
  const int row_samples = image.spec.row_samples(plane);
  std::vector<double> samples;
  const auto append = [&](const auto* row) {
    samples.insert(samples.end(), row, row + row_samples);
  };
  for (int y = 0; y < image.spec.rows(plane); ++y) {
    if (sample_bytes == 1) append(image.row(y, plane));
    if (sample_bytes == 2) append(image.row<std::uint16_t>(y, plane));
    if (sample_bytes == 4) append(image.row<float>(y, plane));
  }
  return samples;
}

double largest_magnitude(const std::vector<double>& samples) {
  const auto [low, high] = std::ranges::minmax(samples);
  return std::max(-low, high);
}

std::string compare_extremum(const char* which, const Extremum& found, std::ptrdiff_t index,
                             const std::vector<double>& map, int width) {
  const auto [y, x] = std::div(static_cast<int>(index), width);
  if (found.x == x && found.y == y && found.value == map[index]) return {};
  return fmt::format("the {} is given as {} at ({}, {}), but the map has {} at ({}, {}). ", which,
                     found.value, found.x, found.y, map[index], x, y);
}

std::string compare_figure(const char* which, double found, double expected, double allowed = 0) {
  const bool both_nan = std::isnan(found) && std::isnan(expected);
  if (both_nan || std::abs(found - expected) <= allowed) return {};
  return fmt::format("{} is {}, not {} within {}. ", which, found, expected, allowed);
}

// For each edge between two bins, how many samples are so near that rounding may carry them over.
std::vector<int> samples_on_edges(const ConstImageView& input, const Stats& stats) {
  constexpr double kRounding = 3e-7;
  std::vector<int> counts(stats.histogram.size());
  if (!has_float_samples(input.spec.format)) return counts;
  const auto bins = static_cast<double>(counts.size());
  for (const double sample : samples_of(input, 0)) {
    const double position =
        bins * (sample - stats.histogram_low) / (stats.histogram_high - stats.histogram_low);
    const double edge = std::round(position);
    if (edge >= 1 && edge < bins && std::abs(position - edge) <= kRounding * bins) {
      ++counts[static_cast<std::size_t>(edge) - 1];
    }
  }
  return counts;
}

std::string compare_histogram(const ConstImageView& input, const Stats& found,
                              const Stats& expected) {
  if (found.histogram.size() != expected.histogram.size()) {
    return fmt::format("{} bins, not {}. ", found.histogram.size(), expected.histogram.size());
  }
  const std::vector<int> doubtful = samples_on_edges(input, expected);
  std::int64_t surplus = 0;
  for (std::size_t bin = 0; bin < doubtful.size(); ++bin) {
    surplus += std::int64_t{found.histogram[bin]} - expected.histogram[bin];
    if (std::abs(surplus) <= doubtful[bin]) continue;
    return fmt::format("bin {} holds {}, not {}. ", bin, found.histogram[bin],
                       expected.histogram[bin]);
  }
  return compare_figure("histogram_low", found.histogram_low, expected.histogram_low) +
         compare_figure("histogram_high", found.histogram_high, expected.histogram_high);
}

std::string compare_figures(const Stats& found, const Stats& expected, double relative) {
  const double spread = relative * expected.standard_deviation;
  return compare_figure("pixels", found.pixels, expected.pixels) +
         compare_figure("non_finite_pixels", found.non_finite_pixels, expected.non_finite_pixels) +
         compare_figure("minimum", found.minimum, expected.minimum) +
         compare_figure("maximum", found.maximum, expected.maximum) +
         compare_figure("mean", found.mean, expected.mean, spread) +
         compare_figure("standard_deviation", found.standard_deviation, expected.standard_deviation,
                        spread) +
         compare_figure("focus", found.focus, expected.focus, relative * expected.focus) +
         compare_figure("clipped_black", found.clipped_black, expected.clipped_black) +
         compare_figure("clipped_white", found.clipped_white, expected.clipped_white);
}

}  // namespace

std::string compare_image(const ConstImageView& input, const ConstImageView& output,
                          const Expected& expected, const Tolerance& tolerance) {
  for (int plane = 0; plane < info(output.spec.format).planes; ++plane) {
    const std::vector<double> got = samples_of(output, plane);
    const std::vector<double>& exact = expected.planes[plane];
    if (got.size() != exact.size()) {
      return fmt::format("plane {} has {} samples, not {}", plane, got.size(), exact.size());
    }
    const double allowed =
        has_float_samples(output.spec.format)
            ? tolerance.relative *
                  std::max(largest_magnitude(samples_of(input, 0)), largest_magnitude(exact))
            : std::max(tolerance.levels, std::floor(tolerance.relative * output.spec.white()));
    const auto is_near = [&](double a, double b) { return std::abs(a - b) <= allowed; };
    const auto wrong = std::ranges::mismatch(got, exact, is_near);
    if (wrong.in1 == got.end()) continue;
    const auto [y, x] =
        std::div(static_cast<int>(wrong.in1 - got.begin()), output.spec.row_samples(plane));
    return fmt::format("plane {}, row {}, sample {} is {}, not {} within {}", plane, y, x,
                       *wrong.in1, *wrong.in2, allowed);
  }
  return {};
}

std::string compare_rows(std::span<const Table> found, std::span<const Table> expected) {
  if (found.size() != expected.size()) {
    return fmt::format("{} tables, not {}", found.size(), expected.size());
  }
  const auto difference = compare_tables(expected, found, Match::within_tolerance);
  if (!difference) return {};
  return fmt::format("{} is {}, not {}", difference->what, difference->found, difference->expected);
}

std::string compare_extrema(const ConstImageView& map, const Extrema& found) {
  const std::vector<double> values = samples_of(map, 0);
  const auto lowest = std::ranges::min_element(values) - values.begin();
  const auto highest = std::ranges::max_element(values) - values.begin();
  return compare_extremum("minimum", found.minimum, lowest, values, map.spec.width) +
         compare_extremum("maximum", found.maximum, highest, values, map.spec.width);
}

std::string compare_stats(const ConstImageView& input, const Stats& found, const Stats& expected,
                          const Tolerance& tolerance) {
  // Integers are summed exactly, and only the last steps round.
  constexpr double kIntegerRounding = 1e-10;
  const bool is_float = has_float_samples(input.spec.format);
  return compare_figures(found, expected, is_float ? tolerance.relative : kIntegerRounding) +
         compare_histogram(input, found, expected);
}

}  // namespace fovea::test
