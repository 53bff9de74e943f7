#include "kernels/sobel/byte_gradient_cpu.hpp"

#define FOVEA_SIMD_FILE "kernels/sobel/byte_gradient_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Sum = std::int16_t;

// Room for the border pixel that keeps a line on a cache line's boundary.
constexpr int kMarginSums = 32;

std::size_t line_sums(int width) { return round_up(width, kRowAlignmentPixels) + 2 * kMarginSums; }

// Down each column: 1 2 1 into `smooth`, and -1 0 1 into `slope`.
void sum_columns(std::array<const std::uint8_t*, 3> rows, int width, Sum* smooth, Sum* slope) {
  const hn::CappedTag<Sum, kRowAlignmentPixels / 2> d;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(d))) {
    const auto above = hn::PromoteTo(d, hn::Load(bytes, rows[0] + x));
    const auto middle = hn::PromoteTo(d, hn::Load(bytes, rows[1] + x));
    const auto below = hn::PromoteTo(d, hn::Load(bytes, rows[2] + x));
    hn::Store(hn::Add(hn::Add(above, below), hn::Add(middle, middle)), d, smooth + x);
    hn::Store(hn::Sub(below, above), d, slope + x);
  }
}

template <SobelOutput Component>
void sum_across(const Sum* smooth, const Sum* slope, int width, float* out) {
  const hn::Rebind<Sum, FloatTag> d;
  for (int x = 0; x < width; x += float_lanes()) {
    const auto across = hn::Sub(hn::LoadU(d, smooth + x + 1), hn::LoadU(d, smooth + x - 1));
    const auto outer = hn::Add(hn::LoadU(d, slope + x + 1), hn::LoadU(d, slope + x - 1));
    const auto down = hn::Add(outer, hn::ShiftLeft<1>(hn::Load(d, slope + x)));
    const Floats gx = hn::ConvertTo(FloatTag(), hn::PromoteTo(IntTag(), across));
    const Floats gy = hn::ConvertTo(FloatTag(), hn::PromoteTo(IntTag(), down));
    if constexpr (Component == SobelOutput::magnitude) {
      store_samples(hn::Sqrt(hn::MulAdd(gx, gx, hn::Mul(gy, gy))), out + x);
    } else {
      store_samples(Component == SobelOutput::x ? gx : gy, out + x);
    }
  }
}

void byte_gradient_row(const std::array<const std::uint8_t*, 3>& rows, const ByteGradient& gradient,
                       std::byte* lines, float* out) {
  using enum SobelOutput;
  const int width = gradient.width;
  Sum* smooth = reinterpret_cast<Sum*>(lines) + kMarginSums;
  Sum* slope = smooth + line_sums(width);
  sum_columns(rows, width, smooth, slope);
  extend_line(smooth, width, 1, 1, gradient.border);
  extend_line(slope, width, 1, 1, gradient.border);
  if (gradient.component == x) return sum_across<x>(smooth, slope, width, out);
  if (gradient.component == y) return sum_across<y>(smooth, slope, width, out);
  sum_across<magnitude>(smooth, slope, width, out);
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(byte_gradient_row);

void gradient_row(const std::array<const std::uint8_t*, 3>& rows, const ByteGradient& gradient,
                  std::byte* lines, float* out) {
  HWY_DYNAMIC_DISPATCH(byte_gradient_row)(rows, gradient, lines, out);
}

std::size_t gradient_lines_bytes(int width) {
  return 2 * sizeof(std::int16_t) * HWY_NAMESPACE::line_sums(width);
}

// The lines, then a row that stays zero.
CpuScratch gradient_scratch(int width) {
  return {.worker_bytes = gradient_lines_bytes(width) + round_up(width, kRowAlignmentPixels)};
}

void gradient_on_cpu(const CpuRun& run, const ByteGradient& gradient) {
  constexpr int kStripRows = 32;
  const int height = run.input.spec.height;
  run.workers.for_each_strip(height, kStripRows, [&](int first, int end, int worker) {
    const auto* zeros = run.scratch<std::uint8_t>(worker) + gradient_lines_bytes(gradient.width);
    const auto row = [&](int y) {
      const int source = border_index(y, height, gradient.border);
      return source < 0 ? zeros : run.input.row(source);
    };
    for (int y = first; y < end; ++y) {
      gradient_row({row(y - 1), row(y), row(y + 1)}, gradient, run.scratch<std::byte>(worker),
                   run.output.row<float>(y));
    }
  });
}

}  // namespace fovea
#endif
