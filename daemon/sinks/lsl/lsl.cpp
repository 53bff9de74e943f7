#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/sleep.hpp"
#include "base/text.hpp"
#include "daemon/sinks/closed_loop_sink.hpp"
#include "daemon/sinks/lsl/lsl_outlet.hpp"
#include "daemon/sinks/selected_values.hpp"

namespace fovea {
namespace {

constexpr std::chrono::milliseconds kOutletRetryPeriod{2000};
constexpr std::chrono::milliseconds kInletPollPeriod{10};
// liblsl discards what it has not sent when an outlet closes, and cannot say whether there is any.
constexpr std::chrono::milliseconds kLingerTime{300};

std::string outlet_name(const SinkRequest& request) {
  const std::string& given = request.params.text("name");
  if (given.empty()) return "fovea-" + request.stream;
  if (is_valid_name(given)) return given;
  throw SettingError("name",
                     fmt::format("'{}' cannot name an LSL stream: use {}", given, kNameRule));
}

// The machine is part of it, or an inlet could recover to the rig next door.
std::string outlet_source_id(const SinkRequest& request) {
  if (const std::string& given = request.params.text("source_id"); !given.empty()) return given;
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}@{}/{}", outlet_name(request), host.data(), request.stream);
}

LslStream value_stream(const SinkRequest& request) {
  LslStream stream{.name = outlet_name(request),
                   .type = request.params.text("content_type"),
                   .source_id = outlet_source_id(request),
                   .rate_hz = request.params.number("rate_hz")};
  for (const ValueAddress& value : select_values(value_names(request), tables_of(request)).values) {
    stream.channels.push_back({value.text, value.column.unit});
  }
  if (request.params.flag("frame_id")) stream.channels.push_back({"frame_id"});
  return stream;
}

LslStream marker_stream(const LslStream& values) {
  return {.name = values.name + "-markers",
          .type = "Markers",
          .source_id = values.source_id + "/markers",
          .holds_text = true,
          .channels = {LslChannel{"marker"}}};
}

class LslSink final : public ClosedLoopSink {
 public:
  explicit LslSink(const SinkRequest& request)
      : ClosedLoopSink(request, "lsl://" + outlet_name(request), kOutletRetryPeriod),
        stream_(value_stream(request)),
        has_frame_id_(request.params.flag("frame_id")),
        inlet_timeout_(request.params.number("wait_s")),
        sample_(stream_.channels.size()) {
    // A stream's channels are fixed, whatever becomes of the stages.
    for (const LslChannel& channel : stream_.channels) names_.push_back(channel.label);
    if (has_frame_id_) names_.pop_back();
  }
  ~LslSink() override { stop_thread(); }

  bool has_client() const override {
    const auto held = lock();
    return outlets_ && outlets_->values.has_inlets();
  }

 private:
  struct Outlets {
    explicit Outlets(const LslStream& stream) : markers(marker_stream(stream)), values(stream) {}

    LslOutlet markers;
    LslOutlet values;
  };
  struct Event {
    TriggerAddress trigger;
    std::string on;
    std::string off;
  };

  std::string bind(const TableSpecs& tables) override {
    SelectedValues selected = names_.empty() ? SelectedValues{} : select_values(names_, tables);
    values_ = std::move(selected.values);
    events_.clear();
    for (const TriggerAddress& trigger : list_triggers(tables)) {
      events_.push_back({trigger, trigger.name() + " on", trigger.name() + " off"});
    }
    return selected.problem;
  }

