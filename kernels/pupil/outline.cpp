#include "kernels/pupil/outline.hpp"

#include <algorithm>

namespace fovea::pupil {
namespace {

// The rays of a fine probe have samples this far apart, in pixels, where its step allows.
constexpr float kFineSpacing = 0.5F;
constexpr float kFinestStep = 0.016F;
constexpr float kCloseStep = 0.048F;

Probe wide_rays() {
  return {.first = 0.1F,
          .step = 0.065F,
          .edges_from = 4,
          .edges_end = 28,
          .outline = 14,
          .core_end = 6,
          .rim_end = 11,
          .ring_from = 17,
          .ring_end = 22};
}

Probe close_rays() {
  return {.first = 1 - 19 * kCloseStep,
          .step = kCloseStep,
          .edges_from = 13,
          .edges_end = 27,
          .outline = 19,
          .core_end = 8,
          .rim_end = 15,
          .ring_from = 23,
          .ring_end = 30};
}

Probe fine_rays(float radius) {
  const float step = std::clamp(kFineSpacing / radius, kFinestStep, kCloseStep);
  return {.first = 1 - 16 * step,
          .step = step,
          .edges_from = 9,
          .edges_end = 24,
          .outline = 16,
          .core_end = 4,
          .rim_end = 10,
          .ring_from = 23,
          .ring_end = 32};
}

}  // namespace

Probe make_probe(const Ellipse& around, Reach reach, Reading reading) {
  Probe probe = reach == Reach::wide    ? wide_rays()
                : reach == Reach::close ? close_rays()
                                        : fine_rays(around.radius());
  const float cosine = std::cos(around.angle);
  const float sine = std::sin(around.angle);
  probe.active = 1;
  probe.on_level = reading == Reading::level ? 1 : 0;
  probe.x = around.x;
  probe.y = around.y;
  probe.m_xx = around.a * cosine * cosine + around.b * sine * sine;
  probe.m_xy = (around.a - around.b) * cosine * sine;
  probe.m_yy = around.a * sine * sine + around.b * cosine * cosine;
  return probe;
}

}  // namespace fovea::pupil
