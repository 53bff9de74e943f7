// A block of pixels and outputs stays in registers while the kernel's inputs and weights go by.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/pupil/convolution.hpp"
#include "kernels/pupil/networks.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#define FOVEA_SIMD_FILE "kernels/pupil/convolution_cpu.cpp"
#include "kernels/core/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::pupil::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/pupil/dot_product.inc"

constexpr int kLanes = kVectorBytes / sizeof(std::int32_t);
// As many totals as leave some registers free: 32 exist with AVX-512 and NEON, and otherwise 16.
constexpr int kBlockPixels = HWY_TARGET <= HWY_AVX3 || HWY_TARGET == HWY_NEON ? 8 : 4;

// Where each pixel's kernel starts, and where its outputs go.
struct PixelBlock {
  std::array<const std::uint8_t*, kBlockPixels> inputs;
  std::array<std::uint8_t*, kBlockPixels> outputs;
};

// From the start of a kernel to each of its groups of kLaneInputs inputs.
class KernelOffsets {
 public:
  KernelOffsets(const Layer& layer, const FeatureMap& input) {
    for (int row = 0; row < layer.kernel; ++row) {
      for (int column = 0; column < layer.kernel; ++column) {
        const auto pixel = layer.dilation * (row * input.row_bytes() + column * input.pixel_bytes);
        for (int channel = 0; channel < layer.inputs; channel += kLaneInputs)
          offsets_[count_++] = static_cast<int>(pixel) + channel;
      }
    }
  }

  const int* begin() const { return offsets_.data(); }
  const int* end() const { return offsets_.data() + count_; }

 private:
  std::array<int, kMaxKernelInputs / kLaneInputs> offsets_;
  int count_ = 0;
};

HWY_INLINE Words load_words(const std::int32_t* from) {
  Words words;
  std::memcpy(&words, from, sizeof(words));
  return words;
}

// As activation_of() does.
HWY_INLINE void store_activations(Words totals, Words multipliers, Words limits, std::uint8_t* to) {
  totals = totals > 0 ? totals : 0;
  totals = totals < limits ? totals : limits;
  std::array<std::int32_t, kLanes> activations;
  const Words scaled = (totals * multipliers) >> ACTIVATION_SHIFT;
  std::memcpy(activations.data(), &scaled, sizeof(scaled));
  const hn::ScalableTag<std::int32_t> ints;
  const hn::Rebind<std::uint8_t, decltype(ints)> bytes;
  UNROLL for (std::size_t lane = 0; lane < kLanes; lane += hn::MaxLanes(ints)) {
    hn::StoreU(hn::DemoteTo(bytes, hn::LoadU(ints, &activations[lane])), bytes, to + lane);
  }
}

template <bool kNative, int kVectors>
class Totals {
 public:
  HWY_INLINE explicit Totals(const std::int32_t* biases) {
    UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      UNROLL for (Words& total : totals_[vector]) total = load_words(biases + vector * kLanes);
    }
  }

  // Of the kLaneInputs inputs at `offset`.
  HWY_INLINE void add(const PixelBlock& block, int offset, const std::int32_t* weights) {
    UNROLL for (int pixel = 0; pixel < kBlockPixels; ++pixel) {
      std::int32_t bytes = 0;
      std::memcpy(&bytes, block.inputs[pixel] + offset, sizeof(bytes));
      const Words inputs = Words{} + bytes;
      UNROLL for (int vector = 0; vector < kVectors; ++vector) {
        add_products<kNative>(totals_[vector][pixel], inputs,
                              load_words(weights + vector * kLanes));
      }
    }
  }

  HWY_INLINE void activate(const PackedLayer& layer, int first_output,
                           const PixelBlock& block) const {
    UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      const int output = first_output + vector * kLanes;
      const Words multipliers = load_words(&layer.multipliers[output]);
      const Words limits = load_words(&layer.limits[output]);
      UNROLL for (int pixel = 0; pixel < kBlockPixels; ++pixel) {
        store_activations(totals_[vector][pixel], multipliers, limits,
                          block.outputs[pixel] + output);
      }
    }
  }

  HWY_INLINE void store(int first_output, const PixelBlock& block) const {
    UNROLL for (int pixel = 0; pixel < kBlockPixels; ++pixel) {
      std::uint8_t* to = block.outputs[pixel] + first_output * sizeof(std::int32_t);
      UNROLL for (int vector = 0; vector < kVectors; ++vector) {
        const Words total = totals_[vector][pixel];
        std::memcpy(to + vector * sizeof(total), &total, sizeof(total));
      }
    }
  }

 private:
  Words totals_[kVectors][kBlockPixels];
};

