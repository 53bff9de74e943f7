// Short Gaussians of 8-bit images on the CPU. Their sums are 16-bit fixed point, of which a vector
// holds twice as many as floats. Before it is rounded, a result is within 0.1 levels of exact.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/core/cpu_run.hpp"
#include "kernels/separable/border.hpp"

namespace fovea {

// Each term adds to the error, and more terms could pass 0.1 levels.
constexpr int kMaxByteBlurRadius = 7;

struct ByteBlur {
  int radius = 0;
  // By distance, in 15 fraction bits. Beyond the middle, each weighs the mean of two neighbours.
  std::array<std::int16_t, kMaxByteBlurRadius + 1> weights{};
  Border border = Border::reflect101;
};

// None unless the samples are bytes and the taps, those of gaussian_taps(), are few enough.
std::optional<ByteBlur> byte_blur(const ImageSpec& input, std::span<const float> taps,
                                  Border border);

// Makes one row from the 2 radius + 1 padded rows around it, listed from the top. `line` is
// working memory of blur_line_bytes(), aligned as a row.
void blur_row(const std::uint8_t* const* rows, const ImageSpec& spec, const ByteBlur& blur,
              std::byte* line, std::uint8_t* out);
std::size_t blur_line_bytes(const ImageSpec& spec);

CpuScratch blur_scratch(const ImageSpec& spec);
void blur_on_cpu(const CpuRun& run, const ByteBlur& blur);

}  // namespace fovea
