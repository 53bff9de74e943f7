#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/formats/mcap/reader.hpp"
#include "daemon/formats/recording/foxglove_image.hpp"
#include "daemon/formats/recording/hole_finder.hpp"
#include "daemon/formats/recording/recording_files.hpp"
#include "fovea/v1/image.pb.h"
#include "fovea/v1/recording.pb.h"
#include "fovea/v1/result.pb.h"
#include "pipeline/frame.hpp"

namespace fovea::recording {

// A chunk whose first message begins a frame.
struct ChunkPlace {
  std::size_t file = 0;
  std::uint64_t start = 0;
  std::uint64_t foxglove_frames = 0;  // Before it.
};

struct RecordedFrame {
  std::optional<ImageSpec> spec;  // None if the recording holds results alone.
  std::int64_t time_ns = 0;       // Since the first frame.
  // For another tool's image, this has only the frame's number and times.
  v1::Result result;
  std::optional<v1::Digests> digests;
  bool has_new_setup = false;  // The reader's setup() came with this very frame.
  bool follows_gap = false;    // It is the first, or the one before it is missing.

  std::optional<ChunkPlace> place;  // If reading can begin with it.

  // Its id, name, times, markers and source's tables.
  FrameInfo info() const;
};

// Goes through the frames of one stream in an MCAP file or a folder of them, be it Fovea's or
// another tool's. One thread at a time may use it. Its errors name the file.
class RecordingReader {
 public:
  // `topic` is that of the images; empty for the first that has any. Throws Error if the file has
  // none, or comes from a later release.
  RecordingReader(const std::filesystem::path& path, std::string topic);

  // Null at the end, and valid until the next call. After mcap::Damage it can go on.
  const RecordedFrame* next();
  // At most once for each frame that has a spec. Throws mcap::Damage.
  void read(const ImageView& to);

  // The frame that had this place comes next. Throws Error.
  void jump_to(const ChunkPlace& place);

  // The latest, and before the first frame the one to come. Null for another tool's recording.
  const v1::Setup* setup() const { return setup_ ? &*setup_ : nullptr; }
  // False if it holds results alone.
  bool has_frames() const { return has_frames_; }
  // Those up to the last frame that was read. Each has been logged.
  const HoleFinder& holes() const { return holes_; }
  // What was lost between the last call and the frame, or the end, that next() has come to.
  std::optional<Gap> take_hole() { return holes_.take_hole(); }
  // Likewise: the results with `markers_only`, which next() passes over.
  std::vector<RecordedFrame> take_markers() { return std::exchange(markers_, {}); }
  std::optional<std::uint64_t> frame_count() const;
  std::optional<double> frames_per_second() const;

 private:
  enum class Kind : std::uint8_t { other, setup, frame, digests, result, foxglove };

  static Kind kind_of(const mcap::Topic& topic);
  bool is_chosen(const mcap::Topic& topic, Kind kind);
  bool advance();
  bool open_next_file();
  std::optional<mcap::Message> next_message();
  bool take(const mcap::Message& message, Kind kind);
  void take_setup(std::string_view data);
  void take_foxglove(const mcap::Message& message);
  void begin_frame(const mcap::MessageHeader& header);
  std::optional<std::uint64_t> frames_in_file() const;
  std::string list_topics() const;

  Session session_;
  std::size_t next_file_ = 0;
  std::unique_ptr<mcap::Reader> file_;  // Null until one has opened.
  bool is_file_read_ = true;
  std::string topic_;
  std::optional<v1::Setup> setup_;

  // What the constructor met on its way to the first frame.
  std::vector<std::string> early_damage_;
  bool holds_first_frame_ = false;
  bool has_frames_ = false;

  std::uint64_t last_chunk_start_ = 0;  // Of the last message that was taken.
  HoleFinder holes_;
  std::optional<ImageSpec> last_spec_;
  RecordedFrame frame_;
  std::vector<RecordedFrame> markers_;
  v1::Image image_;
  FoxgloveImage foxglove_;
  std::optional<std::uint32_t> open_sequence_;  // Of the frame whose messages are coming in.
  std::optional<std::uint32_t> last_sequence_;  // Of the last whole one.
  std::optional<std::uint32_t> lost_sequence_;
  std::optional<std::uint64_t> first_time_ns_;
  std::uint64_t foxglove_frames_ = 0;
};

}  // namespace fovea::recording
