// Holds the CPU back end to the accuracy goals of fovea-eval.

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>

#include "eval/data_sets.hpp"
#include "eval/measure.hpp"

namespace fovea::eval {

void PrintTo(const Measure& measure, std::ostream* out) { *out << measure.name; }

namespace {

class Accuracy : public testing::TestWithParam<Measure> {};

TEST_P(Accuracy, MeetsItsGoals) {
  DeviceSet devices({.cpu_threads = 1});
  Figures figures;
  try {
    figures = GetParam().run(devices.open({"cpu"}));
  } catch (const Unavailable& reason) {
    GTEST_SKIP() << reason.what();
  }
  ASSERT_FALSE(figures.empty());
  for (const Figure& figure : figures) {
    EXPECT_FALSE(figure.is_short()) << figure.name << ": " << figure.value_text() << ", goal "
                                    << figure.goal_text() << "; " << figure.note;
  }
}

std::string case_name(const testing::TestParamInfo<Measure>& one) {
  std::string name = one.param.name;
  const auto is_punctuation = [](unsigned char c) { return std::isalnum(c) == 0; };
  std::ranges::replace_if(name, is_punctuation, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Pupil, Accuracy, testing::ValuesIn(pupil_measures()), case_name);
INSTANTIATE_TEST_SUITE_P(Spots, Accuracy, testing::ValuesIn(spot_measures()), case_name);

}  // namespace
}  // namespace fovea::eval
