#include <array>

#include "bench/npp_function.hpp"
#include "bench/warp_cases.hpp"

namespace fovea::bench::npp {
namespace {

constexpr int kMask3x3 = 200;
constexpr int kMask5x5 = 201;
constexpr int kNormL2 = 2;

Peer to_yuv420(const PeerJob& job, Device& device, Queue& queue) {
  const bool planar = job.task == Task::to_i420;
  const Function convert(
      "nppicc", planar ? "nppiRGBToYCbCr420_8u_C3P3R" : "nppiRGBToNV12_8u_ColorTwist32f_C3P2R",
      device, queue);
  return {convert.name(), [=](const Buffer& in, const Buffer& out) {
            static constexpr std::array kBt601{0.257F,  0.504F,  0.098F,  16.F,   //
                                               -0.148F, -0.291F, 0.439F,  128.F,  //
                                               0.439F,  -0.368F, -0.071F, 128.F};
            const auto& offset = job.output.offset;
            std::array planes{out.handle, out.handle + offset[1], out.handle + offset[2]};
            std::array steps{step_of(job.output), step_of(job.output, 1), step_of(job.output, 2)};
            if (planar) {
              convert(in.handle, step_of(job.input), planes.data(), steps.data(),
                      size_of(job.input));
            } else {
              convert(in.handle, step_of(job.input), planes.data(), steps.data(),
                      size_of(job.input), kBt601.data());
            }
          }};
}

// From floats to floats, or from 8 bits to 16-bit integers.
Peer sobel_magnitude(const ImageLayout& input, const ImageLayout& output, Device& device,
                     Queue& queue) {
  const char* types = input.spec.format == PixelFormat::float32 ? "32f" : "8u16s";
  const Function sobel("nppif", fmt::format("nppiGradientVectorSobelBorder_{}_C1R", types), device,
                       queue);
  return {sobel.name(), [=](const Buffer& in, const Buffer& out) {
            constexpr std::uintptr_t kNotWanted = 0;
            sobel(in.handle, step_of(input), size_of(input), Pair{}, kNotWanted, 0, kNotWanted, 0,
                  out.handle, step_of(output), kNotWanted, 0, size_of(input), kMask3x3, kNormL2,
                  kBorderReplicate);
          }};
}

std::vector<Peer> filters(const PeerJob& job, Device& device, Queue& queue) {
  const int count = static_cast<int>(job.taps.size());
  const Buffer taps = filled_buffer(job.taps, device, queue);

  const bool is_float = job.input.spec.format == PixelFormat::float32;
  const std::string types = type_suffix(job.input.spec.format);
  const Pair size = size_of(job.input);
  const int step = step_of(job.input);
  const Function gauss("nppif", "nppiFilterGaussAdvancedBorder_" + types, device, queue);
  std::vector<Peer> peers{{gauss.name(), [=](const Buffer& in, const Buffer& out) {
                             gauss(in.handle, step, size, Pair{}, out.handle, step, size, count,
                                   taps.handle, kBorderReplicate);
                           }}};

  const auto pass = [&](const char* direction) -> Peer {
    const Function filter(
        "nppif", fmt::format("nppiFilter{}Border{}_{}", direction, is_float ? "" : "32f", types),
        device, queue);
    return {filter.name(), [=](const Buffer& in, const Buffer& out) {
              filter(in.handle, step, size, Pair{}, out.handle, step, size, taps.handle, count,
                     count / 2, kBorderReplicate);
            }};
  };
  peers.push_back(one_after_another(pass("Row"), job.input, pass("Column"), device));
  return peers;
}

// Every blur with each of the two ways to a magnitude in floats.
std::vector<Peer> chains(const PeerJob& job, Device& device, Queue& queue) {
  const Pair size = size_of(job.input);
  const ImageLayout bytes = ImageLayout::padded({PixelFormat::gray8, size.x, size.y});
  const ImageLayout shorts = ImageLayout::padded({PixelFormat::gray16, size.x, size.y});
  const ImageLayout& floats = job.output;
  const auto conversion = [&](const char* library, const char* name, const ImageLayout& from,
                              const ImageLayout& to) -> Peer {
    const Function convert(library, name, device, queue);
    return {name, [=](const Buffer& in, const Buffer& out) {
              convert(in.handle, step_of(from), out.handle, step_of(to), size);
            }};
  };
  const Peer gray = conversion("nppicc", "nppiRGBToGray_8u_C3C1R", job.input, bytes);
  const std::array gradients{
      one_after_another(sobel_magnitude(bytes, shorts, device, queue), shorts,
                        conversion("nppidei", "nppiConvert_16s32f_C1R", shorts, floats), device),
      one_after_another(conversion("nppidei", "nppiConvert_8u32f_C1R", bytes, floats), floats,
                        sobel_magnitude(floats, floats, device, queue), device)};

  std::vector<Peer> blurs = filters({Task::filter, job.taps, bytes, bytes}, device, queue);
  const Function gauss("nppif", "nppiFilterGaussBorder_8u_C1R", device, queue);
  blurs.push_back({gauss.name(), [=](const Buffer& in, const Buffer& out) {
                     gauss(in.handle, step_of(bytes), size, Pair{}, out.handle, step_of(bytes),
                           size, kMask5x5, kBorderReplicate);
                   }});

  std::vector<Peer> peers;
  for (const Peer& blur : blurs) {
    const Peer blurred = one_after_another(gray, bytes, blur, device);
    for (const Peer& gradient : gradients) {
      peers.push_back(one_after_another(blurred, bytes, gradient, device));
    }
  }
  return peers;
}

}  // namespace
}  // namespace fovea::bench::npp

namespace fovea::bench {

std::vector<Peer> npp_peers(const PeerJob& job, Device& device, Queue& queue) {
  using namespace npp;
  switch (job.task) {
    case Task::to_i420:
    case Task::to_nv12:
      return {to_yuv420(job, device, queue)};
    case Task::sobel_magnitude:
      // From 8 bits NPP makes only 16-bit integers, which is not the same job.
      if (job.input.spec.format != PixelFormat::float32) return {};
      return {sobel_magnitude(job.input, job.output, device, queue)};
    case Task::filter:
      return filters(job, device, queue);
    case Task::chain:
      return chains(job, device, queue);
    case Task::dilate:
    case Task::erode:
      return morphologies(job, device, queue);
    case Task::median:
      return medians(job, device, queue);
    case Task::hsv_range:
    case Task::level_range:
      return range_masks(job, device, queue);
    case Task::warp:
      return npp_warp_peers(job, device, queue);
    case Task::stats:
      return {statistics(job, device, queue)};
  }
  return {};
}

}  // namespace fovea::bench
