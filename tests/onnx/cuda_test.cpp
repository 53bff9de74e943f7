// The library "onnx" on the CUDA provider, against the CPU provider.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "base/error.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"
#include "pipeline/libraries/onnx/ort_api.hpp"
#include "pipeline/libraries/onnx/unfuse.hpp"
#include "pipeline/libraries/onnx/work_area.hpp"
#include "tests/onnx/network_rig.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

constexpr std::int64_t kCount = 2000;
constexpr std::uint64_t kMebibyte = 1 << 20;

std::string step(const std::string& type, const std::vector<std::string>& inputs,
                 const std::string& output, const std::string& more = "") {
  return sized(1, node(type, inputs, output, more));
}

std::string integer(const std::string& name, int value) {
  return sized(5, sized(1, name) + number(3, value) + number(20, 2));
}

std::string integers(const std::string& name, const std::vector<int>& values) {
  std::string fields = sized(1, name) + number(20, 7);
  for (const int value : values) fields += number(8, value);
  return sized(5, fields);
}

// The weight "w", with this value throughout.
std::string filled(const std::vector<int>& shape, float value) {
  std::string fields = number(2, 1) + sized(8, "w");
  std::string data = bytes_of(value);
  for (const int size : shape) {
    fields += number(1, size);
    const std::string part = data;
    for (int copy = 1; copy < size; ++copy) data += part;
  }
  return sized(5, fields + sized(9, data));
}

std::string matrix_product(int rows) {
  return model(filled({rows, rows}, 1.0F / 4096) +
                   step("Unsqueeze", {"x"}, "row", integers("axes", {0})) +
                   step("MatMul", {"row", "w"}, "sums") +
                   step("Squeeze", {"sums"}, "y", integers("axes", {0})),
               8, 11);
}

std::string fused_convolution(const std::string& activation, const std::vector<float>& parameters,
                              int opset) {
  std::string more = sized(7, "com.microsoft") +
                     sized(5, sized(1, "activation") + sized(4, activation) + number(20, 3));
  std::string packed;
  for (const float value : parameters) packed += bytes_of(value);
  if (!packed.empty()) {
    more += sized(5, sized(1, "activation_params") + sized(7, packed) + number(20, 6));
  }
  const std::string axes = integers("axes", {0, 1, 2});
  return model(filled({1, 1, 1, 1}, 0.5) + step("Unsqueeze", {"x"}, "image", axes) +
                   step("FusedConv", {"image", "w"}, "map", more) +
                   step("Squeeze", {"map"}, "y", axes),
               8, opset) +
         sized(8, sized(1, "com.microsoft") + number(2, 1));
}

// The CUDA provider has no Atan.
const std::map<std::string, std::string> kModels{
    {"uploads a table",
     model(filled({1}, 7) + step("Concat", {"x", "w"}, "longer", integer("axis", 0)) +
               step("Slice", {"longer"}, "y", integers("starts", {1}) + integers("ends", {9999})),
           8, 9)},
    {"calls cuBLAS", matrix_product(kCount)},
    {"computes with its shape",
     model(step("Shape", {"x"}, "shape") + step("Cast", {"shape"}, "count", integer("to", 1)) +
           step("Div", {"x", "count"}, "y"))},
    {"has a node on the CPU",
     model(step("Neg", {"x"}, "a") + step("Atan", {"a"}, "b") + step("Add", {"b", "x"}, "y"))},
    {"has every node on the CPU", model(step("Atan", {"x"}, "y"))},
    {"has a fused convolution", fused_convolution("Clip", {0, 6}, 11)},
};

class OnCpu : public TargetFixture {
 protected:
  void SetUp() override { begin({"cpu", "cpu"}); }

  void begin(const Target& target) {
    try {
      ort::api();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
    use(target);
  }

  static std::shared_ptr<const Network> load(const std::string& bytes) {
    const auto path = std::filesystem::temp_directory_path() / fmt::format("{}.onnx", getpid());
    std::ofstream(path, std::ios::binary) << bytes;
    auto network = load_network(path);
    std::filesystem::remove(path);
    return network;
  }

  static bool has_cuda_provider() {
    return std::ranges::count(ort::available_providers(), "CUDAExecutionProvider") > 0;
  }

  std::uint64_t used_bytes() const { return device()->budget(Place::device).used_bytes(); }
};

class OnCuda : public OnCpu {
 protected:
  void SetUp() override {
    begin({"cuda", "cuda"});
    if (!IsSkipped() && !has_cuda_provider()) GTEST_SKIP() << "there is no CUDA provider";
  }

