#include "pipeline/frame.hpp"

#include <chrono>
#include <utility>

#include "pipeline/slot_pool.hpp"

namespace fovea {

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Frame& Frame::operator=(Frame&& other) noexcept {
  const Frame replaced(std::exchange(slot_, std::move(other.slot_)));
  return *this;
}

Frame::~Frame() {
  if (slot_) slot_->pool->give_back(*slot_);
}

ImageView Frame::pixels() const { return slot_->pool->layout().view(slot_->pixels.host); }

FrameInfo& Frame::info() const { return slot_->info; }

}  // namespace fovea
