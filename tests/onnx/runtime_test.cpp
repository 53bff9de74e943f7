// The library "onnx" without the stage: reading models, and running them on the CPU provider.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "pipeline/libraries/library.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"
#include "pipeline/libraries/onnx/model_fields.hpp"
#include "pipeline/libraries/onnx/model_file.hpp"
#include "pipeline/libraries/onnx/ort_api.hpp"
#include "tests/onnx/network_rig.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string entry(int field, const std::string& key, const std::string& value) {
  return sized(field, sized(1, key) + sized(2, value));
}

std::string external_weight(const std::string& location, const std::string& more = "") {
  return number(2, 1) + sized(8, "w") + entry(13, "location", location) + more + number(14, 1);
}

std::string constant(const std::string& tensor) {
  return node("Constant", {}, "w", sized(5, sized(1, "value") + sized(5, tensor) + number(20, 4)));
}

// y = -x * w
const std::string kNodes =
    sized(1, node("Neg", {"x"}, "m")) + sized(1, node("Mul", {"m", "w"}, "y"));

std::string product(const std::string& tensor) { return model(sized(5, tensor) + kNodes); }

class Runtime : public test::TargetFixture {
 protected:
  void SetUp() override { begin({"cpu", "cpu"}); }
  void TearDown() override {
    fs::remove_all(root_);
    TargetFixture::TearDown();
  }

