#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "kernels/fourier/fft_shape.hpp"
#include "pipeline/device.hpp"

namespace fovea {

// An FFT library's code and tables for one FftShape on one device. It holds none of a frame's data,
// so lanes and streams share it. Thread-safe.
class FftPlan {
 public:
  virtual ~FftPlan() = default;

  // How much device memory a transform needs beside its data; often none.
  virtual std::size_t work_bytes() const = 0;
  // Whether the driver may still compile or load its code.
  bool needs_warm_up() const { return is_cold_; }

  // Transforms on different queues may overlap, if each has its own `work`.
  void enqueue(Queue& queue, const Buffer& data, const Buffer& work) {
    const std::scoped_lock lock(mutex_);
    enqueue_alone(queue, data, work);
    is_cold_ = false;
  }

 private:
  virtual void enqueue_alone(Queue& queue, const Buffer& data, const Buffer& work) = 0;

  std::mutex mutex_;
  std::atomic<bool> is_cold_ = true;
};

// Makes one only if nobody holds one of that shape, as the old plan does when a slider moves.
std::shared_ptr<FftPlan> fft_plan(Device& device, FftShape shape);

}  // namespace fovea
