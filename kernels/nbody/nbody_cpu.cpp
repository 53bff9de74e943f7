#include "kernels/nbody/nbody_cpu.hpp"

#include <algorithm>
#include <cmath>

#define FOVEA_SIMD_FILE "kernels/nbody/nbody_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN

// Sums restart after this many sources, which keeps their rounding errors small.
constexpr int kSourcesPerChunk = 4 * NbodyArrays::kBlock;

using Floats = hn::CappedTag<float, NbodyArrays::kBlock>;

HWY_INLINE hn::Vec<Floats> inverse_root(hn::Vec<Floats> value) {
  const Floats d;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  // These estimates have 12 bits or more, so one Newton step is enough.
  const auto estimate = hn::ApproximateReciprocalSqrt(value);
  const auto error = hn::NegMulAdd(hn::Mul(value, estimate), estimate, hn::Set(d, 1));
  return hn::MulAdd(hn::Mul(estimate, hn::Set(d, 0.5F)), error, estimate);
#else
  return hn::Div(hn::Set(d, 1), hn::Sqrt(value));
#endif
}

// Adds the pull of one chunk of sources to one vector of targets. Only a guarded chunk may hold the
// targets themselves, or a body in the same place.
template <bool kGuarded, bool kPotential>
void add_chunk(const NbodyStep& step, int target, int first_source, NbodyArrays& state) {
  const Floats d;
  const float* source_x = state.position[0].data();
  const float* source_y = state.position[1].data();
  const float* source_z = state.position[2].data();
  const float* mass = state.mass.data();
  const auto x = hn::LoadU(d, source_x + target);
  const auto y = hn::LoadU(d, source_y + target);
  const auto z = hn::LoadU(d, source_z + target);
  const auto index = hn::Iota(d, static_cast<float>(target));
  const auto softening = hn::Set(d, step.softening_squared);
  auto sum_x = hn::Zero(d);
  auto sum_y = hn::Zero(d);
  auto sum_z = hn::Zero(d);
  auto potential = hn::Zero(d);

  const int end = std::min(step.count, first_source + kSourcesPerChunk);
  for (int source = first_source; source < end; ++source) {
    const auto dx = hn::Sub(hn::Set(d, source_x[source]), x);
    const auto dy = hn::Sub(hn::Set(d, source_y[source]), y);
    const auto dz = hn::Sub(hn::Set(d, source_z[source]), z);
    const auto squared = hn::MulAdd(dz, dz, hn::MulAdd(dy, dy, hn::MulAdd(dx, dx, softening)));
    auto inverse = inverse_root(squared);
    if constexpr (kGuarded) {
      const auto excluded = hn::Or(hn::Eq(index, hn::Set(d, static_cast<float>(source))),
                                   hn::Lt(squared, hn::Set(d, step.closest_squared)));
      inverse = hn::IfThenZeroElse(excluded, inverse);
    }
    const auto depth = hn::Mul(hn::Set(d, mass[source]), inverse);
    const auto strength = hn::Mul(depth, hn::Mul(inverse, inverse));
    sum_x = hn::MulAdd(dx, strength, sum_x);
    sum_y = hn::MulAdd(dy, strength, sum_y);
    sum_z = hn::MulAdd(dz, strength, sum_z);
    if constexpr (kPotential) potential = hn::Add(potential, depth);
  }

  const auto add_to = [&](std::vector<float>& totals, hn::Vec<Floats> sum) HWY_ATTR {
    float* total = &totals[target];
    hn::StoreU(first_source == 0 ? sum : hn::Add(sum, hn::LoadU(d, total)), d, total);
  };
  add_to(state.acceleration[0], sum_x);
  add_to(state.acceleration[1], sum_y);
  add_to(state.acceleration[2], sum_z);
  if constexpr (kPotential) add_to(state.potential, potential);
}

void find_forces(const NbodyStep& step, bool with_potential, int block, NbodyArrays& state) {
  const auto add_guarded = with_potential ? add_chunk<true, true> : add_chunk<true, false>;
  const auto add_plain = with_potential ? add_chunk<false, true> : add_chunk<false, false>;
  const int first = block * NbodyArrays::kBlock;
  const int end = std::min(step.count, first + NbodyArrays::kBlock);
  const auto lanes = static_cast<int>(hn::Lanes(Floats()));
  for (int source = 0; source < step.count; source += kSourcesPerChunk) {
    const bool guarded = step.softening_squared < step.closest_squared ||
                         source / kSourcesPerChunk == first / kSourcesPerChunk;
    for (int target = first; target < end; target += lanes) {
      (guarded ? add_guarded : add_plain)(step, target, source, state);
    }
  }
}

