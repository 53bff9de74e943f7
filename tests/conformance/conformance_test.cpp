// Every stage in the registry, on every back end and SIMD target, against its reference. A
// detector that has none is held to the CPU back end.
// Test names are STAGE_TARGET, as in --gtest_filter='*sobel_opencl'.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "kernels/background/background_reference.hpp"
#include "kernels/pupil/tables.hpp"
#include "tests/conformance/cases.hpp"
#include "tests/conformance/comparison.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

// The decoy goes first, so that whatever is left unwritten or uncleared is wrong. Then comes the
// input, twice.
constexpr std::size_t kFramesPerCase = 3;

struct SolvedCase {
  Case setting;
  Image input;
  Image decoy;
  Expected expected;                 // From the reference, if the stage has one.
  std::vector<Expected> by_frame;    // Or from the reference of one that learns from each frame.
  std::vector<KeptResult> from_cpu;  // Otherwise, what the CPU back end makes of each frame.
};

std::vector<KeptResult> run(const StageType& type, const SolvedCase& one,
                            const std::shared_ptr<Device>& device) {
  Collector collector;
  Stream stream({.name = "conformance",
                 .stages = {{type.name, one.setting.params}},
                 .extra_stride = one.setting.extra_stride},
                device, collector);
  submit_image(stream, one.decoy.view());
  stream.drain();
  submit_image(stream, one.input.view());
  submit_image(stream, one.input.view());
  stream.drain();
  EXPECT_EQ(collector.failures, std::vector<std::string>{});
  return std::move(collector.results);
}

// NaNs and infinities must not harm the frames that follow them.
Image make_decoy(const Case& one) {
  const bool non_finite = has_float_samples(one.spec.format) && one.pattern_seed % 2 == 0;
  return make_image(one.spec, non_finite ? Pattern::non_finite : Pattern::noise, ~one.pattern_seed);
}

// References are slow, so a stage's are kept while its targets take their turns. Call it before a
// SIMD target is forced.
const std::vector<SolvedCase>& solved_cases(const StageType& type) {
  static std::string stage;
  static std::vector<SolvedCase> solved;
  if (std::exchange(stage, type.name) == type.name) return solved;
  solved.clear();
  DeviceSet devices({.cpu_threads = 1});
  for (const Case& setting : make_cases(type, seed())) {
    SolvedCase one{setting, make_image(setting.spec, setting.pattern, setting.pattern_seed),
                   make_decoy(setting)};
    if (type.reference != nullptr) {
      one.expected = type.reference(one.input.view(), {type.name, type.params, setting.params});
    } else if (type.name == "background") {
      const std::array<ConstImageView, kFramesPerCase> frames{one.decoy.view(), one.input.view(),
                                                              one.input.view()};
      one.by_frame = background_reference(frames, type.bind(setting.params));
    } else {
      one.from_cpu = run(type, one, devices.open(BackendChoice::parse("cpu")));
    }
    solved.push_back(std::move(one));
  }
  return solved;
}

// Two stages are held to more than their tolerances. Of two nearly equal extrema, a reference may
// also take the other one.
std::string judge_tables(const StageType& type, const SolvedCase& one, const KeptResult& result) {
  if (type.name == "radial_symmetry") {
    return compare_extrema(result.images.at(type.name).view(), read_extrema(result.tables));
  }
  if (type.name == "stats") {
    return compare_stats(one.input.view(), read_stats(result.tables.at(0)),
                         read_stats(one.expected.tables.at(0)), type.tolerance);
  }
  return compare_rows(result.tables, one.expected.tables);
}

void check_against_reference(const StageType& type, const SolvedCase& one,
                             const std::vector<KeptResult>& results) {
  // A reference sees a still scene, and the step from the decoy is motion.
  for (const KeptResult& result : std::span(results).subspan(type.name == "regions" ? 2 : 1)) {
    EXPECT_EQ(judge_tables(type, one, result), "");
  }
  if (one.expected.planes[0].empty()) return;
  const ConstImageView output = results[1].images.at(type.name).view();
  EXPECT_EQ(compare_image(one.input.view(), output, one.expected, type.tolerance), "");
  EXPECT_TRUE(same_pixels(output, results[2].images.at(type.name).view()))
      << "the same frame gave two results";
}

