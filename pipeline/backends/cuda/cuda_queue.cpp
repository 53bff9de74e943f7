#include "pipeline/backends/cuda/cuda_queue.hpp"

#include <utility>

namespace fovea::cuda {
namespace {

int stream_priority(const Driver& api, Priority priority) {
  int lowest = 0;
  int highest = 0;
  check(api.priority_range(&lowest, &highest), "list its priorities");
  if (priority == Priority::normal) return (lowest + highest) / 2;
  return priority == Priority::high ? highest : lowest;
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

CudaQueue::CudaQueue(std::shared_ptr<const ContextHold> context, const Urgency& urgency)
    : context_(std::move(context)), longest_spin_(spin_for_device(urgency.waiting)) {
  const Driver& api = context_->enter();
  Stream stream = nullptr;
  check(api.create_stream(&stream, kStreamNonBlocking, stream_priority(api, urgency.priority)),
        "create a stream");
  stream_ = own(context_, stream, api.destroy_stream);
  Event event = nullptr;
  check(api.create_event(&event, kEventBlockingSync | kEventDisableTiming), "create an event");
  flushed_ = own(context_, event, api.destroy_event);
}

const Driver& CudaQueue::begin_work() {
  has_new_work_ = true;
  return context_->enter();
}

void CudaQueue::upload(const std::byte* from, const Buffer& to) {
  check(begin_work().upload(to.handle, from, to.bytes, stream()), "upload");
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
  if (!std::exchange(pending_, false)) return;
  const Driver& api = context_->enter();
  Status status = kNotReady;
  spin_until(longest_spin_, [&] {
    status = api.query_event(flushed_.get());
    return status != kNotReady;
  });
  check(status == kNotReady ? api.wait_for_event(flushed_.get()) : status, "finish its work");
}

}  // namespace fovea::cuda
