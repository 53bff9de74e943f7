#include <array>
#include <cstdint>
#include <string>
#include <type_traits>

#include "bench/npp_function.hpp"
#include "bench/pixel_cases.hpp"

namespace fovea::bench::npp {
namespace {

// NppCmpOp.
constexpr int kLessOrEqual = 1;
constexpr int kGreaterOrEqual = 3;

// NPP has no range test: it compares with each limit, and joins the two masks. A limit is a sample,
// or three for colour, which it takes by their address.
template <typename Limit>
Peer compare_twice(const ImageLayout& input, const ImageLayout& output, Limit low, Limit high,
                   Device& device, Queue& queue) {
  const Function compare("nppitc", "nppiCompareC_" + type_suffix(input.spec.format), device, queue);
  const Function join("nppial", "nppiAnd_8u_C1IR", device, queue);
  const Buffer upper = device.allocate(output.bytes, Place::device);
  const auto compare_with = [=](const Buffer& in, const Limit& limit, const Buffer& to, int how) {
    if constexpr (std::is_class_v<Limit>) {
      compare(in.handle, step_of(input), limit.data(), to.handle, step_of(output), size_of(input),
              how);
    } else {
      compare(in.handle, step_of(input), limit, to.handle, step_of(output), size_of(input), how);
    }
  };
  return {compare.name() + " twice + And", [=](const Buffer& in, const Buffer& out) {
            compare_with(in, low, out, kGreaterOrEqual);
            compare_with(in, high, upper, kLessOrEqual);
            join(upper.handle, step_of(output), out.handle, step_of(output), size_of(output));
          }};
}

using ColorLimit = std::array<std::uint8_t, 3>;

Peer hsv_mask(const PeerJob& job, Device& device, Queue& queue) {
  const Function convert("nppicc", "nppiRGBToHSV_8u_C3R", device, queue);
  const Peer to_hsv{convert.name(), [=](const Buffer& in, const Buffer& out) {
                      convert(in.handle, step_of(job.input), out.handle, step_of(job.input),
                              size_of(job.input));
                    }};
  // Its hues run to 255, and it rounds down.
  const auto limit = [](const std::array<double, 3>& hsv, double hue_offset, double offset) {
    return ColorLimit{static_cast<std::uint8_t>(hsv[0] * 255 / 360 + hue_offset),
                      static_cast<std::uint8_t>(hsv[1] + offset),
                      static_cast<std::uint8_t>(hsv[2] + offset)};
  };
  const Peer mask = compare_twice(job.input, job.output, limit(kHsvLow, 0.5, 0.5),
                                  limit(kHsvHigh, -0.5, 0), device, queue);
  return one_after_another(to_hsv, job.input, mask, device);
}

}  // namespace

std::vector<Peer> medians(const PeerJob& job, Device& device, Queue& queue) {
  const std::string suffix = type_suffix(job.input.spec.format);
  const Function measure("nppif", "nppiFilterMedianBorderGetBufferSize_" + suffix, device, queue);
  const Function median("nppif", "nppiFilterMedianBorder_" + suffix, device, queue);
  const ImageLayout layout = job.input;
  const Pair mask{job.size, job.size};
  std::uint32_t bytes = 0;
  measure(size_of(layout), mask, &bytes, kBorderReplicate);
  const Buffer scratch = device.allocate(std::size_t{bytes} + 1, Place::device);
  return {{median.name(), [=](const Buffer& in, const Buffer& out) {
             median(in.handle, step_of(layout), size_of(layout), Pair{}, out.handle,
                    step_of(layout), size_of(layout), mask, Pair{mask.x / 2, mask.y / 2},
                    scratch.handle, kBorderReplicate);
           }}};
}

std::vector<Peer> range_masks(const PeerJob& job, Device& device, Queue& queue) {
  const ImageSpec& spec = job.input.spec;
  if (job.task == Task::hsv_range) {
    if (spec.format != PixelFormat::rgb8) return {};
    return {hsv_mask(job, device, queue)};
  }
  if (spec.format == PixelFormat::rgb8) {
    ColorLimit low;
    ColorLimit high;
    low.fill(static_cast<std::uint8_t>(lowest_level(spec)));
    high.fill(static_cast<std::uint8_t>(highest_level(spec)));
    return {compare_twice(job.input, job.output, low, high, device, queue)};
  }
  return {with_sample_type(spec.format, [&]<typename Sample>(Sample) {
    return compare_twice(job.input, job.output, static_cast<Sample>(lowest_level(spec)),
                         static_cast<Sample>(highest_level(spec)), device, queue);
  })};
}

}  // namespace fovea::bench::npp
