// Looks on the host, from the GPU's own functions.

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "kernels/pupil/frame_view.hpp"

#define FOVEA_SIMD_FILE "kernels/pupil/look_cpu.cpp"
#include "kernels/core/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::dialect::look_on_cpu::HWY_NAMESPACE {
namespace {

// Each needs those before it.
// clang-format off
#include "kernels/pupil/team.cl"
#include "kernels/pupil/pixels.cl"
#include "kernels/pupil/probe.cl"
#include "kernels/pupil/levels.cl"
#include "kernels/pupil/edge_filter.cl"
#include "kernels/pupil/rays.cl"
#include "kernels/pupil/conic.cl"
#include "kernels/pupil/fit.cl"
#include "kernels/pupil/evidence.cl"
#include "kernels/pupil/look.cl"
#include "kernels/pupil/point_reader.inc"
// clang-format on

// As in look.cl.
template <int kBytes>
void add_tap(Polar& polar, const Probe whole, const void* image, const Plane plane, int tap,
             int taps) {
  const Probe probe = probe_of_tap(whole, tap, taps);
  const float weight = probe.sign * reciprocal(static_cast<float>(taps));
  constexpr int kRaysAtOnce = 8;
  const float* directions = pupil::ray_directions().data();
  PointReader<kBytes, kRaysAtOnce * RAY_SAMPLES> reader(image, plane);
  for (int first = 0; first < RAYS; first += kRaysAtOnce) {
    for (int ray = 0; ray < kRaysAtOnce; ++ray) {
      const RayPath path = path_of_tap(probe, first + ray, directions, tap, taps);
      EACH(i, RAY_SAMPLES) {
        const float t = probe.first + probe.step * static_cast<float>(i);
        reader.aim(ray * RAY_SAMPLES + i, path.x + t * path.along_x, path.y + t * path.along_y);
      }
    }
    reader.load();
    for (int ray = 0; ray < kRaysAtOnce; ++ray) {
      float* samples = polar.samples[first + ray];
      if (tap == 0) std::fill_n(samples, RAY_SAMPLES, 0.F);
      EACH(i, RAY_SAMPLES) samples[i] += weight * reader.level(ray * RAY_SAMPLES + i);
    }
  }
}

Sighting look(const ConstImageView& frame, const Outline& around, const Step& step) {
  const Probe probe = make_probe(around, step);
  const float* directions = pupil::ray_directions().data();
  const Plane plane = pupil::plane_of(frame.spec, frame.stride[0]);
  const int bytes = info(frame.spec.format).sample_bytes;
  const auto add = bytes == 1 ? add_tap<1> : bytes == 2 ? add_tap<2> : add_tap<4>;
  Rays rays;
  {
    Polar polar;
    ProbeLevels levels;
    int taps = first_taps(probe);
    do {
      for (int tap = 0; tap < taps; ++tap) add(polar, probe, frame.data[0], plane, tap, taps);
      levels = measure_levels(&polar, probe, taps);
      taps = taps == 1 ? taps_for(probe, levels) : 1;
    } while (taps > 1);
    read_rays(&polar, probe, directions, plane, levels, &rays);
  }
  Fit fit;
  Tally tally;
  return sight_outline(&rays, probe, directions, around, &fit, &tally);
}

}  // namespace
}  // namespace fovea::dialect::look_on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::dialect::look_on_cpu {

HWY_EXPORT(look);

const auto& look_function() { return HWY_DYNAMIC_DISPATCH(look); }

}  // namespace fovea::dialect::look_on_cpu

namespace fovea::pupil {

Sighting look_on_host(const ConstImageView& frame, const Ellipse& around, Step step) {
  return dialect::look_on_cpu::look_function()(frame, around, step);
}

}  // namespace fovea::pupil
#endif
