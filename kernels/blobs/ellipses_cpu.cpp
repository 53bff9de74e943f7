#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>

#include "kernels/blobs/ellipses.hpp"
#include "kernels/core/prefetch.hpp"

#define FOVEA_SIMD_FILE "kernels/blobs/ellipses_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using blobs::EllipseBatch;
using BatchLanes = hn::CappedTag<double, EllipseBatch::kSize>;
using BatchVector = hn::Vec<BatchLanes>;

constexpr double kHalfTurnDeg = 180;

HWY_INLINE BatchVector all(double value) { return hn::Set(BatchLanes(), value); }

// The angle of (x, y) in degrees, for y >= 0. Highway's own depends on whether the target has FMA.
HWY_INLINE BatchVector upper_angle_deg(BatchVector x, BatchVector y) {
  constexpr double kTanOfSixteenthTurn = std::numbers::sqrt2 - 1;
  constexpr int kSeriesTerms = 14;  // The error is below 1e-10 degrees.
  const BatchVector low = hn::Min(hn::Abs(x), y);
  const BatchVector high = hn::Max(hn::Max(hn::Abs(x), y), all(std::numeric_limits<float>::min()));
  // The series is for the angle to the nearest axis or diagonal.
  const auto near_diagonal = hn::Gt(low, hn::Mul(high, all(kTanOfSixteenthTurn)));
  const BatchVector tangent = hn::Div(hn::IfThenElse(near_diagonal, hn::Sub(low, high), low),
                                      hn::IfThenElse(near_diagonal, hn::Add(low, high), high));
  const BatchVector square = hn::Mul(tangent, tangent);
  BatchVector series = all(0);
  UNROLL for (int term = kSeriesTerms - 1; term >= 0; --term) {
    series =
        hn::Sub(all(kHalfTurnDeg / std::numbers::pi / (2 * term + 1)), hn::Mul(series, square));
  }
  BatchVector angle =
      hn::Add(hn::Mul(series, tangent), hn::IfThenElseZero(near_diagonal, all(kHalfTurnDeg / 4)));
  angle = hn::IfThenElse(hn::Gt(y, hn::Abs(x)), hn::Sub(all(kHalfTurnDeg / 2), angle), angle);
  return hn::IfThenElse(hn::Lt(x, all(0)), hn::Sub(all(kHalfTurnDeg), angle), angle);
}

// `x` and `y` come as sums.
void solve_ellipses(EllipseBatch& batch, std::size_t count) {
  const BatchLanes lanes;
  for (std::size_t i = 0; i < count; i += hn::Lanes(lanes)) {
    const BatchVector area = hn::LoadU(lanes, &batch.area[i]);
    hn::StoreU(hn::Div(hn::LoadU(lanes, &batch.x[i]), area), lanes, &batch.x[i]);
    hn::StoreU(hn::Div(hn::LoadU(lanes, &batch.y[i]), area), lanes, &batch.y[i]);

    const BatchVector xx = hn::LoadU(lanes, &batch.xx[i]);
    const BatchVector xy = hn::LoadU(lanes, &batch.xy[i]);
    const BatchVector yy = hn::LoadU(lanes, &batch.yy[i]);
    const BatchVector mean = hn::Mul(hn::Add(xx, yy), all(0.5));
    const BatchVector excess = hn::Mul(hn::Sub(xx, yy), all(0.5));
    const BatchVector spread = hn::Sqrt(hn::Add(hn::Mul(excess, excess), hn::Mul(xy, xy)));
    const BatchVector scale = hn::Div(all(2), area);  // A semi-axis is two standard deviations.
    const BatchVector minor_variance = hn::Max(hn::Sub(mean, spread), all(0));
    hn::StoreU(hn::Mul(scale, hn::Sqrt(hn::Add(mean, spread))), lanes, &batch.a[i]);
    hn::StoreU(hn::Mul(scale, hn::Sqrt(minor_variance)), lanes, &batch.b[i]);

    const BatchVector angle = hn::Mul(upper_angle_deg(excess, hn::Abs(xy)), all(0.5));
    const BatchVector mirrored = hn::Sub(all(kHalfTurnDeg), angle);
    const auto is_mirrored = hn::And(hn::Lt(xy, all(0)), hn::Lt(mirrored, all(kHalfTurnDeg)));
    hn::StoreU(hn::IfThenElse(is_mirrored, mirrored, angle), lanes, &batch.angle_deg[i]);
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(solve_ellipses);

void blobs::EllipseBatch::fit(std::span<const Moments> components) {
  const auto real = [](uint64 sum) { return static_cast<double>(static_cast<std::int64_t>(sum)); };
  for (std::size_t i = 0; i < components.size(); ++i) {
    const Moments& sums = components[i];
    prefetch_ahead(&sums, sizeof sums);
    // About the box's corner the sums are still exact, and small enough not to cancel as doubles.
    const uint64 left = sums.left;
    const uint64 top = sums.top;
    const uint64 box_x = sums.x - left * sums.area;
    const uint64 box_y = sums.y - top * sums.area;
    const double count = area[i] = sums.area;
    x[i] = real(sums.x);
    y[i] = real(sums.y);
    xx[i] = count * real(sums.xx - left * (sums.x + box_x)) - real(box_x) * real(box_x);
    xy[i] = count * real(sums.xy - left * box_y - top * sums.x) - real(box_x) * real(box_y);
    yy[i] = count * real(sums.yy - top * (sums.y + box_y)) - real(box_y) * real(box_y);
  }
  HWY_DYNAMIC_DISPATCH(solve_ellipses)(*this, components.size());
}

}  // namespace fovea
#endif
