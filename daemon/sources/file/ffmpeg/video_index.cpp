#include "daemon/sources/file/ffmpeg/video_index.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace fovea {
namespace {

// An MPEG-4 packet this small may stand for no picture.
constexpr int kMaxEmptyMpeg4Bytes = 19;

bool is_key(const PacketFacts& packet) { return (packet.flags & AV_PKT_FLAG_KEY) != 0; }
bool is_shown(const PacketFacts& packet) { return (packet.flags & AV_PKT_FLAG_DISCARD) == 0; }
bool has_pts(const PacketFacts& packet) { return packet.pts != AV_NOPTS_VALUE; }

// VP8 has packets that show nothing, and interlaced H.264 or HEVC may have one for each field.
bool has_picture_per_packet(const AVCodecParameters& video) {
  constexpr std::array kWhole{AV_CODEC_ID_VP9, AV_CODEC_ID_AV1, AV_CODEC_ID_MPEG4,
                              AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_FFV1};
  if (video.codec_id == AV_CODEC_ID_H264 || video.codec_id == AV_CODEC_ID_HEVC) {
    return video.field_order == AV_FIELD_PROGRESSIVE || video.field_order == AV_FIELD_UNKNOWN;
  }
  return std::ranges::count(kWhole, video.codec_id) > 0 ||
         (avcodec_descriptor_get(video.codec_id)->props & AV_CODEC_PROP_INTRA_ONLY) != 0;
}

bool index_by_pts(const std::vector<PacketFacts>& packets, VideoIndex& index) {
  std::vector<std::int64_t> shown;
  std::int64_t last_key = packets.front().pts;
  for (const PacketFacts& packet : packets) {
    // The video was cut within a GOP, or its clock restarts.
    if (packet.pts < (is_key(packet) ? last_key : packets.front().pts)) return false;
    if (is_key(packet)) last_key = packet.pts;
    if (is_shown(packet)) shown.push_back(packet.pts);
  }
  std::ranges::sort(shown);
  if (std::ranges::adjacent_find(shown) != shown.end()) return false;
  for (std::int64_t number = 0; number < std::ssize(packets); ++number) {
    const PacketFacts& packet = packets[number];
    if (!is_key(packet) || !is_shown(packet) || packet.position < 0) continue;
    const std::uint64_t frame = std::ranges::lower_bound(shown, packet.pts) - shown.begin();
    index.key_frames.push_back({frame, number, packet});
  }
  index.timestamps = std::move(shown);
  return true;
}

// For AVI and bare streams, whose frames must then be evenly spaced.
bool index_by_count(const std::vector<PacketFacts>& packets, VideoIndex& index) {
  const bool counts_ticks = packets.front().dts == 0;
  for (std::int64_t number = 0; number < std::ssize(packets); ++number) {
    const PacketFacts& packet = packets[number];
    const bool is_uneven = counts_ticks && number > 1 &&
                           av_sat_sub64(packet.dts, packets[number - 1].dts) != packets[1].dts;
    if (!is_shown(packet) || is_uneven) return false;
  }
  for (std::int64_t number = 0; number < std::ssize(packets); ++number) {
    const PacketFacts& packet = packets[number];
    if (!packet.starts_afresh || packet.position < 0) continue;
    index.key_frames.push_back({static_cast<std::uint64_t>(number), number, packet});
  }
  index.timestamps.assign(packets.size(), AV_NOPTS_VALUE);
  return true;
}

bool read_on_to(AVFormatContext& container, int stream, const PacketFacts& wanted,
                AVPacket& packet) {
  do {
    av_packet_unref(&packet);
    if (av_read_frame(&container, &packet) < 0) return false;
  } while (packet.stream_index != stream || packet.pos < wanted.position);
  return packet.pos == wanted.position && packet.size == wanted.size &&
         (!has_pts(wanted) || packet.pts == wanted.pts);
}

}  // namespace

bool index_packets(const std::vector<PacketFacts>& packets, const AVCodecParameters& video,
                   VideoIndex& index) {
  const auto is_doubtful = [&](const PacketFacts& packet) {
    return (packet.flags & AV_PKT_FLAG_CORRUPT) != 0 ||
           (video.codec_id == AV_CODEC_ID_MPEG4 && packet.size <= kMaxEmptyMpeg4Bytes);
  };
  if (packets.empty() || !is_key(packets.front()) || !has_picture_per_packet(video) ||
      std::ranges::any_of(packets, is_doubtful)) {
    return false;
  }
  return std::ranges::all_of(packets, has_pts) ? index_by_pts(packets, index)
                                               : index_by_count(packets, index);
}

void seek_to_packet(AVFormatContext& container, int stream, const PacketFacts& wanted,
                    AVPacket& packet) {
  const auto finds_it = [&](std::int64_t place, int how) {
    return place != AV_NOPTS_VALUE && av_seek_frame(&container, stream, place, how) >= 0 &&
           read_on_to(container, stream, wanted, packet);
  };
  // Formats with an index seek by time, and bare streams by bytes.
  const bool is_bare = (container.iformat->flags & AVFMT_NOTIMESTAMPS) != 0;
  if (!is_bare &&
      (finds_it(wanted.pts, AVSEEK_FLAG_BACKWARD) || finds_it(wanted.dts, AVSEEK_FLAG_BACKWARD))) {
    return;
  }
  if (!finds_it(wanted.position, AVSEEK_FLAG_BYTE)) throw Error("a key frame cannot be found");
}

}  // namespace fovea
