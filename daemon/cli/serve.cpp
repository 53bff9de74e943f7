// `fovea serve`, and `fovea check`, which reads a config in the same way and starts nothing.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <latch>
#include <mutex>

#include "base/heap.hpp"
#include "base/standard_output.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/demo.hpp"
#include "daemon/cli/membership.hpp"
#include "daemon/cli/reload_signal.hpp"
#include "daemon/cli/reload_socket.hpp"
#include "daemon/cli/watchdog.hpp"
#include "daemon/config/config.hpp"
#include "daemon/config/listen_address.hpp"
#include "daemon/config/overwrite_guard.hpp"
#include "daemon/config/sink_list.hpp"
#include "daemon/config/stage_list.hpp"
#include "daemon/http/server.hpp"
#include "daemon/streams/controller.hpp"
#include "daemon/streams/emergency_exit.hpp"
#include "daemon/streams/events/event_watch.hpp"
#include "daemon/streams/service.hpp"
#include "daemon/streams/supervisor.hpp"
#include "pipeline/libraries/onnx/cpu_session.hpp"

namespace fovea {
namespace {

constexpr std::string_view kOldConfigNote =
    "On the old config: the last reload failed; see the log. ";
constexpr const char* kTimeoutVariable = "FOVEA_STUCK_SECONDS";
constexpr std::chrono::seconds kNetworkStopTimeout{1};
constexpr double kMinTimeoutS = 0.1;
constexpr double kMaxTimeoutS = 86400;

// Runs a function when its scope ends, however that comes about.
class AtExit {
 public:
  explicit AtExit(std::function<void()> function) : function_(std::move(function)) {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { function_(); }

 private:
  std::function<void()> function_;
};

void add_source_stream(Config& config, const ServeArguments& arguments) {
  if (std::ranges::count(config.streams, kMainStream, &StreamSettings::name) > 0) {
    throw UsageError("--source adds a stream named '{}', and {} already has one; rename that",
                     kMainStream, *arguments.config);
  }
  config.streams.push_back({std::string(kMainStream), SourceSpec{.uri = *arguments.source},
                            chosen_backend(arguments.backend),
                            parse_stage_flags(arguments.stages)});
  check_source(config.streams.back().source);
}

// The outputs are those of --source if it is given, and otherwise every stream's.
void apply_stream_flags(Config& config, const ServeArguments& arguments) {
  if (!arguments.stages.empty() && !arguments.source) {
    throw UsageError("--stage needs --source; a config lists the stages of its own streams");
  }
  if (arguments.source) add_source_stream(config, arguments);
  for (StreamSettings& stream :
       std::span(config.streams).last(arguments.source ? 1 : config.streams.size())) {
    arguments.outputs.add_to(stream);
    for (const SinkSpec& sink : stream.sinks) check_sink(sink, stream, {});
  }
}

void apply_fleet_flags(Config& config, const ServeArguments& arguments) {
  config.nats = merge_nats_settings(config.nats, arguments.nats);
  if (config.nats.url.empty() && (arguments.node || arguments.jetstream)) {
    throw UsageError("{} needs --nats URL, or a url under [nats]",
                     arguments.node ? "--node" : "--jetstream");
  }
  if (arguments.node) {
    check_fleet_name(*arguments.node, "a node's name");
    config.node.name = *arguments.node;
  }
  config.results.jetstream |= arguments.jetstream;
}

bool is_demo(const ServeArguments& arguments) {
  return !arguments.config && !arguments.source && !arguments.nats.url;
}

// The flags win over the config, and the config over the environment.
Config assemble_config(const ServeArguments& arguments, bool awaits_files = true) {
  const BackendChoice backend = chosen_backend(arguments.backend);
  Config config;
  if (arguments.config) {
    config = load_config(*arguments.config, backend, awaits_files);
  } else if (is_demo(arguments)) {
    config = demo_config(backend);
  }
  apply_stream_flags(config, arguments);
  apply_fleet_flags(config, arguments);
  if (config.streams.empty() && !config.has_api_table && config.nats.url.empty()) {
    throw UsageError(R"({}:1: there are no streams; add a table [streams.NAME] )"
                     R"(with, say, source = "synthetic:eye", or the line [api] )"
                     "to add them in the viewer or through the API",
                     *arguments.config);
  }
  refuse_clashing_outputs(config.streams, Timing::live, {arguments.config.value_or("")});
  if (arguments.listen) set_listen_address(config.server, *arguments.listen);
  if (arguments.backend) {
    for (StreamSettings& stream : config.streams) stream.backend = backend;
  }
  return config;
}

// They keep to the NATS that the daemon started with, which `first` has on a reload.
Config with_nats_for_streams(Config config, const Config* first = nullptr) {
  for (StreamSettings& stream : config.streams) {
    stream.source.nats = first != nullptr ? first->nats : config.nats;
    check_subjects(stream);
  }
  return config;
}

// A stream whose device is missing fails alone. If that would leave none, the user wants to know
// now.
void require_some_device(const Config& config, DeviceSet& devices) try {
  for (const StreamSettings& stream : config.streams) {
    try {
      if (stream.backend.backend != BackendChoice().backend) devices.open(stream.backend);
      return;
    } catch (const Error&) {
      if (&stream == &config.streams.back()) throw;
    }
  }
} catch (const UsageError& error) {
  // A GPU may come back, and systemd does not restart a daemon that blames its config.
  throw Error("{}", error.what());
}

StreamSettings client_stream_defaults(const ServeArguments& arguments, const NatsSettings& nats) {
  const std::filesystem::path config = arguments.config.value_or("");
  return {.source = SourceSpec{.base_dir = config.parent_path(), .nats = nats},
          .backend = chosen_backend(arguments.backend)};
}

SavedSettings saved_settings(const ServeArguments& arguments, const NatsSettings& nats) {
  StreamSettings defaults = client_stream_defaults(arguments, nats);
  const auto folder = is_demo(arguments) ? demo_folder() : std::nullopt;
  if (!folder) return {arguments.config, defaults};
  defaults.source.base_dir = *folder;
  return {folder->string(), defaults};
}

Seconds timeout_from_environment() {
  const char* text = std::getenv(kTimeoutVariable);
  if (text == nullptr || *text == '\0') return Supervisor::kUsualTimeout;
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end == '\0' && seconds >= kMinTimeoutS && seconds <= kMaxTimeoutS) {
    return Seconds(seconds);
  }
  throw UsageError("{} is '{}'; allowed: a number from {} to {}", kTimeoutVariable, text,
                   kMinTimeoutS, kMaxTimeoutS);
}

std::string status_of(const Service& service, std::string_view url) {
  const std::size_t streams = service.streams().size();
  std::string serving =
      fmt::format("Serving {} stream{} at {}", streams, streams == 1 ? "" : "s", url);
  const std::vector<std::string> problems = service.problems();
  if (problems.empty()) return serving;
  return fmt::format("{}; {} unhealthy: {}", serving, problems.size(), problems.front());
}

void wait_for(const std::stop_token& stop) {
  std::latch stopped(1);
  const std::stop_callback on_stop(stop, [&] { stopped.count_down(); });
  stopped.wait();
}

}  // namespace

void serve_command(const ServeArguments& arguments, const std::stop_token& stop) {
  keep_heap_lean();
  const Config config = with_nats_for_streams(assemble_config(arguments));
  const Seconds timeout = timeout_from_environment();
  DeviceSet devices(config.devices);
  require_some_device(config, devices);
  check_address(config.server);
  const auto membership = config.nats.url.empty() ? nullptr : std::make_unique<Membership>(config);
  Tuning tuning(config, saved_settings(arguments, config.nats));
  Service service(
      tuning.first_streams(), devices,
      {Timing::live, config.nats, config.results, membership ? membership->name() : ""});
  EventWatch events(service);
  Controller controller(
      service, config, std::move(tuning),
      arguments.config ? std::filesystem::absolute(*arguments.config).string() : "");
  Server server(config.server, service, &controller, membership.get());

  const std::string url = server.url();
  // The supervisor ends the process from its own thread, even while this one is stopping.
  std::once_flag server_stopped;
  const auto stop_server = [&] {
    std::call_once(server_stopped, [&] {
      server.stop();
      events.stop();
    });
  };
  std::optional<Supervisor> supervisor;
  Watchdog watchdog(
      {.is_progressing = [&] { return server.is_responsive() && supervisor->sees_progress(); },
       .status = [&] { return status_of(service, url); }});
  supervisor.emplace(service, timeout, [&](const std::string& reason) {
    watchdog.stopping(reason);
    event_log().add({EventKind::failure, "", "The daemon has to exit: " + reason});
    exit_without_devices(service, reason, stop_server);
  });
  const AtExit stop_in_order([&] {
    watchdog.stopping("Stopping");
    const ort::RunDeadline slow_networks(kNetworkStopTimeout);
    if (membership) membership->stop_claiming();
    controller.stop();
    stop_server();
    service.stop();
    supervisor.reset();
    if (membership) membership->stop();
  });

  controller.start(
      {.load_config = [&] { return with_nats_for_streams(assemble_config(arguments), &config); },
       .prepare_server = [&](const auto& settings) { return server.prepare_reload(settings); },
       .on_reloading = [&] { watchdog.reloading(); },
       .on_reloaded =
           [&](std::string_view problem) {
             watchdog.ready(problem.empty() ? "" : kOldConfigNote);
           }});
  if (membership) membership->join(service, controller, server);
  const ReloadSignal hangups([&] { controller.submit({}, [](const ControlReply&) {}); });
  const ReloadSocket reload_requests(controller);
  const std::string greeting = fmt::format("The viewer is at {}", url);
  if (std::ranges::any_of(config.streams, writes_standard_output)) {
    spdlog::info("{}", greeting);
  } else {
    print_line(greeting);
  }
  watchdog.ready();
  wait_for(stop);
  spdlog::info("stopping");
}

void check_command(const std::string& config_path) {
  const ServeArguments arguments{.config = config_path};
  Config config = assemble_config(arguments, false);
  std::vector<std::string> notes;
  SavedSettings(config_path, client_stream_defaults(arguments, config.nats))
      .restore(config.streams, notes);
  print_line(fmt::format("{} is valid", config_path));
  for (const StreamSettings& stream : config.streams) {
    std::string line = fmt::format("  stream {}: {}", stream.name, kSourceName);
    for (const StageSpec& stage : stream.stages) line += ", " + stage.name;
    print_line(line);
    for (const SinkSpec& sink : stream.sinks) {
      const std::vector<Resource> named = sink_resources(sink, stream);
      print_line(fmt::format("    {}: {}", sink.type, named.empty() ? "" : named.front().given));
    }
  }
  for (const std::string& note : notes) print_line(note);
}

}  // namespace fovea