  void begin(const test::Target& target) {
    try {
      ort::api();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
    fs::create_directories(root_ / "models/weights");
    use(target);
  }

  fs::path path(const std::string& name) const { return root_ / "models" / name; }

  fs::path write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  std::shared_ptr<const Network> load(const std::string& bytes) const {
    return load_network(write("model.onnx", bytes));
  }

  float weight_of(const std::shared_ptr<const Network>& network) const {
    return -Runner(network, *device()).run()[0];
  }

  static std::string refusal_of(const fs::path& file) {
    try {
      load_network(file);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "it was loaded";
  }

  std::string refusal(const std::string& bytes) const {
    return refusal_of(write("model.onnx", bytes));
  }

 private:
  fs::path root_ = fs::temp_directory_path() / ("fovea-runtime-" + std::to_string(getpid()));
};

TEST_F(Runtime, DescribesTheLibraryAndAModel) {
  EXPECT_THAT(describe_onnx_runtime(), AllOf(HasSubstr(ort::api().version), HasSubstr("CPU")));
  const auto network = load(product(weight(2)) + entry(14, "names", "cat"));
  EXPECT_EQ(network->inputs.at(0).name, "x");
  EXPECT_THAT(network->inputs.at(0).shape, ElementsAre(TensorSpec::kDynamic));
  EXPECT_EQ(network->outputs.at(0).type_name, "float32");
  EXPECT_EQ(network->metadata.at("names"), "cat");
  EXPECT_THAT(network->outputs_for(floats("x", 7)).at(0).shape, ElementsAre(7));
  EXPECT_THROW(network->outputs_for({"x", TensorType::float32, {2, 2}}), Error);
}

TEST_F(Runtime, SharesANetworkByItsContentsAndOutlivesItsFile) {
  const auto first = load(product(weight(2)));
  EXPECT_EQ(load_network(write("copy.onnx", product(weight(2)))), first);
  EXPECT_NE(load(product(weight(3)))->sha256, first->sha256);
  EXPECT_THAT(refusal("broken"), HasSubstr("model.onnx"));
  EXPECT_EQ(weight_of(first), 2);
}

TEST_F(Runtime, SaysWhatIsWrongWithAFile) {
  const std::string good = product(weight(2));
  for (std::size_t length = 1; length < good.size(); ++length) {
    EXPECT_THAT(refusal(good.substr(0, length)), HasSubstr("cut off")) << length;
  }
  EXPECT_THAT(refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal("PK\x03\x04 a PyTorch checkpoint"), HasSubstr("not an ONNX model"));
  EXPECT_THAT(refusal("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("git lfs pull"));
  EXPECT_THAT(refusal_of(path("absent.onnx")), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of(path("weights")), HasSubstr("not a regular file"));
  fs::resize_file(write("huge.onnx", good), ort::kMaxModelBytes + 1);
  EXPECT_THAT(refusal_of(path("huge.onnx")), HasSubstr("limit of 2 GB"));
}

TEST_F(Runtime, SaysWhatTheLibraryLacksAndPrintsNothing) {
  const std::string graph = sized(5, weight(2)) + kNodes;
  const auto is_too_new = AllOf(HasSubstr("too new"), Not(HasSubstr(".cc:")), Not(HasSubstr("::")));
  ::testing::internal::CaptureStderr();
  EXPECT_THAT(refusal(model(graph, 99)), AllOf(is_too_new, HasSubstr("99")));
  EXPECT_THAT(refusal(model(graph, 8, 99)), is_too_new);
  EXPECT_THAT(refusal(model(sized(1, node("Mine", {"x"}, "y", sized(7, "lab")))) +
                      sized(8, sized(1, "lab") + number(2, 1))),
              AllOf(HasSubstr("custom operator"), HasSubstr("Mine")));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Runtime, ReadsAndHashesExternalWeights) {
  write("weights/w.data", bytes_of(5) + bytes_of(6) + bytes_of(7));
  const auto network = load(product(external_weight("weights/w.data")));
  const std::string second = entry(13, "offset", "4") + entry(13, "length", "4");
  EXPECT_THAT(weight_files(*network), ElementsAre("weights/w.data"));
  EXPECT_EQ(weight_of(load(product(external_weight("./weights/w.data", second)))), 6);
  EXPECT_EQ(weight_of(load(model(sized(1, constant(external_weight("weights/w.data"))) + kNodes))),
            5);

  write("weights/w.data", bytes_of(8));
  EXPECT_NE(load(product(external_weight("weights/w.data")))->sha256, network->sha256);
  EXPECT_EQ(weight_of(network), 5);
  EXPECT_THAT(refusal(product(external_weight("weights/w.data", second))), HasSubstr("cut off"));
  EXPECT_THAT(refusal(product(external_weight("other.data"))),
              HasSubstr("'other.data' is missing"));
  EXPECT_THAT(
      refusal(product(external_weight("weights/w.data", entry(13, "length", "3000000000")))),
      HasSubstr("limit of 2 GB"));
  write("weights/w.data", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(refusal(product(external_weight("weights/w.data"))), HasSubstr("git lfs pull"));
}

TEST_F(Runtime, FindsWeightsBesideTheFileThatALinkNames) {
  write("weights/w.data", bytes_of(5));
  fs::create_symlink(write("weights/real.onnx", product(external_weight("w.data"))),
                     path("latest.onnx"));
  EXPECT_EQ(weight_of(load_network(path("latest.onnx"))), 5);
}

TEST_F(Runtime, ReadsNoFileOutsideTheModelsFolder) {
  const fs::path outside = fs::canonical(write("../models.data", bytes_of(5)));
  fs::create_symlink(outside, path("link.data"));
  fs::create_directory_symlink("..", path("up"));
  for (const std::string& location : std::vector<std::string>{
           "../models.data", "weights/../../models.data", outside, "link.data", "up/models.data"}) {
    EXPECT_THAT(refusal(product(external_weight(location))), HasSubstr("outside")) << location;
  }

  const std::string tensor = external_weight("../models.data");
  const auto with_attribute = [](int field, const std::string& value) {
    return model(sized(1, node("If", {"x"}, "y", sized(5, sized(field, value)))));
  };
  const std::string good = product(weight(2));
  for (const std::string& bytes :
       {with_attribute(5, tensor), with_attribute(10, tensor), with_attribute(6, sized(5, tensor)),
        with_attribute(11, sized(1, constant(tensor))), with_attribute(22, sized(1, tensor)),
        with_attribute(23, sized(2, tensor)), model(sized(15, sized(1, tensor))),
        good + sized(25, sized(7, constant(tensor))), good + sized(25, sized(11, sized(5, tensor))),
        good + sized(20, sized(1, sized(5, tensor)))}) {
    EXPECT_THAT(refusal(bytes), HasSubstr("outside"));
  }
}

TEST_F(Runtime, CountsWeightsOnceAndWorkingMemoryForEachStream) {
  constexpr std::size_t kModelBytes = 4 << 20;
  constexpr std::int64_t kCount = 1 << 16;
  constexpr std::size_t kTensorBytes = kCount * sizeof(float);
  const auto network = load(product(weight(2)) + sized(6, std::string(kModelBytes, ' ')));
  MemoryBudget& budget = device()->budget(Place::pinned_host);
  const std::uint64_t before = budget.used_bytes();
  {
    Runner first(network, *device(), kCount);
    const std::uint64_t with_one = budget.used_bytes();
    EXPECT_GT(with_one - before, kModelBytes);
    Runner second(network, *device(), kCount);
    // Two lanes of two tensors, and the one between the two nodes.
    EXPECT_EQ((budget.used_bytes() - with_one) / kTensorBytes, 5);

    const std::uint64_t reservations = budget.reservations();
    EXPECT_EQ(first.run(), second.run());
    EXPECT_EQ(budget.reservations(), reservations);

    const auto rest = budget.reserve(budget.limit_bytes() - budget.used_bytes() - 9 * kTensorBytes);
    EXPECT_THROW(Runner(network, *device(), 2 * kCount), BudgetError);
    EXPECT_EQ(first.run()[0], -2);
  }
  EXPECT_EQ(budget.used_bytes(), before);
}

TEST_F(Runtime, CountsConstantsThatAModelComputesWhileItLoads) {
#ifdef FOVEA_SANITIZED
  GTEST_SKIP() << "a sanitizer's heap does not report its size";
#endif
  constexpr std::uint64_t kZeros = 8 << 20;
  const std::string shape = number(1, 1) + number(2, 7) + number(7, kZeros) + sized(8, "shape");
  const std::string to_integers = sized(5, sized(1, "to") + number(3, 7) + number(20, 2));
  const auto network =
      load(model(sized(5, shape) + sized(1, node("ConstantOfShape", {"shape"}, "zeros")) +
                 sized(1, node("Cast", {"x"}, "indices", to_integers)) +
                 sized(1, node("Gather", {"zeros", "indices"}, "y"))));
  const MemoryBudget& budget = device()->budget(Place::pinned_host);
  const std::uint64_t before = budget.used_bytes();
  Runner runner(network, *device());
  EXPECT_THAT(runner.run(), ElementsAre(0, 0, 0));
  EXPECT_GT(budget.used_bytes() - before, kZeros * sizeof(float) * 9 / 10);
}

class RuntimeOnDevice : public Runtime, public ::testing::WithParamInterface<test::Target> {
 protected:
  void SetUp() override { begin(GetParam()); }
};

TEST_P(RuntimeOnDevice, StreamsShareANetworkAtTheSameTime) {
  const auto network = load(product(weight(2)));
  std::vector<std::jthread> streams;
  for (const std::int64_t count : {3, 3, 50'000}) {
    streams.emplace_back([&, count] {
      Runner runner(network, *device(), count);
      for (int frame = 0; frame < 20; ++frame) {
        const std::vector<float> output = runner.run(static_cast<float>(frame), frame % 2);
        EXPECT_EQ(output.front(), -2 * frame);
        EXPECT_EQ(output.back(), -2 * (frame + count - 1));
      }
    });
  }
}

const std::vector<test::Target> kHostProviderTargets{{"cpu", "cpu"}, {"opencl", "opencl"}};
FOVEA_ON_TARGETS(RuntimeOnDevice, kHostProviderTargets);

}  // namespace
}  // namespace fovea::test
