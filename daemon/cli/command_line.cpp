// The command line: what each command takes, and how failures become exit statuses.
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/version.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/logging.hpp"
#include "daemon/cli/reload_signal.hpp"
#include "daemon/cli/stop_signals.hpp"

namespace fovea {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

// Arguments that live as long as the callback that holds them.
template <typename Arguments, typename Command>
Arguments& on_command(CLI::App& command, Command run) {
  auto arguments = std::make_shared<Arguments>();
  command.callback([arguments, run] { run(*arguments); });
  return *arguments;
}

template <typename Arguments>
Arguments& on_stoppable_command(CLI::App& command,
                                void (*run)(const Arguments&, const std::stop_token&)) {
  return on_command<Arguments>(command, [run](const Arguments& arguments) {
    const StopSignals signals(StopSignals::Hangup::stops);
    run(arguments, signals.token());
  });
}

template <typename Arguments>
void add_processing_options(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--stage", arguments.stages,
                  "A stage, as type or type:key=value,key=[1,2,1]; repeat it for more")
      ->type_name("SPEC")
      ->allow_extra_args(false);
  command
      .add_option("--backend", arguments.backend,
                  "auto, cuda[:N], opencl[:N] or cpu; FOVEA_BACKEND sets the default")
      ->type_name("B");
  OutputFlags& outputs = arguments.outputs;
  command
      .add_option("--results", outputs.results,
                  "Write results to a .jsonl or .csv file, or - for standard output")
      ->type_name("FILE");
  command
      .add_option("--output", outputs.output,
                  "Write the last stage's image: .npy, .yuv, .y4m, .mp4, .mkv or out/%06d.png")
      ->type_name("FILE");
  CLI::Option* record =
      command.add_option("--record", outputs.record, "Record to a .mcap file, or into a folder")
          ->type_name("PATH");
  command.add_flag("--results-only", outputs.results_only, "Record no frames")->needs(record);
  command.add_flag("--overwrite", outputs.overwrite, "Replace files that exist");
  command.footer("An output's path may hold {input}, {stream} and {time}, and a CSV's {stage}.");
}

void add_serve(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("serve", "Serve a config, one source, or else the demo");
  auto& arguments = on_command<ServeArguments>(command, [](const ServeArguments& given) {
    ReloadSignal::hold();
    const StopSignals signals(StopSignals::Hangup::is_left_alone);
    serve_command(given, signals.token());
  });
  command.add_option("CONFIG", arguments.config, "A TOML file")->type_name("");
  command
      .add_option("--listen", arguments.listen,
                  "The address, 127.0.0.1:8750 by default; port 0 takes any free one")
      ->type_name("HOST:PORT");
  command.add_option("--source", arguments.source, "Serve this source as the stream 'main'")
      ->type_name("URI");
  add_processing_options(command, arguments);
  add_nats_flags(command, arguments.nats);
  command.add_option("--node", arguments.node, "This daemon's name in its fleet")
      ->type_name("NAME");
  command.add_flag("--jetstream", arguments.jetstream, "Also store the results in JetStream");
}

void add_batch_options(CLI::App& command, BatchArguments& arguments) {
  add_processing_options(command, arguments);
  command.add_option("--config", arguments.config, "Take the stages and the sinks from this file")
      ->type_name("FILE");
  command.add_option("--stream", arguments.stream, "Which stream, where there are several")
      ->type_name("NAME");
}

void add_run(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("run", "Process every frame of each input, as fast as possible");
  auto& arguments = on_stoppable_command(command, run_command);
  command
      .add_option("INPUT", arguments.inputs,
                  "Videos, images, folders of images, or URIs such as synthetic:eye")
      ->type_name("");
  add_batch_options(command, arguments);
}

void add_replay(CLI::App& app) {
  CLI::App& command = *app.add_subcommand(
      "replay", "Run a recording's frames again, through its own stages or through others");
  auto& arguments = on_stoppable_command(command, replay_command);
  command.add_option("PATH", arguments.inputs, "A .mcap file, or a folder of them")
      ->type_name("")
      ->expected(1)
      ->allow_extra_args(false)
      ->required();
  command.add_flag("--verify", arguments.verify, "Exit with 1 unless it is whole, and as recorded");
  command.add_flag("--allow-code", arguments.allow_code,
                   "Run recorded kernels even if this machine's files differ, and models that "
                   "lie beside the recording");
  command.add_option("--topic", arguments.topic, "Of the images, in a file that has several")
      ->type_name("NAME");
  add_batch_options(command, arguments);
}

void add_check(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("check", "Report every mistake in a config");
  command.add_option("CONFIG", on_command<std::string>(command, check_command), "A TOML file")
      ->type_name("")
      ->required();
}

void add_tail(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("tail", "Print a served stream's results as JSON Lines");
  auto& arguments = on_stoppable_command(command, tail_command);
  command
      .add_option("URL", arguments.url, "The daemon: HOST:PORT, or a ws, wss, http or https URL")
      ->type_name("")
      ->required();
  command.add_option("STREAM", arguments.stream, "The stream's name")->type_name("")->required();
  command.add_option("-n,--count", arguments.count, "Stop after this many results")
      ->type_name("N")
      ->check(
          CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""));
  command
      .add_option("--token-file", arguments.token_file,
                  "A file that holds the token; FOVEA_TOKEN sets the default")
      ->type_name("FILE");
  command
      .add_option("--ca-file", arguments.ca_file, "Certificates to trust in place of the system's")
      ->type_name("FILE");
}

