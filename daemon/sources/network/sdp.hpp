// The description that an RTSP camera gives of its stream (RFC 8866).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fovea::network {

enum class VideoCodec : std::uint8_t { h264, h265 };

// Stands before each unit of a picture.
constexpr std::string_view kStartCode{"\0\0\0\1", 4};

struct VideoTrack {
  VideoCodec codec = VideoCodec::h264;
  std::uint8_t payload_type = 0;
  std::string parameter_sets;  // With start codes. Empty if they come only with the pictures.
  // What to name in requests for this track, and for the whole stream. They are never connected to.
  std::string url;
  std::string stream_url;
};

// The first track of H.264 or H.265. `base_url` is what its addresses are relative to. Throws Error
// if there is none.
VideoTrack find_video_track(std::string_view sdp, std::string_view base_url);

}  // namespace fovea::network
