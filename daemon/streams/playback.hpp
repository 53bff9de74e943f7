#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "daemon/sources/playable.hpp"

namespace fovea {

class HeldFrame;
class SinkSet;
class SourceAdapter;
class Stream;

// It has at most one of the last three.
struct PlaybackRequest {
  std::optional<bool> paused;
  std::optional<std::uint64_t> frame;
  std::optional<double> time_s;
  std::optional<std::int64_t> step;
};

struct PlaybackStatus {
  bool is_paused = false;
  bool has_ended = false;
  bool is_busy = false;  // A request has yet to take effect.
  bool sinks_have_ended = false;
  std::optional<FilePosition> position;
  std::optional<std::uint64_t> frames;
  std::optional<std::int64_t> last_time_ns;
  std::string seek_refusal;  // Why it cannot seek or step back just now.
};

// Runs a served source that is a file or that ends, as clients ask, and shows its frame while it
// stands still. A pause and a step forwards lose and repeat nothing. A seek begins a new run of the
// stream, in which the stages remember nothing. Its HostedStream owns it and all that it refers to.
class Playback {
 public:
  static constexpr std::int64_t kMaxSteps = 1000;

  struct Parts {
    std::string stream;
    Source& source;
    SourceAdapter& adapter;
    Stream& pipeline;
    SinkSet& sinks;
    HeldFrame& held;
    std::stop_token stop;
  };

  explicit Playback(Parts parts);

  // For the source's thread, in place of Source::run().
  void run();
  // After that. It calls `report_end` once requests are judged as those to an ended stream. It
  // returns true when a client wants more frames, and false when the stream stops.
  bool wait_at_end(bool has_failed, const std::function<void()>& report_end);

  // Any thread may call the rest, and none of them waits.
  bool can_seek() const { return file_ != nullptr; }
  // These two need can_seek(). The first call of either has the file indexed. request() throws
  // UsageError for a place outside the file, and Error for what cannot be done now.
  PlaybackStatus status();
  void request(const PlaybackRequest& request);
  bool expects_frames() const;
  // The plan or the subscribers may have changed.
  void wake();

 private:
  // Its frame counts from that of its time.
  struct Target {
    std::int64_t frame = 0;
    std::int64_t time_ns = 0;
  };

  void start_indexing();
  std::string seek_refusal() const;
  std::optional<Target> target_of(const PlaybackRequest& request) const;
  std::int64_t frame_at(const Target& target) const;

  bool advance(std::unique_lock<std::mutex>& lock);
  bool seek(std::unique_lock<std::mutex>& lock);
  bool play(std::unique_lock<std::mutex>& lock);
  bool step();
  void stand_still(std::unique_lock<std::mutex>& lock);

  const Parts parts_;
  Playable* const file_;  // Null if it is only to keep its last frame.

  mutable std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_woken_ = false;
  std::stop_source interrupt_;
  bool is_paused_ = false;
  bool needs_frame_ = false;  // It is to pause, and may not hold its last frame.
  std::int64_t steps_ = 0;
  std::optional<Target> target_;
  bool is_moving_ = false;  // To a step's or a seek's frame.
  // The frame that was sought, until it plays on. A damaged one is passed over for the next.
  std::optional<std::int64_t> sought_;
  bool has_ended_ = false;
  bool has_failed_ = false;
  bool is_indexed_ = false;
  std::vector<std::int64_t> times_ns_;
  std::string index_failure_;
  std::jthread indexer_;
};

}  // namespace fovea
