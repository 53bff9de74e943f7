#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "daemon/sinks/sink.hpp"

namespace fovea {

// Counts the frames in which a limit left rows out of a stage's table, and tells the user. Its
// SinkSet owns it. Thread-safe.
class Truncations {
 public:
  explicit Truncations(std::string stream) : stream_(std::move(stream)) {}

  // Logs a stage's first, and again after each change of parameters.
  void count(const FrameResult& result);
  // A sentence while a table has lately been truncated; otherwise empty.
  std::string warning() const;
  std::uint64_t frames() const { return truncated_frames_; }
  void add_metrics(Metrics& metrics, const Labels& stream) const;
  void log_totals() const;

 private:
  struct Stage {
    std::uint64_t frames = 0;
    std::uint64_t last_frame = 0;  // As counted in `frames_`.
    std::uint64_t revision = 0;
    Clock::time_point last_time;
    std::string remedy;
  };

  const std::string stream_;
  std::atomic<std::uint64_t> frames_ = 0;
  std::atomic<std::uint64_t> truncated_frames_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, Stage> stages_;
};

}  // namespace fovea
