#pragma once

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
};

// What open_source() returns for "push:". Frames wait in a short queue until the source's thread
// copies or decodes them into a slot. A frame that cannot be decoded or that the stream refuses
// goes to FrameSink::report_loss(), and the source goes on.
class PushSource : public Source {
 public:
  // Never blocks: network threads call it. Returns the older frames that it dropped to make room.
  virtual std::vector<FrameInfo> push(PushedFrame frame) = 0;
};

}  // namespace fovea
