#include "pipeline/backends/opencl/opencl_queue.hpp"

#include <bit>
#include <utility>

namespace fovea::opencl {
namespace {

cl_mem memory_of(const Buffer& buffer) { return std::bit_cast<cl_mem>(buffer.handle); }

}  // namespace

OpenClQueue::OpenClQueue(cl_context context, cl_device_id device) {
  cl_int status = CL_SUCCESS;
  queue_.reset(api().clCreateCommandQueue(context, device, 0, &status));
  check(status, "create a queue");
}

// After a failure, work may still be under way that refers to host memory.
OpenClQueue::~OpenClQueue() { api().clFinish(queue_.get()); }

cl_command_queue OpenClQueue::begin_work() {
  has_new_work_ = true;
  return queue_.get();
}

void OpenClQueue::upload(const std::byte* from, const Buffer& to) {
  check(api().clEnqueueWriteBuffer(begin_work(), memory_of(to), CL_FALSE, 0, to.bytes, from, 0,
                                   nullptr, nullptr),
        "upload");
}

void OpenClQueue::download(const Buffer& from, std::byte* to) {
  check(api().clEnqueueReadBuffer(begin_work(), memory_of(from), CL_FALSE, 0, from.bytes, to, 0,
                                  nullptr, nullptr),
        "download");
}

void OpenClQueue::copy(const Buffer& from, const Buffer& to) {
  check(api().clEnqueueCopyBuffer(begin_work(), memory_of(from), memory_of(to), 0, 0, to.bytes, 0,
                                  nullptr, nullptr),
        "copy on the device");
}

void OpenClQueue::fill_with_zeros(const Buffer& buffer) {
  const cl_uint zero = 0;
  const std::size_t pattern_bytes = buffer.bytes % sizeof zero == 0 ? sizeof zero : 1;
  check(api().clEnqueueFillBuffer(begin_work(), memory_of(buffer), &zero, pattern_bytes, 0,
                                  buffer.bytes, 0, nullptr, nullptr),
        "clear memory");
}

void OpenClQueue::flush() {
  if (!std::exchange(has_new_work_, false)) return;
  cl_event marker = nullptr;
  check(api().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker), "mark its queue");
  flushed_.reset(marker);
  check(api().clFlush(queue_.get()), "send off its work");
}

bool OpenClQueue::done() noexcept {
  cl_int state = CL_COMPLETE;
  if (flushed_) {
    api().clGetEventInfo(flushed_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                         nullptr);
  }
  return state <= CL_COMPLETE;
}

void OpenClQueue::wait() {
  if (!flushed_) return;
  const Owned<cl_event> marker = std::move(flushed_);
  cl_event handle = marker.get();
  check(api().clWaitForEvents(1, &handle), "finish its work");
}

}  // namespace fovea::opencl
