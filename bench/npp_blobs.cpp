#include <algorithm>
#include <cstdint>

#include "bench/blobs_bench.hpp"
#include "bench/npp_function.hpp"

namespace fovea::bench {

std::vector<BlobsPeer> npp_blobs_peers(const ImageLayout& mask, Device& device, Queue& queue) {
  constexpr int kEightConnected = 0;      // nppiNormInf
  constexpr std::size_t kInfoBytes = 36;  // NppiCompressedMarkerLabelsInfo
  const npp::Function label("nppif", "nppiLabelMarkersUF_8u32u_C1R", device, queue);
  const npp::Function compress("nppif", "nppiCompressMarkerLabelsUF_32u_C1IR", device, queue);
  const npp::Function measure("nppif", "nppiCompressedMarkerLabelsUFInfo_32u_C1R", device, queue);
  const npp::Pair size = npp::size_of(mask);
  const int pixels = size.x * size.y;
  const int step = size.x * static_cast<int>(sizeof(std::uint32_t));

  // These two take no stream.
  const auto library = SharedLibrary::open(cuda::toolkit_library_paths("nppif"));
  int (*label_need)(npp::Pair, int*) = nullptr;
  int (*compress_need)(int, int*) = nullptr;
  library->bind(label_need, "nppiLabelMarkersUFGetBufferSize_32u_C1R");
  library->bind(compress_need, "nppiCompressMarkerLabelsGetBufferSize_32u_C1R");
  int label_bytes = 0;
  int compress_bytes = 0;
  label_need(size, &label_bytes);
  compress_need(pixels, &compress_bytes);
  const Buffer scratch = device.allocate(std::max(label_bytes, compress_bytes), Place::device);
  const Buffer labels = device.allocate(pixels * sizeof(std::uint32_t), Place::device);
  const Buffer list = device.allocate(pixels / 2 * kInfoBytes, Place::device);
  const Buffer list_on_host = device.allocate(list.bytes, Place::pinned_host);
  // Its header calls these optional without contours, but it fails without them.
  const auto words = [&](Place place) { return device.allocate(pixels / 2 * sizeof(int), place); };
  const Buffer totals = words(Place::pinned_host);
  const Buffer counts = words(Place::device);
  const Buffer counts_on_host = words(Place::pinned_host);
  const Buffer starts = words(Place::device);
  const Buffer starts_on_host = words(Place::pinned_host);

  const auto label_all = [=, &queue](const Buffer& in) -> std::size_t {
    int count = 0;
    label(in.handle, npp::step_of(mask), labels.handle, step, size, kEightConnected,
          scratch.handle);
    compress(labels.handle, step, size, pixels, &count, scratch.handle);
    queue.finish();
    return count;
  };
  const auto measure_all = [=, &queue](const Buffer& in) {
    const std::size_t count = label_all(in);
    constexpr void* kNoContours = nullptr;
    measure(labels.handle, step, size, static_cast<unsigned>(count), list.handle, kNoContours, 0,
            kNoContours, 0, totals.host, counts.handle, counts_on_host.host, starts.handle,
            starts_on_host.host);
    Buffer rows = list;
    rows.bytes = (count + 1) * kInfoBytes;
    queue.download(rows, list_on_host.host);
    queue.finish();
    return count;
  };
  return {{"nppiLabelMarkersUF + Compress", label_all},
          {"nppiLabelMarkersUF + Compress + Info", measure_all}};
}

}  // namespace fovea::bench
