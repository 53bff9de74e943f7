// The pupil stage against the synthetic eye's truth.

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "eval/data_sets.hpp"
#include "eval/drawn_blink.hpp"
#include "eval/measure.hpp"

namespace fovea::eval {
namespace {

Figures open_eye_errors(double noise, const std::shared_ptr<Device>& device) {
  constexpr int kSeeds = 4;
  RootMeanSquare centre;
  RootMeanSquare semi_axes;
  HitCounts counts;
  int visible = 0;
  int missed = 0;
  std::string first_miss;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Clip clip = synthetic_eye(seed, noise).read();
    const PupilTrack track = track_pupil(clip, device);
    for (std::size_t frame = 0; frame < clip.size(); ++frame) {
      const std::optional<Pupil> truth = read_eye(clip[frame].info.tables).pupil;
      if (truth) counts.add(track[frame], *truth);
      if (!truth || truth->confidence < 1) continue;
      ++visible;
      if (const std::optional<Pupil>& found = track[frame]) {
        centre.add(centre_distance(*found, *truth));
        semi_axes.add(found->a - truth->a);
        semi_axes.add(found->b - truth->b);
      } else if (missed++ == 0) {
        first_miss = fmt::format(", first frame {} of seed {}", frame, seed);
      }
    }
  }
  return {{"RMS error of the centre", centre.value(), Unit::pixels, at_most(0.05)},
          {"RMS error of the semi-axes", semi_axes.value(), Unit::pixels, at_most(0.2)},
          {"fully visible pupils missed", 1.0 * missed, Unit::count, exactly(0),
           fmt::format("of {}{}", visible, first_miss)},
          confident_figure(counts)};
}

Figures noisy_eye_errors(const std::shared_ptr<Device>& device) {
  constexpr double kHeavyNoise = 10;
  Figures figures = open_eye_errors(kHeavyNoise, device);
  for (Figure& figure : figures) figure.goal.reset();
  return figures;
}

class LidErrors {
 public:
  void add(const std::optional<Pupil>& found, const Pupil& truth) {
    counts_.add(found, truth);
    if (!found) return;
    const double error = radius_of(*found) / radius_of(truth) - 1;
    radius_.add(error);
    radius_sum_ += error;
    worst_ = std::fmax(worst_, std::abs(error));
    visible_.add(found->visible - truth.visible);
  }

  // A missed pupil has no error, so few may be missed.
  void report(const std::string& how, Figures& figures) const {
    const double mean = radius_sum_ / static_cast<double>(counts_.found);
    figures.push_back(share_figure(how + ": found", counts_.found, counts_.frames, at_least(0.95)));
    figures.push_back({how + ": RMS error of the radius", radius_.value(), Unit::share,
                       at_most(0.03),
                       fmt::format("mean {:+.1f}%, worst {:.1f}%", 100 * mean, 100 * worst_)});
    figures.push_back({how + ": RMS error of visible", visible_.value(), Unit::ratio});
  }

 private:
  HitCounts counts_;
  RootMeanSquare radius_;
  RootMeanSquare visible_;
  double radius_sum_ = 0;
  double worst_ = 0;
};

Figures lid_errors(const std::shared_ptr<Device>& device) {
  constexpr int kSeeds = 18;
  LidErrors in_sequence;
  HitCounts counts;
  // With the lid falling and rising. They are kept apart so that no still resembles the last.
  std::array<LabelledEyes, 2> stills;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    DrawnBlink blink = draw_blink(seed, 640, 480);
    const PupilTrack track = track_pupil(blink.clip, device);
    for (std::size_t frame = 0; frame < track.size(); ++frame) {
      if (const std::optional<Pupil>& truth = blink.truth[frame]) counts.add(track[frame], *truth);
    }
    for (std::size_t way = 0; way < stills.size(); ++way) {
      const int frame = blink.partly_hidden[way];
      const Pupil truth = blink.truth[frame].value();
      in_sequence.add(track[frame], truth);
      stills[way].clip.push_back(std::move(blink.clip[frame]));
      stills[way].labels.push_back(truth);
    }
  }
  LidErrors as_stills;
  for (const LabelledEyes& eyes : stills) {
    const PupilTrack track = track_pupil(eyes.clip, device);
    for (std::size_t frame = 0; frame < track.size(); ++frame) {
      as_stills.add(track[frame], eyes.labels[frame]);
      counts.add(track[frame], eyes.labels[frame]);
    }
  }
  Figures figures;
  as_stills.report("stills", figures);
  in_sequence.report("sequence", figures);
  figures.push_back(confident_figure(counts));
  return figures;
}

}  // namespace

std::vector<Measure> synthetic_eye_measures() {
  return {{"synthetic-eye", std::bind_front(open_eye_errors, kUsualEyeNoise)},
          {"synthetic-lid", lid_errors}};
}

Measure noisy_eye_measure() { return {"robustness/noisy-eye", noisy_eye_errors}; }

}  // namespace fovea::eval
