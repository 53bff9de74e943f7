// The box decoders are held to a plain script in doubles, and to the CPU back end's very numbers.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <opencv2/core.hpp>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/table_comparison.hpp"
#include "tests/onnx/box_rig.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Numbers = cv::Mat_<float>;  // A row for each candidate.

enum Column : std::uint8_t { kId, kX, kY, kWidth, kHeight, kClass, kLabel, kScore };

struct Candidate {
  cv::Rect2d edges;
  int class_index = 0;
  double score = 0;
};

// Clusters of boxes. Every number is exact in float16, so scores often tie.
Numbers scene(int candidates, int classes, bool has_objectness, double passing) {
  cv::RNG random(seed() + candidates);
  const int first_class = has_objectness ? 5 : 4;
  Numbers rows(candidates, first_class + classes, 1.0F / 64);
  for (int row = 0; row < candidates; ++row) {
    cv::RNG cluster(random.uniform(1, 40) * 7919ULL);
    for (const int axis : {0, 1}) {
      rows(row, axis) = static_cast<float>(cluster.uniform(80, 540) + random.uniform(0, 20));
      rows(row, 2 + axis) = static_cast<float>(cluster.uniform(30, 100) + random.uniform(0, 20));
    }
    if (random.uniform(0.0, 1.0) >= passing) continue;
    const auto score = [&] { return static_cast<float>(random.uniform(16, 65)) / 64; };
    if (has_objectness) rows(row, 4) = score();
    rows(row, first_class + cluster.uniform(0, classes)) = score();
    rows(row, first_class + random.uniform(0, classes)) = score();
  }
  return rows;
}

std::vector<Candidate> script(const Numbers& rows, bool has_objectness, double iou_max = 0.45) {
  std::vector<Candidate> candidates;
  for (int index = 0; index < rows.rows; ++index) {
    const float* row = rows[index];
    const float* scores = row + (has_objectness ? 5 : 4);
    const float* best = std::max_element(scores, row + rows.cols);
    const double score = *best * (has_objectness ? row[4] : 1.0);
    const cv::Rect2d edges(row[0] - row[2] / 2.0, row[1] - row[3] / 2.0, row[2], row[3]);
    if (score > 0.25) candidates.push_back({edges, static_cast<int>(best - scores), score});
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  std::vector<Candidate> kept;
  for (const Candidate& box : candidates) {
    const auto suppresses = [&](const Candidate& better) {
      if (better.class_index != box.class_index) return false;
      const double common = (better.edges & box.edges).area();
      return common / (better.edges.area() + box.edges.area() - common) > iou_max;
    };
    if (std::ranges::none_of(kept, suppresses)) kept.push_back(box);
  }
  return kept;
}

void expect_rows(const Table& table, std::vector<Candidate> expected, std::size_t limit = 300) {
  EXPECT_EQ(table.truncated(), expected.size() > limit);
  expected.resize(std::min(expected.size(), limit));
  ASSERT_EQ(table.rows(), expected.size());
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const auto& [edges, class_index, score] = expected[index];
    const std::span<const double> row = table.row(index);
    ASSERT_NEAR(row[kX], edges.x + edges.width / 2 - 0.5, 1e-3) << "row " << index;
    ASSERT_NEAR(row[kY], edges.y + edges.height / 2 - 0.5, 1e-3);
    ASSERT_NEAR(row[kWidth], edges.width, 1e-3);
    ASSERT_NEAR(row[kHeight], edges.height, 1e-3);
    ASSERT_EQ(row[kClass], class_index);
    ASSERT_NEAR(row[kScore], score, 1e-6);
  }
}

// The rows, and then zeros.
Numbers rows_of(int count, const std::vector<std::vector<float>>& rows) {
  Numbers numbers(count, static_cast<int>(rows[0].size()), 0.0F);
  for (int row = 0; row < std::ssize(rows); ++row) std::ranges::copy(rows[row], numbers[row]);
  return numbers;
}

class Boxes : public TargetTest {
 protected:
  // The model's shape is that of the numbers.
  Table decode(const cv::Mat& numbers, BoxModel model = {}) {
    model.shape = {1, numbers.rows, numbers.cols};
    return BoxRig(*device(), model).decode(numbers);
  }

  void expect_refusal(const cv::Mat& numbers, const BoxModel& model, const std::string& words) {
    EXPECT_THAT([&] { decode(numbers, model); }, ThrowsMessage<Error>(HasSubstr(words)));
  }
};

