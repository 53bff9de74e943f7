#include "eval/data_sets.hpp"
#include "eval/measure.hpp"

namespace fovea::eval {
namespace {

constexpr double kTolerancePx = 0.05;

// Each set has a `spots` or a `pupil` stage.
bool agree(std::span<const Table> one, std::span<const Table> other) {
  if (one[0].spec().many)
    return spots_agree(read_spots(one[0]), read_spots(other[0]), kTolerancePx);
  return pupils_agree(read_eye(one).pupil, read_eye(other).pupil, kTolerancePx);
}

Figures agreement(const DataSet& set, const std::shared_ptr<Device>& other,
                  const std::shared_ptr<Device>& device) {
  const Clip clip = set.read();
  const std::vector<Observation> ours = observe(clip, set.stage, device);
  const std::vector<Observation> theirs = observe(clip, set.stage, other);
  std::size_t agreeing = 0;
  std::size_t empty = 0;
  for (std::size_t frame = 0; frame < clip.size(); ++frame) {
    if (!agree(ours[frame].tables, theirs[frame].tables)) continue;
    ++agreeing;
    if (ours[frame].tables[0].rows() == 0) ++empty;
  }
  Figure figure = share_figure(fmt::format("frames within {} px", kTolerancePx), agreeing,
                               clip.size(), at_least(0.99));
  if (empty > 0) figure.note += fmt::format("; in {} neither finds anything", empty);
  return {figure};
}

}  // namespace

std::vector<Measure> agreement_measures(const std::shared_ptr<Device>& other) {
  std::vector<DataSet> sets{
      eyes_dark(),   eyes_hard(),    eyes_mouse(),  synthetic_eye(1, kUsualEyeNoise),
      human_video(), rat_sequence(), mouse_video(), nuclei(),
      particles(),   stack16()};
  for (const DataSet& set : synthetic_spots()) sets.push_back(set);

  std::vector<Measure> measures;
  measures.reserve(sets.size());
  for (const DataSet& set : sets) {
    measures.push_back({"agreement/" + set.name, std::bind_front(agreement, set, other)});
  }
  return measures;
}

}  // namespace fovea::eval
