#include <algorithm>

#include "kernels/core/prefetch.hpp"
#include "kernels/sobel/sobel.hpp"

#define FOVEA_SIMD_FILE "kernels/sobel/sobel_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

template <typename Sample>
void widen(const Sample* row, int width, float* line) {
  for (int x = 0; x < width; x += float_lanes()) store_samples(load_samples(row + x), line + x);
}

void widen_row(const ConstImageView& image, int y, float* line) {
  const int width = image.spec.width;
  if (image.spec.format == PixelFormat::gray8) {
    widen(image.row(y), width, line);
  } else if (image.spec.format == PixelFormat::gray16) {
    widen(image.row<std::uint16_t>(y), width, line);
  } else {
    widen(image.row<float>(y), width, line);
  }
}

HWY_INLINE Floats difference(const float* to, const float* from) {
  return hn::Sub(load_samples(to), load_samples(from));
}

HWY_INLINE Floats one_two_one(Floats first, Floats middle, Floats last) {
  return hn::MulAdd(hn::Set(FloatTag(), 2), middle, hn::Add(first, last));
}

// `next_input` is the row that is widened next, which the loop fetches in the meantime.
template <bool kNeedsX, bool kNeedsY>
void gradient_row(const float* above, const float* middle, const float* below, int width,
                  GradientRow out, const std::byte* next_input, int sample_bytes) {
  const auto store = [](Floats values, float* row, std::ptrdiff_t x) HWY_ATTR {
    prefetch_ahead(row + x, sizeof(float));
    store_samples(values, row + x);
  };
  for (std::ptrdiff_t x = 0; x < width; x += float_lanes()) {
    prefetch(next_input + x * sample_bytes);
    const Floats gx = one_two_one(difference(above + x + 1, above + x - 1),
                                  difference(middle + x + 1, middle + x - 1),
                                  difference(below + x + 1, below + x - 1));
    const Floats gy =
        one_two_one(difference(below + x - 1, above + x - 1), difference(below + x, above + x),
                    difference(below + x + 1, above + x + 1));
    if (kNeedsX && out.x != nullptr) store(gx, out.x, x);
    if (kNeedsY && out.y != nullptr) store(gy, out.y, x);
    if (kNeedsX && kNeedsY && out.magnitude != nullptr) {
      // No fused multiply-add: radial symmetry's definition fixes how this rounds.
      store(hn::Sqrt(hn::Add(hn::Mul(gx, gx), hn::Mul(gy, gy))), out.magnitude, x);
    }
  }
}

void gradient_of_lines(const float* above, const float* middle, const float* below, GradientRow out,
                       const ConstImageView& image, int next_row) {
  auto gradient = gradient_row<true, true>;
  if (out.magnitude == nullptr && out.y == nullptr) gradient = gradient_row<true, false>;
  if (out.magnitude == nullptr && out.x == nullptr) gradient = gradient_row<false, true>;
  gradient(above, middle, below, image.spec.width, out,
           image.row<std::byte>(std::min(next_row, image.spec.height - 1)),
           info(image.spec.format).sample_bytes);
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {
namespace {

HWY_EXPORT(widen_row);
HWY_EXPORT(gradient_of_lines);

constexpr int kLines = 3;
// Room for the border pixel that keeps the line on a cache line's boundary.
constexpr int kMarginFloats = 16;

std::size_t line_floats(int width) {
  return round_up(width, kRowAlignmentPixels) + 2 * kMarginFloats;
}

}  // namespace

std::size_t GradientScanner::scratch_floats(int width) { return kLines * line_floats(width); }

GradientScanner::GradientScanner(const ConstImageView& image, Border border, int first_row,
                                 float* scratch)
    : image_(image), border_(border), row_(first_row), scratch_(scratch) {
  load(row_ - 1);
  load(row_);
}

void GradientScanner::next(const GradientRow& out) {
  load(row_ + 1);
  const auto gradient = HWY_DYNAMIC_DISPATCH(gradient_of_lines);
  gradient(line(row_ - 1), line(row_), line(row_ + 1), out, image_, row_ + 2);
  ++row_;
}

float* GradientScanner::line(int y) const {
  return scratch_ + (y + 1) % kLines * line_floats(image_.spec.width) + kMarginFloats;
}

void GradientScanner::load(int y) {
  const int source = border_index(y, image_.spec.height, border_);
  if (source < 0) {
    std::fill_n(line(y), image_.spec.width, 0.F);
  } else {
    HWY_DYNAMIC_DISPATCH(widen_row)(image_, source, line(y));
  }
  extend_line(line(y), image_.spec.width, 1, 1, border_);
}

}  // namespace fovea
#endif
