// NPP is loaded at run time and declared here by its ABI, so the benchmark builds without it.
#pragma once

#include <bit>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "bench/peer.hpp"
#include "pipeline/backends/cuda/cuda_queue.hpp"
#include "pipeline/backends/cuda/nvrtc.hpp"

namespace fovea::bench::npp {

constexpr int kBorderReplicate = 2;

// NppiSize and NppiPoint.
struct Pair {
  int x = 0;
  int y = 0;
};

struct StreamContext {
  cuda::Stream stream = nullptr;
  int device = 0;
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int threads_per_block = 0;
  std::size_t shared_bytes_per_block = 0;
  int capability_major = 0;
  int capability_minor = 0;
  unsigned stream_flags = cuda::kStreamNonBlocking;
  int reserved = 0;
};

// One of NPP's functions. The types of a call's arguments must be those of its declaration.
class Function {
 public:
  Function(const std::string& library_name, const std::string& name, Device& device, Queue& queue)
      : name_(name), queue_(&dynamic_cast<cuda::CudaQueue&>(queue)) {
    const auto core = SharedLibrary::open(cuda::toolkit_library_paths("nppc"));
    const auto library = SharedLibrary::open(cuda::toolkit_library_paths(library_name));
    if (!core || !library) throw Error("NPP (lib{}.so) is not installed", library_name);
    library->bind(address_, (name + "_Ctx").c_str());

    const int ordinal = device.description().index;
    context_ = {queue_->stream(),
                ordinal,
                cuda::attribute(ordinal, cuda::kMultiprocessorCount),
                cuda::attribute(ordinal, cuda::kThreadsPerMultiprocessor),
                cuda::attribute(ordinal, cuda::kThreadsPerBlock),
                static_cast<std::size_t>(cuda::attribute(ordinal, cuda::kSharedBytesPerBlock)),
                cuda::attribute(ordinal, cuda::kCapabilityMajor),
                cuda::attribute(ordinal, cuda::kCapabilityMinor)};
  }

  const std::string& name() const { return name_; }

  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    queue_->begin_work();
    const int status =
        std::bit_cast<int (*)(Arguments..., StreamContext)>(address_)(arguments..., context_);
    if (status < 0) throw Error("{} failed with status {}", name_, status);
  }

 private:
  std::string name_;
  cuda::CudaQueue* queue_;
  void (*address_)() = nullptr;
  StreamContext context_;
};

inline Pair size_of(const ImageLayout& layout) { return {layout.spec.width, layout.spec.height}; }

inline int step_of(const ImageLayout& layout, int plane = 0) {
  return static_cast<int>(layout.stride[plane]);
}

// The buffer between the two is the same for every frame, so the cache may serve it.
inline Peer one_after_another(const Peer& first, const ImageLayout& between, const Peer& second,
                              Device& device) {
  const Buffer buffer = device.allocate(between.bytes, Place::device);
  return {first.name + " + " + second.name, [=](const Buffer& in, const Buffer& out) {
            first.run(in, buffer);
            second.run(buffer, out);
          }};
}

// "8u_C1R"
inline std::string type_suffix(PixelFormat format) {
  const int bytes = info(format).sample_bytes;
  return fmt::format("{}{}_C{}R", 8 * bytes, bytes == 4 ? 'f' : 'u', info(format).channels);
}

template <typename T>
Buffer filled_buffer(const std::vector<T>& items, Device& device, Queue& queue) {
  Buffer buffer = device.allocate(items.size() * sizeof(T), Place::device);
  queue.upload(std::as_bytes(std::span(items)).data(), buffer);
  queue.finish();
  return buffer;
}

std::vector<Peer> morphologies(const PeerJob& job, Device& device, Queue& queue);
std::vector<Peer> medians(const PeerJob& job, Device& device, Queue& queue);
std::vector<Peer> range_masks(const PeerJob& job, Device& device, Queue& queue);
Peer statistics(const PeerJob& job, Device& device, Queue& queue);

}  // namespace fovea::bench::npp
