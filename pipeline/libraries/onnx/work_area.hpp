#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "pipeline/device.hpp"

namespace fovea::ort {

// Hands out parts of a few large buffers, which count against the budget and last as long as this
// does. A part is used again as soon as it is freed, so all work on them must be on one queue. One
// thread uses it at a time.
class WorkArea {
 public:
  // It grows by multiples of `step_bytes`.
  WorkArea(Device& device, Place place, std::size_t step_bytes)
      : device_(device), place_(place), step_bytes_(step_bytes) {}

  // Throws BudgetError if it cannot grow.
  std::uintptr_t allocate(std::size_t bytes);
  void free(std::uintptr_t address);
  // What was asked for at this address, or 0 if no part in use begins there.
  std::size_t bytes_at(std::uintptr_t address) const;

 private:
  using Parts = std::map<std::uintptr_t, std::size_t>;  // Their sizes, by address.

  Parts::iterator grow(std::size_t bytes);
  void join_with_next(Parts::iterator part);

  Device& device_;
  Place place_;
  std::size_t step_bytes_;
  std::vector<Buffer> buffers_;
  Parts used_;
  Parts free_;
};

}  // namespace fovea::ort
