// Runs a test on every back end and SIMD target:
//
//   class Orbit : public test::TargetTest {};
//   TEST_P(Orbit, Closes) { ... device() ... }
//   FOVEA_ON_EVERY_TARGET(Orbit);
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/core/gpu_recipe.hpp"
#include "pipeline/device_set.hpp"

namespace fovea::test {

struct Target {
  std::string name;  // "cuda", "opencl", "cpu_AVX2"
  std::string backend;
  std::int64_t simd = 0;  // A Highway target; 0 for the best.
};

inline std::ostream& operator<<(std::ostream& out, const Target& target) {
  return out << target.name;
}

// cuda, opencl and cpu.
std::vector<Target> every_backend();
// The same, with the CPU once for each SIMD target that the kernels are compiled for.
std::vector<Target> every_target();

// Skips, with the reason, if the machine does not have the target.
class TargetFixture : public ::testing::Test {
 protected:
  void use(const Target& target);
  void TearDown() override;
  const std::shared_ptr<Device>& device() const { return device_; }

 private:
  std::shared_ptr<Device> device_;
};

class TargetTest : public TargetFixture, public ::testing::WithParamInterface<Target> {
 protected:
  void SetUp() override { use(GetParam()); }
};

#define FOVEA_ON_TARGETS(suite, targets)                            \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::ValuesIn(targets), \
                           ::testing::PrintToStringParamName())
#define FOVEA_ON_EVERY_TARGET(suite) FOVEA_ON_TARGETS(suite, ::fovea::test::every_target())
#define FOVEA_ON_EVERY_BACKEND(suite) FOVEA_ON_TARGETS(suite, ::fovea::test::every_backend())

// Compiles the recipe's programs as CUDA, which needs no GPU. Skips the test without NVRTC.
void expect_nvrtc_compiles(const GpuRecipe& recipe);

// FOVEA_TEST_SEED, or a fixed number. It is printed once.
std::uint64_t seed();

}  // namespace fovea::test
