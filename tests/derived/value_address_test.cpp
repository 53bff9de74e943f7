#include "kernels/core/value_address.hpp"

#include <gmock/gmock.h>

#include "tests/derived/derived_run.hpp"

namespace fovea::test {
namespace {

TEST(ValueAddress, ReachesEveryTableAndRow) {
  DerivedRun run({});
  run.reflections = {7, 8};
  run.beads = {1, 2, 3};
  run.frame(5);
  const std::vector<std::pair<std::string, double>> expected{{"eye.x", 5},
                                                             {"eye.count", 1},
                                                             {"eye.reflections.x", 7},
                                                             {"eye.reflections[1].x", 8},
                                                             {"eye.reflection_2_x", 8},
                                                             {"eye.reflections.count", 2},
                                                             {"eye.reflections_count", 2},
                                                             {"beads.count", 3},
                                                             {"beads.x", 1},
                                                             {"beads[2].x", 3},
                                                             {"beads.truncated", 0},
                                                             {"beads[3].x", kGap}};
  for (const auto& [address, value] : expected) {
    EXPECT_THAT(run[address], testing::NanSensitiveDoubleEq(value)) << address;
  }
  EXPECT_TRUE(std::isnan(read_value(resolve_value("eye.x", run.specs()), {})));
}

TEST(ValueAddress, ANamedRowIsFoundWhereverItMoves) {
  const auto pose = [](const std::vector<std::string>& names) {
    return share({{.many = true, .columns = {{"x"}}, .row_names = names, .stage = "pose"}});
  };
  const auto read = [&](const ValueAddress& address, const std::vector<std::string>& names) {
    std::vector<Table> tables = make_tables(pose(names));
    tables[0].add_row(10);
    tables[0].add_row(20);
    return read_value(address, tables);
  };
  const TableSpecs specs = pose({"nose", "left ear"});
  EXPECT_EQ(read(resolve_value("pose.left_ear.x", specs), {"nose", "left ear"}), 20);
  EXPECT_EQ(read(resolve_value("pose.left ear.x", specs), {"left ear", "nose"}), 10);
  EXPECT_EQ(read(resolve_value("pose[1].x", specs), {"left ear", "nose"}), 20);
  EXPECT_TRUE(std::isnan(read(resolve_value("pose.nose.x", specs), {"tail"})));
  EXPECT_EQ(list_values(specs).back(), resolve_value("pose.left_ear.x", specs));
  EXPECT_THAT([&] { resolve_value("pose.noze.x", specs); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("did you mean 'nose'?")));
  EXPECT_THAT([&] { resolve_value("pose.nose", specs); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("such as pose.nose.x")));
  EXPECT_THROW(resolve_value("pose.nose.count", specs), UsageError);
}

TEST(ValueAddress, AMistakeIsExplained) {
  const TableSpecs specs = declare_tables(resolve_stages({{"pupil", {}, "eye"}, {"stats"}}));
  const std::vector<std::pair<std::string, std::string>> expected{
      {"eyes.x", "did you mean 'eye'?"},
      {"eye.confidnce", "did you mean 'confidence'?"},
      {"eye", "such as eye.x"},
      {"eye[1].x", "write eye.x"},
      {"eye.reflections[-1].x", "from 0"},
      {"eye.reflections.x[0]", "before the column"},
      {"stats.histogram", "not a single number"},
      {"", "unknown measuring stage"}};
  for (const auto& entry : expected) {
    EXPECT_THAT([&] { resolve_value(entry.first, specs); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(entry.second)));
  }
}

}  // namespace
}  // namespace fovea::test
