#include "daemon/sources/file/frame_index.hpp"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <functional>

namespace fovea {
namespace {

bool is_at(const FrameHeader& header, const FrameIndex& index, std::uint64_t frame) {
  constexpr std::int64_t kMaxRoundingNs = 1000;
  const auto indexed_ns = frame < index.times_ns.size() ? index.times_ns[frame] : std::nullopt;
  return !indexed_ns || std::abs(*indexed_ns - header.time_ns.value_or(0)) <= kMaxRoundingNs;
}

// Goes on to just before `frame`. Throws Error if a frame on the way is not the index's.
void jump_and_pass(FrameReader& reader, const FrameIndex& index, std::uint64_t frame,
                   const std::function<bool()>& stopped) {
  for (std::uint64_t at = reader.jump_towards(index, frame); at < frame && !stopped(); ++at) {
    try {
      const std::optional<FrameHeader> header = reader.next();
      if (!header || !is_at(*header, index, at)) throw Error("frame {} is not as it was", at);
    } catch (const DamagedFrame&) {
      continue;
    }
  }
}

void pass(FrameReader& reader, std::uint64_t frames, const std::function<bool()>& stopped) {
  for (; frames > 0 && !stopped(); --frames) {
    try {
      if (!reader.next()) throw Error("the file has become shorter, and lacks that frame");
    } catch (const DamagedFrame&) {
      continue;
    }
  }
}

}  // namespace

bool index_next_frame(FrameReader& reader, FrameIndex& index) {
  try {
    const std::optional<FrameHeader> header = reader.next();
    if (header) index.times_ns.push_back(header->time_ns);
    return header.has_value();
  } catch (const DamagedFrame&) {
    index.times_ns.emplace_back();
    return true;
  } catch (const Error&) {
    // The file is cut off here, which playing it will report.
    return false;
  }
}

std::unique_ptr<FrameIndex> FrameReader::read_index(const std::stop_token& stop) {
  auto index = std::make_unique<FrameIndex>();
  while (!stop.stop_requested() && index_next_frame(*this, *index)) continue;
  return index;
}

std::unique_ptr<FrameReader> open_at_frame(OpenReader open, const ReaderOptions& options,
                                           const FrameIndex& index, std::uint64_t frame) {
  std::unique_ptr<FrameReader> reader = open(options);
  try {
    jump_and_pass(*reader, index, frame, options.stopped);
  } catch (const Error& error) {
    spdlog::info("'{}' is read from its start to reach frame {}: {}", options.path.string(), frame,
                 error.what());
    reader = open(options);
    pass(*reader, frame, options.stopped);
  }
  // These belong to the frames that were passed over.
  reader->take_hole();
  reader->take_markers();
  return reader;
}

}  // namespace fovea
