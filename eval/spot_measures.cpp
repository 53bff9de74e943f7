#include "eval/data_sets.hpp"
#include "eval/measure.hpp"

namespace fovea::eval {
namespace {

// The errors along one axis, beside the least that they could be.
struct AxisErrors {
  RootMeanSquare error;
  RootMeanSquare bound;

  double ratio() const { return error.value() / bound.value(); }
};

Figures synthetic_spot_errors(const DataSet& set, const std::shared_ptr<Device>& device) {
  const Clip clip = set.read();
  const std::vector<Observation> observations = observe(clip, set.stage, device);
  AxisErrors x;
  AxisErrors y;
  std::size_t drawn = 0;
  std::size_t unmatched = 0;
  for (std::size_t frame = 0; frame < clip.size(); ++frame) {
    const std::vector<Spot> truth = read_spots(clip[frame].info.tables.at(0));
    const std::vector<Spot> found = read_spots(observations[frame].tables.at(0));
    const std::vector<Match> matches = match_spots(truth, found);
    drawn += truth.size();
    unmatched += truth.size() + found.size() - 2 * matches.size();
    for (const Match& match : matches) {
      const Spot& spot = truth[match.truth];
      x.error.add(found[match.found].x - spot.x);
      y.error.add(found[match.found].y - spot.y);
      x.bound.add(cramer_rao_bound(spot, kSpotNoise));
      y.bound.add(cramer_rao_bound({spot.y, spot.x, spot.radius, spot.score}, kSpotNoise));
    }
  }
  const AxisErrors& worse = x.ratio() > y.ratio() ? x : y;
  return {{"RMS error / Cramer-Rao bound", worse.ratio(), Unit::ratio, at_most(1.05),
           fmt::format("{:.4f} px / {:.4f} px", worse.error.value(), worse.bound.value())},
          share_figure("spots missed or invented", unmatched, drawn, at_most(0.01))};
}

Figures nuclei_f1(const std::shared_ptr<Device>& device) {
  const DataSet set = nuclei();
  std::vector<Spot> truth;
  for (const auto& [file, ellipse] : read_labels(set)) {
    truth.push_back({ellipse.x, ellipse.y, ellipse.b});
  }
  const std::vector<Spot> found =
      read_spots(observe(set.read(), set.stage, device).at(0).tables.at(0));
  const std::size_t hits = match_spots(truth, found).size();
  return {{"F1", f1_score(hits, truth.size(), found.size()), Unit::ratio, at_least(0.85),
           fmt::format("{} of {} found, {} false", hits, truth.size(), found.size() - hits)}};
}

}  // namespace

std::vector<Measure> spot_measures() {
  std::vector<Measure> measures;
  for (const DataSet& set : synthetic_spots()) {
    measures.push_back({set.name, std::bind_front(synthetic_spot_errors, set)});
  }
  measures.push_back({nuclei().name, nuclei_f1});
  return measures;
}

}  // namespace fovea::eval
