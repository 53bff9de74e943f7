#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "daemon/sinks/closed_loop_sink.hpp"
#include "daemon/sinks/selected_values.hpp"
#include "daemon/sinks/serial/serial_port.hpp"
#include "fovea/v1/recording.pb.h"

namespace fovea {
namespace {

constexpr std::chrono::milliseconds kReopenPeriod{100};
constexpr std::size_t kMaxCommandBytes = 256;
// A slow source is not silent until it has missed this many frames.
constexpr double kTimeoutPeriods = 3;

std::string port_path(const SinkRequest& request) {
  const std::string& given = request.params.text("path");
  if (given.empty()) throw SettingError("path", R"(serial needs a 'path', such as "/dev/ttyACM0")");
  return request.spec.base_dir / given;
}

// `key` is "on" or "off".
std::string command_bytes(const SinkRequest& request, const std::string& key) {
  const std::string& given = request.params.text(key);
  const auto bytes = request.params.flag("hex") ? parse_hex_bytes(given) : given;
  if (!bytes) {
    throw SettingError(
        key, fmt::format(R"(with 'hex', '{}' must be pairs of digits such as "ff 01", not "{}")",
                         key, given));
  }
  if (bytes->size() > kMaxCommandBytes) {
    throw SettingError(key, fmt::format("'{}' has {} bytes at most", key, kMaxCommandBytes));
  }
  return *bytes;
}

TriggerAddress find_trigger(const std::string& name, const TableSpecs& tables) {
  std::vector<std::string> names;
  for (const TriggerAddress& trigger : list_triggers(tables)) {
    if (trigger.name() == name) return trigger;
    names.push_back(trigger.name());
  }
  if (names.empty()) {
    throw UnknownStageError("trigger", "serial needs a trigger stage, and the stream has none");
  }
  if (name.empty()) {
    throw SettingError("trigger",
                       fmt::format(R"(serial needs a 'trigger', such as "{}")", names[0]));
  }
  throw UnknownStageError("trigger", unknown_name_message("trigger", name, names));
}

Seconds frame_timeout(const SinkRequest& request, double frames_per_second) {
  const double timeout_s = request.params.number("timeout_s");
  if (timeout_s == 0) return Seconds::max();
  return Seconds(
      std::max(timeout_s, frames_per_second > 0 ? kTimeoutPeriods / frames_per_second : 0));
}

// It follows the trigger's state and not its edges, so whatever is lost, the line ends up right.
class SerialSink final : public ClosedLoopSink {
 public:
  SerialSink(const SinkRequest& request, const SinkContext& context)
      : ClosedLoopSink(request, port_path(request), kReopenPeriod),
        trigger_name_(request.params.text("trigger")),
        on_(command_bytes(request, "on")),
        off_(command_bytes(request, "off")),
        baud_(static_cast<int>(request.params.integer("baud"))),
        timeout_(frame_timeout(request, context.setup.frames_per_second())),
        repeat_period_(request.params.number("repeat_s")) {}
  ~SerialSink() override { stop_thread(); }

 private:
  std::string bind(const TableSpecs& tables) override try {
    state_ = find_trigger(trigger_name_, tables).state;
    return {};
  } catch (const SettingError& error) {
    state_ = {};
    return error.what();
  }

  std::optional<Delivery> send(const SinkFrame& frame) override {
    const bool is_on = read_value(state_, frame.tables) > 0;
    const bool is_edge = std::exchange(wants_on_, is_on) != is_on;
    const int error = update_line();
    last_frame_ = Clock::now();  // A batch may have waited for the port.
    if (!is_edge) return std::nullopt;
    return Delivery{error, (is_on ? on_ : off_).size()};
  }

  void send_end() override {
    wants_on_ = false;
    update_line();
  }

  // Under the lock. Returns an errno, or 0. A command that was begun is finished before the next.
  int update_line() {
    if (!port_) return ENOTCONN;
    while (!unsent_.empty() || line_is_on_ != wants_on_) {
      const bool is_new = unsent_.empty();
      const std::string_view wanted = wants_on_ ? on_ : off_;
      const std::string_view bytes = is_new ? wanted : unsent_;
      wait_if_batch(port_.get());
      const ssize_t written = ::write(port_.get(), bytes.data(), bytes.size());
      if (written < 0) return errno;
      if (written == 0 && !bytes.empty()) return EAGAIN;
      if (is_new) line_is_on_ = wants_on_;
      unsent_ = bytes.substr(written);
      last_write_ = Clock::now();
    }
    return 0;
  }