TEST_P(Boxes, MatchAScriptInBothLayoutsAndTypes) {
  for (const TensorType type : {TensorType::float32, TensorType::float16}) {
    for (const double passing : {0.0, 0.01, 0.2}) {
      const Numbers v8 = scene(8400, passing == 0.01 ? 80 : 3, false, passing);
      expect_rows(decode(v8.t(), {.type = type}), script(v8, false));
      const Numbers v5 = scene(1001, 17, true, passing);
      expect_rows(decode(v5, {.type = type}), script(v5, true));
    }
  }
}

TEST_P(Boxes, KeepTheBestWhenThousandsPass) {
  const Numbers rows = scene(8400, 2, false, 1);
  expect_rows(decode(rows.t()), script(rows, false));
  const Numbers fewer = scene(2100, 2, false, 1);
  const std::vector<Candidate> all = script(fewer, false, 0.75);
  ASSERT_GT(all.size(), 300);
  for (const std::size_t limit : {std::size_t{1}, std::size_t{256}, all.size() - 1, all.size()}) {
    const ParamMap params{{"iou_max", 0.75}, {"max_boxes", static_cast<std::int64_t>(limit)}};
    expect_rows(decode(fewer.t(), {.params = params}), all, limit);
  }
}

TEST_P(Boxes, ReportCandidatesPastTheLimit) {
  Numbers rows = cv::repeat(rows_of(1, {{100, 100, 50, 50, 0.5}}), 30'001, 1);
  rows_of(1, {{300, 300, 50, 50, 0.75}}).copyTo(rows.row(30'000));
  const Table table = decode(rows.t());
  ASSERT_EQ(table.rows(), 2);
  EXPECT_EQ(table.row(0)[kScore], 0.75);
  EXPECT_TRUE(table.truncated());
}

TEST_P(Boxes, ASuppressedBoxSuppressesNoOther) {
  Numbers chain(600, 5);
  for (int row = 0; row < chain.rows; ++row) {
    rows_of(1, {{10.0F + static_cast<float>(row), 50, 3, 20, 0.5}}).copyTo(chain.row(row));
  }
  const Table table = decode(chain.t());
  EXPECT_EQ(table.rows(), 300);
  expect_rows(table, script(chain, false));
}

TEST_P(Boxes, AnOverlapAtTheLimitRoundsAsAQuotientOfFloats) {
  for (const float shift : {1.0F, 7.0F, 11.0F, 23.0F, 37.0F, 50.0F}) {
    const Numbers rows = rows_of(9, {{100, 100, 90, 30, 1}, {100 + shift, 100, 90, 30, 0.5}});
    const float overlap = (90 - shift) / (90 + shift);
    const auto count_at = [&](double limit) {
      return decode(rows.t(), {.params = {{"iou_max", limit}}}).rows();
    };
    EXPECT_EQ(count_at(overlap), 2);
    EXPECT_EQ(count_at(std::nextafter(overlap, 0.0F)), 1);
    EXPECT_EQ(count_at(0), 1);
  }
}

TEST_P(Boxes, DropWhatIsNotFinite) {
  const std::vector<float> good{100, 100, 50, 50, 0.5, 0.125, 1};
  using Floats = std::numeric_limits<float>;
  for (const TensorType type : {TensorType::float32, TensorType::float16}) {
    for (const float bad : {Floats::quiet_NaN(), -Floats::quiet_NaN(), Floats::infinity()}) {
      Numbers rows = cv::repeat(rows_of(1, {{300, 300, 50, 50, 1, 1, 1}}), 40, 1);
      rows_of(1, {good}).copyTo(rows.row(0));
      for (int row = 1; row < rows.rows; ++row) rows(row, row % rows.cols) = bad;
      expect_rows(decode(rows, {.labels = {"a", "b"}, .type = type}), {{{75, 75, 50, 50}, 1, 0.5}});
      expect_rows(decode(rows.t(), {.labels = {"a", "b", "c"}, .type = type}),
                  {{{75, 75, 50, 50}, 2, 1}});
    }
  }
}

TEST_P(Boxes, ReadYoloxGridsOfAnyShape) {
  for (const int last_stride : {32, 64}) {
    cv::RNG random(seed());
    Numbers raw;
    Numbers in_pixels;
    for (int stride = 8; stride <= last_stride; stride *= 2) {
      for (int cell = 0; cell < (320 / stride) * (192 / stride); ++cell) {
        const auto any = [&] { return random.uniform(-0.5F, 0.5F); };
        const cv::Point at(cell % (320 / stride), cell / (320 / stride));
        const bool is_inner = at.inside({2, 2, 320 / stride - 3, 192 / stride - 3}) ||
                              (stride == 64 && at == cv::Point(2, 2));
        Numbers row = rows_of(1, {{any(), any(), any(), any(), 0, 0.5F + any(), 0.5F + any()}});
        if (is_inner && (stride >= 32 || cell % 7 == 0)) row(4) = 0.75;
        if (stride == 64) row(2) = row(3) = -1;
        raw.push_back(row);
        for (const int axis : {0, 1}) {
          row(axis) = (row(axis) + (axis == 0 ? at.x : at.y)) * stride;
          row(2 + axis) = std::exp(row(2 + axis)) * stride;
        }
        in_pixels.push_back(row);
      }
    }
    const BoxModel model{.params = {{"decode", "yolox"s}}, .input = {320, 192}};
    const Table table = decode(raw, model);
    expect_rows(table, script(in_pixels, true));
    BoxModel on_cpu = model;
    on_cpu.shape = {1, raw.rows, raw.cols};
    DeviceSet devices({.cpu_threads = 1});
    const auto cpu = devices.open(BackendChoice::parse("cpu"));
    const Table expected = BoxRig(*cpu, on_cpu).decode(raw);
    EXPECT_FALSE(compare_tables({&expected, 1}, {&table, 1}, Match::exact));

    expect_refusal(in_pixels, model, "already in pixels");
    expect_refusal(raw, {.labels = {"a", "b"}, .input = model.input}, "decode = \"yolox\"");
    expect_refusal(raw.rowRange(1, raw.rows), model, "[1, 1260, 5 + classes]");
  }
}

TEST_P(Boxes, LieInSourcePixelsAndWithinTheFrame) {
  // The frame fills the rows from 140 to 500. The last box lies above those.
  const Numbers rows = rows_of(
      9, {{100, 200, 40, 20, 1, 0}, {630, 150, 40, 40, 0, 0.75}, {300, 50, 40, 40, 0.5, 0}});
  BoxModel model{.labels = {"cat", ""}, .frame = cv::Size(1920, 1080)};
  Table table = decode(rows.t(), model);
  expect_rows(table, {{{240, 150, 120, 60}, 0, 1}, {{1830, 0, 90, 90}, 1, 0.75}});
  EXPECT_EQ(table.text(0, kLabel), "cat");
  EXPECT_EQ(table.text(1, kLabel), "1");

  model.to_source = {{0, 1, 0, -1, 0, 1919, 0, 0, 1}};  // A quarter turn.
  table = decode(rows.t(), model);
  expect_rows(table, {{{150, 1560, 60, 120}, 0, 1}, {{0, 0, 90, 90}, 1, 0.75}});
}

TEST_P(Boxes, AreScaledByTheRatioAndNotByTheRoundedSize) {
  // The ratio is a quarter, and 360.25 rows are rounded to 360.
  const Numbers rows = rows_of(9, {{100, 480, 40, 20, 1, 0}});
  expect_rows(decode(rows.t(), {.frame = cv::Size(2560, 1441)}), {{{320, 1320, 160, 80}, 0, 1}});
}

TEST_P(Boxes, TheNumbersTellTheLayoutOfATinyOutput) {
  const std::vector<Candidate> expected{{{80, 190, 40, 20}, 1, 0.75}};
  for (const int count : {1, 2, 5, 6, 7, 8, 12, 100}) {
    SCOPED_TRACE(count);
    expect_rows(decode(rows_of(count, {{100, 200, 40, 20, 1, 0.125, 0.75}})), expected);
    expect_rows(decode(rows_of(count, {{100, 200, 40, 20, 0.125, 0.75, 0}}).t()), expected);
    expect_rows(decode(rows_of(count, {{100, 200, 40, 20, 0.125, 0.75}}).t()), expected);
    expect_rows(decode(rows_of(count, {{100, 200, 40, 20, 1, 0.75}})),
                {{{80, 190, 40, 20}, 0, 0.75}});
  }
}

TEST_P(Boxes, EndToEndExportsAreNotSuppressedAgain) {
  for (const float number : {0.0F, 1.0F, 17.0F}) {
    const Numbers rows =
        rows_of(300, {{10, 20, 110, 70, 0.75, number}, {12, 20, 112, 70, 0.5, number}});
    const auto class_index = static_cast<int>(number);
    const std::vector<Candidate> expected{{{10, 20, 100, 50}, class_index, 0.75},
                                          {{12, 20, 100, 50}, class_index, 0.5}};
    expect_rows(decode(rows, {.params = {{"box_layout", "end_to_end"s}}}), expected);
    expect_rows(decode(rows, {.metadata = {{"end2end", "True"}}}), expected);
    expect_rows(decode(rows, {.labels = std::vector(80, "a"s)}), expected);
    if (class_index == 1) {
      expect_refusal(rows, {}, "box_layout");  // These could be v5's too.
    } else {
      expect_rows(decode(rows), expected);
    }
  }
}

TEST_P(Boxes, ExtraChannelsAreNotTakenForClasses) {
  const Numbers plain = scene(8400, 2, false, 0.01);
  Numbers pose;
  cv::hconcat(plain, Numbers(plain.rows, 6, 321.0F), pose);
  expect_rows(decode(pose.t(), {.metadata = {{"kpt_shape", "[2, 3]"}}}), script(plain, false));
  expect_refusal(pose.t(), {}, "pose export");
  expect_refusal(pose.t(), {.labels = {"a", "b"}}, "scores for 8 classes");
  Numbers masks;
  cv::hconcat(plain, Numbers(plain.rows, 32, 0.99F), masks);
  const TensorSpec prototypes{"prototypes", TensorType::float32, {1, 32, 160, 160}};
  expect_rows(decode(masks.t(), {.other_outputs = {prototypes}}), script(plain, false));
  expect_refusal(plain.t(), {.metadata = {{"task", "obb"}}}, "rotated");
}

TEST_P(Boxes, ATransposedExportNeedsLabelsOrALayout) {
  const Numbers rows = scene(8400, 3, false, 0.01);
  expect_refusal(rows, {}, "box_layout");
  expect_rows(decode(rows, {.labels = {"a", "b", "c"}}), script(rows, false));
  expect_rows(decode(rows, {.params = {{"box_layout", "v8"s}}}), script(rows, false));
  expect_refusal(rows_of(8400, {{0.5, 0.5, 0.25, 0.25, 1}}).t(), {}, "not in pixels");
}

TEST_P(Boxes, IdsOutlastJitterAndMissedFrames) {
  constexpr int kWalkers = 6;
  BoxRig rig(*device(), {.shape = {1, 4 + 2, 8400}});
  cv::RNG random(seed());
  std::vector<std::set<double>> ids(kWalkers);
  for (int frame = 0; frame < 60; ++frame) {
    Numbers rows(8400, 6, 0.0F);
    for (int walker = 0; walker < kWalkers; ++walker) {
      if (frame > 2 && (frame + 3 * walker) % 13 < 2) continue;
      // Pairs of different classes walk together. Now and then the legs are hidden.
      const int lane = walker / 2;
      const double hidden = random.uniform(0, 12) == 0 ? 30 : 0;
      rows(walker, 0) = static_cast<float>(60 + (2 + 3 * lane) * frame + random.gaussian(1));
      rows(walker, 1) = static_cast<float>(100 + 150 * lane - hidden / 2 + random.gaussian(1));
      rows(walker, 2) = random.uniform(25.0F, 40.0F);
      rows(walker, 3) = static_cast<float>(90 - hidden);
      rows(walker, 4 + walker % 2) = 1 - static_cast<float>(walker) / 16;
    }
    const Table table = rig.decode(rows.t());
    for (std::size_t row = 0; row < table.rows(); ++row) {
      ids.at(std::lround(16 * (1 - table.row(row)[kScore]))).insert(table.row(row)[kId]);
    }
  }
  for (int walker = 0; walker < kWalkers; ++walker) {
    EXPECT_THAT(ids[walker], ElementsAre(walker + 1));
  }
}

FOVEA_ON_EVERY_TARGET(Boxes);

TEST(BoxKernels, CompileAsCuda) {
  DeviceSet devices({.cpu_threads = 1});
  BoxRig rig(*devices.open(BackendChoice::parse("cpu")), {.shape = {1, 84, 8400}});
  expect_nvrtc_compiles(rig.operation().gpu_recipe({}));
}

}  // namespace
}  // namespace fovea::test