  std::optional<Delivery> send(const SinkFrame& frame) override {
    if (!outlets_) return Delivery{.error = ENOTCONN};
    const FrameInfo& info = frame.frame;
    clock_.update();
    const double time_s =
        clock_.to_lsl_s(info.capture_time_ns != 0 ? info.capture_time_ns : info.ready_time_ns);
    for (std::size_t channel = 0; channel < values_.size(); ++channel) {
      sample_[channel] = read_value(values_[channel], frame.tables);
    }
    if (has_frame_id_) sample_.back() = static_cast<double>(info.id);

    Delivery delivery{.bytes = sample_.size() * sizeof(double)};
    if (!outlets_->values.push(sample_, time_s)) delivery.error = EIO;
    send_markers(info, delivery);
    for (const auto& [trigger, on, off] : events_) {
      const int edge = trigger.edge_in(frame.tables);
      if (edge != 0) push_text(edge > 0 ? on : off, time_s, delivery);
    }
    return delivery;
  }

  void send_markers(const FrameInfo& info, Delivery& delivery) override {
    if (!outlets_) {
      delivery.error = ENOTCONN;
      return;
    }
    for (const Marker& marker : info.markers) {
      clock_.update();
      push_text(marker.text, clock_.to_lsl_s(marker.time_ns), delivery);
    }
  }

  void push_text(const std::string& text, double time_s, Delivery& delivery) {
    if (!outlets_->markers.push(text, time_s)) delivery.error = EIO;
  }

  void maintain(int /*last_error*/, const std::stop_token& stop) override {
    if (outlets_) return;
    auto outlets = std::make_unique<Outlets>(stream_);
    const Clock::time_point begun = Clock::now();
    while (is_batch() && inlet_timeout_ > Seconds::zero() && !outlets->values.has_inlets()) {
      if (Clock::now() - begun > inlet_timeout_ || !sleep_for(kInletPollPeriod, stop)) {
        throw Error("no inlet opened {} within {} s", target(), inlet_timeout_.count());
      }
    }
    const auto held = lock();
    outlets_ = std::move(outlets);
  }

  void disconnect() override {
    auto held = lock();
    const std::unique_ptr<Outlets> outlets = std::move(outlets_);
    held.unlock();
    if (outlets && (outlets->values.has_inlets() || outlets->markers.has_inlets())) {
      std::this_thread::sleep_for(kLingerTime);
    }
  }

  const LslStream stream_;
  const bool has_frame_id_;
  const Seconds inlet_timeout_;
  std::vector<std::string> names_;

  std::unique_ptr<Outlets> outlets_;  // The sink's thread sets it, under the lock.
  std::vector<ValueAddress> values_;
  std::vector<Event> events_;
  std::vector<double> sample_;
  LslClock clock_;
};

void check_lsl(const SinkRequest& request) {
  check_values(request);
  if (value_stream(request).channels.empty()) {
    throw UnknownStageError(
        "values", "lsl has no channel; add a stage that measures, or set frame_id = true");
  }
}

}  // namespace

SinkType lsl_sink() {
  return {
      .name = "lsl",
      .help =
          "Offers the values as a Lab Streaming Layer stream, and triggers' events and markers "
          "as a second one. It needs liblsl.",
      .params =
          {
              values_param(),
              ParamSpec::text("name", "", "The LSL stream's name; by default fovea-STREAM."),
              ParamSpec::text("content_type", "Tracking",
                              "The LSL stream's type, such as Gaze or MoCap."),
              ParamSpec::text("source_id", "",
                              "The id by which LSL inlets reconnect; by default NAME@HOST/STREAM."),
              ParamSpec::number("rate_hz", 0, 0, 100'000,
                                "The LSL stream's nominal rate; 0 for irregular."),
              ParamSpec::flag("frame_id", false, "Add a last channel with the frame's id."),
              ParamSpec::number("wait_s", 0, 0, 60,
                                "In run and replay, wait up to this long for an inlet."),
          },
      .resources = [](const SinkRequest& request) -> std::vector<Resource> {
        const std::string name = outlet_name(request);
        return {{Resource::Kind::address, name, "lsl://" + lower_case(name)}};
      },
      .check = check_lsl,
      .open = [](const SinkRequest& request, const SinkContext&) -> std::unique_ptr<Sink> {
        return std::make_unique<LslSink>(request);
      },
  };
}

}  // namespace fovea
