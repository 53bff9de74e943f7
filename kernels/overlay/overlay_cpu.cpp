// The arithmetic is that of stretch.cl and marks.cl, step for step, so the bytes are the same.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/color/weights.hpp"
#include "kernels/overlay/overlay.hpp"

namespace fovea {
namespace {

constexpr int kStripRows = 32;
constexpr float kWhite = 255;
constexpr int kOpaque = 255;

// Rounds to even, without a call to the library. NaN gives 0.
std::uint8_t to_byte(float level) {
  constexpr float kIntegerBias = 1 << 23;
  const float biased = std::min(kWhite, std::max(0.F, level)) + kIntegerBias;
  return static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(biased));
}

struct Ramp {
  float low = 0;
  float gain = 0;
  float base = 0;

  std::uint8_t operator()(float sample) const { return to_byte(base + (sample - low) * gain); }
};

// Without a range, the one level keeps its brightness, and all else is black or white.
Ramp ramp_between(float low, float high, float white) {
  if (low < high) return {low, kWhite / (high - low), 0};
  return {low, std::numeric_limits<float>::max(), std::clamp(low * (kWhite / white), 0.F, kWhite)};
}

template <typename Sample>
Ramp find_ramp(const ConstImageView& image, float* samples) {
  const ImageSpec& spec = image.spec;
  const int channels = info(spec.format).channels;
  const int columns = std::min(spec.width, kContrastGridSide);
  const int rows = std::min(spec.height, kContrastGridSide);
  int count = 0;
  for (int j = 0; j < rows; ++j) {
    const Sample* row = image.row<Sample>((2 * j + 1) * spec.height / (2 * rows));
    for (int i = 0; i < columns; ++i) {
      const Sample* pixel = row + (2 * i + 1) * spec.width / (2 * columns) * channels;
      for (const float sample : std::span(pixel, std::min(channels, kRgbChannels))) {
        if (std::isfinite(sample)) samples[count++] = sample;
      }
    }
  }
  if (count == 0) return ramp_between(0, 0, spec.white());
  const auto ranked = [&](int rank) {
    std::nth_element(samples, samples + rank, samples + count);
    return samples[rank];
  };
  const int outliers = count / kSamplesPerOutlier;
  return ramp_between(ranked(outliers), ranked(count - 1 - outliers), spec.white());
}

template <typename Sample>
void stretch_gray_row(const Sample* in, std::uint8_t* out, int width, Ramp ramp) {
  for (int x = 0; x < width; ++x) std::fill_n(out + kRgbChannels * x, kRgbChannels, ramp(in[x]));
}

template <typename Sample>
void stretch_color_row(const Sample* in, std::uint8_t* out, const ImageSpec& spec, Ramp ramp) {
  const int channels = info(spec.format).channels;
  const int red = is_blue_first(spec.format) ? 2 : 0;
  for (int x = spec.width; x > 0; --x, in += channels, out += kRgbChannels) {
    out[0] = ramp(in[red]);
    out[1] = ramp(in[1]);
    out[2] = ramp(in[2 - red]);
  }
}

template <typename Sample>
void stretch_as(const CpuRun& run) {
  const ImageSpec& spec = run.input.spec;
  const Ramp ramp = find_ramp<Sample>(run.input, run.shared<float>());
  const bool is_gray = info(spec.format).model == ColorModel::gray;
  run.workers.for_each_strip(spec.height, kStripRows, [&](int first, int end, int /*worker*/) {
    for (int y = first; y < end; ++y) {
      if (is_gray) {
        stretch_gray_row(run.input.row<Sample>(y), run.output.row(y), spec.width, ramp);
      } else {
        stretch_color_row(run.input.row<Sample>(y), run.output.row(y), spec, ramp);
      }
    }
  });
}

float norm(float x, float y) { return std::sqrt(x * x + y * y); }

float distance_to_cross(float arm, float dx, float dy) {
  const float along = std::max(std::abs(dx), std::abs(dy));
  return norm(std::max(along - arm, 0.F), std::min(std::abs(dx), std::abs(dy)));
}

// The distance from the unit circle over its gradient: exact for a circle, and near an ellipse.
float distance_to_ellipse(const std::array<float, 4>& m, float dx, float dy) {
  constexpr float kOffCentre = 1e-6F;  // The very centre has no gradient.
  const float v = m[2] * dx + m[3] * dy;
  const float u = dx == 0 && dy == 0 ? kOffCentre : m[0] * dx + m[1] * dy;
  const float radius = norm(u, v);
  return std::abs(radius - 1) * radius / norm(m[0] * u + m[2] * v, m[1] * u + m[3] * v);
}

void draw_row(const Mark& mark, int y, std::uint8_t* row) {
  const float dy = static_cast<float>(y) - mark.y;
  for (int x = mark.left; x <= mark.right; ++x) {
    const float dx = static_cast<float>(x) - mark.x;
    const float distance = mark.arm > 0 ? distance_to_cross(mark.arm, dx, dy)
                                        : distance_to_ellipse(mark.to_circle, dx, dy);
    const int opacity = to_byte((mark.reach - distance) * kOpaque);
    if (opacity == 0) continue;
    for (int channel = 0; channel < kRgbChannels; ++channel) {
      const int ink = static_cast<std::uint8_t>(mark.color >> (16 - 8 * channel));
      std::uint8_t& level = row[kRgbChannels * x + channel];
      level = (level * (kOpaque - opacity) + ink * opacity + kOpaque / 2) / kOpaque;
    }
  }
}

}  // namespace

void stretch_on_cpu(const CpuRun& run) {
  if (run.input.spec.format == PixelFormat::float32) return stretch_as<float>(run);
  if (run.input.spec.format == PixelFormat::gray16) return stretch_as<std::uint16_t>(run);
  stretch_as<std::uint8_t>(run);
}

void draw_on_cpu(const CpuRun& run, std::span<const Mark> marks) {
  if (marks.empty()) return;
  const int height = run.output.spec.height;
  run.workers.for_each_strip(height, kStripRows, [&](int first, int end, int /*worker*/) {
    for (const Mark& mark : marks) {
      const int last = std::min(mark.bottom, end - 1);
      for (int y = std::max(mark.top, first); y <= last; ++y) draw_row(mark, y, run.output.row(y));
    }
  });
}

}  // namespace fovea
