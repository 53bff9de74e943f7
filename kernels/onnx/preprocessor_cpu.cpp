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
template <int Channels, typename Window>
void gather_windows(const Preprocessing& plan, const Byte* row, Window* windows) {
  const std::int32_t* starts = plan.column_starts.data();
  const int width = plan.coding.placement.width;
#pragma GCC unroll 8
  for (int x = 0; x < width; ++x) {
    std::memcpy(windows + x, row + std::ptrdiff_t{Channels} * starts[x], sizeof(Window));
  }
}

// The last column may read a pixel beyond the row, which has no weight.
template <int Channels>
void resample_bytes(const Preprocessing& plan, const Byte* row, Byte* gathered, Byte* planes) {
  using Window = std::conditional_t<Channels == 1, std::uint32_t, std::uint64_t>;
  gather_windows<Channels>(plan, row, reinterpret_cast<Window*>(gathered));

  const IntTag ints;
  const auto* words = reinterpret_cast<const std::int32_t*>(gathered);
  const std::int32_t* all_weights = plan.fixed_weights.data();
  const std::size_t plane = plan.scratch.plane_lanes;
  const int width = plan.coding.placement.width;
  auto* out = reinterpret_cast<std::int32_t*>(planes);
  for (std::ptrdiff_t x = 0; x < width; x += float_lanes()) {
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

template <typename Sample>
HWY_INLINE Floats load_finite(const Sample* from) {
  const Floats values = load_samples(from);
  if constexpr (!std::is_same_v<Sample, float>) return values;
  const Floats infinity = hn::Set(FloatTag(), std::numeric_limits<float>::infinity());
  return hn::IfThenElseZero(hn::Lt(hn::Abs(values), infinity), values);
}

template <typename Sample, int Channels>
void resample_deep(const Preprocessing& plan, const Byte* row, Byte* gathered, Byte* planes) {
  const FloatTag floats;
  const int width = plan.coding.placement.width;
  const LinearTaps* columns = plan.columns.data();
  const float* first_weights = plan.first_weights.data();
  const float* second_weights = plan.second_weights.data();
  auto* firsts = reinterpret_cast<Sample*>(gathered);
  Sample* seconds = firsts + plan.scratch.plane_lanes;
  for (int channel = 0; channel < Channels; ++channel) {
    const Sample* in = reinterpret_cast<const Sample*>(row) + channel;
#pragma GCC unroll 4
    for (int x = 0; x < width; ++x) {
      firsts[x] = in[std::ptrdiff_t{Channels} * columns[x].first];
      seconds[x] = in[std::ptrdiff_t{Channels} * columns[x].second];
    }
    float* out = reinterpret_cast<float*>(planes) + channel * plan.scratch.plane_lanes;
    for (int x = 0; x < width; x += float_lanes()) {
      const Floats first = hn::Mul(load_finite(firsts + x), hn::LoadU(floats, first_weights + x));
      const Floats second =
          hn::Mul(load_finite(seconds + x), hn::LoadU(floats, second_weights + x));
      hn::Store(hn::Add(first, second), floats, out + x);
    }
  }
}

auto choose_resampler(int sample_bytes, int channels) {
  if (sample_bytes == 4) return channels == 1 ? resample_deep<float, 1> : resample_deep<float, 3>;
  if (sample_bytes == 2) {
    return channels == 1 ? resample_deep<std::uint16_t, 1> : resample_deep<std::uint16_t, 3>;
  }
  if (channels == 1) return resample_bytes<1>;
  return channels == 3 ? resample_bytes<3> : resample_bytes<4>;
}

// The frame's rows at the new width. It keeps the last two, since neighbours often share one.
class ResampledRows {
 public:
  ResampledRows(const ConstImageView& frame, const Preprocessing& plan, Byte* scratch)
      : frame_(frame), plan_(plan), scratch_(scratch) {}

  // The result stays valid while the row above or below is asked for.
  const Byte* row(int y) {
    const int slot = y % 2;
    Byte* planes = scratch_ + plan_.scratch.resampled[slot];
    if (std::exchange(held_[slot], y) != y) resample(y, planes);
    return planes;
  }

 private:
  void resample(int y, Byte* planes) const {
    const FormatInfo& format = info(frame_.spec.format);
    const bool gray = plan_.coding.gray != 0;
    const Byte* samples = frame_.row(y);
    int channels = format.channels;
    if (format.model != (gray ? ColorModel::gray : ColorModel::rgb)) {
      samples = decode(y, gray);
      channels = gray ? 1 : 3;
    }
    choose_resampler(format.sample_bytes, channels)(plan_, samples,
                                                    scratch_ + plan_.scratch.gathered, planes);
  }

  const Byte* decode(int y, bool gray) const {
    Byte* out = scratch_ + plan_.scratch.decoded;
    if (is_deep_color(frame_.spec.format)) {
      convert_deep_row_on_cpu(frame_, y, plan_.decoding, gray, out);
    } else {
      convert_row_on_cpu(frame_, y, plan_.decoding, gray, scratch_ + plan_.scratch.conversion, out);
    }
    return out;
  }

  const ConstImageView& frame_;
  const Preprocessing& plan_;
  Byte* scratch_;
  std::array<int, 2> held_{-1, -1};
};

// Blending two rows

void blend_levels(const Byte* top, const Byte* bottom, LinearTaps taps, int width, float* out) {
  const IntTag ints;
  const Ints top_weight = hn::Set(ints, onnx::fixed_point_weight(taps.first_weight));
  const Ints bottom_weight = hn::Set(ints, onnx::fixed_point_weight(taps.second_weight));
  const Ints half = hn::Set(ints, 1 << (onnx::kLevelFractionBits - 1));
  for (int x = 0; x < width; x += float_lanes()) {
    const auto product = [&](const Byte* row, Ints weight) HWY_ATTR {
      const Ints sums = hn::Load(ints, reinterpret_cast<const std::int32_t*>(row) + x);
      return hn::ShiftRight<onnx::kRowProductShift>(hn::Mul(sums, weight));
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

// A whole row of the tensor that crosses the frame, with the padding on both sides.
ChannelRows blend_row(const Preprocessing& plan, ResampledRows& resampled, LinearTaps taps,
                      float* planes) {
  const onnx::TensorCoding& coding = plan.coding;
  const auto blend = info(plan.frame.format).sample_bytes == 1 ? blend_levels : blend_deep;
  const Byte* top = resampled.row(taps.first);
  const Byte* bottom = resampled.row(taps.second);
  const std::size_t plane = plan.scratch.plane_lanes;
  const int left = coding.placement.left;
  const int right = left + coding.placement.width;
  for (int channel = 0; channel < (coding.gray != 0 ? 1 : 3); ++channel) {
    const std::size_t offset = channel * plane * sizeof(float);
    float* out = planes + channel * plane;
    blend(top + offset, bottom + offset, taps, coding.placement.width, out + left);
    std::copy_n(plan.padding_row.data(), left, out);
    std::copy_n(plan.padding_row.data(), coding.width - right, out + right);
  }
  if (coding.gray != 0) return {planes, planes, planes};
  if (coding.reversed != 0) return {planes + 2 * plane, planes + plane, planes};
  return {planes, planes + plane, planes + 2 * plane};
}

void preprocess_strip(const ConstImageView& frame, const Preprocessing& plan, int first, int end,
                      Byte* scratch, std::byte* tensor) {
  const onnx::Placement& placement = plan.coding.placement;
  const float* padding = plan.padding_row.data();
  auto* blended = reinterpret_cast<float*>(scratch + plan.scratch.blended);
  ResampledRows resampled(frame, plan, scratch);
  for (int y = first; y < end; ++y) {
    const int row = y - placement.top;
    const bool in_frame = row >= 0 && row < placement.height;
    const ChannelRows samples = in_frame ? blend_row(plan, resampled, plan.rows[row], blended)
                                         : ChannelRows{padding, padding, padding};
    store_tensor_row(samples, plan.coding, y, tensor);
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
