#pragma once

#include <chrono>
#include <memory>

#include "pipeline/backends/cuda/cuda_driver.hpp"
#include "pipeline/backends/cuda/link_load.hpp"
#include "pipeline/device.hpp"

namespace fovea::cuda {

// A hold on a GPU's primary context. Everything made in the context shares it. Thread-safe.
class ContextHold {
 public:
  explicit ContextHold(Ordinal device);
  ~ContextHold();
  ContextHold(const ContextHold&) = delete;
  ContextHold& operator=(const ContextHold&) = delete;

  // The driver, with this context current on the calling thread.
  const Driver& enter() const;
  Context handle() const { return context_; }

 private:
  Ordinal device_;
  Context context_ = nullptr;
};

// Owns a handle of the context, and destroys it with one of the driver's functions.
template <typename Handle>
std::shared_ptr<std::remove_pointer_t<Handle>> own(std::shared_ptr<const ContextHold> context,
                                                   Handle handle, Status (*destroy)(Handle)) {
  return {handle, [context = std::move(context), destroy](Handle owned) {
            context->enter();
            destroy(owned);
          }};
}

// Where a device's queues send large uploads while its link is busy. Thread-safe.
//
// With many frames enqueued at once, each an upload with kernels that wait for it, the device takes
// them in no fair order and the link carries a tenth less. Near its limit the backlog then feeds
// itself. One stream that has nothing but uploads keeps both the order and the full rate.
struct SharedUploads {
  explicit SharedUploads(const std::shared_ptr<const ContextHold>& context);

  const std::shared_ptr<StreamTag> stream;
  LinkLoad load;
};

class CudaQueue final : public Queue {
 public:
  // CUDA has more priorities than a config. `demotion` goes that many below the urgency's.
  CudaQueue(std::shared_ptr<const ContextHold> context, const Urgency& urgency,
            std::shared_ptr<SharedUploads> uploads = nullptr, int demotion = 0);
  ~CudaQueue() override;

  Stream stream() const { return stream_.get(); }
  Priority priority() const { return priority_; }
  // For enqueuing work on stream().
  const Driver& begin_work();
  // Later work on this queue starts after all that `other` holds now. The host does not wait.
  void continue_after(CudaQueue& other);
  // For work that takes longer than a brief spin: the next wait() spins for up to this long.
  void extend_brief_spin(std::chrono::microseconds longest) { extended_spin_ = longest; }

  void upload(const std::byte* from, const Buffer& to) override;
  void download(const Buffer& from, std::byte* to) override;
  void copy(const Buffer& from, const Buffer& to) override;
  void fill_with_zeros(const Buffer& buffer) override;
  void flush() override;
  bool done() noexcept override;
  void wait() override;

 private:
  void upload_in_turn(const std::byte* from, const Buffer& to);
  void wait_for_event(std::chrono::microseconds longest_spin) const;
  void leave_link();

  std::shared_ptr<const ContextHold> context_;
  std::shared_ptr<SharedUploads> uploads_;  // Null if it never takes turns.
  std::shared_ptr<StreamTag> stream_;
  std::shared_ptr<EventTag> flushed_;
  std::shared_ptr<EventTag> handover_;  // For continue_after().
  Priority priority_;
  Waiting waiting_;
  std::chrono::microseconds extended_spin_{};
  bool has_new_work_ = false;
  bool pending_ = false;     // Whether a flush has not been waited for.
  bool loads_link_ = false;  // Whether `uploads_` counts its frame.
};

}  // namespace fovea::cuda
