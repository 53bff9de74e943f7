// fovea-eval: measures the pupil and spots stages, and prints each figure beside its goal.

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "eval/data_sets.hpp"
#include "eval/measure.hpp"
#include "eval/report.hpp"

namespace fovea::eval {
namespace {

struct Options {
  std::string backend;
  std::string compare;
  std::string filter;
  std::string json;
  bool markdown = false;
};

struct ReportTable {
  std::string title;
  std::shared_ptr<Device> device;
  std::vector<Measure> measures;
  bool decides_status = false;  // Timings vary with the machine's load, so they never do.
};

std::string describe(const Device& device) {
  return fmt::format("{} ({})", info(device).id(), info(device).name);
}

std::vector<ReportTable> choose_tables(const Options& options, DeviceSet& devices) {
  const auto device = devices.open(options.backend.empty() ? BackendChoice::from_environment()
                                                           : BackendChoice::parse(options.backend));
  std::vector<ReportTable> tables{{"Pupils", device, pupil_measures(), true},
                                  {"Spots", device, spot_measures(), true},
                                  {"Gaze", device, gaze_measures(), true},
                                  {"Speed of one thread", devices.open({"cpu"}), speed_measures()},
                                  {"Calibration", device, calibration_measures()},
                                  {"Robustness", device, robustness_measures()}};
  if (!options.compare.empty()) {
    const auto other = devices.open(BackendChoice::parse(options.compare));
    if (info(*other).id() == info(*device).id()) {
      throw UsageError("both back ends are {}; name another with --backend or --compare",
                       info(*device).id());
    }
    tables.push_back(
        {"Agreement with " + describe(*other), device, agreement_measures(other), true});
  }
  for (ReportTable& table : tables) {
    if (table.title.starts_with(options.filter)) continue;
    std::erase_if(table.measures, [&](const Measure& measure) {
      return measure.name.find(options.filter) == std::string::npos;
    });
  }
  std::erase_if(tables, [](const ReportTable& table) { return table.measures.empty(); });
  if (tables.empty()) throw UsageError("no measure's name holds '{}'", options.filter);
  return tables;
}

// Returns whether any figure is short of its goal.
bool fill(const ReportTable& table, Report& report) {
  report.begin_table(table.title, describe(*table.device));
  bool any_short = false;
  for (const Measure& measure : table.measures) {
    try {
      for (const Figure& figure : measure.run(table.device)) {
        report.add(measure.name, figure);
        any_short = any_short || figure.is_short();
      }
    } catch (const Unavailable& reason) {
      report.add_skip(measure.name, reason.what());
    }
  }
  return any_short;
}

int run(const Options& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("eval"));
  spdlog::set_level(spdlog::level::err);  // Each folder of stills warns that it has no frame rate.
  DeviceSet devices({.cpu_threads = 1});
  Report report(options.markdown ? TableStyle::markdown : TableStyle::plain);
  int status = 0;
  for (const ReportTable& table : choose_tables(options, devices)) {
    if (fill(table, report) && table.decides_status) status = 1;
  }
  fmt::print(stderr, "\n{}\n", report.summary());
  if (!options.json.empty()) report.write_json(options.json);
  return status;
}

}  // namespace
}  // namespace fovea::eval

int main(int argc, char** argv) try {
  fovea::eval::Options options;
  CLI::App app("Measures the pupil and spots stages against their goals.");
  app.footer("Real frames are read from FOVEA_TEST_DATA, or else ../shared/data.");
  app.add_option("--backend", options.backend, "auto, cuda[:N], opencl[:N] or cpu");
  app.add_option("--compare", options.compare, "Also measure how often this back end agrees");
  app.add_option("--filter", options.filter,
                 "Only the measures whose names hold this text, or one table, such as Pupils");
  app.add_option("--json", options.json, "Also write the figures to this file");
  app.add_flag("--markdown", options.markdown, "Print the tables as Markdown");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return fovea::eval::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "fovea-eval: %s\n", error.what());
  return dynamic_cast<const fovea::UsageError*>(&error) != nullptr ? 2 : 1;
}
