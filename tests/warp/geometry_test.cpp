// The maps of `warp`, what its parameters may be, and the columns that later tables gain.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "base/error.hpp"
#include "kernels/warp/tile_map.hpp"
#include "pipeline/graph.hpp"
#include "pipeline/plane_columns.hpp"

namespace fovea::test {
namespace {

using Numbers = std::vector<double>;
using ::testing::HasSubstr;

constexpr ImageSpec kFrame{PixelFormat::gray8, 640, 480};
const ParamMap kLens{{"camera_matrix", Numbers{500, 0, 320, 0, 500, 240, 0, 0, 1}},
                     {"distortion", Numbers{-0.3, 0.1, 0.002, -0.001}}};

Transform to_source(const std::vector<StageSpec>& stages) {
  return build_graph(kFrame, resolve_stages(stages)).outputs.back().to_source;
}

std::string refusal(const std::vector<StageSpec>& stages) try {
  to_source(stages);
  return {};
} catch (const UsageError& error) {
  return error.what();
}

void expect_near(Point found, Point expected) {
  EXPECT_NEAR(found.x, expected.x, 1e-7);
  EXPECT_NEAR(found.y, expected.y, 1e-7);
}

TEST(WarpGeometry, CornersBecomeTheOuterCorners) {
  const Numbers corners{100, 50, 560, 30, 610, 440, 20, 400};
  const Transform map =
      to_source({{"warp", {{"corners", corners}, {"width", 200.0}, {"height", 100.0}}}});
  expect_near(map({-0.5, -0.5}), {100, 50});
  expect_near(map({199.5, -0.5}), {560, 30});
  expect_near(map({199.5, 99.5}), {610, 440});
  expect_near(map({-0.5, 99.5}), {20, 400});
}

TEST(WarpGeometry, ALensKeepsItsPlaceInAChainAndCanBeUndone) {
  const StageSpec flip{"warp", {{"flip", "horizontal"}}};
  const StageSpec crop{"crop", {{"x", 30.0}, {"y", 20.0}}};
  const Transform chain = to_source({flip, {"warp", kLens}, crop});
  const Point distorted = to_source({{"warp", kLens}})({35, 27});
  expect_near(chain({5, 7}), {639 - distorted.x, distorted.y});
  expect_near(chain.inverse(chain({5, 7})), {5, 7});
}

TEST(WarpGeometry, PointsThatTheImageCannotShowHaveNoPlace) {
  const Transform road =
      to_source({{"warp", {{"corners", Numbers{300, 200, 340, 200, 640, 480, 0, 480}}}}});
  EXPECT_TRUE(std::isfinite(road.inverse({320, 190}).y));
  EXPECT_TRUE(std::isnan(road.inverse({320, 100}).y));
}

TEST(WarpGeometry, OrdinaryMapsListNoPositions) {
  for (const ParamMap& params :
       {kLens, ParamMap{{"rotate", 30.0}},
        ParamMap{{"corners", Numbers{130, 50, 540, 25, 630, 465, 20, 430}}}}) {
    const auto geometry = warp::make_geometry(kFrame, find_stage_type("warp").bind(params));
    EXPECT_EQ(warp::make_tile_map(geometry, warp::Interpolation::linear).listed.size(), 0);
  }
}

TEST(WarpGeometry, MistakesAreNamed) {
  const auto one = [](const ParamMap& params) { return refusal({{"warp", params}}); };
  EXPECT_THAT(one({{"rotate", 5.0}, {"flip", "both"}}), HasSubstr("cannot be combined"));
  EXPECT_THAT(one({{"matrix", Numbers{1, 2, 3, 2, 4, 6, 0, 0, 1}}}), HasSubstr("singular"));
  EXPECT_THAT(one({{"matrix", Numbers(9, 0)}}), HasSubstr("singular"));
  EXPECT_THAT(one({{"matrix", Numbers{1, 0, 0, 1}}}), HasSubstr("9 numbers"));
  EXPECT_THAT(one({{"corners", Numbers{0, 0, 9, 0, 0, 9, 9, 9}}}), HasSubstr("convex"));
  EXPECT_THAT(one({{"corners", Numbers{0, 0, 1e5, 0, 1e5, 9, 0, 9}}}), HasSubstr("at most"));
  EXPECT_THAT(one({{"distortion", Numbers{0.1}}}), HasSubstr("camera_matrix"));
  EXPECT_THAT(refusal({{"warp", kLens}, {"gaussian"}, {"warp", kLens}}),
              HasSubstr("one calibration"));
  ParamMap sized = kLens;
  sized["calibration_size"] = Numbers{1280, 960};
  EXPECT_THAT(one(sized), HasSubstr("1280x960 frames, but this image is 640x480"));
}

TEST(PlaneColumns, GiveAnEllipseBackInThePlanesUnits) {
  constexpr double kMetres = 0.0005;
  ParamMap params = kLens;
  params.insert({{"pixel_size", kMetres}, {"unit", "m"}});
  const Graph graph = build_graph(
      kFrame, resolve_stages({{"pupil"}, {"warp", params}, {"crop", {{"x", 9.0}}}, {"pupil"}}));
  EXPECT_FALSE(graph.tables.front()->find("plane_x"));

  const GraphStep& step = graph.steps.back();
  Table table(graph.tables.at(step.first_table));
  const auto seen = to_source({{"warp", kLens}}).map_ellipse({{80, 400}, 12, 5, 30});
  table.add_row(seen.centre.x, seen.centre.y, seen.a, seen.b, seen.angle_deg);
  fill_plane_columns(step.plane_to_source.value(), table);
  const auto cell = [&](const char* name) { return table.row(0)[table.spec().find(name).value()]; };
  expect_near({cell("plane_x"), cell("plane_y")}, {80 * kMetres, 400 * kMetres});
  expect_near({cell("plane_a"), cell("plane_b")}, {12 * kMetres, 5 * kMetres});
  EXPECT_NEAR(cell("plane_angle_deg"), 30, 1e-3);
  EXPECT_EQ(table.spec().columns.at(table.spec().find("plane_x").value()).unit, "m");
}

}  // namespace
}  // namespace fovea::test
