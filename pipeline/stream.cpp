#include "pipeline/stream.hpp"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "kernels/core/id_counter.hpp"
#include "pipeline/derived_steps.hpp"
#include "pipeline/frame_runner.hpp"
#include "pipeline/slot_pool.hpp"
#include "pipeline/stream_depth.hpp"

namespace fovea {
namespace {

// Holds a flag up for as long as it lives.
class Raised {
 public:
  explicit Raised(std::atomic<bool>& flag) : flag_(flag) { flag_ = true; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() { flag_ = false; }

 private:
  std::atomic<bool>& flag_;
};

PlanInfo first_plan_info(const StreamOptions& options) {
  PlanInfo info{1, resolve_stages(options.stages)};
  if (options.generator) {
    info.source_tables = declare_source_tables(options.generator->source_tables());
  }
  return info;
}

int filling_slots(const StreamOptions& options, const ImageLayout& layout) {
  constexpr std::size_t kMaxFillingBytes = std::size_t{128} << 20;
  const auto fitting = static_cast<int>(kMaxFillingBytes / std::max<std::size_t>(layout.bytes, 1));
  return std::max(std::min(options.filling_frames, fitting), 1);
}

bool declares(const PlanInfo& info, std::span<const Table> source_tables) {
  return std::ranges::equal(info.source_tables, source_tables,
                            [](const auto& spec, const Table& table) {
                              return spec == table.shared_spec() || *spec == table.spec();
                            });
}

}  // namespace

class Stream::Impl {
 public:
  Impl(StreamOptions options, std::shared_ptr<Device> device, StreamListener& listener)
      : options_(std::move(options)),
        device_(std::move(device)),
        depth_(depth_of(options_, *device_)),
        info_(std::make_shared<PlanInfo>(first_plan_info(options_))),
        runner(options_, *device_, depth_, listener) {
    assert(options_.queue_frames >= 1);
  }

  Frame acquire(const ImageSpec& spec, SlotKind kind) {
    std::unique_lock lock(mutex_);
    if (stopped_) return {};
    if (!slots_ || source_ != spec || slots_->kind() != kind) {
      lock.unlock();
      set_up(spec, kind);
      lock.lock();
      if (stopped_) return {};
    }
    const std::shared_ptr<SlotPool> slots = slots_;
    lock.unlock();
    Frame frame = slots->lease();
    runner.expect_frame();
    return frame;
  }

  Frame acquire_tick() { return acquire(options_.generator->output().value(), {}); }

  void submit(Frame frame) {
    frame.info().ready_time_ns = now_ns();
    frame.info().ready_time = Clock::now();
    std::unique_lock lock(mutex_);
    if (const auto& tables = frame.info().tables; !tables.empty() && !declares(*info_, tables)) {
      lock.unlock();
      declare(tables);
      lock.lock();
    }
    assert(frame.slot().pool == slots_.get());
    Job job{std::move(frame), plan_, info_};
    lock.unlock();
    runner.submit(std::move(job));
  }

  std::uint64_t reconfigure(std::vector<StageSpec> stages, std::optional<std::uint64_t> revision) {
    const std::scoped_lock building(build_mutex_);
    PlanInfo info{revision.value_or(info_->revision + 1),
                  resolve_stages(std::move(stages)),
                  {},
                  info_->set_ups,
                  info_->source_tables};
    std::shared_ptr<const Plan> plan;
    if (plan_) plan = build_plan(source_, info.stages, slots_->kind().place, 0, plan_.get());
    const std::shared_ptr<const Plan> retired = install(std::move(plan), std::move(info));
    // Freeing device memory is slow, so it happens here and not on the stream's thread.
    runner.drain();
    return info_->revision;
  }

  void reset_stages() {
    const std::scoped_lock building(build_mutex_);
    const auto remembers = [](const GraphStep& step) {
      return step.operation->state_change() != StateChange::never;
    };
    if (!plan_ || std::ranges::none_of(plan_->graph().steps, remembers)) return;
    runner.drain();
    derived_states_ = {};
    install(build_plan(source_, info_->stages, slots_->kind().place, 0, nullptr), *info_);
  }

  void stop() {
    close();
    runner.stop();
  }

  std::vector<FrameInfo> abandon() {
    close();
    return runner.abandon();
  }

  StreamLoad load() const {
    StreamLoad load = runner.load();
    load.is_building = is_building_;
    const std::scoped_lock lock(mutex_);
    if (slots_) {
      load.slots = slots_->count();
      load.leased_slots = slots_->leased_count();
    }
    return load;
  }

  std::vector<std::string> step_names() const {
    const std::scoped_lock lock(mutex_);
    if (!plan_) return {};
    std::vector<std::string> names{std::string(kUploadStep), std::string(kDownloadStep)};
    for (const GraphStep& step : plan_->graph().steps) names.push_back(step.key.name);
    return names;
  }

  std::shared_ptr<const PlanInfo> plan_info() const {
    const std::scoped_lock lock(mutex_);
    return info_;
  }

 private:
  void close() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    if (slots_) slots_->close();
  }

  void declare(std::span<const Table> source_tables) {
    const std::scoped_lock building(build_mutex_);
    PlanInfo info = *info_;
    info.source_tables.clear();
    for (const Table& table : source_tables) info.source_tables.push_back(table.shared_spec());
    install(plan_, std::move(info));
  }

