// The Sobel gradient of 8-bit rows on the CPU. Its sums are exact in 16-bit lanes, so it gives the
// same floats as GradientScanner does, sooner.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/sobel/sobel.hpp"

namespace fovea {

struct ByteGradient {
  int width = 0;
  SobelOutput component = SobelOutput::magnitude;
  Border border = Border::reflect101;
};

// Makes one padded row from the three around it, listed from the top. `lines` is working memory of
// gradient_lines_bytes(), aligned as a row.
void gradient_row(const std::array<const std::uint8_t*, 3>& rows, const ByteGradient& gradient,
                  std::byte* lines, float* out);
std::size_t gradient_lines_bytes(int width);

CpuScratch gradient_scratch(int width);
void gradient_on_cpu(const CpuRun& run, const ByteGradient& gradient);

}  // namespace fovea
