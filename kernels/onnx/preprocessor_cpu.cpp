// A row of the tensor is blended from two rows of the frame, each of which is decoded and resampled
// to the new width first. The arithmetic is that of preprocessor.cl, so the bytes are the same.
#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/core/prefetch.hpp"
#include "kernels/onnx/preprocessing.hpp"

#define FOVEA_SIMD_FILE "kernels/onnx/preprocessor_cpu.cpp"
#include "kernels/core/simd.hpp"

// These build on simd.hpp.
#include "kernels/color/block_lanes.hpp"
#include "kernels/onnx/element_lanes.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Byte = std::uint8_t;
using Ints = hn::Vec<IntTag>;
using onnx::LinearTaps;
using onnx::Preprocessing;

constexpr int kStripRows = 16;

// A row of the frame that is needed soon. Rows are skipped, so the processor cannot foresee it.
struct UpcomingRow {
  const Byte* next;
  std::size_t step_bytes;

  // To be called once for each vector of columns.
  HWY_INLINE void prefetch_step() {
    prefetch(next, step_bytes);
    next += step_bytes;
  }
};

// Resampling along a row

// Each lane has two levels in its halves, and so do the weights.
HWY_INLINE void store_row_sums(Ints pairs, Ints weights, std::int32_t* out) {
#if HWY_TARGET == HWY_SCALAR
  const Ints low = hn::Set(IntTag(), 0xffff);
  const Ints sums = hn::Add(hn::Mul(hn::And(pairs, low), hn::And(weights, low)),
                            hn::Mul(hn::ShiftRight<16>(pairs), hn::ShiftRight<16>(weights)));
#else
  const Ints sums = dot_pairs(as<std::int16_t>(pairs), as<std::int16_t>(weights));
#endif
  hn::Store(hn::ShiftRight<onnx::kRowSumShift>(sums), IntTag(), out);
}

// The lowest byte of `first` and the third of `second`.
HWY_INLINE Ints pair_up(Ints first, Ints second) {
  return hn::Or(hn::And(first, hn::Set(IntTag(), 0xff)),
                hn::And(second, hn::Set(IntTag(), 0xff0000)));
}

// Copies the bytes from each column's first pixel on. That is faster than a gather instruction.
// The last column may read a pixel beyond the row, which has no weight.
template <std::ptrdiff_t PixelBytes, std::ptrdiff_t WindowBytes>
void gather_windows(const Preprocessing& plan, const Byte* row, Byte* windows) {
  const std::int32_t* starts = plan.column_starts.data();
  const int width = plan.coding.placement.width;
#pragma GCC unroll 8
  for (int x = 0; x < width; ++x) {
    std::memcpy(windows + WindowBytes * x, row + PixelBytes * starts[x], WindowBytes);
  }
}

template <int Channels>
void resample_bytes(const Preprocessing& plan, const Byte* row, UpcomingRow upcoming,
                    Byte* gathered, Byte* planes) {
  gather_windows<Channels, Channels == 1 ? 4 : 8>(plan, row, gathered);

  const IntTag ints;
  const auto* words = reinterpret_cast<const std::int32_t*>(gathered);
  const std::int32_t* all_weights = plan.fixed_weights.data();
  const std::size_t plane = plan.scratch.plane_lanes;
  const int width = plan.coding.placement.width;
  auto* out = reinterpret_cast<std::int32_t*>(planes);
  for (std::ptrdiff_t x = 0; x < width; x += float_lanes()) {
    upcoming.prefetch_step();
    const Ints weights = hn::LoadU(ints, all_weights + x);
    if constexpr (Channels == 1) {
      const Ints both = hn::Load(ints, words + x);
      store_row_sums(pair_up(both, hn::ShiftLeft<8>(both)), weights, out + x);
    } else {
      Ints left, right;
      hn::LoadInterleaved2(ints, words + 2 * x, left, right);
      if constexpr (Channels == 3) {
        const Ints first_byte = hn::And(hn::ShiftRight<24>(left), hn::Set(ints, 0xff));
        right = hn::Or(first_byte, hn::ShiftLeft<8>(right));
      }
      store_row_sums(pair_up(left, hn::ShiftLeft<16>(right)), weights, out + x);
      store_row_sums(pair_up(hn::ShiftRight<8>(left), hn::ShiftLeft<8>(right)), weights,
                     out + plane + x);
      store_row_sums(pair_up(hn::ShiftRight<16>(left), right), weights, out + 2 * plane + x);
    }
  }
}

