#include "kernels/gaze/collector.hpp"

#include <algorithm>

namespace fovea::gaze {
namespace {

constexpr double kMinSamples = 3;
constexpr double kMinReflectionShare = 0.5;
// A human pupil moves by about this share of its radius for each degree.
constexpr double kJitterRadii = 0.08;
constexpr double kMinJitterPx = 1;
// Pupil minus reflection changes by about this share of the pupil's movement.
constexpr double kVectorShare = 0.4;
// A longer gap is a blink, whose lid distorts the pupil before and after it.
constexpr double kMinBlinkS = 0.05;
constexpr double kBlinkRecoveryS = 0.1;

bool looks_alike(const EyeSample& one, const EyeSample& other, double tolerance_px) {
  const Point moved = one.pupil - other.pupil;
  if (one.reflections.size() == 0 || one.reflections.size() != other.reflections.size()) {
    return length(moved) < tolerance_px;
  }
  const Point lamps_moved = centroid(one.reflections.all()) - centroid(other.reflections.all());
  return length(moved - lamps_moved) < kVectorShare * tolerance_px;
}

}  // namespace

void Fixation::add(const EyeSample& eye, double step_s, double tolerance_px) {
  if (samples_ > 0) duration_s_ += step_s;
  ++samples_;
  pupils_ = pupils_ + eye.pupil;
  radii_ += eye.radius;
  for (const Point& at : eye.reflections.all()) {
    const Point offset = at - eye.pupil;
    for (Reflection& known : reflections_) {
      if (known.samples > 0 && length(known.offsets / known.samples - offset) > tolerance_px) {
        continue;
      }
      known = {known.offsets + offset, known.samples + 1};
      break;
    }
  }
}

EyeSample Fixation::mean() const {
  EyeSample eye{.pupil = pupils_ / samples_, .radius = radii_ / samples_};
  for (const Reflection& known : reflections_) {
    if (known.samples <= kMinReflectionShare * samples_) continue;
    eye.reflections.add(eye.pupil + known.offsets / known.samples);
  }
  return eye;
}

void Fixation::save(std::vector<double>& state) const {
  state.insert(state.end(), {samples_, duration_s_, radii_});
  save_point(state, pupils_);
  for (const Reflection& known : reflections_) {
    save_point(state, known.offsets);
    state.push_back(known.samples);
  }
}

void Fixation::load(StateReader& state) {
  samples_ = take_number(state);
  duration_s_ = take_number(state);
  radii_ = take_number(state);
  pupils_ = take_point(state);
  for (Reflection& known : reflections_) known = {take_point(state), take_number(state)};
}

void Collector::add(const std::optional<EyeSample>& eye, double step_s,
                    const CollectorSettings& settings) {
  if (phase_ != Phase::collecting) return;
  elapsed_s_ += step_s;
  unseen_s_ = eye ? 0 : unseen_s_ + step_s;
  recovery_s_ = unseen_s_ > kMinBlinkS ? kBlinkRecoveryS : std::max(recovery_s_ - step_s, 0.0);
  if (elapsed_s_ < settings.settle_s) return;

  if (recovery_s_ > 0) {
    start_again(no_pupil, step_s);
  } else if (eye) {
    sample(*eye, step_s, settings);
  } else {
    lost_s_[no_pupil] += step_s;
  }
  if (phase_ == Phase::collecting && elapsed_s_ >= settings.timeout_s) phase_ = Phase::failed;
}

void Collector::sample(const EyeSample& eye, double step_s, const CollectorSettings& settings) {
  const double tolerance_px = settings.max_jitter_px > 0
                                  ? settings.max_jitter_px
                                  : std::max(kJitterRadii * eye.radius, kMinJitterPx);
  if (fixation_.samples() > 0 && length(eye.pupil - fixation_.mean().pupil) > tolerance_px) {
    start_again(moving, step_s);
  }
  fixation_.add(eye, step_s, tolerance_px);
  if (fixation_.samples() < kMinSamples || fixation_.duration_s() < settings.sample_s) return;

  const EyeSample mean = fixation_.mean();
  if (mean.reflections.size() < settings.min_reflections) {
    start_again(no_reflections, 0);
  } else if (settings.previous && looks_alike(mean, *settings.previous, tolerance_px)) {
    start_again(on_previous, 0);
  } else {
    phase_ = Phase::collected;
  }
}

void Collector::start_again(Obstacle why, double step_s) {
  lost_s_[why] += fixation_.duration_s() + step_s;
  fixation_ = {};
}

double Collector::progress(const CollectorSettings& settings) const {
  return std::min(fixation_.duration_s() / settings.sample_s, 1.0);
}

std::string_view Collector::obstacle() const {
  static constexpr std::array<std::string_view, obstacle_count> kMessages{
      "no pupil had the confidence of 'min_confidence'",
      "reflections were missing; for an eye without any, set 'reference' to \"none\"",
      "the eye did not rest within 'max_jitter_px'", "the eye stayed on the previous target"};
  const auto* const worst = std::ranges::max_element(lost_s_);
  if (*worst == 0) return "too few frames came within 'timeout_ms'";
  return kMessages[worst - lost_s_.begin()];
}

void Collector::save(std::vector<double>& state) const {
  state.insert(state.end(), {static_cast<double>(phase_), elapsed_s_, unseen_s_, recovery_s_});
  state.insert(state.end(), lost_s_.begin(), lost_s_.end());
  fixation_.save(state);
}

void Collector::load(StateReader& state) {
  phase_ = static_cast<Phase>(state.take<int>(0, static_cast<int>(Phase::failed)));
  elapsed_s_ = take_number(state);
  unseen_s_ = take_number(state);
  recovery_s_ = take_number(state);
  for (double& lost_s : lost_s_) lost_s = take_number(state);
  fixation_.load(state);
}

}  // namespace fovea::gaze
