#pragma once

#include <cstdint>
#include <vector>

#include "daemon/formats/ffmpeg/handles.hpp"
#include "daemon/sources/file/frame_reader.hpp"

namespace fovea {

struct PacketFacts {
  explicit PacketFacts(const AVPacket& packet, bool is_afresh = false)
      : position(packet.pos),
        pts(packet.pts),
        dts(packet.dts),
        size(packet.size),
        flags(packet.flags),
        starts_afresh(is_afresh) {}

  std::int64_t position;
  std::int64_t pts;
  std::int64_t dts;
  int size;
  int flags;
  bool starts_afresh;  // As VideoDecoder has it.
};

struct VideoIndex final : FrameIndex {
  struct KeyFrame {
    std::uint64_t frame = 0;
    std::int64_t packet_number = 0;
    PacketFacts packet;
  };

  std::vector<std::int64_t> timestamps;  // Of each frame, or AV_NOPTS_VALUE.
  std::vector<KeyFrame> key_frames;
};

// Fills in all but the times, from the whole video's packets. Returns false, and adds nothing,
// unless each packet is sure to give one picture at a known place.
bool index_packets(const std::vector<PacketFacts>& packets, const AVCodecParameters& video,
                   VideoIndex& index);

// Reads that packet. Throws Error if the container cannot find it.
void seek_to_packet(AVFormatContext& container, int stream, const PacketFacts& wanted,
                    AVPacket& packet);

}  // namespace fovea
