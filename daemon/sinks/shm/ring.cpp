#include "daemon/sinks/shm/ring.hpp"

#include <algorithm>

namespace fovea::sharing {
namespace {

using State = RingReader::State;

// As many as a stream has lanes.
constexpr std::size_t kFramesInFlight = 3;

bool is_free(const SlotRef& slot) { return slot.use_count() == 1; }

bool is_reading(const RingReader* reader) { return reader->state == State::reading; }

}  // namespace

bool Ring::is_read() const { return std::ranges::any_of(readers_, is_reading); }

int Ring::used_slot_count() const {
  return slot_count() - static_cast<int>(std::ranges::count_if(slots_, is_free) +
                                         std::ranges::count_if(retired_, is_free));
}

// Each backlog ends at the newest frame, so the longest holds all the others.
std::size_t Ring::capacity() const {
  if (readers_.empty()) return 0;
  std::size_t held = 0;
  std::size_t waiting = 0;
  for (const RingReader* reader : readers_) {
    held += reader->hold;
    waiting = std::max(waiting, reader->backlog);
  }
  return kFramesInFlight + waiting + held;
}

void Ring::join(RingReader& reader) {
  reader.ring = this;
  reader.waiting.reserve(reader.backlog + 1);
  reader.held.reserve(reader.hold);
  readers_.push_back(&reader);
}

void Ring::leave(RingReader& reader) {
  take_slots_back(reader);
  std::erase(readers_, &reader);
  reader.ring = nullptr;
}

void Ring::reject(RingReader& reader, std::string_view reason) {
  reader.peer.reject(reason);
  leave(reader);
}

// The reader may still be looking at those that it holds, so others take their place.
void Ring::take_slots_back(RingReader& reader) {
  reader.waiting.clear();
  for (RingReader::Held& held : reader.held) {
    if (held.slot) retire(std::move(held.slot));
  }
}

void Ring::retire(SlotRef slot) {
  if (std::erase(slots_, slot) > 0) retired_.push_back(std::move(slot));
}

void Ring::take_surplus(std::vector<SlotRef>& surplus) {
  for (std::size_t index = slots_.size(); index-- > 0 && slots_.size() > capacity();) {
    if (is_free(slots_[index])) retire(slots_[index]);
  }
  for (SlotRef& slot : retired_) {
    if (!is_free(slot)) continue;
    for (RingReader* reader : readers_) reader->peer.forget(slot->memory.file);
    surplus.push_back(std::move(slot));
  }
  std::erase(retired_, nullptr);
}

void Ring::ask(RingReader& reader) {
  reader.asks = true;
  reader.behind_since.reset();
  if (reader.state == State::stalled) reader.state = State::reading;
  deliver(reader);
}

bool Ring::release(RingReader& reader, std::uint64_t slot) {
  return std::erase_if(reader.held, [&](const auto& held) { return held.id == slot; }) > 0;
}

bool Ring::follow(const PlanInfo& plan) {
  const auto output = std::ranges::find(plan.outputs, stage_, &OutputInfo::name);
  if (output == plan.outputs.end()) {
    while (!readers_.empty() && !plan.outputs.empty()) {
      reject(*readers_.back(), fmt::format("the stream no longer has a stage '{}'", stage_));
    }
    return false;
  }
  output_ = output - plan.outputs.begin();
  if (layout_ && layout_->spec == output->spec) return false;
  layout_ = ImageLayout::padded(output->spec);
  while (!slots_.empty()) retire(slots_.back());
  return true;
}

void Ring::add_demand(const FrameInfo& frame, Demand& demand) {
  if (!is_read()) return;
  const bool with_result = std::ranges::any_of(
      readers_, [](const RingReader* reader) { return is_reading(reader) && reader->with_result; });
  demand.subscribed.tables |= with_result;
  demand.subscribed.images.set(output_);
  const auto slot = std::ranges::find_if(slots_, is_free);
  if (slot == slots_.end()) return;
  demand.tables |= with_result;
  demand.copies.push_back({output_, &(*slot)->memory.buffer});
  deliveries_.push_back({&frame, *slot, output_, with_result});
}

const Ring::Delivery* Ring::delivery_of(const FrameInfo& frame) const {
  const auto found = std::ranges::find(deliveries_, &frame, &Delivery::frame);
  return found != deliveries_.end() ? &*found : nullptr;
}

bool Ring::needs_result(const FrameInfo& frame) const {
  const Delivery* delivery = delivery_of(frame);
  return delivery != nullptr && delivery->with_result;
}

void Ring::publish(const FrameResult& frame, std::string_view result) {
  const Delivery* delivery = delivery_of(frame.frame);
  if (delivery == nullptr) return skip();
  RingSlot& slot = *delivery->slot;
  slot.facts = {.frame_id = frame.frame.id,
                .capture_time_ns = frame.frame.capture_time_ns,
                .ready_time_ns = frame.frame.ready_time_ns,
                .publish_time_ns = now_ns(),
                .revision = frame.plan.revision,
                .transform = frame.plan.outputs[delivery->output].to_source.m};
  slot.has_lens = frame.plan.outputs[delivery->output].to_source.lens.has_value();
  slot.result = result;
  for (RingReader* reader : readers_) {
    if (is_reading(reader) && (delivery->with_result || !reader->with_result)) {
      offer(*reader, delivery->slot);
    } else {
      miss(*reader, 1);
    }
  }
}

void Ring::finish(const FrameInfo& frame) {
  std::erase_if(deliveries_, [&](const Delivery& delivery) { return delivery.frame == &frame; });
}

void Ring::skip() {
  for (RingReader* reader : readers_) miss(*reader, 1);
}

void Ring::offer(RingReader& reader, const SlotRef& slot) {
  reader.has_begun = true;
  reader.waiting.push_back(slot);
  deliver(reader);
  if (reader.waiting.size() <= reader.backlog) return;
  reader.waiting.erase(reader.waiting.begin());
  miss(reader, 1);
  const Clock::time_point now = Clock::now();
  if (!reader.behind_since) reader.behind_since = now;
  if (now - *reader.behind_since >= stall_time_) stall(reader);
}

void Ring::deliver(RingReader& reader) {
  if (!reader.asks || reader.waiting.empty()) return;
  reader.asks = false;
  SlotRef slot = std::move(reader.waiting.front());
  reader.waiting.erase(reader.waiting.begin());
  wire::Message message{.kind = wire::Kind::frame, .facts = slot->facts};
  if (slot->has_lens) message.flags |= wire::kHasLens;
  message.facts.missed = reader.missed;
  std::string_view result = reader.with_result ? slot->result : std::string_view();
  if (result.size() > wire::kMaxTailBytes) {
    message.flags |= wire::kResultTooLarge;
    result = {};
  }
  reader.peer.send_slot(message, slot->layout, slot->memory.file, result);
  const std::uint64_t id = slot->memory.file.id;
  reader.held.push_back({id, std::move(slot)});
  ++counters_.delivered;
}

void Ring::miss(RingReader& reader, std::uint64_t frames) {
  if (!reader.has_begun) return;
  reader.missed += frames;
  counters_.missed += frames;
}

void Ring::stall(RingReader& reader) {
  reader.state = State::stalled;
  ++counters_.stalls;
  miss(reader, reader.waiting.size());
  take_slots_back(reader);
}

}  // namespace fovea::sharing