  void maintain(int /*last_error*/, const std::stop_token& /*stop*/) override {
    if (port_ && !discard_serial_input(port_)) {
      replace_port({});
      throw Error("the serial port '{}' has gone; plug it in again", target());
    }
    auto held = lock();
    if (Clock::now() - last_frame_ > timeout_) wants_on_ = false;
    held.unlock();
    if (!port_) open_port();

    held.lock();
    if (repeat_period_ > Seconds::zero() && Clock::now() - last_write_ >= repeat_period_) {
      line_is_on_.reset();
    }
    const int error = update_line();
    held.unlock();
    if (error != 0) throw Error("cannot write to '{}': {}", target(), errno_text(error));
  }

  void open_port() {
    // A port that is there from the start is taken to be off. Any other is told.
    const auto state =
        std::exchange(is_first_attempt_, false) ? std::optional(false) : std::nullopt;
    replace_port(open_serial_port(target(), baud_), state);
  }

  // Closing may block, so the old port is closed after the lock is released.
  FileDescriptor replace_port(FileDescriptor port, std::optional<bool> is_on = {}) {
    const auto held = lock();
    line_is_on_ = is_on;
    unsent_ = {};
    return std::exchange(port_, std::move(port));
  }

  void disconnect() override {
    if (!port_) return;
    if (update_line() != 0 || !drain_serial_output(port_)) {
      // Stale edges are stuck in the port, and `off` matters more.
      discard_serial_output(port_);
      unsent_ = {};
      line_is_on_.reset();
      if (update_line() != 0 || !drain_serial_output(port_)) {
        spdlog::error("'{}' did not take its last 'off', so its line may still be on", target());
        discard_serial_output(port_);
      }
    }
    replace_port({});
  }

  const std::string trigger_name_;
  const std::string on_;
  const std::string off_;
  const int baud_;
  const Seconds timeout_;
  const Seconds repeat_period_;
  bool is_first_attempt_ = true;

  // These change under the lock, and the port only on the sink's thread.
  FileDescriptor port_;
  ValueAddress state_;
  bool wants_on_ = false;
  std::optional<bool> line_is_on_;  // Once `unsent_` is written. None if it is not known.
  std::string_view unsent_;
  Clock::time_point last_frame_;
  Clock::time_point last_write_;
};

void check_serial(const SinkRequest& request) {
  if (command_bytes(request, "on") == command_bytes(request, "off")) {
    throw SettingError("on", "serial: 'on' and 'off' must differ");
  }
  const auto baud = static_cast<int>(request.params.integer("baud"));
  if (!is_baud_rate(baud)) {
    throw SettingError("baud", fmt::format("{} is not a standard baud rate, such as 9600, 57600, "
                                           "115200, 460800 or 1000000",
                                           baud));
  }
  find_trigger(request.params.text("trigger"), tables_of(request));
}

}  // namespace

SinkType serial_sink() {
  return {
      .name = "serial",
      .help =
          "Writes bytes to a serial port on a trigger's edges, for a microcontroller's TTL line.",
      .params =
          {
              ParamSpec::text("path", "", "The serial port, such as /dev/ttyACM0."),
              ParamSpec::text("trigger", "", "The trigger stage to follow."),
              ParamSpec::text("on", "1", "What is written when the trigger switches on."),
              ParamSpec::text("off", "0",
                              "What is written when the trigger switches off or the stream ends."),
              ParamSpec::flag("hex", false,
                              R"(Read `on` and `off` as hexadecimal bytes, such as "ff 01".)"),
              ParamSpec::integer("baud", 115200, 50, 4'000'000,
                                 "The baud rate. The framing is 8N1."),
              ParamSpec::number("timeout_s", 2, 0, 3600,
                                "Write `off` after this long without a frame; 0 for never."),
              ParamSpec::number("repeat_s", 0, 0, 3600,
                                "Write the present state again this often; 0 for never."),
          },
      // Nothing in a port is replaced, so several sinks may write to one.
      .resources = [](const SinkRequest& request) -> std::vector<Resource> {
        return {{Resource::Kind::output_series, request.params.text("path"), port_path(request)}};
      },
      .check = check_serial,
      .open = [](const SinkRequest& request, const SinkContext& context) -> std::unique_ptr<Sink> {
        return std::make_unique<SerialSink>(request, context);
      },
  };
}

}  // namespace fovea
