#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "daemon/sinks/datagram_sink.hpp"
#include "daemon/sinks/osc/osc_bundle.hpp"
#include "daemon/sinks/selected_values.hpp"

namespace fovea {
namespace {

constexpr std::string_view kStreamField = "{stream}";

std::string osc_prefix(const SinkRequest& request) {
  std::string prefix = request.params.text("prefix");
  if (const std::size_t field = prefix.find(kStreamField); field != std::string::npos) {
    prefix.replace(field, kStreamField.size(), request.stream);
  }
  if (prefix.ends_with('/')) prefix.pop_back();
  const auto is_reserved = [](unsigned char letter) {
    return letter <= ' ' || std::string_view("#*,?[]{}").find(letter) != std::string_view::npos;
  };
  if (prefix.empty() || (prefix.starts_with('/') && std::ranges::none_of(prefix, is_reserved))) {
    return prefix;
  }
  throw SettingError("prefix",
                     "osc: 'prefix' begins with '/', and has no space and none of #*,?[]{}");
}

// "beads[3].x" becomes "/beads/3/x".
std::string osc_address(std::string_view value) {
  std::string address = "/";
  for (const char letter : value) {
    if (letter != ']' && letter != ' ') address += letter == '.' || letter == '[' ? '/' : letter;
  }
  return address;
}

// The frame's id and a time are the last two arguments of a frame, an event and a marker.
void set_frame_and_time(lo_arg** arguments, std::uint64_t frame_id, std::int64_t time_ns) {
  set_argument(arguments[0], frame_id);
  set_argument(arguments[1], time_ns);
}

class OscSink final : public DatagramSink {
 public:
  explicit OscSink(const SinkRequest& request)
      : DatagramSink(request), names_(value_names(request)), prefix_(osc_prefix(request)) {}
  ~OscSink() override { stop_thread(); }

 private:
  struct Event {
    TriggerAddress trigger;
    OscBundle bundle;
    lo_arg** arguments = nullptr;
  };

  std::string bind(const TableSpecs& tables) override {
    const SelectedValues selected = select_values(names_, tables);
    values_.clear();
    frame_bundle_ = {};
    frame_arguments_ = frame_bundle_.add(prefix_ + "/frame", "hh");
    for (const ValueAddress& value : selected.values) {
      values_.emplace_back(value, frame_bundle_.add(prefix_ + osc_address(value.text), "f")[0]);
    }
    events_.clear();
    for (const TriggerAddress& trigger : list_triggers(tables)) {
      Event& event = events_.emplace_back(Event{.trigger = trigger});
      event.arguments = event.bundle.add(prefix_ + "/event", "sihh", trigger.name());
    }
    return selected.problem;
  }

  std::optional<Delivery> send(const SinkFrame& frame) override {
    const FrameInfo& info = frame.frame;
    Delivery delivery;
    for (auto& [trigger, bundle, arguments] : events_) {
      const std::int32_t edge = trigger.edge_in(frame.tables);
      if (edge == 0) continue;
      set_argument(arguments[1], edge);
      set_frame_and_time(arguments + 2, info.id, info.capture_time_ns);
      send_datagram(bundle.serialise(), delivery);
    }

    set_frame_and_time(frame_arguments_, info.id, info.capture_time_ns);
    for (const auto& [value, argument] : values_) {
      set_argument(argument, static_cast<float>(read_value(value, frame.tables)));
    }
    send_datagram(frame_bundle_.serialise(), delivery);

    // liblo allocates for a new text, so these come last.
    send_markers(info, delivery);
    return delivery;
  }

  void send_markers(const FrameInfo& info, Delivery& delivery) override {
    for (const Marker& marker : info.markers) {
      OscBundle bundle;
      lo_arg** arguments = bundle.add(prefix_ + "/marker", "shh", marker.text);
      set_frame_and_time(arguments + 1, info.id, marker.time_ns);
      send_datagram(bundle.serialise(), delivery);
    }
  }

  const std::vector<std::string> names_;
  const std::string prefix_;
  OscBundle frame_bundle_;
  lo_arg** frame_arguments_ = nullptr;
  std::vector<std::pair<ValueAddress, lo_arg*>> values_;
  std::vector<Event> events_;
};

}  // namespace

SinkType osc_sink() {
  return {
      .name = "osc",
      .help =
          "Sends each frame's values, triggers' events and markers as Open Sound Control over UDP.",
      .params = {DatagramSink::address_param(), values_param(),
                 ParamSpec::text("prefix", "/fovea/{stream}",
                                 "What each OSC address begins with.")},
      .resources = DatagramSink::resources,
      .check =
          [](const SinkRequest& request) {
            osc_prefix(request);
            check_values(request);
          },
      .open = [](const SinkRequest& request, const SinkContext&) -> std::unique_ptr<Sink> {
        return std::make_unique<OscSink>(request);
      },
  };
}

}  // namespace fovea
