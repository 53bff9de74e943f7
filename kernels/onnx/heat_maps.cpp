#include "kernels/onnx/heat_maps.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace fovea::onnx::maps {
namespace {

// In the order of the parameter's choices.
enum class CellGrid : std::uint8_t { automatic, resized, deeplabcut, sleap };

bool is_named(const MapTensor& tensor, std::string_view part) {
  return tensor.spec.name.find(part) != std::string::npos;
}

// Takes the location refinement out of the outputs. An export need not keep its name, but then it
// has to be the only other map.
std::optional<MapTensor> take_offsets(std::vector<MapTensor>& outputs) {
  for (auto offsets = outputs.begin(); offsets != outputs.end(); ++offsets) {
    const bool is_known = is_named(*offsets, "locref") || is_named(*offsets, "OffsetRefinement");
    if (!is_known && (outputs.size() != 2 || is_named(*offsets, "PartAffinity"))) continue;
    const auto heat = std::ranges::find_if(outputs, [&](const MapTensor& other) {
      return 2 * other.maps.channels == offsets->maps.channels &&
             other.maps.width == offsets->maps.width && other.maps.height == offsets->maps.height;
    });
    if (heat == outputs.end() || offsets->spec.type == TensorType::uint8) continue;
    MapTensor taken = std::move(*offsets);
    outputs.erase(offsets);
    return taken;
  }
  return std::nullopt;
}

CellGrid grid_of(const HeatMaps& found, const Params& params) {
  const auto grid = params.choice<CellGrid>("grid");
  if (grid != CellGrid::automatic) return grid;
  if (is_named(found.heat, "ConfmapsHead")) return CellGrid::sleap;
  const bool is_deeplabcut = found.offsets.maps.channels > 0 || is_named(found.heat, "part_pred");
  return is_deeplabcut ? CellGrid::deeplabcut : CellGrid::resized;
}

Transform cells_to_tensor(CellGrid grid, const Maps& maps, const DecoderInput& input) {
  const InputFormat& format = input.format;
  double stride = input.params.number("stride");
  if (stride == 0 && grid == CellGrid::resized) {
    return Transform::from_resized(maps.width, maps.height, format.width, format.height);
  }
  if (stride == 0) {
    // The maps may have a cell or two more than the input has strides.
    const double pixels_per_cell =
        1.0 * (format.width + format.height) / (maps.width + maps.height);
    stride = std::exp2(std::round(std::log2(pixels_per_cell)));
  }
  double first_cell = 0;
  if (grid == CellGrid::deeplabcut) first_cell = stride / 2;
  if (grid == CellGrid::resized) first_cell = (stride - 1) / 2;
  return Transform::scale_and_shift(stride, stride, first_cell, first_cell);
}

}  // namespace

HeatMaps find_heat_maps(const DecoderInput& input) {
  std::vector<MapTensor> outputs;
  for (const TensorSpec& output : input.outputs) {
    auto maps = as_maps(output, input);
    if (maps && holds_scores(output.type)) outputs.push_back(std::move(*maps));
  }
  HeatMaps found;
  found.offsets = take_offsets(outputs).value_or(MapTensor{});
  require_one_output(outputs.size(), "heat maps, such as [1, keypoints, height, width]");
  found.heat = outputs.front();

  const auto keypoints = static_cast<int>(input.params.integer("keypoints"));
  if (keypoints > found.heat.maps.channels) {
    throw Error("'keypoints' is {}, but the output has {} heat maps", keypoints,
                found.heat.maps.channels);
  }
  if (keypoints > 0) found.heat.maps.channels = keypoints;

  const CellGrid grid = grid_of(found, input.params);
  found.to_tensor = cells_to_tensor(grid, found.heat.maps, input);
  const double deviation = input.params.number("locref_std");
  const Matrix3& strides = found.to_tensor.m;
  found.offset_scale =
      grid == CellGrid::deeplabcut ? Point{deviation, deviation} : Point{strides[0], strides[4]};
  return found;
}

}  // namespace fovea::onnx::maps
