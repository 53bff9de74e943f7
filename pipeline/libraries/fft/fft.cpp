#include <fmt/core.h>

#include "pipeline/libraries/fft/cufft.hpp"
#include "pipeline/libraries/fft/vkfft.hpp"
#include "pipeline/libraries/library.hpp"

namespace fovea {
namespace {

class FftRoutine final : public LibraryRoutine {
 public:
  FftRoutine(FftShape shape, Device& device, const LaneBuffers& buffers)
      : plan_(shape.length > 1 ? fft_plan(device, shape) : nullptr),
        buffers_(buffers),
        work_(buffers.size()) {
    if (!plan_ || plan_->work_bytes() == 0) return;
    device.require({.device_bytes = plan_->work_bytes() * work_.size()},
                   "a Fourier transform of this size");
    for (Buffer& work : work_) work = device.allocate(plan_->work_bytes(), Place::device);
  }

  bool needs_warm_up() const override { return plan_ && plan_->needs_warm_up(); }

  void enqueue(int lane, Queue& queue) override {
    if (plan_) plan_->enqueue(queue, buffers_[lane][0], work_[lane]);
  }

 private:
  std::shared_ptr<FftPlan> plan_;  // Null for a length of 1, whose transform changes nothing.
  LaneBuffers buffers_;
  std::vector<Buffer> work_;  // By lane; may be empty.
};

}  // namespace

std::shared_ptr<FftPlan> fft_plan(Device& device, FftShape shape) {
  return device.shared().get<FftPlan>(fmt::format("fft {} {}", shape.length, shape.rows), [&] {
    const NativeDevice native = device.native();
    if (native.cuda) return cuda::make_cufft_plan(native.cuda, shape);
    return opencl::make_vkfft_plan(static_cast<cl_context>(native.opencl_context),
                                   static_cast<cl_device_id>(native.opencl_device), shape);
  });
}

std::unique_ptr<LibraryRoutine> prepare_fft(const std::any& settings, Device& device,
                                            const LaneBuffers& buffers) {
  return std::make_unique<FftRoutine>(std::any_cast<FftShape>(settings), device, buffers);
}

}  // namespace fovea
