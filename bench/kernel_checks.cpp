#include "bench/kernel_checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "daemon/sources/synthetic/scene.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stage.hpp"
#include "pipeline/host_stages.hpp"

namespace fovea::bench {
namespace {

// As a share of the image's norm. Peers round in their own ways, and some context chroma
// differently.
constexpr double kOurLargestError = 1e-3;
constexpr double kPeerLargestError = 2e-2;
// A gradient magnifies how the blur before it was rounded. NPP's rounds down.
constexpr double kPeerLargestChainError = 5e-2;
// Peers round hue and saturation to a byte, which moves some pixels across a limit.
constexpr double kPeerLargestMaskError = 0.2;
// NPP does not blend the input's edge with what lies outside.
constexpr double kPeerLargestWarpError = 6e-2;
constexpr double kLargestFigureError = 1e-3;

// It only picks among its input's samples.
bool is_exact(const KernelCase& one) {
  return one.peer_task == Task::dilate || one.peer_task == Task::erode ||
         one.peer_task == Task::median || one.peer_task == Task::level_range;
}

double sample_at(const ConstImageView& image, int x, int y, int plane = 0) {
  if (image.spec.format == PixelFormat::float32) return image.row<float>(y)[x];
  if (image.spec.format == PixelFormat::gray16) return image.row<std::uint16_t>(y)[x];
  return image.row(y, plane)[x];
}

void set_sample(const ImageView& image, int x, int y, double value) {
  if (image.spec.format == PixelFormat::float32) {
    image.row<float>(y)[x] = static_cast<float>(value);
  } else if (image.spec.format == PixelFormat::gray16) {
    image.row<std::uint16_t>(y)[x] = static_cast<std::uint16_t>(value);
  } else {
    image.row(y)[x] = static_cast<std::uint8_t>(value);
  }
}

void require_match(const std::string& whose, const ConstImageView& got,
                   const ConstImageView& expected, int planes, double largest_error) {
  double error = 0;
  double norm = 0;
  for (int plane = 0; plane < planes; ++plane) {
    const int samples = got.spec.row_samples(plane);
    for (int y = 0; y < got.spec.rows(plane); ++y) {
      for (int x = 0; x < samples; ++x) {
        const double value = sample_at(expected, x, y, plane);
        error += std::pow(sample_at(got, x, y, plane) - value, 2);
        norm += value * value;
      }
    }
  }
  if (error == 0) return;
  const double relative = std::sqrt(error / norm);
  if (!(relative <= largest_error)) throw Error("{} is off by {:.2g} of the norm", whose, relative);
}

void require_figure(const std::string& whose, const char* what, double got, double expected) {
  if (std::abs(got - expected) <= kLargestFigureError * std::abs(expected)) return;
  throw Error("{} has {} as its {}, not {}", whose, got, what, expected);
}

void require_figures(const std::string& whose, const Stats& got, const Stats& expected) {
  require_figure(whose, "minimum", got.minimum, expected.minimum);
  require_figure(whose, "maximum", got.maximum, expected.maximum);
  require_figure(whose, "mean", got.mean, expected.mean);
  require_figure(whose, "deviation", got.standard_deviation, expected.standard_deviation);
  for (std::size_t bin = 0; bin < expected.histogram.size(); ++bin) {
    require_figure(whose, "count in a bin", got.histogram.at(bin), expected.histogram[bin]);
  }
}

Stats stats_of_peer(const ConstImageView& output) {
  PeerStats written{};
  std::memcpy(&written, output.data[0], sizeof written);
  const auto level = [&](const auto& bytes) {
    return sample_at({output.spec, {bytes.data()}}, 0, 0);
  };
  return {.minimum = level(written.minimum),
          .maximum = level(written.maximum),
          .mean = written.mean,
          .standard_deviation = written.standard_deviation,
          .histogram = {written.histogram.begin(), written.histogram.end()}};
}

}  // namespace

void fill_with_noise(const ImageView& image) {
  Random random(1);
  const bool is_float = image.spec.format == PixelFormat::float32;
  const auto levels = static_cast<int>(image.spec.white()) + 1;
  const int samples = image.spec.row_samples();
  for (int y = 0; y < image.spec.height; ++y) {
    for (int x = 0; x < samples; ++x) {
      set_sample(image, x, y,
                 is_float ? random.uniform() : static_cast<double>(random.below(levels)));
    }
  }
  for (int plane = 1; plane < info(image.spec.format).planes; ++plane) {
    for (int y = 0; y < image.spec.rows(plane); ++y) {
      std::generate_n(image.row(y, plane), image.spec.row_samples(plane),
                      [&] { return random.below(levels); });
    }
  }
}

void paint_input(const KernelCase& one, const ImageView& image) {
  const SceneSettings scene{image.spec.width, image.spec.height};
  if (one.eye) {
    make_eye_scene({.scene = scene})->paint(0, image);
  } else if (one.spots > 0) {
    make_spots_scene({.scene = scene, .format = image.spec.format, .count = one.spots})
        ->paint(0, image);
  } else {
    fill_with_noise(image);
  }
}

KernelAnswer::KernelAnswer(const KernelCase& one, const ConstImageView& input,
                           const ImageSpec& output)
    : case_(one) {
  if (one.peer_task == Task::stats) {
    const StageType& type = find_stage_type(one.stages[0].type);
    const Params params(type.name, type.params, one.stages[0].params);
    stats_ = read_stats(type.reference(input, params).tables.at(0));
  } else if (one.formula != nullptr) {
    image_ = Image(output);
    const ImageView view = image_.view();
    for (int y = 0; y < output.height; ++y) {
      for (int x = 0; x < output.width; ++x) {
        set_sample(view, x, y, one.formula(sample_at(input, x, y)));
      }
    }
  } else {
    image_ = apply_on_host(input, one.stages);
  }
}

void KernelAnswer::check_ours(const ConstImageView& image, std::span<const Table> tables) const {
  const std::string whose = "our output";
  if (case_.spots > 0) {
    const std::size_t found = tables.empty() ? 0 : tables[0].rows();
    if (std::cmp_equal(found, case_.spots)) return;
    throw Error("{} has {} spots, not {}", whose, found, case_.spots);
  }
  if (case_.peer_task != Task::stats) {
    return require_match(whose, image, image_.view(), info(image.spec.format).planes,
                         is_exact(case_) ? 0 : kOurLargestError);
  }
  if (tables.empty() || tables[0].rows() == 0) throw Error("{} has no statistics", whose);
  const Stats found = read_stats(tables[0]);
  require_figures(whose, found, stats_);
  require_figure(whose, "focus", found.focus, stats_.focus);
}

void KernelAnswer::check_peer(const std::string& name, const ConstImageView& output) const {
  if (case_.peer_task == Task::stats) return require_figures(name, stats_of_peer(output), stats_);
  double allowed = kPeerLargestError;
  if (case_.peer_task == Task::chain) allowed = kPeerLargestChainError;
  if (case_.peer_task == Task::hsv_range) allowed = kPeerLargestMaskError;
  if (case_.peer_task == Task::warp) allowed = kPeerLargestWarpError;
  require_match(name, output, image_.view(), 1, is_exact(case_) ? 0 : allowed);
}

}  // namespace fovea::bench
