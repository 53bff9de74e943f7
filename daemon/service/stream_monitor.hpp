#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "fovea/v1/catalog.pb.h"

namespace fovea {

// From a frame being ready in its slot to its result being handed to the clients.
struct LatencyHistogram {
  static constexpr std::array kBoundsS{50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3,
                                       10e-3, 25e-3,  50e-3,  0.1,    0.25, 0.5,    1.0};

  // Those above the bound before and up to this one. The last holds those above every bound.
  std::array<std::uint64_t, kBoundsS.size() + 1> buckets{};
  std::uint64_t count = 0;
  double sum_s = 0;

  void add(double seconds);
};

struct StreamStatus {
  v1::StreamState state = v1::STREAM_STATE_STARTING;
  std::string reason;
  std::uint64_t lost_at_source = 0;
  std::uint64_t outages = 0;
  LatencyHistogram latency;
  // Between the last two samples.
  double frames_per_second = 0;
  double latency_ms = 0;
};

// Where a frame came to grief. A pushed frame that is refused is its sender's fault, and says
// nothing about the stream's health.
enum class Fault : std::uint8_t { sender, source, pipeline };

// Keeps one stream's state and figures, logs its troubles and judges its health. Thread-safe.
class StreamMonitor {
 public:
  using Clock = std::chrono::steady_clock;

  explicit StreamMonitor(std::string stream) : stream_(std::move(stream)) {}

  void set_state(v1::StreamState state, std::string_view reason = {});
  // Returns whether that is news.
  bool source_is_away(std::string_view reason);
  void source_delivers();
  void frame_published(double latency_s);
  void frame_failed(Fault fault, std::string_view reason);
  // About once a second, with the stream's total. `patience` is how long it may go without a frame,
  // and none while no frame is expected.
  void sample(Clock::time_point now, std::uint64_t frames, std::optional<Clock::duration> patience);

  StreamStatus status() const;
  // What is wrong with the stream now, if anything.
  std::optional<std::string> problem() const;

 private:
  struct Sample {
    Clock::time_point time;
    std::uint64_t frames = 0;
    LatencyHistogram latency;
  };

  const std::string stream_;
  mutable std::mutex mutex_;
  StreamStatus status_;
  std::optional<Sample> last_sample_;
  Clock::duration silence_{};
  bool is_silent_ = false;
  int failures_in_a_row_ = 0;
  int logged_since_sample_ = 0;
};

}  // namespace fovea
