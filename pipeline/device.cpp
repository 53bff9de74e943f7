#include "pipeline/device.hpp"

namespace fovea {

Device::Device(DeviceInfo description, std::shared_ptr<MemoryBudget> device_budget,
               std::shared_ptr<MemoryBudget> host_budget)
    : description_(std::move(description)),
      device_budget_(std::move(device_budget)),
      host_budget_(std::move(host_budget)) {}

void Device::require(const MemoryNeed& need, std::string_view what_for) const {
  if (device_budget_ == host_budget_) {
    host_budget_->require(need.device_bytes + need.host_bytes, what_for);
    return;
  }
  device_budget_->require(need.device_bytes, what_for);
  host_budget_->require(need.host_bytes, what_for);
}

Buffer Device::allocate(std::size_t bytes, Place place) {
  auto reservation = budget(place).reserve(bytes);
  Buffer buffer = allocate_unbudgeted(bytes, place);
  buffer.reservation = std::move(reservation);
  return buffer;
}

MemoryBudget& Device::budget(Place place) const {
  return place == Place::device ? *device_budget_ : *host_budget_;
}

const DeviceInfo& info(const Device& device) { return device.description(); }

}  // namespace fovea
