#pragma once

#include <string_view>

#include "daemon/sources/network/coded_picture.hpp"
#include "daemon/sources/network/sdp.hpp"

namespace fovea::network {

// Builds one picture of H.264 (RFC 6184) or H.265 (RFC 7798) from the payloads of its RTP packets.
class AccessUnit {
 public:
  explicit AccessUnit(VideoCodec codec) : codec_(codec) {}

  // Throws Error if the picture grows too large.
  void add(std::string_view payload);
  void mark_damaged() { is_damaged_ = true; }
  // Starts on the next picture.
  void clear();

  // Parameters alone are none, and belong with the picture that follows.
  bool has_picture() const { return has_slice_ || is_damaged_; }
  bool is_whole() const { return has_slice_ && !is_damaged_ && !is_in_fragments_; }
  bool is_in_fragments() const { return is_in_fragments_; }
  // Whether it begins with a slice other than a picture's first.
  bool lacks_start() const { return lacks_start_; }
  CodedPicture& picture() { return picture_; }

 private:
  void add_aggregate(std::string_view units);
  void add_fragment(std::string_view payload);
  void begin_unit(std::string_view header, std::string_view body);
  void note_unit(std::string_view header, std::string_view body);
  std::size_t header_bytes() const { return codec_ == VideoCodec::h264 ? 1 : 2; }
  unsigned type_of(std::string_view header) const;

  const VideoCodec codec_;
  CodedPicture picture_;
  bool has_slice_ = false;
  bool lacks_start_ = false;
  bool is_damaged_ = false;
  bool is_in_fragments_ = false;
};

}  // namespace fovea::network
