// Validates and decodes the images that other programs send. Each Error says what was wrong.
#pragma once

#include <string_view>

#include "daemon/formats/image/jpeg.hpp"
#include "daemon/sources/source.hpp"
#include "fovea/v1/image.pb.h"

namespace fovea {

// Refuses a number that names no encoding.
bool is_jpeg(v1::Encoding encoding);

// The frame's content points into `data`. Its sender and owner are left for the connecting.
PushedFrame to_pushed_frame(const v1::Image& image, std::string_view data);
// The same for a serialised v1::Image.
PushedFrame parse_pushed_frame(std::string_view bytes);

// Copies or decodes the frames that other programs send into a stream's slots. One thread at a time
// may call it.
class FrameSubmitter {
 public:
  static constexpr std::size_t kMebibyte = std::size_t{1} << 20;

  // A JPEG may decode to `max_bytes`, which its source's `backlog_mib` sets.
  explicit FrameSubmitter(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // Returns the spec of the frame that it submitted, or none if the stream has stopped. Throws
  // Error if the frame cannot be decoded, or if the stream refuses it.
  std::optional<ImageSpec> submit(const PushedFrame& pushed, SourceOutput& output);

 private:
  ImageSpec decoded_spec(std::span<const std::byte> jpeg);

  const std::size_t max_bytes_;
  JpegDecoder decoder_;
};

}  // namespace fovea