template <bool kNative, int kVectors>
HWY_NOINLINE void convolve_block(const PackedLayer& layer, const KernelOffsets& offsets,
                                 const PixelBlock& block, int first_output) {
  Totals<kNative, kVectors> totals(&layer.biases[first_output]);
  const auto* weights =
      reinterpret_cast<const std::int32_t*>(layer.packed_weights.data()) + first_output;
  for (const int offset : offsets) {
    totals.add(block, offset, weights);
    weights += layer.outputs;
  }
  if (layer.is_last) {
    totals.store(first_output, block);
  } else {
    totals.activate(layer, first_output, block);
  }
}

template <bool kNative>
HWY_INLINE void convolve_outputs(const PackedLayer& layer, const KernelOffsets& offsets,
                                 const PixelBlock& block) {
  int output = 0;
  // Outputs come in multiples of 16, so only the widest vectors can be odd in number.
  if constexpr (kLanes == 16) {
    if (layer.outputs == kLanes) return convolve_block<kNative, 1>(layer, offsets, block, 0);
    for (; (layer.outputs - output) % (2 * kLanes) != 0; output += 3 * kLanes)
      convolve_block<kNative, 3>(layer, offsets, block, output);
  }
  for (; output < layer.outputs; output += 2 * kLanes)
    convolve_block<kNative, 2>(layer, offsets, block, output);
}

template <bool kNative>
void convolve_range(const PackedLayer& layer, const FeatureMap input, const FeatureMap output,
                    int first, int end) {
  const KernelOffsets offsets(layer, input);
  const std::ptrdiff_t column_step = layer.stride * input.pixel_bytes;
  const std::ptrdiff_t row_step = layer.stride * input.row_bytes();
  int x = first % output.width;
  int y = first / output.width;
  const std::uint8_t* from = input.data + y * row_step + x * column_step;
  std::uint8_t* to = output.at(x, y);
  for (int start = first; start < end; start += kBlockPixels) {
    PixelBlock block;
    UNROLL for (int pixel = 0; pixel < kBlockPixels; ++pixel) {
      block.inputs[pixel] = from;
      block.outputs[pixel] = to;
      if (start + pixel + 1 >= end) continue;  // The last pixel fills the rest of its block.
      from += column_step;
      to += output.pixel_bytes;
      if (++x < output.width) continue;
      x = 0;
      from = input.data + ++y * row_step;
      to = output.at(0, y);
    }
    convolve_outputs<kNative>(layer, offsets, block);
  }
}

void convolve_pixels(const PackedLayer& layer, const FeatureMap& input, const FeatureMap& output,
                     int first, int end, DotProduct dot_product) {
  if (dot_product == DotProduct::native && has_dot_product()) {
    convolve_range<true>(layer, input, output, first, end);
  } else {
    convolve_range<false>(layer, input, output, first, end);
  }
}

}  // namespace
}  // namespace fovea::pupil::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::pupil {

HWY_EXPORT(convolve_pixels);

void convolve(const PackedLayer& layer, const FeatureMap& input, const FeatureMap& output,
              int first, int end, DotProduct dot_product) {
  HWY_DYNAMIC_DISPATCH(convolve_pixels)(layer, input, output, first, end, dot_product);
}

}  // namespace fovea::pupil
#endif