void add_fleet(CLI::App& app) {
  CLI::App& fleet = *app.add_subcommand("fleet", "Run streams on many machines, through NATS");
  fleet.require_subcommand(1);

  CLI::App& apply = *fleet.add_subcommand("apply", "Make a config's streams the fleet's streams");
  auto& applying = on_command<FleetArguments>(apply, fleet_apply_command);
  apply.add_option("CONFIG", applying.subject, "A TOML file")->type_name("")->required();
  CLI::Option* keep =
      apply.add_flag("--keep", applying.keep, "Keep the streams that the config does not name");
  apply.add_flag("--prune", applying.prune, "Remove those streams")->excludes(keep);
  apply.add_flag("--dry-run", applying.dry_run, "Say what would change, and change nothing");
  add_nats_flags(apply, applying.nats);

  CLI::App& status = *fleet.add_subcommand("status", "Show who runs what, and what no one can run");
  auto& showing = on_command<FleetArguments>(status, fleet_status_command);
  status.add_flag("--json", showing.json, "Print JSON");
  add_nats_flags(status, showing.nats);

  CLI::App& drain = *fleet.add_subcommand("drain", "Hand a node's streams over to the others");
  auto& draining = on_stoppable_command(drain, fleet_drain_command);
  drain.add_option("NODE", draining.subject, "Its name")->type_name("")->required();
  drain.add_option("--timeout", draining.timeout_s, "How long to wait for that; 60 by default")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400).description(""));
  add_nats_flags(drain, draining.nats);

  CLI::App& resume = *fleet.add_subcommand("resume", "Let a drained node take streams again");
  auto& resuming = on_command<FleetArguments>(resume, fleet_resume_command);
  resume.add_option("NODE", resuming.subject, "Its name")->type_name("")->required();
  add_nats_flags(resume, resuming.nats);
}

void add_listing(CLI::App& app, const std::string& name, void (*print)(const HelpArguments&)) {
  CLI::App& command =
      *app.add_subcommand(name, fmt::format("Describe the kinds of {} and their parameters", name));
  auto& arguments = on_command<HelpArguments>(command, print);
  command.add_option("NAME", arguments.name, "Only this one")->type_name("");
  command.add_flag("--markdown", arguments.markdown, "Print Markdown tables");
}

void add_logging(CLI::App& app) {
  start_logging();
  const auto set_level = [](const std::string& name) {
    spdlog::set_level(spdlog::level::from_str(name));
  };
  app.add_option_function<std::string>("--log-level", set_level, "What to log; info by default")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
}

// The innermost that was chosen.
const CLI::App& chosen_command(const CLI::App& app) {
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  return *command;
}

// CLI11 only says that an argument was not expected. This finds what was probably meant.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty()) return error.what();
  const std::string given = extras.front().substr(0, extras.front().find('='));
  const CLI::App& command = chosen_command(app);
  std::vector<std::string> allowed;
  if (given.starts_with('-')) {
    for (const CLI::Option* option : command.get_options()) {
      if (option->nonpositional()) allowed.push_back(option->get_name());
    }
    return unknown_name_message("option", given, allowed);
  }
  for (const CLI::App* known : command.get_subcommands({})) allowed.push_back(known->get_name());
  if (allowed.empty()) return fmt::format("unexpected argument '{}'", extras.front());
  return unknown_name_message("command", given, allowed);
}

void dispatch(int argc, char** argv) {
  CLI::App app("Real-time image processing on CUDA, OpenCL and the CPU.", "fovea");
  app.set_version_flag("--version", fmt::format("fovea {}", version()));
  app.fallthrough();
  app.require_subcommand(0, 1);
  add_logging(app);
  add_serve(app);
  add_run(app);
  add_replay(app);
  add_check(app);
  app.add_subcommand("reload", "Have the service read its config again, and wait for the outcome")
      ->callback(reload_command);
  app.add_subcommand("devices", "List the devices of each back end, and the cameras")
      ->callback(devices_command);
  add_listing(app, "stages", stages_command);
  add_listing(app, "sources", sources_command);
  add_listing(app, "sinks", sinks_command);
  add_tail(app);
  add_fleet(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return;
  } catch (const CLI::ParseError& error) {
    std::string words;
    for (const CLI::App* one = &chosen_command(app); one != nullptr; one = one->get_parent()) {
      words.insert(0, one->get_name() + " ");
    }
    throw UsageError("{}\nSee '{}--help'.", explain(app, error), words);
  }
  if (app.get_subcommands().empty()) throw UsageError("a command is needed\n\n{}", app.help());
}

}  // namespace

int run_command_line(int argc, char** argv) {
  try {
    dispatch(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    print_fatal_error(error.what());
    const bool bad_usage = dynamic_cast<const UsageError*>(&error) != nullptr;
    return bad_usage ? kBadUsage : kFailed;
  }
}

}  // namespace fovea
