// What the decoders `image`, `classes` and `keypoints` share: an output read as a stack of maps.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/gpu/prelude_host.hpp"
#include "kernels/onnx/decoder.hpp"

namespace fovea::onnx {

DecoderType image_decoder();
DecoderType classes_decoder();
DecoderType keypoints_decoder();

}  // namespace fovea::onnx

namespace fovea::onnx::maps {

using dialect::as_float, dialect::as_uint, dialect::max, dialect::min;
using dialect::uchar, dialect::uint, dialect::ushort;
using int64 = std::int64_t;  // NOLINT(readability-identifier-naming)

// clang-format off
#include "kernels/onnx/numbers.cl"
#include "kernels/onnx/maps.cl"
#include "kernels/onnx/classes.cl"
#include "kernels/onnx/map_image.cl"
#include "kernels/onnx/peaks.cl"
// clang-format on

constexpr int kMaximumThreads = 256;

// An output of the network that holds maps.
struct MapTensor {
  TensorSpec spec;
  Maps maps{};
};

// None if the output is not a stack of maps. Its layout is the input's, unless only the other one
// gives maps of the input's proportions, or the parameter `output_layout` says otherwise.
std::optional<MapTensor> as_maps(const TensorSpec& output, const DecoderInput& input);

// The cells whose centres lie in the frame, and at least one. `to_tensor` leads from cells to the
// input tensor's pixels.
CellWindow cells_in_frame(const Maps& maps, const Transform& to_tensor, const Placement& placement);

// Throws Error unless just one output holds `what`.
void require_one_output(std::size_t count, std::string_view what);

bool holds_scores(TensorType type);
bool is_list_of_scores(const TensorSpec& output);
// What a score of 1 is stored as.
inline double full_score(TensorType type) { return type == TensorType::uint8 ? 255 : 1; }
inline double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

// A name for each of `count` channels: its label, or its number. Throws Error if there are labels,
// but another number of them.
std::vector<std::string> labels_for(std::span<const std::string> labels, int count,
                                    std::string_view what);
ColumnSpec label_column();
ColumnSpec score_column();

inline std::string element_define(TensorType type) {
  return std::to_string(static_cast<int>(type));
}
// `file` after those that it builds on, for a tensor of this type.
GpuProgram map_program(const std::string& file, TensorType type);
inline const uchar* as_elements(const std::byte* tensor) {
  return reinterpret_cast<const uchar*>(tensor);
}

// Each worker needs this much scratch for the two functions below.
std::size_t row_scratch_bytes(const CellWindow& window);
void map_image_on_cpu(const CpuRun& run, const std::byte* tensor, const MapTensor& source,
                      const CellWindow& window, const PixelRule& rule);
// As the kernel strip_maxima.
void strip_maxima_on_cpu(const CpuRun& run, const std::byte* tensor, const MapTensor& source,
                         const CellWindow& window, int strip_rows, Maximum* maxima);

}  // namespace fovea::onnx::maps
