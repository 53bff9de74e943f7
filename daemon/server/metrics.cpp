#include "daemon/server/metrics.hpp"

#include <fmt/core.h>

#include <utility>

#include "daemon/service/served_stream.hpp"

namespace fovea {
namespace {

// The samples of one metric, which must stand together below its description.
class Family {
 public:
  Family(std::string_view name, std::string_view type, std::string_view help)
      : name_(name), text_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)) {}

  template <typename Value>
  void add(std::string_view labels, Value value, std::string_view suffix = "") {
    text_ += labels.empty() ? fmt::format("{}{} {}\n", name_, suffix, value)
                            : fmt::format("{}{}{{{}}} {}\n", name_, suffix, labels, value);
  }
  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

// Stream names pass is_valid_name(), so no value needs escaping.
std::string label(std::string_view name, std::string_view value) {
  return fmt::format("{}=\"{}\"", name, value);
}

std::string with(const std::string& labels, std::string_view name, std::string_view value) {
  return labels + "," + label(name, value);
}

void add_histogram(Family& family, const std::string& labels, const LatencyHistogram& histogram) {
  std::uint64_t so_far = 0;
  for (std::size_t i = 0; i < LatencyHistogram::kBoundsS.size(); ++i) {
    so_far += histogram.buckets[i];
    family.add(with(labels, "le", fmt::format("{}", LatencyHistogram::kBoundsS[i])), so_far,
               "_bucket");
  }
  family.add(with(labels, "le", "+Inf"), histogram.count, "_bucket");
  family.add(labels, histogram.sum_s, "_sum");
  family.add(labels, histogram.count, "_count");
}

struct StreamFamilies {
  Family state{"fovea_stream_state", "gauge", "1 for the state that the stream is in."};
  Family healthy{"fovea_stream_healthy", "gauge", "0 while /healthz lists the stream."};
  Family received{"fovea_frames_received_total", "counter", "Frames from the source."};
  Family published{"fovea_frames_published_total", "counter", "Frames that passed through."};
  Family dropped{"fovea_frames_dropped_total", "counter", "Frames dropped before any stage ran."};
  Family failed{"fovea_frames_failed_total", "counter", "Frames that could not be processed."};
  Family latency{"fovea_frame_latency_seconds", "histogram",
                 "From a frame being ready to its result being ready to send."};
  Family subscriptions{"fovea_subscriptions", "gauge", "Subscriptions to results and images."};
  Family encoded{"fovea_images_encoded_total", "counter", "Images made, however many got each."};

  void add(const ServedStream& stream) {
    const std::string labels = label("stream", stream.name());
    const StreamStatus status = stream.monitor().status();
    const StreamCounters counters = stream.counters();
    for (const auto& [value, name] : {std::pair{v1::STREAM_STATE_STARTING, "starting"},
                                      std::pair{v1::STREAM_STATE_RUNNING, "running"},
                                      std::pair{v1::STREAM_STATE_WAITING, "waiting"},
                                      std::pair{v1::STREAM_STATE_ENDED, "ended"},
                                      std::pair{v1::STREAM_STATE_FAILED, "failed"}}) {
      state.add(with(labels, "state", name), status.state == value ? 1 : 0);
    }
    healthy.add(labels, stream.problem() ? 0 : 1);
    received.add(labels, counters.submitted + status.lost_at_source);
    published.add(labels, counters.published);
    dropped.add(with(labels, "reason", "queue_full"), counters.dropped_queue_full);
    dropped.add(with(labels, "reason", "stopped"), counters.dropped_stopped);
    failed.add(with(labels, "at", "source"), status.lost_at_source);
    failed.add(with(labels, "at", "pipeline"), counters.failed);
    add_histogram(latency, labels, status.latency);
    subscriptions.add(labels, stream.audience()->subscriptions());
    encoded.add(with(labels, "encoding", "raw"), stream.encoder().count(ImageEncoding::raw));
    encoded.add(with(labels, "encoding", "jpeg"), stream.encoder().count(ImageEncoding::jpeg));
  }

  std::string text() const {
    return state.text() + healthy.text() + received.text() + published.text() + dropped.text() +
           failed.text() + latency.text() + subscriptions.text() + encoded.text();
  }
};

struct RecordingFamilies {
  Family active{"fovea_recording_active", "gauge", "1 while the stream is being recorded."};
  Family frames{"fovea_recording_frames_total", "counter", "Frames written to recordings."};
  Family bytes{"fovea_recording_bytes_total", "counter", "Bytes of frames written to recordings."};
  Family lost{"fovea_recording_frames_lost_total", "counter", "Frames that a recording lacks."};

  void add(const ServedStream& stream) {
    const auto status = stream.recording_status();
    if (!status) return;
    const std::string labels = label("stream", stream.name());
    active.add(labels, status->active ? 1 : 0);
    frames.add(labels, status->frames);
    bytes.add(labels, status->bytes);
    lost.add(with(labels, "reason", "slow_disk"), status->lost_to_backlog);
    lost.add(with(labels, "reason", "write_error"), status->lost_to_errors);
  }

  std::string text() const { return active.text() + frames.text() + bytes.text() + lost.text(); }
};

std::string server_text(const Site& site) {
  Family build{"fovea_build_info", "gauge", "Always 1; the label is the daemon's version."};
  build.add(label("version", FOVEA_VERSION), 1);
  Family clients{"fovea_clients", "gauge", "Connected clients."};
  clients.add(label("kind", "websocket"), site.clients.of(ClientKind::websocket));
  clients.add(label("kind", "mjpeg"), site.clients.of(ClientKind::mjpeg));
  clients.add(label("kind", "snapshot"), site.clients.of(ClientKind::snapshot));
  Family skipped{"fovea_results_skipped_total", "counter", "Results that slow clients missed."};
  skipped.add("", site.skipped_results.load());
  Family refused{"fovea_messages_refused_total", "counter", "Damaged or invalid client messages."};
  refused.add("", site.refused_messages.load());
  return build.text() + clients.text() + skipped.text() + refused.text();
}

}  // namespace

std::string metrics_text(const Site& site) {
  StreamFamilies families;
  RecordingFamilies recordings;
  for (const auto& stream : site.service.streams()) {
    families.add(*stream);
    recordings.add(*stream);
  }
  return server_text(site) + families.text() + recordings.text();
}

}  // namespace fovea
