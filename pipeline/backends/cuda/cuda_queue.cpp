#include "pipeline/backends/cuda/cuda_queue.hpp"

#include <algorithm>
#include <utility>

namespace fovea::cuda {
namespace {

// Smaller uploads take less time than waking a thread.
constexpr std::size_t kLargeUploadBytes = 1 << 20;

int stream_priority(const Driver& api, Priority priority, int demotion) {
  int lowest = 0;
  int highest = 0;
  check(api.priority_range(&lowest, &highest), "list its priorities");
  if (priority == Priority::normal) return std::min((lowest + highest) / 2 + demotion, lowest);
  return priority == Priority::high ? std::min(highest + demotion, lowest) : lowest;
}

std::shared_ptr<StreamTag> make_stream(const std::shared_ptr<const ContextHold>& context,
                                       Priority priority, int demotion = 0) {
  const Driver& api = context->enter();
  Stream stream = nullptr;
  check(api.create_stream(&stream, kStreamNonBlocking, stream_priority(api, priority, demotion)),
        "create a stream");
  return own(context, stream, api.destroy_stream);
}

std::shared_ptr<EventTag> make_event(const std::shared_ptr<const ContextHold>& context,
                                     unsigned flags) {
  const Driver& api = context->enter();
  Event event = nullptr;
  check(api.create_event(&event, flags | kEventDisableTiming), "create an event");
  return own(context, event, api.destroy_event);
}

}  // namespace

ContextHold::ContextHold(Ordinal device) : device_(device) {
  check(driver().retain_primary_context(&context_, device), "create a context");
}

ContextHold::~ContextHold() { driver().release_primary_context(device_); }

const Driver& ContextHold::enter() const {
  // If this fails, so does the call that follows, which reports it.
  driver().set_context(context_);
  return driver();
}

SharedUploads::SharedUploads(const std::shared_ptr<const ContextHold>& context)
    : stream(make_stream(context, Priority::normal)) {}

CudaQueue::CudaQueue(std::shared_ptr<const ContextHold> context, const Urgency& urgency,
                     std::shared_ptr<SharedUploads> uploads, int demotion)
    : context_(std::move(context)),
      uploads_(urgency.priority == Priority::high ? nullptr : std::move(uploads)),
      stream_(make_stream(context_, urgency.priority, demotion)),
      flushed_(make_event(context_, kEventBlockingSync)),
      handover_(make_event(context_, 0)),
      priority_(urgency.priority),
      waiting_(urgency.waiting) {}

CudaQueue::~CudaQueue() { leave_link(); }

const Driver& CudaQueue::begin_work() {
  has_new_work_ = true;
  return context_->enter();
}

void CudaQueue::continue_after(CudaQueue& other) {
  const Driver& api = begin_work();
  check(api.record_event(handover_.get(), other.stream()), "record an event");
  check(api.stream_wait_for_event(stream(), handover_.get(), 0), "wait for an event");
}

void CudaQueue::upload(const std::byte* from, const Buffer& to) {
  // Another stream cannot take an upload that has to follow earlier work.
  const bool is_idle = !has_new_work_ && !pending_ && !loads_link_;
  if (uploads_ && is_idle && to.bytes >= kLargeUploadBytes) {
    loads_link_ = true;
    if (uploads_->load.add_frame(Clock::now())) return upload_in_turn(from, to);
  }
  check(begin_work().upload(to.handle, from, to.bytes, stream()), "upload");
}

// The host waits, so that no kernel has to. Many threads are here at once, so they sleep.
void CudaQueue::upload_in_turn(const std::byte* from, const Buffer& to) {
  const Driver& api = context_->enter();
  check(api.upload(to.handle, from, to.bytes, uploads_->stream.get()), "upload");
  check(api.record_event(flushed_.get(), uploads_->stream.get()), "record an event");
  wait_for_event(spin_for_device(waiting_ == Waiting::spin ? waiting_ : Waiting::sleep));
}

void CudaQueue::leave_link() {
  if (std::exchange(loads_link_, false)) uploads_->load.remove_frame();
}

void CudaQueue::download(const Buffer& from, std::byte* to) {
  check(begin_work().download(to, from.handle, from.bytes, stream()), "download");
}

void CudaQueue::copy(const Buffer& from, const Buffer& to) {
  check(begin_work().copy(to.handle, from.handle, to.bytes, stream()), "copy on the device");
}

void CudaQueue::fill_with_zeros(const Buffer& buffer) {
  check(begin_work().fill(buffer.handle, 0, buffer.bytes, stream()), "clear memory");
}

void CudaQueue::flush() {
  if (!std::exchange(has_new_work_, false)) return;
  check(context_->enter().record_event(flushed_.get(), stream()), "record an event");
  pending_ = true;
}

bool CudaQueue::done() noexcept {
  return !pending_ || context_->enter().query_event(flushed_.get()) != kNotReady;
}

void CudaQueue::wait() {
  std::chrono::microseconds spin = spin_for_device(waiting_);
  if (waiting_ == Waiting::brief_spin) spin = std::max(spin, std::exchange(extended_spin_, {}));
  if (std::exchange(pending_, false)) wait_for_event(spin);
  leave_link();
}

void CudaQueue::wait_for_event(std::chrono::microseconds longest_spin) const {
  const Driver& api = context_->enter();
  Status status = kNotReady;
  spin_until(longest_spin, [&] {
    status = api.query_event(flushed_.get());
    return status != kNotReady;
  });
  check(status == kNotReady ? api.wait_for_event(flushed_.get()) : status, "finish its work");
}

}  // namespace fovea::cuda
