#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pipeline/device_info.hpp"

namespace fovea {

class Backend;
class Device;

struct DeviceOptions {
  // The share of a device's free memory, and of the host's, that all streams together may take.
  double memory_fraction = 0.8;
  int cpu_threads = 0;  // 0: one for each core that the process may use.
  // Whether parameters will stay as they are. CUDA then compiles only the kernels that a plan
  // launches, and not the others of their programs, which other values would need.
  bool fixed_parameters = false;

  bool operator==(const DeviceOptions&) const = default;

  int cpu_thread_limit() const;
};

struct BackendReport {
  std::string backend;
  std::vector<DeviceInfo> devices;
  std::string problem;  // Why it cannot be used and what would fix that; empty if it can.
};

// The devices of this machine, opened on first use and shared among streams. Thread-safe.
class DeviceSet {
 public:
  explicit DeviceSet(DeviceOptions options = {});
  // With these back ends, in the order in which `auto` tries them.
  DeviceSet(DeviceOptions options, std::vector<std::unique_ptr<Backend>> backends);
  ~DeviceSet();

  std::vector<BackendReport> report();

  // A device for one stream, which counts as its user while it holds the pointer. Without an index,
  // it is the one with the fewest users among those that start. Throws UsageError for an index that
  // does not exist, and Error when a back end that was named is unavailable.
  std::shared_ptr<Device> open(const BackendChoice& choice);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

const DeviceInfo& info(const Device& device);

}  // namespace fovea
