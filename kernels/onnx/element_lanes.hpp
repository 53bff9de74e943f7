// Normalises rows of samples, and stores them as a tensor's elements. Include it after
// kernels/core/simd.hpp. Like that header, it is read once for each SIMD target.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/onnx/preprocessing.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN

// By the tensor's channel. Each may be read up to a whole vector.
using ChannelRows = std::array<const float*, 3>;
using Float16Bits = std::uint16_t;

// Ties go to the even neighbour. Highway's own conversion truncates on some targets.
HWY_INLINE hn::Vec<IntTag> float16_bits(Floats values) {
  constexpr int kDroppedBits = 13;
  constexpr float kSmallestNormal = 0x1p-14F;
  constexpr float kInfinite = 0x1p16F;
  constexpr int kExponentMask = 0x7f800000;
  const FloatTag floats;
  const IntTag ints;
  const auto bits = [&](Floats of) HWY_ATTR { return hn::BitCast(ints, of); };

  const Floats magnitude = hn::Min(hn::Abs(values), hn::Set(floats, kInfinite));
  const Floats smallest = hn::Set(floats, kSmallestNormal);
  const auto power = hn::And(bits(hn::Max(magnitude, smallest)), hn::Set(ints, kExponentMask));
  // Adding this rounds the magnitude, and leaves it in the low bits with its leading one.
  const Floats bias = hn::Mul(hn::BitCast(floats, power), hn::Set(floats, 1 << kDroppedBits));
  const auto significand = hn::Sub(bits(hn::Add(magnitude, bias)), bits(bias));
  const auto exponent = hn::ShiftRight<kDroppedBits>(hn::Sub(power, bits(smallest)));
  const auto sign = hn::And(hn::ShiftRight<16>(bits(values)), hn::Set(ints, 0x8000));
  return hn::Or(sign, hn::Add(exponent, significand));
}

template <typename Element>
HWY_INLINE auto to_elements(const float* samples, float gain, float bias) {
  const FloatTag floats;
  const hn::Rebind<Element, FloatTag> elements;
  const Floats values =
      hn::Add(hn::Mul(load_samples(samples), hn::Set(floats, gain)), hn::Set(floats, bias));
  if constexpr (std::is_same_v<Element, float>) {
    return values;
  } else if constexpr (std::is_same_v<Element, Float16Bits>) {
    return hn::DemoteTo(elements, float16_bits(values));
  } else {
    const Floats limited = hn::Min(hn::Max(values, hn::Zero(floats)), hn::Set(floats, 255));
    return hn::DemoteTo(elements, round_to_even(limited));
  }
}

// Calls store(x, to) for each vector of pixels. A tensor's rows have no padding, so the last one
// goes through a buffer.
template <int Channels, typename Element, typename Store>
HWY_INLINE void store_pixels(int width, Element* out, const Store& store) {
  const int lanes = float_lanes();
  std::ptrdiff_t x = 0;
  for (; x + lanes <= width; x += lanes) store(x, out + Channels * x);
  if (x == width) return;
  std::array<Element, Channels * hn::MaxLanes(FloatTag())> last;
  store(x, last.data());
  std::copy_n(last.data(), Channels * (width - x), out + Channels * x);
}

template <typename Element>
void store_elements(const ChannelRows rows, const onnx::TensorCoding coding, int y,
                    std::byte* tensor) {
  const hn::Rebind<Element, FloatTag> elements;
  const auto make = [&](int channel, std::ptrdiff_t x) HWY_ATTR __attribute__((always_inline)) {
    return to_elements<Element>(rows[channel] + x, coding.gain[channel], coding.bias[channel]);
  };
  const std::ptrdiff_t start = std::ptrdiff_t{y} * coding.width * coding.pixel_step;
  Element* out = reinterpret_cast<Element*>(tensor) + start;
  if (coding.pixel_step == 3) {
    return store_pixels<3>(
        coding.width,
        out, [&](std::ptrdiff_t x, Element * to) HWY_ATTR __attribute__((always_inline)) {
          hn::StoreInterleaved3(make(0, x), make(1, x), make(2, x), elements, to);
        });
  }
  for (int channel = 0; channel < coding.channels; ++channel, out += coding.channel_step) {
    store_pixels<1>(
        coding.width,
        out, [&](std::ptrdiff_t x, Element * to) HWY_ATTR __attribute__((always_inline)) {
          hn::StoreU(make(channel, x), elements, to);
        });
  }
}

inline void store_tensor_row(const ChannelRows& rows, const onnx::TensorCoding& coding, int y,
                             std::byte* tensor) {
  if (coding.element_bytes == 4) return store_elements<float>(rows, coding, y, tensor);
  if (coding.element_bytes == 2) return store_elements<Float16Bits>(rows, coding, y, tensor);
  store_elements<std::uint8_t>(rows, coding, y, tensor);
}

FOVEA_SIMD_END
