// The pupil stage on labelled stills, which go through one stream with default settings.

#include <fmt/format.h>

#include <array>

#include "eval/data_sets.hpp"
#include "eval/distortions.hpp"
#include "eval/measure.hpp"

namespace fovea::eval {
namespace {

struct LabelledSet {
  DataSet set;
  // The mice's pupils differ too much in size for one distance, so a hit must be right instead.
  bool hit_is_near = true;
  double hit_goal = 0;
  std::optional<Goal> confident_goal;

  std::size_t hits(const HitCounts& counts) const {
    return hit_is_near ? counts.near : counts.right;
  }
};

std::vector<LabelledSet> labelled_sets() {
  return {{eyes_dark(), true, 0.99, at_least(0.6)},
          {eyes_hard(), true, 0.9, at_least(0.6)},
          {eyes_mouse(), false, 0.8, std::nullopt}};
}

HitCounts score(const LabelledEyes& eyes, const std::shared_ptr<Device>& device,
                const StageSpec& stage = {"pupil"}) {
  return count_hits(track_pupil(eyes.clip, device, stage), eyes.labels, eyes.max_distance_px);
}

Figures hit_rates(const LabelledSet& one, const std::shared_ptr<Device>& device) {
  const HitCounts counts = score(read_labelled_eyes(one.set), device);
  const std::optional<Goal> goal = at_least(one.hit_goal);
  return {share_figure("centre within 5 px", counts.near, counts.frames,
                       one.hit_is_near ? goal : std::nullopt),
          share_figure("centre and radius right", counts.right, counts.frames,
                       one.hit_is_near ? std::nullopt : goal),
          share_figure("confidence of 0.8 or more", counts.confident, counts.frames,
                       one.confident_goal),
          confident_figure(counts)};
}

Figures inverted(const std::shared_ptr<Device>& device) {
  std::size_t unaided = 0;
  std::size_t aided = 0;
  for (const LabelledSet& one : labelled_sets()) {
    const LabelledEyes eyes = invert(read_labelled_eyes(one.set));
    unaided += one.hits(score(eyes, device));
    aided += one.hits(score(eyes, device, {"pupil", {{"polarity", std::string("bright")}}}));
  }
  return {share_figure("hits / those with polarity=bright", unaided, aided, at_least(0.9))};
}

Figures calibration(const std::shared_ptr<Device>& device) {
  std::array<ConfidenceBin, 5> bins{{{0}, {0.5}, {kConfident}, {0.9}, {0.97}}};
  for (const LabelledSet& one : labelled_sets()) {
    const LabelledEyes eyes = read_labelled_eyes(one.set);
    add_to_bins(bins, track_pupil(eyes.clip, device), eyes.labels);
  }
  Figures figures;
  for (const auto& [lowest, results, right, confidence_sum] : bins) {
    Figure& figure = figures.emplace_back(share_figure(
        fmt::format("right, in the bin from {}", lowest), right, results, std::nullopt));
    if (results == 0) continue;
    figure.note +=
        fmt::format("; mean confidence {:.3f}", confidence_sum / static_cast<double>(results));
  }
  return figures;
}

Figures distorted(const LabelledSet& one, const std::shared_ptr<Device>& device) {
  const LabelledEyes eyes = read_labelled_eyes(one.set);
  Figures figures;
  for (const Distortion& distortion : distortions()) {
    const HitCounts counts = score(distortion.apply(eyes), device);
    Figure& figure = figures.emplace_back(
        share_figure(distortion.name, one.hits(counts), counts.frames, std::nullopt));
    figure.note =
        fmt::format("{} of {} confident are right", counts.confident_right, counts.confident);
  }
  return figures;
}

}  // namespace

Figure confident_figure(const HitCounts& counts) {
  return share_figure("confident results that are right", counts.confident_right, counts.confident,
                      at_least(0.99));
}

std::vector<Measure> labelled_eye_measures() {
  std::vector<Measure> measures;
  for (const LabelledSet& one : labelled_sets()) {
    measures.push_back({one.set.name, std::bind_front(hit_rates, one)});
  }
  measures.push_back({"polarity/inverted-eyes", inverted});
  return measures;
}

std::vector<Measure> pupil_measures() {
  std::vector<Measure> all;
  for (const std::vector<Measure>& measures :
       {labelled_eye_measures(), synthetic_eye_measures(), video_measures(), no_pupil_measures()}) {
    all.insert(all.end(), measures.begin(), measures.end());
  }
  return all;
}

std::vector<Measure> calibration_measures() { return {{"calibration", calibration}}; }

std::vector<Measure> robustness_measures() {
  std::vector<Measure> measures;
  for (const LabelledSet& one : labelled_sets()) {
    measures.push_back({"robustness/" + one.set.name, std::bind_front(distorted, one)});
  }
  measures.push_back(noisy_eye_measure());
  return measures;
}

}  // namespace fovea::eval