  DeviceSet host_devices;
  std::shared_ptr<Device> cpu = host_devices.open(BackendChoice::parse("cpu"));
};

class WithoutProvider : public OnCpu {
 protected:
  void SetUp() override {
    begin({"cuda", "cuda"});
    if (!IsSkipped() && has_cuda_provider()) GTEST_SKIP() << "there is a CUDA provider";
  }
};

TEST_F(OnCpu, AWorkAreaJoinsAndReusesItsParts) {
  const std::uint64_t before = used_bytes();
  {
    ort::WorkArea area(*device(), Place::device, kMebibyte);
    const std::uintptr_t first = area.allocate(1000);
    const std::uintptr_t second = area.allocate(3000);
    EXPECT_GE(second, first + 1000);
    EXPECT_EQ(area.bytes_at(second), 3000);
    area.free(first);
    area.free(second);
    EXPECT_EQ(area.bytes_at(second), 0);
    EXPECT_EQ(area.allocate(kMebibyte), first);
    EXPECT_EQ(used_bytes() - before, kMebibyte);
    EXPECT_THROW(area.allocate(device()->budget(Place::device).limit_bytes()), BudgetError);
  }
  EXPECT_EQ(used_bytes(), before);
}

TEST_F(OnCpu, UnfusedConvolutionsComputeTheSame) {
  EXPECT_FALSE(ort::unfuse_convolutions(matrix_product(2)));
  for (const std::string& fused :
       {fused_convolution("Clip", {-1, 2}, 10), fused_convolution("Clip", {-1, 2}, 11),
        fused_convolution("Relu", {}, 11), fused_convolution("LeakyRelu", {0.3F}, 11),
        fused_convolution("HardSigmoid", {0.3F, 0.1F}, 11)}) {
    const std::string unfused = ort::unfuse_convolutions(fused).value_or("");
    EXPECT_THAT(unfused, ::testing::Not(HasSubstr("FusedConv")));
    EXPECT_THAT(Runner(load(unfused), *device(), 16).run(-8),
                Pointwise(FloatNear(1e-6), Runner(load(fused), *device(), 16).run(-8)));
  }
}

TEST_F(OnCuda, EveryLaneAgreesWithTheCpu) {
  for (const auto& [name, bytes] : kModels) {
    SCOPED_TRACE("a model that " + name);
    Runner ours(load(bytes), *device(), kCount);
    Runner reference(load(bytes), *cpu, kCount);
    for (int frame = 0; frame < 4; ++frame) {
      const auto first = static_cast<float>(-300 * frame);
      EXPECT_THAT(ours.run(first, frame % 2), Pointwise(FloatNear(2e-3), reference.run(first)));
    }
  }
}

TEST_F(OnCuda, StreamsShareTheWeightsAndGiveAllMemoryBack) {
  constexpr int kRows = 6000;
  constexpr std::uint64_t kWeightBytes = sizeof(float) * kRows * kRows;
  const auto network = load(matrix_product(kRows));
  const std::uint64_t at_first = used_bytes();
  {
    const Runner first(network, *device(), kRows);
    const std::uint64_t with_one = used_bytes();
    const Runner second(network, *device(), kRows);
    EXPECT_GT(with_one - at_first, kWeightBytes);
    EXPECT_LT(used_bytes() - with_one, kWeightBytes / 2);
  }
  EXPECT_EQ(used_bytes(), at_first);
}

TEST_F(OnCuda, WeightsBeyondTheBudgetAreRefused) {
  constexpr int kRows = 4000;
  const auto network = load(matrix_product(kRows));
  MemoryBudget& budget = device()->budget(Place::device);
  auto most = budget.reserve(budget.limit_bytes() - budget.used_bytes() - 100 * kMebibyte);
  EXPECT_THROW(Runner(network, *device(), kRows), BudgetError);
  most.reset();
  EXPECT_FLOAT_EQ(Runner(network, *device(), kRows).run(-1999).front(), 2000.0F / 4096);
}

TEST_F(OnCuda, StreamsRunOnWhileOthersLoadAndCapture) {
  std::vector<std::shared_ptr<const Network>> networks;
  for (const auto& [name, bytes] : kModels) networks.push_back(load(bytes));
  std::atomic<int> loading = static_cast<int>(2 * networks.size());
  std::vector<std::jthread> threads;
  for (std::size_t index = 0; index < 2 * networks.size(); ++index) {
    threads.emplace_back([&, index] {
      Runner runner(networks[index / 2], *device(), kCount);
      const auto first = static_cast<float>(index);
      const std::vector<float> expected = runner.run(first);
      // Another size has a session of its own, which opens and closes.
      Runner(networks.back(), *device(), 1 + static_cast<std::int64_t>(index)).run();
      --loading;
      for (int frame = 0; loading > 0 || frame < 20; ++frame) {
        ASSERT_EQ(runner.run(first, frame % 2), expected);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    });
  }
}

TEST_F(WithoutProvider, TheErrorSaysWhatToInstall) {
  EXPECT_THAT([&] { Runner(load(matrix_product(3)), *device()); },
              ::testing::ThrowsMessage<Error>(HasSubstr("install a build of ONNX Runtime")));
}

}  // namespace
}  // namespace fovea::test
