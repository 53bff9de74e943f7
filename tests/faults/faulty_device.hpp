// A stand-in for a GPU that fails on request. It computes with the CPU's routines, but has memory
// of its own, and leaves enqueued work undone until it is waited for.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "pipeline/device_set.hpp"

namespace fovea::test {

enum class Call : std::uint8_t { upload, launch, wait, allocate };
inline constexpr std::array kCalls{Call::upload, Call::launch, Call::wait, Call::allocate};

// Thread-safe.
class Faults {
 public:
  enum class Mode : std::uint8_t { none, once, always, hang };

  // Until this is called again. `once` spares a DeviceWatch's checks.
  void set(Call call, Mode mode);
  void clear();
  // Throws Error or blocks, as it was told to.
  void pass(Call call);
  int thrown() const;

  std::chrono::milliseconds kernel_time{};  // Set it before any frame.

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::array<Mode, kCalls.size()> modes_{};
  int thrown_ = 0;
};

// Its back ends are "opencl", which is the stand-in, and the real "cpu". `faults` outlives it.
std::unique_ptr<DeviceSet> faulty_machine(Faults& faults);

}  // namespace fovea::test
