#include "pipeline/backends/gpu/nv12_splitter.hpp"

#include <array>
#include <cassert>

namespace fovea {
namespace {

constexpr std::array<int, 2> kThreads{32, 8};
constexpr int kThreadBytes = 8;

// split_nv12.cl declares the same struct.
struct GpuPlane {
  std::int32_t offset;
  std::int32_t stride;
};

GpuPlane plane_of(const ImageLayout& layout, int plane) {
  return {static_cast<int>(layout.offset[plane]), static_cast<int>(layout.stride[plane])};
}

template <typename... Values>
void launch(GpuKernel& kernel, Queue& queue, const GpuLaunch& shape, const Values&... values) {
  const std::array<GpuKernel::Argument, sizeof...(Values)> arguments{
      std::as_bytes(std::span(&values, 1))...};
  kernel.launch(queue, shape, arguments);
}

}  // namespace

Nv12Splitter::Nv12Splitter(GpuDevice& device)
    : kernel_(device.module({{"media/split_nv12.cl"}}).kernel("split_nv12")) {}

void Nv12Splitter::enqueue(Queue& queue, const DevicePlane& luma, const DevicePlane& chroma,
                           const ImageLayout& layout, const Buffer& to) {
  const ImageSpec& spec = layout.spec;
  assert(spec.format == PixelFormat::i420 && to.bytes == layout.bytes);
  const GpuLaunch shape{.groups = {divide_up(spec.width, kThreadBytes * kThreads[0]),
                                   divide_up(spec.rows(0) + spec.rows(1), kThreads[1]), 1},
                        .threads = kThreads};
  launch(*kernel_, queue, shape, luma.handle, GpuPlane{luma.offset, luma.stride}, chroma.handle,
         GpuPlane{chroma.offset, chroma.stride}, to.handle, plane_of(layout, 0),
         plane_of(layout, 1), plane_of(layout, 2), spec.width, spec.height);
}

}  // namespace fovea
