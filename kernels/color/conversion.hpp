// The operation behind the `gray` and `rgb` stages, which decode every format in the same way.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "kernels/color/weights.hpp"
#include "kernels/core/operation.hpp"

namespace fovea {

// The numbers that decoding one format takes. decode.cl declares the same struct.
struct Decoding {
  PixelWeights luma;  // For RGB orders in their own order, and for demosaiced pixels.
  YuvToRgb yuv;
  float gray_scale = 1;      // From a gray16 or float32 sample to a level.
  std::int32_t swapped = 0;  // Blue comes before red, or chroma before luma.
  std::int32_t red_x = 0;    // Where red lies in a Bayer block.
  std::int32_t red_y = 0;
};

Decoding decoding_of(const ImageSpec& input);
// What decode.cl needs to know of the format.
std::map<std::string, std::string> decoding_defines(PixelFormat format);

// `output` is gray8 or rgb8. For deep colour it is grey or RGB with the input's sample type.
std::unique_ptr<Operation> make_conversion(const ImageSpec& input, PixelFormat output);

// Each CPU worker needs kConversionScratchRows rows of bytes, with a margin on both sides.
constexpr int kConversionScratchRows = 3;
constexpr int conversion_row_bytes(int width) {
  return round_up(width, kRowAlignmentPixels) + 2 * kRowAlignmentPixels;
}

void convert_on_cpu(const CpuRun& run, const Decoding& decoding);
// The part of that which reads Bayer formats.
void demosaic_on_cpu(const CpuRun& run, const Decoding& decoding);
// For deep colour, in place of convert_on_cpu(). It needs no scratch.
void convert_deep_on_cpu(const CpuRun& run, const Decoding& decoding);

// Row y of what those make, in grey or in RGB, into a padded row. The input is in colour, and is
// not RGB already if that is asked for. Each covers the formats of its namesake above.
void convert_row_on_cpu(const ConstImageView& input, int y, const Decoding& decoding, bool to_gray,
                        std::uint8_t* scratch, std::uint8_t* out);
void demosaic_row_on_cpu(const ConstImageView& input, int y, const Decoding& decoding, bool to_gray,
                         std::uint8_t* scratch, std::uint8_t* out);
void convert_deep_row_on_cpu(const ConstImageView& input, int y, const Decoding& decoding,
                             bool to_gray, std::uint8_t* out);
// Row y of an image in an RGB order, into a padded row.
void rgb_to_gray_row(const ConstImageView& input, int y, PixelWeights luma, std::uint8_t* out);

}  // namespace fovea
