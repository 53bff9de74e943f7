// fovea-bench: times each case beside its fastest peer and its floor, in one run.

#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "bench/arena_bench.hpp"
#include "bench/blobs_bench.hpp"
#include "bench/cpu_bench.hpp"
#include "bench/kernel_bench.hpp"
#include "bench/latency_bench.hpp"
#include "bench/nats_bench.hpp"
#include "bench/nbody_bench.hpp"
#include "bench/network_bench.hpp"
#include "bench/nvdec_bench.hpp"
#include "bench/preview_bench.hpp"
#include "bench/process_bench.hpp"
#include "bench/recording_bench.hpp"
#include "bench/regions_bench.hpp"
#include "bench/server_bench.hpp"
#include "bench/sharing_bench.hpp"
#include "bench/streams_bench.hpp"
#include "bench/supervisor.hpp"

namespace fovea::bench {
namespace {

constexpr int kMaxLoadsInACase = 4;

struct Options {
  std::vector<std::string> backends;
  std::vector<std::string> filters;
  std::vector<std::string> exclusions;
  std::string json;
  std::string clip;
  std::string model;
  std::string picture;
  int threads = 1;
  double seconds = 1;
  int timeout_s = 120;
  bool avx2 = false;

  bool selects(const std::string& name) const {
    const auto is_in_name = [&](const std::string& text) {
      return name.find(text) != std::string::npos;
    };
    return (filters.empty() || std::ranges::any_of(filters, is_in_name)) &&
           std::ranges::none_of(exclusions, is_in_name);
  }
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

std::vector<Case> cases_for(const Setting& setting) {
  const std::shared_ptr<Device>& device = setting.device;
  const int threads = setting.threads;
  std::vector<Case> cases;
  for (const KernelCase& one : kernel_cases()) {
    cases.push_back({one.name, [=] { return time_kernel_case(one, *device, threads); }});
  }
  for (const CpuCase& one : device->is_host() ? cpu_cases() : std::vector<CpuCase>()) {
    cases.push_back({one.name, [=] { return time_cpu_case(one, *device, threads); }});
  }
  std::ranges::move(regions_cases(setting), std::back_inserter(cases));
  std::ranges::move(blobs_cases(setting), std::back_inserter(cases));
  if (info(*device).is_gpu) {
    for (const int count : {2048, 16384, 65536}) {
      cases.push_back(
          {fmt::format("nbody {} bodies", count), [=] { return time_nbody(count, *device); }});
    }
  }
  for (const auto& list :
       {arena_cases, latency_cases, streams_cases, server_cases, process_cases, nvdec_cases,
        preview_cases, recording_cases, sharing_cases, nats_cases, network_cases}) {
    std::ranges::move(list(setting), std::back_inserter(cases));
  }
  return cases;
}

void walk_cases(const Options& options,
                const std::function<void(const Case&, const Device&)>& run_case) {
  DeviceSet devices({.cpu_threads = options.threads});
  for (const std::string& backend :
       options.backends.empty() ? default_backends(devices) : options.backends) {
    const std::shared_ptr<Device> device = devices.open(BackendChoice::parse(backend));
    print_heading(fmt::format("{}: {}{}", info(*device).id(), info(*device).name,
                              device->is_host() ? fmt::format(", using {}", options.threads) : ""));
    const Setting setting{devices,      device,        options.threads, options.seconds,
                          options.clip, options.model, options.picture};
    for (const Case& one : cases_for(setting)) {
      if (options.selects(one.name)) run_case(one, *device);
    }
  }
}

int run(const Options& options) {
  // Each stream would log its start in the middle of the table.
  spdlog::set_level(spdlog::level::warn);
  const int load_s = static_cast<int>(kMaxLoadsInACase * options.seconds);
  const std::chrono::seconds timeout(options.timeout_s > 0 ? options.timeout_s + load_s : 0);
  const Outcome outcome = supervise(std::bind_front(walk_cases, options), timeout);
  if (outcome.cases == 0 && outcome.status == 0) {
    throw UsageError("--filter and --exclude leave no case; run without them to see the names");
  }
  if (!options.json.empty() && outcome.cases > 0) write_json(outcome.rows, options.json);
  return outcome.status;
}

}  // namespace
}  // namespace fovea::bench

int main(int argc, char** argv) try {
  fovea::bench::Options options;
  CLI::App app("Times Fovea's stages and the whole daemon, beside their peers and their floors.");
  app.add_option("--backend", options.backends, "cuda[:N], opencl[:N] or cpu; may be repeated");
  app.add_option("--filter", options.filters, "Only the cases whose names hold one of these texts");
  app.add_option("--exclude", options.exclusions, "No case whose name holds one of these texts");
  app.add_option("--threads", options.threads, "CPU threads, for Fovea and its peers alike")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_flag("--avx2", options.avx2, "No AVX-512, for Fovea and OpenCV alike");
  app.add_option("--seconds", options.seconds, "How long a load on the daemon is kept up")
      ->check(CLI::Range(0.1, 3600.0))
      ->capture_default_str();
  app.add_option("--timeout", options.timeout_s,
                 "Seconds that a case may take besides its loads; 0: no limit, and one process")
      ->check(CLI::Range(0, 86400))
      ->capture_default_str();
  app.add_option("--clip", options.clip, "A 1080p H.264 file for NVDEC; without it one is made")
      ->check(CLI::ExistingFile);
  app.add_option("--model", options.model, "A YOLOX detector as an .onnx file, for the onnx cases")
      ->check(CLI::ExistingFile);
  app.add_option("--picture", options.picture, "A PNG or JPEG file to show to that model")
      ->check(CLI::ExistingFile);
  app.add_option("--json", options.json, "Also write the rows to this file");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (options.avx2) fovea::bench::keep_to_avx2(argv);
  return fovea::bench::run(options);
} catch (const std::exception& error) {
  return fovea::bench::report_error(error);
}
