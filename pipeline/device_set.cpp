#include "pipeline/device_set.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>

#include "base/error.hpp"
#include "base/shared_pool.hpp"
#include "pipeline/device.hpp"

namespace fovea {
namespace {

struct Candidate {
  DeviceInfo description;
  std::shared_ptr<Device> device;  // Each user holds one more copy of it.
  std::string problem;             // Why it would not start.

  long users() const { return device ? device.use_count() - 1 : 0; }
};

struct Entry {
  std::unique_ptr<Backend> backend;
  bool searched = false;
  bool passed_over = false;
  std::vector<Candidate> candidates;
  std::string problem;
};

std::vector<std::unique_ptr<Backend>> real_backends() {
  std::vector<std::unique_ptr<Backend>> backends;
  backends.push_back(make_cuda_backend());
  backends.push_back(make_opencl_backend());
  backends.push_back(make_cpu_backend());
  return backends;
}

// Loading a driver takes time and memory, so it waits until someone asks for that back end.
void search(Entry& entry) {
  if (std::exchange(entry.searched, true)) return;
  try {
    for (DeviceInfo& found : entry.backend->find_devices()) {
      entry.candidates.push_back({std::move(found)});
    }
  } catch (const Error& error) {
    entry.problem = error.what();
  }
}

bool has_gpu(const Entry& entry) {
  return std::ranges::any_of(entry.candidates,
                             [](const Candidate& one) { return one.description.is_gpu; });
}

std::string list_devices(const Entry& entry) {
  std::vector<std::string> names;
  for (const Candidate& one : entry.candidates) {
    names.push_back(fmt::format("{} ({})", one.description.id(), one.description.name));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

// Those that the choice allows, the least used first.
std::vector<Candidate*> rank(Entry& entry, std::optional<int> index) {
  std::vector<Candidate*> ranked;
  const bool gpus_only = has_gpu(entry);
  for (Candidate& one : entry.candidates) {
    if (index ? one.description.index == *index : one.description.is_gpu || !gpus_only) {
      ranked.push_back(&one);
    }
  }
  std::ranges::stable_sort(ranked, {}, &Candidate::users);
  return ranked;
}

}  // namespace

class DeviceSet::Impl {
 public:
  Impl(DeviceOptions options, std::vector<std::unique_ptr<Backend>> backends)
      : options_(options),
        host_budget_(std::make_shared<MemoryBudget>("host memory", host_memory().free_bytes,
                                                    options.memory_fraction)) {
    for (auto& backend : backends) entries_.push_back({std::move(backend)});
  }

  std::vector<BackendReport> report() {
    const std::scoped_lock lock(mutex_);
    std::vector<BackendReport> reports;
    for (Entry& entry : entries_) {
      search(entry);
      reports.push_back({entry.backend->name(), {}, entry.problem});
      for (const Candidate& one : entry.candidates) {
        reports.back().devices.push_back(one.description);
      }
    }
    return reports;
  }

  std::shared_ptr<Device> open(const BackendChoice& choice) {
    const std::scoped_lock lock(mutex_);
    if (choice.backend == "auto") return open_best();
    for (Entry& entry : entries_) {
      if (entry.backend->name() == choice.backend) return open_on(entry, choice.index);
    }
    throw UsageError("there is no back end '{}'", choice.backend);
  }

 private:
  std::shared_ptr<Device> open_best() {
    for (Entry& entry : entries_) {
      if (&entry == &entries_.back()) break;
      try {
        search(entry);
        if (entry.problem.empty() && !has_gpu(entry)) {
          throw Error("{} has no GPU, only {}", entry.backend->name(), list_devices(entry));
        }
        return open_on(entry, std::nullopt);
      } catch (const Error& error) {
        if (!std::exchange(entry.passed_over, true)) spdlog::info("auto: {}", error.what());
      }
    }
    return open_on(entries_.back(), std::nullopt);
  }

  std::shared_ptr<Device> open_on(Entry& entry, std::optional<int> index) {
    search(entry);
    const std::string name = entry.backend->name();
    if (!entry.problem.empty()) throw Error("{} is unavailable: {}", name, entry.problem);
    const std::vector<Candidate*> ranked = rank(entry, index);
    if (ranked.empty()) {
      throw UsageError("there is no device {}:{}; this machine has {}", name, index.value_or(0),
                       list_devices(entry));
    }
    for (Candidate* candidate : ranked) {
      if (start(*entry.backend, *candidate, ranked.size() > 1)) {
        // A control block of its own makes a user count once, however often it copies the pointer.
        return {candidate->device.get(), [held = candidate->device](Device*) {}};
      }
    }
    throw Error("{}", ranked.front()->problem);
  }

  bool start(Backend& backend, Candidate& candidate, bool has_others) {
    if (candidate.device || !candidate.problem.empty()) return candidate.device != nullptr;
    try {
      candidate.device = backend.open(candidate.description, options_, host_budget_);
    } catch (const Error& error) {
      candidate.problem = fmt::format("{} ({}) would not start: {}", candidate.description.id(),
                                      candidate.description.name, error.what());
      if (has_others) spdlog::warn("{}; passing over it", candidate.problem);
    }
    return candidate.device != nullptr;
  }

  const DeviceOptions options_;
  const std::shared_ptr<MemoryBudget> host_budget_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

int DeviceOptions::cpu_thread_limit() const {
  return cpu_threads > 0 ? cpu_threads : usable_cores();
}

DeviceSet::DeviceSet(DeviceOptions options) : DeviceSet(options, real_backends()) {}

DeviceSet::DeviceSet(DeviceOptions options, std::vector<std::unique_ptr<Backend>> backends)
    : impl_(std::make_unique<Impl>(options, std::move(backends))) {}

DeviceSet::~DeviceSet() = default;

std::vector<BackendReport> DeviceSet::report() { return impl_->report(); }

std::shared_ptr<Device> DeviceSet::open(const BackendChoice& choice) { return impl_->open(choice); }

}  // namespace fovea
