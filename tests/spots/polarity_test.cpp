// How the spots stage decides `polarity=auto`.

#include "kernels/spots/polarity.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/stage.hpp"
#include "tests/spots/drawing.hpp"

namespace fovea::test {
namespace {

class SpotPolarity : public SpotsTest {};

std::string chosen_in(const KeptResult& result) {
  const Table& search = result.tables.at(1);
  return std::string(search.rows() > 0 ? search.text(0, 0) : "");
}

Image photons(double mean, double gain) {
  return Drawing(0)
      .add([&, generator = std::mt19937(seed())](int, int) mutable {
        return gain * std::poisson_distribution(mean)(generator);
      })
      .image(PixelFormat::gray8);
}

TEST_P(SpotPolarity, FollowsWhatTheFrameShows) {
  const auto slope = [](int x, int y) { return 0.2 * x + 30 * std::sin(y / 40.0); };
  const std::map<std::string, Drawing> drawings{
      {"one spot", Drawing(0).add({{90.2, 70.7, 3, 40}})},
      {"uneven light", Drawing(0).add(lattice(3, 40, 60)).add(slope)},
      {"halos", Drawing(0).add(lattice(3, 110, 30)).add(lattice(6, 50, 30), -1)},
      {"dense spots", Drawing(0).add(lattice(3, 150, 10))},
      {"a grid", Drawing(0).add(lattice(4.2, 150, 29))},
      {"dense discs", Drawing(0).add_discs(lattice(5, 150, 12))}};
  for (const auto& [name, drawing] : drawings) {
    for (const auto& [sign, expected] : {std::pair{1, "bright"}, {-1, "dark"}}) {
      Drawing signed_drawing = Drawing(500).add_noise(2);
      for (std::size_t i = 0; i < drawing.levels.size(); ++i)
        signed_drawing.levels[i] += sign * drawing.levels[i];
      const Image frame = signed_drawing.image();
      EXPECT_EQ(chosen_in(run({{"spots"}}, std::span(&frame, 1)).at(0)), expected) << name;
    }
  }
}

// On a GPU, the frames after the deciding one are already under way.
TEST_P(SpotPolarity, IsDecidedOnceAndNotByALeadIn) {
  const std::vector<Spot> dark = lattice(3, 40, 80);
  std::vector<Image> frames;
  frames.push_back(Drawing(0).image(PixelFormat::gray8));
  frames.push_back(photons(0.05, 1));
  frames.push_back(photons(0.1, 20));
  frames.push_back(Drawing(100).add_noise(5).image(PixelFormat::gray8));
  const std::size_t first = frames.size();
  frames.push_back(Drawing(100).add(dark, -1).add_noise(2).image(PixelFormat::gray8));
  for (int i = 0; i < 4; ++i) {
    frames.push_back(Drawing(100)
                         .add(dark, -1)
                         .add({{80.3, 80.6, 3, 150}, {160.2, 160.4, 3, 150}})
                         .add_noise(2)
                         .image(PixelFormat::gray8));
  }
  const std::vector<KeptResult> results = run({{"spots"}}, frames);
  ASSERT_EQ(results.size(), frames.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_EQ(chosen_in(results[i]), i < first ? "" : "dark");
    EXPECT_EQ(results[i].tables[1].notice().empty(), i != first);
    if (i >= first) expect_found(spots_in(results[i]), dark, 0.3);
  }
}

FOVEA_ON_EVERY_BACKEND(SpotPolarity);

std::unique_ptr<Operation> make_spots(const ParamMap& params) {
  const StageType& type = find_stage_type("spots");
  return type.make({.spec = {PixelFormat::gray8, kWidth, kHeight}}, type.bind(params));
}

std::vector<double> state_of(const Operation& operation) {
  std::vector<double> state;
  operation.save_state(state);
  return state;
}

TEST(SpotPolarityState, IsKeptWithoutTrackingAndThroughOtherChanges) {
  const std::vector<double> undecided{100, 0};
  const std::vector<double> dark{100, 2};
  const auto first = make_spots({{"track", false}});
  EXPECT_NE(first->state_change(), StateChange::never);
  EXPECT_EQ(state_of(*first), undecided);

  // The older one may decide after its successor was made.
  const auto second = make_spots({{"track", false}, {"threshold", 9.0}});
  second->inherit(*first);
  first->load_state(StateReader(dark));
  EXPECT_EQ(state_of(*second), dark);

  const auto fixed = make_spots({{"track", false}, {"polarity", "bright"}});
  fixed->inherit(*second);
  const auto again = make_spots({{"track", false}});
  again->inherit(*fixed);
  EXPECT_EQ(state_of(*again), undecided);
  EXPECT_THROW(again->load_state(StateReader(std::vector<double>{100, 3})), Error);
}

TEST(SpotPolarityState, AStateWithoutOneIsBright) {
  spots::PolarityChoice choice("auto", 0);
  const std::vector<double> released{1, 7, 20.5, 30.5, 7, 0};
  StateReader state(released);
  choice.load_state(state);
  EXPECT_EQ(choice.decided(), spots::Polarity::bright);
  EXPECT_NO_THROW(make_spots({})->load_state(StateReader(released)));
}

}  // namespace
}  // namespace fovea::test
