#include "kernels/onnx/maps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace fovea::onnx::maps {
namespace {

static_assert(static_cast<int>(TensorType::float16) == ELEMENT_FLOAT16 &&
              static_cast<int>(TensorType::int32) == ELEMENT_INT32 &&
              static_cast<int>(TensorType::int64) == ELEMENT_INT64);

enum class OutputLayout : std::uint8_t { automatic, nchw, nhwc };

// A network rounds the sizes of its maps, so they may be off by less than a cell.
bool has_proportions(const Maps& maps, const InputFormat& format) {
  const std::int64_t skew =
      std::int64_t{maps.width} * format.height - std::int64_t{maps.height} * format.width;
  return std::abs(skew) < std::max(format.width, format.height);
}

Maps channels_first(int channels, int height, int width) {
  return {channels, width, height, width * height, 1};
}

Maps choose_layout(std::span<const int> sizes, const DecoderInput& input) {
  const Maps nchw = channels_first(sizes[0], sizes[1], sizes[2]);
  const Maps nhwc{sizes[2], sizes[1], sizes[0], 1, sizes[2]};
  const auto layout = input.params.choice<OutputLayout>("output_layout");
  if (layout != OutputLayout::automatic) return layout == OutputLayout::nchw ? nchw : nhwc;
  const bool fits_nchw = has_proportions(nchw, input.format);
  if (fits_nchw != has_proportions(nhwc, input.format)) return fits_nchw ? nchw : nhwc;
  return input.format.layout == Layout::nchw ? nchw : nhwc;
}

// The first and the end of the cells whose centres lie from `low` up to `high`.
std::pair<int, int> cells_between(double low, double high, int cells) {
  const auto limit = [](double cell, int first, int last) {
    return static_cast<int>(std::clamp<double>(std::ceil(cell), first, last));
  };
  const int first = limit(low, 0, cells - 1);
  return {first, limit(high, first + 1, cells)};
}

}  // namespace

std::optional<MapTensor> as_maps(const TensorSpec& output, const DecoderInput& input) {
  // Leaves room for the kernels' indices to step past the end.
  constexpr std::int64_t kMaxElements = std::numeric_limits<int>::max() / 2;
  if (output.type == TensorType::other || output.elements() < 1 ||
      output.elements() > kMaxElements) {
    return std::nullopt;
  }
  std::vector<int> sizes(output.shape.begin(), output.shape.end());
  if (sizes.size() == 4 && sizes.front() == 1) {
    return MapTensor{output, choose_layout(std::span(sizes).subspan(1), input)};
  }
  if (sizes.size() == 2) sizes.insert(sizes.begin(), 1);
  if (sizes.size() != 3) return std::nullopt;
  // With fewer dimensions, only the proportions tell maps from a list of scores or boxes.
  const Maps maps =
      sizes[0] == 1 ? channels_first(1, sizes[1], sizes[2]) : choose_layout(sizes, input);
  const bool is_list =
      (maps.width == 1 && input.format.width > 1) || (maps.height == 1 && input.format.height > 1);
  if (is_list || !has_proportions(maps, input.format)) return std::nullopt;
  return MapTensor{output, maps};
}

CellWindow cells_in_frame(const Maps& maps, const Transform& to_tensor,
                          const Placement& placement) {
  const Point low = to_tensor.inverse({placement.left - 0.5, placement.top - 0.5});
  const Point high = to_tensor.inverse(
      {placement.left + placement.width - 0.5, placement.top + placement.height - 0.5});
  const auto [left, right] = cells_between(low.x, high.x, maps.width);
  const auto [top, bottom] = cells_between(low.y, high.y, maps.height);
  return {left, top, right, bottom};
}

void require_one_output(std::size_t count, std::string_view what) {
  if (count == 0) throw Error("no output holds {}", what);
  if (count > 1) throw Error("{} outputs may hold {}; name one with 'output'", count, what);
}

bool holds_scores(TensorType type) {
  return type == TensorType::float32 || type == TensorType::float16 || type == TensorType::uint8;
}

bool is_list_of_scores(const TensorSpec& output) {
  constexpr std::int64_t kMaxClasses = 1 << 20;
  const auto long_sides = std::ranges::count_if(output.shape, [](auto size) { return size != 1; });
  return holds_scores(output.type) && long_sides <= 1 && output.elements() >= 1 &&
         output.elements() <= kMaxClasses;
}

std::vector<std::string> labels_for(std::span<const std::string> labels, int count,
                                    std::string_view what) {
  if (!labels.empty() && std::ssize(labels) != count) {
    throw Error("the number of labels is {}, but the output has {} {}", labels.size(), count, what);
  }
  std::vector<std::string> names(labels.begin(), labels.end());
  names.resize(count);
  for (int index = 0; index < count; ++index) {
    if (names[index].empty()) names[index] = std::to_string(index);
  }
  return names;
}

ColumnSpec label_column() {
  return {.name = "label", .type = ColumnType::text, .role = ColumnRole::label};
}

// It is not a ColumnRole::confidence: a trigger takes any slight dip in one of those for a blink.
ColumnSpec score_column() {
  constexpr double kTolerance = 0.01;
  return {.name = "score", .tolerance = {kTolerance, kTolerance}};
}

GpuProgram map_program(const std::string& file, TensorType type) {
  return {{"onnx/numbers.cl", "onnx/maps.cl", file}, {{"ELEMENT", element_define(type)}}};
}

}  // namespace fovea::onnx::maps
