#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/sources/v4l2/controls.hpp"

namespace fovea::v4l2 {

// What a source's controls are to be, from one connection to the next. Any thread may use it. A
// change is sent on its caller's thread, since a USB camera takes several frames' time to answer.
class LiveControls {
 public:
  // While it lasts, changes go to this camera at once.
  class Connection {
   public:
    Connection(LiveControls& controls, const Camera& camera);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    // As set_controls().
    std::vector<std::string> set_all() const;

   private:
    LiveControls& controls_;
  };

  explicit LiveControls(ControlRequest request);

  // As Source::check_params() and change_params(), for the exposure and the gain.
  void check(const ControlRequest& wanted) const;
  void change(const ControlRequest& wanted);
  // As LiveRanges::live_ranges().
  std::vector<LiveRange> ranges() const;
  // 0 if it is left to the camera. It never waits.
  double exposure_ms() const { return exposure_ms_; }

 private:
  ControlRequest difference_to(const ControlRequest& wanted) const;

  mutable std::mutex mutex_;
  ControlRequest request_;
  const Camera* camera_ = nullptr;
  std::atomic<double> exposure_ms_;
};

}  // namespace fovea::v4l2
