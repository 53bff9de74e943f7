// `fovea serve`, and `fovea check`, which reads a config in the same way and starts nothing.
#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

#include <algorithm>
#include <latch>
#include <set>

#include "daemon/commands/commands.hpp"
#include "daemon/commands/overwrite_guard.hpp"
#include "daemon/config/config.hpp"
#include "daemon/config/listen_address.hpp"
#include "daemon/config/stage_list.hpp"
#include "daemon/results/line_output.hpp"
#include "daemon/server/server.hpp"
#include "daemon/service/service.hpp"

namespace fovea {

// See cmake/embed.cmake.
std::optional<std::string_view> embedded_config(std::string_view name);

namespace {

constexpr std::string_view kDemoConfig = "demo.toml";

void add_source_stream(Config& config, const ServeArguments& arguments) {
  StreamSettings stream{.name = std::string(kMainStream),
                        .source = {.uri = *arguments.source},
                        .backend = chosen_backend(arguments.backend),
                        .stages = parse_stage_flags(arguments.stages)};
  check_source(stream.source);
  stream.record = arguments.record.settings();
  if (std::ranges::count(config.streams, stream.name, &StreamSettings::name) > 0) {
    throw UsageError("--source adds a stream named '{}', and {} already has one; rename that",
                     stream.name, *arguments.config);
  }
  config.streams.push_back(std::move(stream));
}

// A recording that may replace a file must not replace a source, or another recording.
void refuse_clashing_recordings(const std::vector<StreamSettings>& streams) {
  std::set<std::filesystem::path> files;
  for (const StreamSettings& stream : streams) {
    if (!stream.record || !stream.record->is_one_file()) continue;
    const std::filesystem::path& path = stream.record->path;
    if (!files.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second) {
      throw UsageError("two streams record to '{}'; give each its own file, or name a folder",
                       path.string());
    }
    for (const StreamSettings& reader : streams) refuse_to_overwrite(reader.source, path);
  }
}

// The flags win over the config, and the config over the environment.
Config assemble_config(const ServeArguments& arguments) {
  if (!arguments.stages.empty() && !arguments.source) {
    throw UsageError("--stage needs --source; a config lists the stages of its own streams");
  }
  if (arguments.record.path && !arguments.source) {
    throw UsageError("--record needs --source; in a config, give a stream the key 'record'");
  }
  const BackendChoice backend = chosen_backend(arguments.backend);
  Config config;
  if (arguments.config) {
    config = load_config(*arguments.config, backend);
  } else if (!arguments.source) {
    config = parse_config(embedded_config(kDemoConfig).value(), kDemoConfig, backend);
  }
  if (arguments.source) add_source_stream(config, arguments);
  if (config.streams.empty()) {
    throw UsageError(R"({}:1: there are no streams; add a table [streams.NAME] )"
                     R"(with, say, source = "synthetic:eye")",
                     *arguments.config);
  }
  refuse_clashing_recordings(config.streams);
  if (arguments.listen) set_listen_address(config.server, *arguments.listen);
  if (arguments.backend) {
    for (StreamSettings& stream : config.streams) stream.backend = backend;
  }
  return config;
}

// The service would carry on without such a stream, and a user who named a device wants to know
// now.
void require_named_devices(const Config& config, DeviceSet& devices) {
  for (const StreamSettings& stream : config.streams) {
    if (stream.backend.backend != BackendChoice().backend) devices.open(stream.backend);
  }
}

// A browser cannot open an address that stands for every interface.
std::string viewer_url(const Server& server) {
  std::string address = server.address();
  if (address.starts_with("0.0.0.0:")) address = fmt::format("127.0.0.1:{}", server.port());
  if (address.starts_with("[::]:")) address = fmt::format("[::1]:{}", server.port());
  return fmt::format("http://{}/", address);
}

void wait_for(const std::stop_token& stop) {
  std::latch stopped(1);
  const std::stop_callback on_stop(stop, [&] { stopped.count_down(); });
  stopped.wait();
}

}  // namespace

void serve_command(const ServeArguments& arguments, const std::stop_token& stop) {
  Config config = assemble_config(arguments);
  DeviceSet devices(config.devices);
  require_named_devices(config, devices);
  check_address(config.server);
  Service service(std::move(config.streams), devices);
  Server server(std::move(config.server), service);

  const std::string url = viewer_url(server);
  LineOutput(kStandardOutput).write(fmt::format("The viewer is at {}", url));
  sd_notify(0, fmt::format("READY=1\nSTATUS=Serving {}", url).c_str());
  wait_for(stop);

  sd_notify(0, "STOPPING=1");
  spdlog::info("stopping");
  server.stop();
  service.stop();
}

void check_command(const std::string& config_path) {
  const Config config = assemble_config({.config = config_path});
  LineOutput output(kStandardOutput);
  output.write(fmt::format("{} is valid", config_path));
  for (const StreamSettings& stream : config.streams) {
    std::string line = fmt::format("  stream {}: {}", stream.name, kSourceName);
    for (const StageSpec& stage : stream.stages) line += ", " + stage.name;
    output.write(line);
  }
}

}  // namespace fovea
