// Every stage in the registry, on every back end and SIMD target, against its reference.
// Test names are STAGE_TARGET, as in --gtest_filter='*sobel_opencl'.

#include <gtest/gtest.h>

#include <tuple>

#include "tests/conformance/cases.hpp"
#include "tests/conformance/comparison.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

struct SolvedCase {
  Case setting;
  Image input;
  Image decoy;
  Expected expected;
};

// References are slow, so a stage's are kept while its targets take their turns.
const std::vector<SolvedCase>& solved_cases(const StageType& type) {
  static std::string stage;
  static std::vector<SolvedCase> solved;
  if (std::exchange(stage, type.name) == type.name) return solved;
  solved.clear();
  for (const Case& one : make_cases(type, seed())) {
    Image input = make_image(one.spec, one.pattern, one.pattern_seed);
    Expected expected = type.reference(input.view(), Params(type.name, type.params, one.params));
    solved.push_back({one, std::move(input),
                      make_image(one.spec, Pattern::noise, ~one.pattern_seed),
                      std::move(expected)});
  }
  return solved;
}

std::vector<std::string> stage_names() {
  std::vector<std::string> names;
  for (const StageType& type : stage_types()) names.push_back(type.name);
  return names;
}

class Conformance : public TargetFixture,
                    public ::testing::WithParamInterface<std::tuple<std::string, Target>> {
 protected:
  void SetUp() override { use(std::get<Target>(GetParam())); }
  static const StageType& type() { return find_stage_type(std::get<std::string>(GetParam())); }

  // The decoy goes first, so that whatever is left unwritten or uncleared is wrong.
  std::vector<KeptResult> run(const Case& setting, const Image& decoy, const Image& input) {
    Collector collector;
    Stream stream({.name = "conformance",
                   .stages = {{type().name, setting.params}},
                   .extra_stride = setting.extra_stride},
                  device(), collector);
    submit_image(stream, decoy.view());
    stream.drain();
    submit_image(stream, input.view());
    submit_image(stream, input.view());
    stream.drain();
    EXPECT_EQ(collector.failures, std::vector<std::string>{});
    return std::move(collector.results);
  }

  void check(const SolvedCase& one, const Image& decoy) {
    SCOPED_TRACE(one.setting.describe());
    const std::vector<KeptResult> results = run(one.setting, decoy, one.input);
    ASSERT_EQ(results.size(), 3U);
    const ConstImageView output = results[1].images.at(type().name).view();
    EXPECT_EQ(compare_image(one.input.view(), output, one.expected, type().tolerance), "");
    EXPECT_EQ(compare_extrema(output, results[1].findings, one.expected.findings), "");
    EXPECT_TRUE(same_pixels(output, results[2].images.at(type().name).view()))
        << "the same frame gave two results";
  }
};

TEST_P(Conformance, MatchesItsReference) {
  const std::vector<SolvedCase>& cases = solved_cases(type());
  ASSERT_FALSE(cases.empty());
  for (const SolvedCase& one : cases) {
    const bool is_float = one.setting.spec.format == PixelFormat::float32;
    // NaNs and infinities must not harm the frames that follow them.
    if (is_float && one.setting.pattern_seed % 2 == 0) {
      check(one, make_image(one.setting.spec, Pattern::non_finite, one.setting.pattern_seed));
    } else {
      check(one, one.decoy);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Stage, Conformance,
                         ::testing::Combine(::testing::ValuesIn(stage_names()),
                                            ::testing::ValuesIn(every_target())),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param).name;
                         });

class CudaSource : public ::testing::TestWithParam<std::string> {};

TEST_P(CudaSource, CompilesWithNvrtc) {
  const StageType& type = find_stage_type(GetParam());
  for (const Case& one : make_cases(type, seed())) {
    SCOPED_TRACE(one.describe());
    const auto operation =
        type.make({one.spec, type.name, {}}, Params(type.name, type.params, one.params));
    const auto output = operation->output();
    expect_nvrtc_compiles(operation->gpu_recipe(
        {ImageLayout::padded(one.spec), output ? ImageLayout::padded(*output) : ImageLayout{}}));
    if (IsSkipped()) return;
  }
}

INSTANTIATE_TEST_SUITE_P(Stage, CudaSource, ::testing::ValuesIn(stage_names()),
                         [](const auto& test) { return test.param + "_nvrtc"; });

// The suite must be able to fail.
TEST(Comparison, NamesTheFirstWrongSample) {
  const Image image = make_image({PixelFormat::gray8, 3, 2}, Pattern::white, 0);
  Expected expected{{std::vector<double>(6, 255)}};
  EXPECT_EQ(compare_image(image.view(), image.view(), expected, {1, 0}), "");
  expected.planes[0][4] = 253;
  EXPECT_EQ(compare_image(image.view(), image.view(), expected, {1, 0}),
            "plane 0, row 1, sample 1 is 255, not 253 within 1");
}

}  // namespace
}  // namespace fovea::test