// `counts` holds rows `top` to `bottom` of the picture.
void add_spot(const NbodyCamera& camera, const float* position, int top, int bottom,
              std::int32_t* counts) {
  const float x =
      position[0] * camera.pixels_per_unit + 0.5F * static_cast<float>(camera.width - 1);
  const float y =
      position[1] * camera.pixels_per_unit + 0.5F * static_cast<float>(camera.height - 1);
  const auto near = [&](float at, int first, int end) {
    return at > static_cast<float>(first - camera.reach - 1) &&
           at < static_cast<float>(end + camera.reach);
  };
  if (!near(y, top, bottom) || !near(x, 0, camera.width)) return;

  const auto weight = [&](int pixel, float centre) {
    const float distance = static_cast<float>(pixel) - centre;
    return std::exp(distance * distance * camera.falloff);
  };
  const auto nearest_x = static_cast<int>(std::lrint(x));
  const auto nearest_y = static_cast<int>(std::lrint(y));
  const int left = std::max(0, nearest_x - camera.reach);
  const int columns = std::min(camera.width, nearest_x + camera.reach + 1) - left;
  std::array<float, 2 * kSpotReachSigmas * kMaxSpotSigma + 1> across;
  for (int i = 0; i < columns; ++i) across[i] = camera.peak_counts * weight(left + i, x);

  const std::ptrdiff_t stride = round_up(camera.width, kRowAlignmentPixels);
  const int end_row = std::min(bottom, nearest_y + camera.reach + 1);
  for (int row = std::max(top, nearest_y - camera.reach); row < end_row; ++row) {
    const float down = weight(row, y);
    std::int32_t* sums = counts + (row - top) * stride + left;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
    for (int i = 0; i < columns; ++i) sums[i] += static_cast<int>(across[i] * down + 0.5F);
  }
}

// Turns counts into levels, and leaves zeros for the next strip.
void develop_row(const NbodyCamera& camera, std::int32_t* counts, std::uint8_t* pixels) {
  const Floats d;
  const hn::RebindToSigned<Floats> ints;
  const hn::Rebind<std::uint8_t, Floats> bytes;
  const auto knee = hn::Set(d, camera.knee);
  const auto headroom = hn::Set(d, 255 - camera.knee);
  for (int x = 0; x < camera.width; x += static_cast<int>(hn::Lanes(d))) {
    const auto sum = hn::ConvertTo(d, hn::Load(ints, counts + x));
    const auto linear = hn::Mul(sum, hn::Set(d, camera.levels_per_count));
    const auto excess = hn::Max(hn::Sub(linear, knee), hn::Zero(d));
    const auto bent = hn::Div(hn::Mul(headroom, excess), hn::Add(headroom, excess));
    const auto level = hn::NearestInt(hn::Add(hn::Min(linear, knee), bent));
    hn::Store(hn::DemoteTo(bytes, level), bytes, pixels + x);
    hn::Store(hn::Zero(ints), ints, counts + x);
  }
}

void render_strip(const NbodyCamera& camera, std::span<const float> positions, int top, int bottom,
                  std::int32_t* counts, const ImageView& image) {
  for (std::size_t i = 0; i < positions.size(); i += 3) {
    add_spot(camera, &positions[i], top, bottom, counts);
  }
  const std::ptrdiff_t stride = round_up(camera.width, kRowAlignmentPixels);
  for (int y = top; y < bottom; ++y) develop_row(camera, counts + (y - top) * stride, image.row(y));
}

FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(find_forces);
HWY_EXPORT(render_strip);

namespace {

constexpr int kStripRows = 32;

// Returns twice the body's energy per unit of mass.
double advance(const NbodyStep& step, int body, NbodyArrays& state) {
  double energy = -state.potential[body];
  for (int axis = 0; axis < 3; ++axis) {
    float& position = state.position[axis][body];
    float& velocity = state.velocity[axis][body];
    const float acceleration = state.acceleration[axis][body];
    velocity += acceleration * step.closing_kick;
    state.reported[3 * body + axis] = position;
    energy += static_cast<double>(velocity) * velocity;
    velocity += acceleration * (step.dt / 2);
    position += velocity * step.dt;
  }
  return energy;
}

}  // namespace

NbodyArrays::NbodyArrays(std::span<const Body> bodies)
    : mass(round_up<std::size_t>(bodies.size(), kBlock)),
      potential(mass.size()),
      reported(3 * bodies.size()) {
  position.fill(potential);
  velocity.fill(potential);
  acceleration.fill(potential);
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    mass[i] = static_cast<float>(bodies[i].mass);
    for (int axis = 0; axis < 3; ++axis) {
      position[axis][i] = static_cast<float>(bodies[i].position[axis]);
      velocity[axis][i] = static_cast<float>(bodies[i].velocity[axis]);
    }
  }
}

double nbody_step_cpu(const NbodyStep& step, bool with_energy, NbodyArrays& state,
                      Workers& workers) {
  workers.for_each(divide_up(step.count, NbodyArrays::kBlock), [&](int block, int /*worker*/) {
    HWY_DYNAMIC_DISPATCH(find_forces)(step, with_energy, block, state);
  });
  double energy = 0;
  for (int body = 0; body < step.count; ++body) {
    energy += state.mass[body] * advance(step, body, state) / 2;
  }
  return with_energy ? energy : 0;
}

CpuScratch nbody_render_scratch(const NbodyCamera& camera) {
  return {.worker_bytes =
              sizeof(std::int32_t) * kStripRows * round_up(camera.width, kRowAlignmentPixels)};
}

void nbody_render_cpu(const NbodyCamera& camera, std::span<const float> positions,
                      const CpuRun& run) {
  run.workers.for_each_strip(camera.height, kStripRows, [&](int top, int bottom, int worker) {
    auto* counts = run.scratch<std::int32_t>(worker);
    HWY_DYNAMIC_DISPATCH(render_strip)(camera, positions, top, bottom, counts, run.output);
  });
}

}  // namespace fovea
#endif