// NaN and the infinities give 0.
template <typename Samples>
HWY_INLINE Floats to_finite(Samples samples) {
  if constexpr (std::is_same_v<Samples, Floats>) {
    const Floats infinity = hn::Set(FloatTag(), std::numeric_limits<float>::infinity());
    return hn::IfThenElseZero(hn::Lt(hn::Abs(samples), infinity), samples);
  } else {
    return hn::ConvertTo(FloatTag(), hn::PromoteTo(IntTag(), samples));
  }
}

// One channel of each column's two pixels, side by side.
template <typename Sample, int Channels>
void gather_pairs(const Preprocessing& plan, const Byte* row, int channel, Byte* gathered) {
  if constexpr (Channels == 1) {
    gather_windows<sizeof(Sample), 2 * sizeof(Sample)>(plan, row, gathered);
  } else {
    const Sample* in = reinterpret_cast<const Sample*>(row) + channel;
    auto* out = reinterpret_cast<Sample*>(gathered);
#pragma GCC unroll 4
    for (const LinearTaps& taps : plan.columns) {
      *out++ = in[std::ptrdiff_t{Channels} * taps.first];
      *out++ = in[std::ptrdiff_t{Channels} * taps.second];
    }
  }
}

template <typename Sample>
HWY_INLINE void load_pairs(const Byte* gathered, std::ptrdiff_t x, Floats& first, Floats& second) {
  if constexpr (std::is_same_v<Sample, float>) {
    hn::LoadInterleaved2(FloatTag(), reinterpret_cast<const float*>(gathered) + 2 * x, first,
                         second);
    first = to_finite(first);
    second = to_finite(second);
  } else {
    const IntTag ints;
    const Ints both = hn::Load(ints, reinterpret_cast<const std::int32_t*>(gathered) + x);
    const Ints low_half = hn::Set(ints, 0xffff);
    first = hn::ConvertTo(FloatTag(), hn::And(both, low_half));
    second = hn::ConvertTo(FloatTag(), hn::And(hn::ShiftRight<16>(both), low_half));
  }
}

template <typename Sample, int Channels>
void resample_deep(const Preprocessing& plan, const Byte* row, UpcomingRow upcoming, Byte* gathered,
                   Byte* planes) {
  const FloatTag floats;
  const int width = plan.coding.placement.width;
  const float* first_weights = plan.first_weights.data();
  const float* second_weights = plan.second_weights.data();
  for (int channel = 0; channel < Channels; ++channel) {
    gather_pairs<Sample, Channels>(plan, row, channel, gathered);
    float* out = reinterpret_cast<float*>(planes) + channel * plan.scratch.plane_lanes;
    for (int x = 0; x < width; x += float_lanes()) {
      if (channel == 0) upcoming.prefetch_step();
      Floats first, second;
      load_pairs<Sample>(gathered, x, first, second);
      hn::Store(hn::Add(hn::Mul(first, hn::LoadU(floats, first_weights + x)),
                        hn::Mul(second, hn::LoadU(floats, second_weights + x))),
                floats, out + x);
    }
  }
}

// For a frame that keeps its size.
template <typename Sample, int Channels>
void copy_to_planes(const Byte* row, int width, std::size_t plane, float* out) {
  const FloatTag floats;
  const hn::Rebind<Sample, FloatTag> samples;
  for (std::ptrdiff_t x = 0; x < width; x += float_lanes()) {
    const Sample* in = reinterpret_cast<const Sample*>(row) + Channels * x;
    prefetch_ahead(in, Channels * sizeof(Sample) * float_lanes());
    if constexpr (Channels == 1) {
      hn::StoreU(to_finite(hn::LoadU(samples, in)), floats, out + x);
    } else {
      hn::Vec<decltype(samples)> first, second, third;
      if constexpr (Channels == 3) {
        hn::LoadInterleaved3(samples, in, first, second, third);
      } else {
        auto alpha = hn::Zero(samples);
        hn::LoadInterleaved4(samples, in, first, second, third, alpha);
      }
      hn::StoreU(to_finite(first), floats, out + x);
      hn::StoreU(to_finite(second), floats, out + plane + x);
      hn::StoreU(to_finite(third), floats, out + 2 * plane + x);
    }
  }
}

