#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fovea {

struct DeviceInfo {
  std::string backend;  // "cuda", "opencl" or "cpu"
  int index = 0;
  std::string name;
  std::uint64_t memory_bytes = 0;
  std::string pci_address;  // "0000:3b:00.0"; empty when it has none.
  bool is_gpu = false;

  // "cuda:0", "opencl:1" or "cpu"
  std::string id() const;
};

// A user's choice of device: auto, cuda[:N], opencl[:N] or cpu.
struct BackendChoice {
  std::string backend = "auto";
  std::optional<int> index;

  // Throws UsageError with the nearest valid name.
  static BackendChoice parse(std::string_view text);
  // FOVEA_BACKEND, or else auto.
  static BackendChoice from_environment();

  bool operator==(const BackendChoice&) const = default;
};

// "1.5 GiB"
std::string format_bytes(std::uint64_t bytes);

}  // namespace fovea
