#pragma once

#include <functional>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "daemon/sources/source.hpp"

namespace fovea {

struct PushedFrame {
  FrameInfo info;
  // Raw pixels with any strides, already checked against their buffer's size, or a JPEG.
  std::variant<ConstImageView, std::span<const std::byte>> content;
  std::shared_ptr<const void> owner;  // Keeps `content` alive.
  // Whether every frame submitted so far has ended, so that a slot is free. Only push() asks it.
  std::function<bool()> stream_is_idle;
};

// What open_source() returns for "push:". Frames wait in a short queue until the source's thread
// copies or decodes them into a slot. A frame that cannot be decoded or that the stream refuses
// goes to FrameSink::report_loss(), and the source goes on. A small raw frame that finds the stream
// idle is copied by the thread that pushes it, which takes less time than waking another.
class PushSource : public Source {
 public:
  // Never waits: network threads call it. Returns the older frames that it dropped to make room.
  virtual std::vector<FrameInfo> push(PushedFrame frame) = 0;
};

}  // namespace fovea
