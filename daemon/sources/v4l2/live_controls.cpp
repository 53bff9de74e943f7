#include "daemon/sources/v4l2/live_controls.hpp"

#include <utility>

namespace fovea::v4l2 {

LiveControls::Connection::Connection(LiveControls& controls, const Camera& camera)
    : controls_(controls) {
  const std::scoped_lock lock(controls_.mutex_);
  controls_.camera_ = &camera;
}

LiveControls::Connection::~Connection() {
  const std::scoped_lock lock(controls_.mutex_);
  controls_.camera_ = nullptr;
}

std::vector<std::string> LiveControls::Connection::set_all() const {
  const std::scoped_lock lock(controls_.mutex_);
  return set_controls(*controls_.camera_, controls_.request_);
}

LiveControls::LiveControls(ControlRequest request)
    : request_(std::move(request)), exposure_ms_(request_.exposure_ms.value_or(0)) {}

void LiveControls::check(const ControlRequest& wanted) const {
  const std::scoped_lock lock(mutex_);
  if (camera_ != nullptr) check_controls(*camera_, difference_to(wanted));
}

void LiveControls::change(const ControlRequest& wanted) {
  const std::scoped_lock lock(mutex_);
  if (camera_ != nullptr) change_controls(*camera_, difference_to(wanted));
  request_ = wanted;
  exposure_ms_ = wanted.exposure_ms.value_or(0);
}

std::vector<LiveRange> LiveControls::ranges() const {
  const std::scoped_lock lock(mutex_);
  return camera_ != nullptr ? read_live_ranges(*camera_) : std::vector<LiveRange>();
}

ControlRequest LiveControls::difference_to(const ControlRequest& wanted) const {
  ControlRequest difference;
  if (wanted.exposure_ms != request_.exposure_ms) difference.exposure_ms = wanted.exposure_ms;
  if (wanted.gain != request_.gain) difference.gain = wanted.gain;
  return difference;
}

}  // namespace fovea::v4l2