// Blending two rows

// Both factors fit the low halves of their lanes.
HWY_INLINE Ints row_product(Ints sums, Ints weight) {
#if HWY_TARGET == HWY_SCALAR
  return hn::ShiftRight<onnx::kRowProductShift>(hn::Mul(sums, weight));
#else
  static_assert(onnx::kRowProductShift == 16);
  return as<std::int32_t>(hn::MulHigh(as<std::int16_t>(sums), as<std::int16_t>(weight)));
#endif
}

void blend_levels(const Byte* top, const Byte* bottom, LinearTaps taps, int width, float* out) {
  const IntTag ints;
  const Ints top_weight = hn::Set(ints, onnx::fixed_point_weight(taps.first_weight));
  const Ints bottom_weight = hn::Set(ints, onnx::fixed_point_weight(taps.second_weight));
  const Ints half = hn::Set(ints, 1 << (onnx::kLevelFractionBits - 1));
  for (int x = 0; x < width; x += float_lanes()) {
    const auto product = [&](const Byte* row, Ints weight) HWY_ATTR {
      return row_product(hn::Load(ints, reinterpret_cast<const std::int32_t*>(row) + x), weight);
    };
    const Ints sum = hn::Add(product(top, top_weight), product(bottom, bottom_weight));
    const Ints levels = hn::ShiftRight<onnx::kLevelFractionBits>(hn::Add(sum, half));
    hn::StoreU(hn::ConvertTo(FloatTag(), levels), FloatTag(), out + x);
  }
}

void blend_deep(const Byte* top, const Byte* bottom, LinearTaps taps, int width, float* out) {
  const FloatTag floats;
  for (int x = 0; x < width; x += float_lanes()) {
    const auto product = [&](const Byte* row, float weight) HWY_ATTR {
      return hn::Mul(hn::Load(floats, reinterpret_cast<const float*>(row) + x),
                     hn::Set(floats, weight));
    };
    hn::StoreU(hn::Add(product(top, taps.first_weight), product(bottom, taps.second_weight)),
               floats, out + x);
  }
}

// The steps for one kind of decoded row.
struct RowSteps {
  decltype(&copy_to_planes<Byte, 1>) copy;
  decltype(&resample_bytes<1>) resample;
  decltype(&blend_levels) blend;
};

RowSteps choose_row_steps(PixelFormat format, int channels) {
  return with_sample_type(format, [&]<typename Sample>(Sample) -> RowSteps {
    if constexpr (std::is_same_v<Sample, Byte>) {
      if (channels == 1) return {copy_to_planes<Byte, 1>, resample_bytes<1>, blend_levels};
      if (channels == 3) return {copy_to_planes<Byte, 3>, resample_bytes<3>, blend_levels};
      return {copy_to_planes<Byte, 4>, resample_bytes<4>, blend_levels};
    } else {
      if (channels == 1) return {copy_to_planes<Sample, 1>, resample_deep<Sample, 1>, blend_deep};
      return {copy_to_planes<Sample, 3>, resample_deep<Sample, 3>, blend_deep};
    }
  });
}

// Makes the rows of the resized frame, for one strip.
class RowResizer {
 public:
  RowResizer(const ConstImageView& frame, const Preprocessing& plan, Byte* scratch)
      : frame_(frame),
        plan_(plan),
        scratch_(scratch),
        gray_(plan.coding.gray != 0),
        decodes_(info(frame.spec.format).model != (gray_ ? ColorModel::gray : ColorModel::rgb)),
        steps_(choose_row_steps(frame.spec.format, decoded_channels())) {}

