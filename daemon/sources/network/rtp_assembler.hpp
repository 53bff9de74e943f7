#pragma once

#include <cstdint>
#include <optional>

#include "daemon/sources/network/access_unit.hpp"
#include "daemon/sources/network/rtp_packet.hpp"

namespace fovea::network {

// Turns one track's RTP packets, which come in order, into whole pictures. After the first, each is
// passed on at its last packet, without waiting for the next one to begin, and says how many were
// lost before it.
class RtpAssembler {
 public:
  RtpAssembler(const VideoTrack& track, PictureHandler on_picture)
      : payload_type_(track.payload_type), on_picture_(std::move(on_picture)), unit_(track.codec) {}

  // Throws Error for a picture that is too large.
  void add(std::string_view bytes, std::int64_t arrival_ns);

 private:
  // Some cameras mark the end of every slice. Then only a new timestamp ends a picture.
  enum class Markers : std::uint8_t { untried, end_pictures, mislead };

  void finish();
  std::uint64_t estimate_lost(std::int64_t step_ticks) const;

  const std::uint8_t payload_type_;
  const PictureHandler on_picture_;
  AccessUnit unit_;
  std::optional<RtpPacket> last_packet_;  // Without its payload.
  std::int64_t arrival_ns_ = 0;
  Markers markers_ = Markers::untried;
  bool has_loss_ = false;  // Since the last whole picture.

  std::optional<std::uint32_t> last_timestamp_;  // Of that picture.
  std::int64_t ticks_ = 0;                       // From the first to that.
  // Sums over the steps between pictures in which nothing was lost.
  std::int64_t clean_ticks_ = 0;
  std::int64_t clean_steps_ = 0;
};

}  // namespace fovea::network