// Frame by frame, since the stage may carry state.
void check_against_cpu(const StageType& /*type*/, const SolvedCase& one,
                       const std::vector<KeptResult>& results) {
  ASSERT_EQ(one.from_cpu.size(), results.size());
  for (std::size_t frame = 0; frame < results.size(); ++frame) {
    SCOPED_TRACE(frame);
    EXPECT_EQ(compare_rows(results[frame].tables, one.from_cpu[frame].tables), "");
  }
}

void check_each_image(const StageType& type, const SolvedCase& one,
                      const std::vector<KeptResult>& results) {
  for (std::size_t frame = 0; frame < results.size(); ++frame) {
    const ConstImageView output = results[frame].images.at(type.name).view();
    EXPECT_EQ(compare_image(one.input.view(), output, one.by_frame[frame], type.tolerance), "")
        << "frame " << frame;
  }
}

// Agreeing that there is nothing would prove nothing.
bool can_fail(const SolvedCase& one) {
  if (one.from_cpu.empty()) return true;
  return std::ranges::any_of(one.from_cpu.back().tables, &Table::rows);
}

std::vector<std::string> stage_names() {
  std::vector<std::string> names;
  for (const StageType& type : stage_types()) {
    // What those compute is up to their users. They have suites of their own.
    if (type.runs_user_code() || type.runs_network() || type.is_derived()) continue;
    names.push_back(type.name);
  }
  return names;
}

class Conformance : public TargetFixture,
                    public ::testing::WithParamInterface<std::tuple<std::string, Target>> {};

TEST_P(Conformance, MatchesItsReference) {
  const StageType& type = find_stage_type(std::get<std::string>(GetParam()));
  const std::vector<SolvedCase>& cases = solved_cases(type);
  ASSERT_TRUE(std::ranges::any_of(cases, can_fail)) << "no case gives it anything to find";
  use(std::get<Target>(GetParam()));
  if (IsSkipped()) return;
  for (const SolvedCase& one : cases) {
    SCOPED_TRACE(one.setting.describe());
    const std::vector<KeptResult> results = run(type, one, device());
    ASSERT_EQ(results.size(), kFramesPerCase);
    if (!one.by_frame.empty()) {
      check_each_image(type, one, results);
    } else {
      (type.reference != nullptr ? check_against_reference : check_against_cpu)(type, one, results);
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

TEST(Comparison, HoldsShapesToTheTolerance) {
  struct Shapes {
    Eye eye{Pupil{50, 40, 12, 10, 179.9}};
    Spot spot{5, 6, 2, 9, 1};

    std::vector<Table> tables() const {
      TableSpec spots = spots_table();
      spots.name = "spots";
      std::vector<Table> all = make_tables(share({pupil_table(), reflections_table(), spots}));
      add_eye(all, eye);
      add_spot(all[2], spot);
      return all;
    }
  };
  const auto differs = [&](const auto& change) {
    Shapes found;
    change(found);
    return !compare_rows(found.tables(), Shapes().tables()).empty();
  };
  EXPECT_FALSE(differs([](Shapes& found) { found.eye.pupil->angle_deg = 0.1; }));
  EXPECT_FALSE(differs([](Shapes& found) { found.eye.pupil->x += 0.04; }));
  EXPECT_TRUE(differs([](Shapes& found) { found.eye.pupil->angle_deg = 170; }));
  EXPECT_TRUE(differs([](Shapes& found) { found.eye.pupil.reset(); }));
  EXPECT_TRUE(differs([](Shapes& found) { found.eye.pupil->x += 0.06; }));
  EXPECT_TRUE(differs([](Shapes& found) { found.spot.x += 0.002; }));
  EXPECT_TRUE(differs([](Shapes& found) { found.spot.id = 2; }));
  EXPECT_TRUE(differs([](Shapes& found) { found.eye.reflections.emplace_back(); }));
}

}  // namespace
}  // namespace fovea::test