  // Into planes. It may write up to a vector beyond the row's end.
  void make_row(int y, float* out) {
    const onnx::Placement& size = plan_.coding.placement;
    const std::size_t plane = plan_.scratch.plane_lanes;
    if (size.width == frame_.spec.width && size.height == frame_.spec.height) {
      return steps_.copy(decoded_row(y), size.width, plane, out);
    }
    const LinearTaps taps = plan_.rows[y];
    const LinearTaps next = plan_.rows[std::min(y + 1, size.height - 1)];
    const Byte* top = resampled_row(taps.first, next.first);
    const Byte* bottom = resampled_row(taps.second, next.second);
    for (int channel = 0; channel < (gray_ ? 1 : 3); ++channel) {
      const std::size_t offset = channel * plane * sizeof(float);
      steps_.blend(top + offset, bottom + offset, taps, size.width, out + channel * plane);
    }
  }

 private:
  int decoded_channels() const {
    if (gray_) return 1;
    return decodes_ ? 3 : info(frame_.spec.format).channels;
  }

  const Byte* decoded_row(int y) const {
    if (!decodes_) return frame_.row(y);
    Byte* out = scratch_ + plan_.scratch.decoded;
    if (is_deep_color(frame_.spec.format)) {
      convert_deep_row_on_cpu(frame_, y, plan_.decoding, gray_, out);
    } else {
      convert_row_on_cpu(frame_, y, plan_.decoding, gray_, scratch_ + plan_.scratch.conversion,
                         out);
    }
    return out;
  }

  // The last even row and the last odd one are kept, since the next row often needs one again.
  const Byte* resampled_row(int y, int upcoming_y) {
    Byte* planes = scratch_ + plan_.scratch.resampled[y % 2];
    if (std::exchange(held_[y % 2], y) == y) return planes;
    const std::size_t steps = divide_up(plan_.coding.placement.width, float_lanes());
    const UpcomingRow upcoming{frame_.row(upcoming_y), divide_up(frame_.spec.row_bytes(), steps)};
    steps_.resample(plan_, decoded_row(y), upcoming, scratch_ + plan_.scratch.gathered, planes);
    return planes;
  }

  const ConstImageView& frame_;
  const Preprocessing& plan_;
  Byte* scratch_;
  bool gray_;
  bool decodes_;
  RowSteps steps_;
  std::array<int, 2> held_{-1, -1};
};

void preprocess_strip(const ConstImageView& frame, const Preprocessing& plan, int first, int end,
                      Byte* scratch, std::byte* tensor) {
  const onnx::TensorCoding& coding = plan.coding;
  const onnx::Placement& placement = coding.placement;
  const int right = placement.left + placement.width;
  const float* padding = plan.padding_row.data();
  auto* planes = reinterpret_cast<float*>(scratch + plan.scratch.blended);
  const std::size_t plane = coding.gray != 0 ? 0 : plan.scratch.plane_lanes;
  ChannelRows samples{planes, planes + plane, planes + 2 * plane};
  if (coding.reversed != 0) std::ranges::reverse(samples);

  RowResizer resizer(frame, plan, scratch);
  for (int y = first; y < end; ++y) {
    if (y < placement.top || y >= placement.top + placement.height) {
      store_tensor_row({padding, padding, padding}, coding, y, tensor);
      continue;
    }
    resizer.make_row(y - placement.top, planes + placement.left);
    for (float* row : {planes, planes + plane, planes + 2 * plane}) {
      std::copy_n(padding, placement.left, row);
      std::copy_n(padding, coding.width - right, row + right);
    }
    store_tensor_row(samples, coding, y, tensor);
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(preprocess_strip);

void onnx::preprocess_on_cpu(const CpuRun& run, const Preprocessing& plan, std::byte* tensor) {
  const auto make_strip = HWY_DYNAMIC_DISPATCH(preprocess_strip);
  run.workers.for_each_strip(
      plan.coding.height, HWY_NAMESPACE::kStripRows, [&](int first, int end, int worker) {
        make_strip(run.input, plan, first, end, run.scratch<std::uint8_t>(worker), tensor);
      });
}

}  // namespace fovea
#endif
