#include "base/error.hpp"
#include "base/standard_output.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/sources/source.hpp"
#include "pipeline/device_set.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"

namespace fovea {

void devices_command() {
  constexpr std::string_view kRow = "{:<10}{:>10}  {:<14}{}";
  print_line(fmt::format(kRow, "DEVICE", "MEMORY", "PCI ADDRESS", "NAME"));
  const std::vector<BackendReport> reports = DeviceSet().report();
  for (const BackendReport& report : reports) {
    for (const DeviceInfo& device : report.devices) {
      print_line(fmt::format(kRow, device.id(), format_bytes(device.memory_bytes),
                             device.pci_address.empty() ? "-" : device.pci_address, device.name));
    }
  }
  for (const BackendReport& report : reports) {
    if (report.problem.empty()) continue;
    print_line(fmt::format("\n{} is unavailable: {}", report.backend, report.problem));
  }
  print_line("\n" + describe_onnx_runtime());
  const std::vector<std::string> cameras = list_cameras();
  print_line(cameras.empty() ? "\nno cameras were found" : "\nCAMERAS");
  for (const std::string& camera : cameras) print_line(camera);
}

}  // namespace fovea
