#pragma once

#include <cstdint>
#include <memory>

#include "pipeline/backends/gpu/gpu_device.hpp"

namespace fovea {

// One plane of a picture that a decoder holds in a device's memory.
struct DevicePlane {
  std::uintptr_t handle = 0;  // As in Buffer.
  int offset = 0;             // In bytes, with no alignment.
  int stride = 0;
};

// Brings a hardware decoder's NV12 into the I420 that software decoders give, so that nothing
// further on can tell them apart. One thread at a time may use it.
class Nv12Splitter {
 public:
  // Compiles.
  explicit Nv12Splitter(GpuDevice& device);

  // The picture has the size of `layout`, which is that of the padded I420 image in `to`.
  void enqueue(Queue& queue, const DevicePlane& luma, const DevicePlane& chroma,
               const ImageLayout& layout, const Buffer& to);

 private:
  std::unique_ptr<GpuKernel> kernel_;
};

}  // namespace fovea
