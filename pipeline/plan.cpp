#include "pipeline/plan.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

#include "pipeline/derived_steps.hpp"
#include "pipeline/fusing.hpp"
#include "pipeline/plane_columns.hpp"

namespace fovea {
namespace {

bool is_wanted(Wanted wanted) { return wanted.image || wanted.tables; }

void mark_read_images(const GraphStep& step, std::bitset<kMaxSteps + 1>& read) {
  if (step.input != kNoImage && step.derived == nullptr) read.set(step.input);
  for (const int operand : step.operands) read.set(operand);
}

int host_buffers(const PlanOptions& options) {
  return options.lanes_share_downloads ? 1 : options.lanes;
}

}  // namespace

Plan::Plan(Graph graph, Device& device, const PlanOptions& options, const Plan* previous)
    : graph_(std::move(graph)), device_(device), slot_place_(options.slot_place) {
  lay_out_images(previous, options.extra_stride);
  const std::vector<Routine*> fresh = make_routines(previous);

  MemoryNeed need = options.other_need;
  need += image_need(options);
  for (const Routine* routine : fresh) need += routine->need(options.lanes);
  device_.require(need, options.what_for);

  for (Routine* routine : fresh) routine->start_compiling();
  allocate_images(options);
  for (Routine* routine : fresh) routine->prepare(options.lanes);
  for (int lane = 0; lane < options.lanes; ++lane) tables_.push_back(make_tables(graph_.tables));
}

void Plan::lay_out_images(const Plan* previous, std::size_t extra_stride) {
  for (const GraphImage& image : graph_.images) {
    const std::size_t index = images_.size();
    images_.push_back({ImageLayout::padded(image.spec, extra_stride)});
    if (previous != nullptr && index < previous->images_.size() &&
        previous->images_[index].layout == images_[index].layout) {
      images_[index] = previous->images_[index];
    }
  }
}

// Returns those that were not taken over.
std::vector<Routine*> Plan::make_routines(const Plan* previous) {
  const auto layout = [&](int image) {
    return image == kNoImage ? ImageLayout{} : images_[image].layout;
  };
  std::vector<Routine*> fresh;
  for (GraphStep& step : graph_.steps) {
    if (step.derived != nullptr) {
      routines_.push_back(make_idle_routine());
      continue;
    }
    if (previous != nullptr) {
      const auto& old_steps = previous->graph_.steps;
      const auto same = std::ranges::find(old_steps, step.key, &GraphStep::key);
      if (same != old_steps.end()) {
        step.operation = same->operation;
        routines_.push_back(previous->routines_[same - old_steps.begin()]);
        continue;
      }
    }
    routines_.push_back(
        device_.make_routine(step.operation, layout(step.input), layout(step.output)));
    fresh.push_back(routines_.back().get());
    if (previous == nullptr) continue;
    for (std::size_t old = 0; old < previous->routines_.size(); ++old) {
      const StepKey& key = previous->graph_.steps[old].key;
      if (key.name == step.key.name && key.type == step.key.type && key.input == step.key.input) {
        step.operation->inherit(*previous->graph_.steps[old].operation);
        fresh.back()->succeed(*previous->routines_[old]);
      }
    }
  }
  return fresh;
}

bool Plan::is_slot(int image) const {
  return image == kSourceImage && (graph_.steps.empty() || graph_.steps[0].input != kNoImage);
}

bool Plan::is_host_slot(int image) const {
  return is_slot(image) && slot_place_ == Place::pinned_host;
}

bool Plan::needs_device_copy(int image) const {
  if (!images_[image].on_device.empty()) return false;
  return !is_slot(image) || (is_host_slot(image) && !device_.is_host() && !graph_.steps.empty());
}

bool Plan::needs_host_copy(int image) const {
  return images_[image].on_host.empty() && !device_.is_host() && !is_host_slot(image) &&
         std::ranges::count(graph_.output_images, image) > 0;
}

MemoryNeed Plan::image_need(const PlanOptions& options) const {
  MemoryNeed need;
  for (int image = 0; image < std::ssize(images_); ++image) {
    const std::uint64_t bytes = images_[image].layout.bytes;
    need += {needs_device_copy(image) ? bytes * options.lanes : 0,
             needs_host_copy(image) ? bytes * host_buffers(options) : 0};
  }
  return need;
}

void Plan::allocate_images(const PlanOptions& options) {
  const std::unique_ptr<Queue> queue = device_.make_queue();
  for (int image = 0; image < std::ssize(images_); ++image) {
    ImageMemory& memory = images_[image];
    const bool on_device = needs_device_copy(image);
    const bool on_host = needs_host_copy(image);
    for (int lane = 0; lane < options.lanes; ++lane) {
      if (on_device) {
        memory.on_device.push_back(device_.allocate(memory.layout.bytes, Place::device));
        // Some drivers commit memory only on its first use.
        queue->fill_with_zeros(memory.on_device.back());
      }
      if (on_host && lane < host_buffers(options))
        memory.on_host.push_back(device_.allocate(memory.layout.bytes, Place::pinned_host));
    }
  }
  queue->finish();
}

Plan::ImageSet Plan::images_behind(const std::bitset<kMaxStages + 1>& outputs) const {
  ImageSet images;
  for (std::size_t output = 0; output < graph_.output_images.size(); ++output) {
    if (outputs[output]) images.set(graph_.output_images[output]);
  }
  return images;
}

// Those that lead to anything that is subscribed.
Plan::StepSet Plan::steps_for_subscribers(const Demand::Subscribed& subscribed) const {
  StepSet steps;
  ImageSet read = images_behind(subscribed.images);
  bool tables_are_read = subscribed.tables;
  for (std::size_t index = graph_.steps.size(); index-- > 0;) {
    const GraphStep& step = graph_.steps[index];
    steps[index] =
        (step.output != kNoImage && read[step.output]) || (step.table_count > 0 && tables_are_read);
    if (!steps[index]) continue;
    mark_read_images(step, read);
    tables_are_read |= step.operation->reads_tables();
  }
  return steps;
}

// Fills in work.wanted, from the last step back.
void Plan::choose_steps(LaneWork& work) const {
  const Demand& demand = work.demand;
  ImageSet fetched = images_behind(demand.images);
  for (const DeviceCopy& copy : demand.copies) fetched.set(graph_.output_images[copy.output]);
  ImageSet read;
  bool tables_are_read = demand.compute_all || demand.tables;
  const StepSet subscribed = steps_for_subscribers(demand.subscribed);
  for (std::size_t index = graph_.steps.size(); index-- > 0;) {
    const GraphStep& step = graph_.steps[index];
    // One that remembers earlier frames must not miss those that its readers skip.
    const bool must_run = subscribed[index] && step.operation->state_change() != StateChange::never;
    Wanted& wanted = work.wanted[index];
    wanted.tables = step.table_count > 0 && (tables_are_read || must_run);
    wanted.image = step.output != kNoImage && !step.is_fused() &&
                   (demand.compute_all || fetched[step.output] || read[step.output] ||
                    (must_run && !wanted.tables));
    if (!is_wanted(wanted)) continue;
    mark_read_images(step, read);
    tables_are_read |= step.operation->reads_tables();
  }
  prefer_fused_steps(graph_, fetched, work.wanted);
}

const Buffer* Plan::device_buffer(int image, const LaneWork& work) const {
  if (image == kNoImage) return nullptr;
  // The CPU computes an image where it is wanted, which saves copying it there.
  if (device_.is_host() && image != kSourceImage) {
    for (const DeviceCopy& copy : work.demand.copies) {
      if (graph_.output_images[copy.output] == image) return copy.to;
    }
  }
  const std::vector<Buffer>& copies = images_[image].on_device;
  return copies.empty() ? work.slot : &copies[work.lane];
}

RoutineCall Plan::call_for(std::size_t step, LaneWork& work) const {
  const int input = graph_.steps[step].input;
  std::array<const Buffer*, kMaxOperands> operands{};
  std::ranges::transform(graph_.steps[step].operands, operands.begin(),
                         [&](int image) { return device_buffer(image, work); });
  const std::size_t first_table = graph_.steps[step].first_table;
  const StageState* state = state_to_load(step, work);
  return {.lane = work.lane,
          .queue = *work.queue,
          .input = device_buffer(input, work),
          .output = device_buffer(graph_.steps[step].output, work),
          .wanted = work.wanted[step],
          .input_on_host = is_slot(input) && work.slot != nullptr ? work.slot->host : nullptr,
          .awaits_upload = is_host_slot(input) ? &work.awaits_upload : nullptr,
          .upload_time = work.is_timed ? &work.times.upload : nullptr,
          .operands = operands,
          .tables = work.tables.subspan(first_table, graph_.steps[step].table_count),
          .earlier_tables = work.tables.first(first_table),
          .memory_to_load = state != nullptr ? state->memory : std::string_view(),
          .keeps_memory = work.demand.states};
}

void Plan::start(LaneWork& work) const {
  choose_steps(work);
  work.awaits_upload = !device_.is_host();
  if (work.is_timed) work.times = {};
  compute(work);
  const auto computed = work.is_timed ? Clock::now() : Clock::time_point{};
  const bool downloads = fetch(work);
  work.queue->flush();
  if (work.is_timed && downloads) {
    work.queue->wait();
    work.times.download = Clock::now() - computed;
  }
}

// Returns whether anything goes to the host.
bool Plan::fetch(LaneWork& work) const {
  bool downloads = !work.defers_downloads && download_images(work);
  for (const DeviceCopy& copy : work.demand.copies) downloads |= fill(copy, work);
  return downloads;
}

void Plan::start_downloads(LaneWork& work) const {
  download_images(work);
  work.queue->flush();
}

// Returns whether there were any.
bool Plan::download_images(LaneWork& work) const {
  bool downloads = false;
  const ImageSet fetched = images_behind(work.demand.images);
  for (int image = 0; image < std::ssize(images_); ++image) {
    const ImageMemory& memory = images_[image];
    if (fetched[image] && !memory.on_host.empty()) {
      work.queue->download(*device_buffer(image, work), memory.host_buffer(work.lane).host);
      downloads = true;
    }
  }
  return downloads;
}

// Returns whether that is a download.
bool Plan::fill(const DeviceCopy& copy, LaneWork& work) const {
  const int image = graph_.output_images[copy.output];
  const Buffer& from = *device_buffer(image, work);
  const Buffer& to = *copy.to;
  assert(to.bytes == images_[image].layout.bytes);
  if (is_host_slot(image) && to.host != nullptr) {
    // The device can get on with the stages meanwhile.
    work.queue->flush();
    std::memcpy(to.host, work.slot->host, to.bytes);
  } else if (is_host_slot(image) && work.awaits_upload) {
    work.queue->upload(work.slot->host, to);
  } else if (to.host != nullptr && !device_.is_host()) {
    work.queue->download(from, to.host);
    return true;
  } else if (&from != &to) {
    work.queue->copy(from, to);
  }
  return false;
}

void Plan::compute(LaneWork& work) const {
  work.tables = tables_[work.lane];
  for (Table& table : work.tables) table.clear();
  work.collected_steps = 0;
  work.saved_states = 0;
  for (std::size_t step = 0; step < routines_.size(); ++step) {
    if (graph_.steps[step].derived != nullptr) continue;
    // Even if this frame skips the reader. Otherwise the next frame's tables could be collected
    // before this one's, and a tracker would see its frames out of order.
    if (graph_.steps[step].operation->reads_tables()) complete_tables_before(step, work);
    if (!is_wanted(work.wanted[step])) continue;
    exchange_state(step, StateChange::in_run, work);
    start_step(step, work);
  }
}

void Plan::start_step(std::size_t step, LaneWork& work) const {
  // A routine uploads only its input, and a step may read the source besides.
  const GraphStep& planned = graph_.steps[step];
  if (planned.input != kSourceImage && planned.reads(kSourceImage) && is_host_slot(kSourceImage) &&
      std::exchange(work.awaits_upload, false)) {
    work.queue->upload(work.slot->host, *device_buffer(kSourceImage, work));
  }
  if (!work.is_timed) return routines_[step]->start(call_for(step, work));
  const auto earlier_upload = work.times.upload;
  const auto began = Clock::now();
  routines_[step]->start(call_for(step, work));
  work.queue->finish();
  work.times.steps[step] = Clock::now() - began - (work.times.upload - earlier_upload);
}

const StageState* Plan::state_to_load(std::size_t step, const LaneWork& work) const {
  const auto given =
      std::ranges::find(work.states_to_load, graph_.steps[step].key.name, &StageState::stage);
  return given != work.states_to_load.end() ? &*given : nullptr;
}

// Just before the call in which the step moves on. Any earlier, and frames that are still in flight
// would be missing from its state.
void Plan::exchange_state(std::size_t step, StateChange coming, LaneWork& work) const {
  Operation& operation = *graph_.steps[step].operation;
  const StateChange change = operation.state_change();
  if (change == StateChange::never) return;
  const bool ends_in_run = device_.is_host() && graph_.steps[step].derived == nullptr;
  if (coming != (ends_in_run ? StateChange::in_run : change)) return;
  if (const StageState* given = state_to_load(step, work)) {
    operation.load_state(StateReader(given->values));
  }
  if (!work.demand.states) return;
  if (work.saved_states == work.states.size()) work.states.emplace_back();
  StageState& saved = work.states[work.saved_states++];
  saved.stage = graph_.steps[step].key.name;
  saved.values.clear();
  operation.save_state(saved.values);
  saved.fetch_memory = [routine = routines_[step].get(), &work](std::string& memory) {
    routine->fetch_memory(work.lane, *work.queue, memory);
  };
}

void Plan::complete_tables_before(std::size_t step, LaneWork& work) const {
  const auto pending = std::span(work.wanted).first(step).subspan(work.collected_steps);
  if (std::ranges::none_of(pending, &Wanted::tables)) return;
  work.queue->finish();
  collect_before(step, work);
}

void Plan::collect_step(std::size_t step, LaneWork& work) const {
  const RoutineCall call = call_for(step, work);
  DerivedOperation* derived = graph_.steps[step].derived;
  if (derived != nullptr) return derived->derive(call.earlier_tables, work.frame_time, call.tables);
  routines_[step]->collect(call);
  if (const std::optional<Transform>& plane_to_source = graph_.steps[step].plane_to_source) {
    for (Table& table : call.tables) fill_plane_columns(*plane_to_source, table);
  }
}

void Plan::collect_before(std::size_t step, LaneWork& work) const {
  while (work.collected_steps < step) {
    const std::size_t next = work.collected_steps++;
    if (!is_wanted(work.wanted[next])) continue;
    exchange_state(next, StateChange::in_collect, work);
    const auto began = work.is_timed ? Clock::now() : Clock::time_point{};
    collect_step(next, work);
    if (work.is_timed) work.times.steps[next] += Clock::now() - began;
  }
}

void Plan::finish(LaneWork& work) const {
  work.queue->wait();
  collect_before(routines_.size(), work);
  for (std::size_t output = 0; output < graph_.output_images.size(); ++output) {
    work.images[output] = {};
    if (!work.demand.images[output]) continue;
    const int image = graph_.output_images[output];
    const ImageMemory& memory = images_[image];
    const Buffer* buffer = is_slot(image) ? work.slot : device_buffer(image, work);
    if (!memory.on_host.empty()) buffer = &memory.host_buffer(work.lane);
    work.images[output] = memory.layout.view(buffer->host);
  }
}

bool Plan::runs_steps(const LaneWork& work) const {
  return std::ranges::any_of(std::span(work.wanted).first(routines_.size()), is_wanted);
}

void Plan::list_times(const LaneWork& work, std::vector<StepTime>& times) const {
  times.clear();
  if (work.times.upload.count() > 0) times.push_back({kUploadStep, work.times.upload});
  for (std::size_t step = 0; step < routines_.size(); ++step) {
    if (!is_wanted(work.wanted[step])) continue;
    times.push_back({graph_.steps[step].key.name, work.times.steps[step]});
  }
  if (work.times.download.count() > 0) times.push_back({kDownloadStep, work.times.download});
}

void Plan::mark_dirty(int lane) const {
  for (const auto& routine : routines_) routine->mark_dirty(lane);
}

}  // namespace fovea
