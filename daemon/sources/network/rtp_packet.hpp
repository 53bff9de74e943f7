// The header of an RTP packet (RFC 3550).
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace fovea::network {

struct RtpPacket {
  bool has_marker = false;  // In video: it is the last of its picture.
  std::uint8_t payload_type = 0;
  std::uint16_t sequence = 0;
  std::uint32_t timestamp = 0;
  std::uint32_t sender = 0;
  std::string_view payload;
};

// None for what is not RTP.
std::optional<RtpPacket> parse_rtp(std::string_view bytes);

// The number in `count` bytes, of up to four, from `offset` on. They must be there.
std::uint32_t big_endian(std::string_view bytes, std::size_t offset, std::size_t count);

// The time is since the Unix epoch.
using PacketHandler = std::function<void(std::string_view bytes, std::int64_t arrival_ns)>;

}  // namespace fovea::network
