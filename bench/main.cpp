// fovea-bench: times each case beside its fastest peer and its floor, in one run.

#include <CLI/CLI.hpp>
#include <fstream>
#include <functional>

#include "bench/kernel_bench.hpp"
#include "bench/latency_bench.hpp"
#include "bench/nbody_bench.hpp"
#include "kernels/core/error.hpp"

namespace fovea::bench {
namespace {

struct Options {
  std::vector<std::string> backends;
  std::string filter;
  std::string json;
  int threads = 1;
};

// Every GPU back end that has a GPU, and the CPU.
std::vector<std::string> default_backends(DeviceSet& devices) {
  std::vector<std::string> names;
  for (const BackendReport& report : devices.report()) {
    if (!report.problem.empty()) {
      fmt::print(stderr, "skipping {}: {}\n", report.backend, report.problem);
    } else if (report.devices.front().is_gpu || report.backend == "cpu") {
      names.push_back(report.backend);
    }
  }
  return names;
}

struct Case {
  std::string name;
  std::function<Row()> measure;
};

std::vector<Case> cases_for(const std::shared_ptr<Device>& device, int threads) {
  std::vector<Case> cases;
  for (const KernelCase& one : kernel_cases()) {
    cases.push_back({one.name, [=] { return time_kernel_case(one, *device, threads); }});
  }
  if (info(*device).is_gpu) {
    for (const int count : {16384, 65536}) {
      cases.push_back(
          {fmt::format("nbody {} bodies", count), [=] { return time_nbody(count, *device); }});
    }
  }
  for (const LatencyCase& one : latency_cases()) {
    cases.push_back({one.name, [=] { return time_latency(one, device); }});
  }
  return cases;
}

int run(const Options& options) {
  DeviceSet devices({.cpu_threads = options.threads});
  std::vector<Row> rows;
  int status = 0;
  for (const std::string& backend :
       options.backends.empty() ? default_backends(devices) : options.backends) {
    const std::shared_ptr<Device> device = devices.open(BackendChoice::parse(backend));
    print_heading(fmt::format("{}: {}{}", info(*device).id(), info(*device).name,
                              device->is_host() ? fmt::format(", using {}", options.threads) : ""));
    for (const Case& one : cases_for(device, options.threads)) {
      if (one.name.find(options.filter) == std::string::npos) continue;
      try {
        Row& row = rows.emplace_back(one.measure());
        row.name = one.name;
        row.backend = info(*device).backend;
        row.device = info(*device).name;
        print_row(row);
      } catch (const Error& error) {
        fmt::print(stderr, "{} FAILED: {}\n", one.name, error.what());
        status = 1;
      }
    }
  }
  if (rows.empty() && status == 0) throw UsageError("no case's name holds '{}'", options.filter);
  if (!options.json.empty()) {
    std::ofstream file(options.json);
    write_json(rows, file);
    if (!file.flush()) throw Error("could not write {}", options.json);
  }
  return status;
}

}  // namespace
}  // namespace fovea::bench

int main(int argc, char** argv) try {
  fovea::bench::Options options;
  CLI::App app("Times Fovea's stages beside their fastest peers and a plain copy.");
  app.add_option("--backend", options.backends, "cuda[:N], opencl[:N] or cpu; may be repeated");
  app.add_option("--filter", options.filter, "Only the cases whose names hold this text");
  app.add_option("--threads", options.threads, "CPU threads, for Fovea and its peers alike")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--json", options.json, "Also write the rows to this file");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return fovea::bench::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "fovea-bench: %s\n", error.what());
  return dynamic_cast<const fovea::UsageError*>(&error) != nullptr ? 2 : 1;
}
