// One pass over the frames of a file or folder. Pacing, looping and ids are the file source's.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "daemon/formats/image/stack.hpp"
#include "daemon/formats/image/still.hpp"
#include "daemon/formats/video/decoder_choice.hpp"
#include "daemon/sources/source.hpp"
#include "kernels/core/image.hpp"

namespace fovea {

// For frames whose file states no rate.
constexpr double kDefaultFramesPerSecond = 30;

// Shorter work takes less time than handing it to the shared pool.
constexpr std::chrono::microseconds kMinPoolTaskTime{30};

// One frame cannot be read, and the reader can go on to the next.
class DamagedFrame : public Error {
 public:
  DamagedFrame(std::string still_name, std::string_view message)
      : Error("{}", message), name(std::move(still_name)) {}

  std::string name;  // Empty unless the frame is a still.
};

struct FrameHeader {
  ImageSpec spec;
  std::string name;                     // A still's file name.
  std::optional<std::int64_t> time_ns;  // Since the first frame, if the file has timestamps.
  bool on_device = false;               // Whether it needs a slot in the device's memory.
  std::optional<FrameInfo> recorded;    // Its id, name and times in a recording.
};

struct ReaderOptions {
  std::filesystem::path path;
  // These override what the file says.
  std::optional<ColorMatrix> matrix;
  std::optional<ColorRange> range;
  // Asked while a pipe is silent. Once it is true, the reader ends or throws.
  std::function<bool()> stopped;
  std::shared_ptr<DecoderChoice> decoder;
  int decoders = 1;    // How many may share a video; 0 to suit the machine.
  bool loops = false;  // Whether another pass will be wanted.
  std::string topic;   // Of a recording; empty for the first with images.
  PlaneChoice planes;
  bool is_paced = false;  // Frames are wanted at their own times, and not as soon as possible.
  bool is_still = false;  // It is one file of a folder, whose rate and length do not matter.
};

// What a reader has learnt of a whole file. A kind of reader adds the places that it can jump to.
struct FrameIndex {
  virtual ~FrameIndex() = default;
  std::vector<std::optional<std::int64_t>> times_ns;  // Each frame's FrameHeader::time_ns.
};

// One thread at a time may use it. Its errors name the file. After DamagedFrame it can go on, and
// after any other Error it cannot.
class FrameReader {
 public:
  virtual ~FrameReader() = default;
  virtual SourceTraits traits() const = 0;
  // What the user should be told once about the file; empty if there is nothing.
  virtual std::string warning() const { return {}; }
  // Moves to the next frame; none at the end.
  virtual std::optional<FrameHeader> next() = 0;
  // Asked after next(): the frames that a recording has lost on the way there.
  virtual std::optional<recording::Gap> take_hole() { return std::nullopt; }
  // Likewise: the markers that it holds without a frame.
  virtual std::vector<FrameInfo> take_markers() { return {}; }
  // Asked at the end: whether next() goes on with another pass, so that no new reader is needed.
  virtual bool has_looped() const { return false; }
  // At most once for each frame, into a padded image of the header's spec. Only the frames of a
  // pipe must all be read.
  virtual void read(const ImageView& to) = 0;
  // In place of read(): the same work, which can be done while the reader goes on, or after it is
  // gone. Empty if this frame must be read with read().
  virtual PixelReader detach() { return {}; }
  // In place of read(), for a frame that is on the device.
  virtual void read_on_device(const Frame& /*to*/) { throw Error("the frame is not on a device"); }

  // These two are for a reader that has yet to read a frame. This one uses it up.
  virtual std::unique_ptr<FrameIndex> read_index(const std::stop_token& stop);
  // With an index that its own kind made. Returns the frame that next() then gives, which is that
  // one or an earlier one. After Error, the reader is of no use.
  virtual std::uint64_t jump_towards(const FrameIndex& /*index*/, std::uint64_t /*frame*/) {
    return 0;
  }
};

// The images in a folder, in their order; or just `path` if it is a file. Throws UsageError if the
// folder cannot be listed or has none.
std::vector<std::filesystem::path> list_stills(const std::filesystem::path& path);
// A still, or the stills in a folder.
std::unique_ptr<FrameReader> open_stills_reader(const ReaderOptions& options);
std::unique_ptr<FrameReader> open_y4m_reader(const ReaderOptions& options);
std::unique_ptr<FrameReader> open_mcap_reader(const ReaderOptions& options);
// Defined only in builds with FFmpeg.
std::unique_ptr<FrameReader> open_video_reader(const ReaderOptions& options);

}  // namespace fovea