  void set_up(const ImageSpec& spec, SlotKind kind) {
    const std::scoped_lock building(build_mutex_);
    // The old pools go first, so that the new ones can have their share of the budget.
    runner.drain();
    PlanInfo info = *info_;
    ++info.set_ups;
    install(nullptr, std::move(info));
    replace_slots(nullptr, {});

    check_size(spec);
    const ImageLayout layout =
        options_.generator ? ImageLayout{} : ImageLayout::padded(spec, options_.extra_stride);
    const int slot_count = depth_.frames + filling_slots(options_, layout);
    auto plan = build_plan(spec, info_->stages, kind.place, layout.bytes * slot_count, nullptr);
    replace_slots(std::make_shared<SlotPool>(*device_, layout, slot_count, kind), spec);
    install(std::move(plan), *info_);
  }

  std::shared_ptr<const Plan> build_plan(const ImageSpec& spec,
                                         const std::vector<StageSpec>& stages, Place slot_place,
                                         std::uint64_t slot_bytes, const Plan* predecessor) {
    const Raised building(is_building_);
    MemoryNeed slots;
    (slot_place == Place::device ? slots.device_bytes : slots.host_bytes) = slot_bytes;
    const std::string what_for = fmt::format("stream '{}' at {}", options_.name, to_string(spec));
    Graph graph = build_graph(spec, stages, options_.generator);
    for (const GraphStep& step : graph.steps) {
      auto* issuer = dynamic_cast<IdIssuer*>(step.operation.get());
      if (issuer == nullptr) continue;
      IdCounter& counter = id_counters_[step.key.name];
      if (!counter) counter = std::make_shared<std::uint64_t>(0);
      issuer->count_with(counter);
    }
    const PlanOptions plan_options{.lanes = depth_.lanes,
                                   .extra_stride = options_.extra_stride,
                                   .other_need = slots,
                                   .what_for = what_for,
                                   .slot_place = slot_place,
                                   .lanes_share_downloads = depth_.lanes_share_downloads};
    derived_states_.hand_to(graph);
    auto plan = std::make_shared<Plan>(std::move(graph), *device_, plan_options, predecessor);
    derived_states_.take_from(plan->graph());
    return plan;
  }

  // Returns the old plan, for the caller to destroy outside the lock.
  std::shared_ptr<const Plan> install(std::shared_ptr<const Plan> plan, PlanInfo info) {
    info.outputs = plan ? plan->graph().outputs : std::vector<OutputInfo>{};
    const std::scoped_lock lock(mutex_);
    info_ = std::make_shared<PlanInfo>(std::move(info));
    plan_.swap(plan);
    return plan;
  }

  void replace_slots(std::shared_ptr<SlotPool> slots, const ImageSpec& spec) {
    const std::scoped_lock lock(mutex_);
    slots_.swap(slots);
    source_ = spec;
  }

  const StreamOptions options_;
  const std::shared_ptr<Device> device_;
  const StreamDepth depth_;
  std::atomic<bool> is_building_ = false;

  // Writing the members below takes both locks; reading takes either. `mutex_` is held briefly.
  std::mutex build_mutex_;
  mutable std::mutex mutex_;
  ImageSpec source_;
  std::shared_ptr<SlotPool> slots_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const PlanInfo> info_;
  std::map<std::string, IdCounter> id_counters_;  // By stage, under `build_mutex_` alone.
  DerivedStates derived_states_;                  // The same.
  bool stopped_ = false;                          // Under `mutex_` alone.

 public:
  FrameRunner runner;  // Last, so that its thread ends before the rest is destroyed.
};

Stream::Stream(StreamOptions options, std::shared_ptr<Device> device, StreamListener& listener)
    : impl_(std::make_unique<Impl>(std::move(options), std::move(device), listener)) {}

Stream::~Stream() { stop(); }

Frame Stream::acquire(const ImageSpec& spec) { return impl_->acquire(spec, {}); }

Frame Stream::acquire_on_device(const ImageSpec& spec) {
  return impl_->acquire(spec, {Place::device});
}

Frame Stream::acquire_shared(const ImageSpec& spec, std::uint64_t writer) {
  return impl_->acquire(spec, {.writer = writer});
}

Frame Stream::acquire_tick() { return impl_->acquire_tick(); }

void Stream::expect_frame_within(std::chrono::microseconds time) {
  impl_->runner.expect_frame_within(time);
}

void Stream::submit(Frame frame) { impl_->submit(std::move(frame)); }

std::uint64_t Stream::reconfigure(std::vector<StageSpec> stages,
                                  std::optional<std::uint64_t> revision) {
  return impl_->reconfigure(std::move(stages), revision);
}

void Stream::reset_stages() { impl_->reset_stages(); }

void Stream::drain() { impl_->runner.drain(); }

void Stream::stop() { impl_->stop(); }

std::vector<FrameInfo> Stream::abandon() { return impl_->abandon(); }

std::shared_ptr<const PlanInfo> Stream::plan_info() const { return impl_->plan_info(); }

StreamCounters Stream::counters() const { return impl_->runner.counters(); }

StreamLoad Stream::load() const { return impl_->load(); }

std::vector<std::string> Stream::step_names() const { return impl_->step_names(); }

}  // namespace fovea
