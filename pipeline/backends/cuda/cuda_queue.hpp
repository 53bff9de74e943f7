#pragma once

#include <memory>

#include "pipeline/backends/cuda/cuda_driver.hpp"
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

class CudaQueue final : public Queue {
 public:
  CudaQueue(std::shared_ptr<const ContextHold> context, const Urgency& urgency);

  Stream stream() const { return stream_.get(); }
  // For enqueuing work on stream().
  const Driver& begin_work();

  void upload(const std::byte* from, const Buffer& to) override;
  void download(const Buffer& from, std::byte* to) override;
  void copy(const Buffer& from, const Buffer& to) override;
  void fill_with_zeros(const Buffer& buffer) override;
  void flush() override;
  bool done() noexcept override;
  void wait() override;

 private:
  std::shared_ptr<const ContextHold> context_;
  std::shared_ptr<StreamTag> stream_;
  std::shared_ptr<EventTag> flushed_;
  std::chrono::microseconds longest_spin_;
  bool has_new_work_ = false;
  bool pending_ = false;  // Whether a flush has not been waited for.
};

}  // namespace fovea::cuda
