#include "kernels/onnx/box_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fovea::onnx::boxes {
namespace {

constexpr int kV5Anchors = 3;  // In each cell.
constexpr int kEndToEndChannels = 6;
constexpr int kCocoClasses = 80;
// Where the shape can also be read the other way round, no more than this are taken for classes.
constexpr int kMaxLikelyClasses = 4096;
// Fewer candidates than this may equal a number of cells by chance.
constexpr int kMinTellingCount = 500;
// Boxes in shares of the input's size, and YOLOX's raw numbers, stay within these of the origin.
constexpr float kNormalisedExtent = 1.5F;
constexpr float kRawExtent = 6;
constexpr int kMinSideForExtent = 32;

std::string_view metadata_of(const DecoderInput& input, std::string_view key) {
  if (!input.stage.network) return {};
  const auto found = input.stage.network->metadata.find(key);
  return found == input.stage.network->metadata.end() ? std::string_view() : found->second;
}

int cells_at(const InputFormat& input, int stride) {
  return divide_up(input.width, stride) * divide_up(input.height, stride);
}

// Whether the usual grids, with strides from 4 or 8 or 16 to 32 or 64, have this many candidates.
bool fills_grids(const InputFormat& input, int candidates, int per_cell) {
  for (const int finest : {4, 8, 16}) {
    int cells = 0;
    for (int stride = finest; stride <= 64; stride *= 2) {
      cells += cells_at(input, stride);
      if (stride >= 32 && cells * per_cell == candidates) return true;
    }
  }
  return false;
}

bool may_hold_boxes(const TensorSpec& tensor) {
  return tensor.shape.size() == 3 && tensor.shape[0] == 1 && tensor.elements() > 0 &&
         tensor.elements() <= std::numeric_limits<int>::max() &&
         (tensor.type == TensorType::float32 || tensor.type == TensorType::float16);
}

// Some exports also have each grid's own output, which has more dimensions.
const TensorSpec& box_tensor(const DecoderInput& input, std::string_view expected) {
  const auto count = std::ranges::count_if(input.outputs, may_hold_boxes);
  if (count == 1) return *std::ranges::find_if(input.outputs, may_hold_boxes);
  const auto is_empty = [](const TensorSpec& tensor) { return tensor.elements() == 0; };
  if (count == 0 && std::ranges::any_of(input.outputs, is_empty)) {
    throw Error(
        "the number of the model's boxes changes with the picture, and it must be fixed; export "
        "the model without non-maximum suppression");
  }
  throw Error("decode = \"{}\" needs one float32 or float16 output of the shape {}{}",
              input.params.text("decode"), expected, count > 1 ? "; name it with 'output'" : "");
}

// The channels after the classes: a pose export's keypoints, or a segmentation's coefficients.
int extra_channels(const DecoderInput& input) {
  std::string_view keypoints = metadata_of(input, "kpt_shape");  // As in "[17, 3]".
  if (keypoints.size() > 2) {
    keypoints = keypoints.substr(1, keypoints.size() - 2);
    const auto points = parse_integer<std::uint16_t>(take_field(keypoints, ','));
    const auto numbers = parse_integer<std::uint8_t>(take_field(keypoints, ','));
    if (points && numbers) return *points * *numbers;
  }
  // The masks' prototypes are an output with a quarter of the input's width and height.
  constexpr int kPrototypeStride = 4;
  constexpr int kCoefficients = 32;
  const auto& network = input.stage.network;
  for (const auto* outputs : {&input.outputs, network ? &network->outputs : &input.outputs}) {
    for (const TensorSpec& output : *outputs) {
      const std::vector<std::int64_t>& shape = output.shape;
      if (shape.size() != 4 || shape[1] <= 0) continue;
      const bool is_quarter = shape[2] == input.format.height / kPrototypeStride &&
                              shape[3] == input.format.width / kPrototypeStride;
      if (is_quarter || shape[1] == kCoefficients) return static_cast<int>(shape[1]);
    }
  }
  return 0;
}

// `is_by_rows`: whether a candidate's channels lie next to each other.
BoxFormat format_of(const TensorSpec& tensor, int kind, bool is_by_rows, int extra) {
  const auto candidates = static_cast<int>(tensor.shape[is_by_rows ? 1 : 2]);
  const auto channels = static_cast<int>(tensor.shape[is_by_rows ? 2 : 1]);
  const int first_class = kind == BOXES_V8 ? 4 : kind == BOXES_END_TO_END ? kEndToEndChannels : 5;
  return {.kind = kind,
          .candidates = candidates,
          .classes = channels - first_class - extra,
          .first_class = first_class,
          .candidate_step = is_by_rows ? channels : 1,
          .channel_step = is_by_rows ? 1 : candidates,
          .is_float16 = tensor.type == TensorType::float16 ? 1 : 0,
          .is_in_doubt = 0,
          .grids = {}};
}

// Keeps the formats that have a property, if any has it.
template <typename Property>
void prefer(std::vector<BoxFormat>& formats, const Property& has) {
  if (std::ranges::none_of(formats, has)) return;
  std::erase_if(formats, [&](const BoxFormat& format) { return !has(format); });
}

void refuse_other_detectors(const DecoderInput& input) {
  if (metadata_of(input, "task") == "obb") {
    throw Error("the model finds rotated boxes, which decode = \"yolo\" does not read");
  }
  const std::string description = lower_case(metadata_of(input, "description"));
  if (description.find("rtdetr") != std::string::npos ||
      description.find("rt-detr") != std::string::npos) {
    throw Error("the model is an RT-DETR, which decode = \"yolo\" does not read");
  }
}

BoxLayout stated_layout(const DecoderInput& input) {
  const auto layout = input.params.choice<BoxLayout>("box_layout");
  const bool is_end_to_end = metadata_of(input, "end2end") == "True" ||
                             metadata_of(input, "args").find("'nms': True") != std::string::npos;
  return layout == BoxLayout::automatic && is_end_to_end ? BoxLayout::end_to_end : layout;
}

std::vector<BoxFormat> formats_for_shape(const DecoderInput& input, const TensorSpec& tensor) {
  const BoxLayout layout = stated_layout(input);
  const int extra = extra_channels(input);
  std::vector<BoxFormat> formats;
  const auto offer = [&](BoxLayout its_layout, int kind, bool is_by_rows) {
    const BoxFormat format = format_of(tensor, kind, is_by_rows, extra);
    const bool has_channels = kind == BOXES_END_TO_END ? format.classes == 0 : format.classes > 0;
    if (has_channels && (layout == its_layout || layout == BoxLayout::automatic)) {
      formats.push_back(format);
    }
  };
  offer(BoxLayout::v5, BOXES_V5, true);
  offer(BoxLayout::v8, BOXES_V8, false);
  offer(BoxLayout::end_to_end, BOXES_END_TO_END, true);
  // Transposed exports are rare, so they are believed only with the right number of candidates.
  if (fills_grids(input.format, static_cast<int>(tensor.shape[1]), 1)) {
    offer(BoxLayout::v8, BOXES_V8, true);
  }
  if (fills_grids(input.format, static_cast<int>(tensor.shape[2]), kV5Anchors)) {
    offer(BoxLayout::v5, BOXES_V5, false);
  }
  if (formats.empty()) {
    throw Error(
        "the output '{}' does not have the shape of {} boxes: v5 is [1, N, 5 + classes], v8 is "
        "[1, 4 + classes, N], and end_to_end is [1, N, 6]",
        tensor.name, layout == BoxLayout::automatic ? "YOLO's" : input.params.text("box_layout"));
  }
  return formats;
}

void match_labels(const DecoderInput& input, std::vector<BoxFormat>& formats) {
  if (input.labels.empty()) return;
  const int classes = std::ranges::min(formats, {}, &BoxFormat::classes).classes;
  std::erase_if(formats, [&](const BoxFormat& format) {
    return format.kind != BOXES_END_TO_END && format.classes != std::ssize(input.labels);
  });
  if (formats.empty()) {
    throw Error("the number of labels is {}, but the output has scores for {} classes",
                input.labels.size(), classes);
  }
}

// [1, N, C] with a candidate for each cell is either v5's layout without anchors, as in YOLOv6, or
// v8's transposed. No number in a frame tells the objectness from the first class.
void settle_objectness(std::vector<BoxFormat>& formats) {
  const auto by_rows = [](int kind) {
    return [kind](const BoxFormat& format) {
      return format.kind == kind && format.channel_step == 1 && format.candidates > 1;
    };
  };
  const auto v5 = std::ranges::find_if(formats, by_rows(BOXES_V5));
  const auto v8 = std::ranges::find_if(formats, by_rows(BOXES_V8));
  if (v5 == formats.end() || v8 == formats.end()) return;
  if (v8->classes == kCocoClasses) {
    formats.erase(v5);
  } else if (v5->classes == kCocoClasses || v5->candidates < kMinTellingCount) {
    formats.erase(v8);
  } else {
    throw Error(
        "the output has either an objectness and {} classes, or {} classes; set 'labels', or "
        "'box_layout' to \"v5\" or \"v8\", or for YOLOX set decode = \"yolox\"",
        v5->classes, v8->classes);
  }
}

}  // namespace

BoxOutput find_yolo_output(const DecoderInput& input) {
  refuse_other_detectors(input);
  const TensorSpec& tensor = box_tensor(input, "[1, N, 5 + classes] or [1, 4 + classes, N]");
  std::vector<BoxFormat> formats = formats_for_shape(input, tensor);
  prefer(formats, [](const BoxFormat& format) { return format.classes <= kMaxLikelyClasses; });
  match_labels(input, formats);
  const auto has_one_per_cell = [&](const BoxFormat& format) {
    return fills_grids(input.format, format.candidates, 1);
  };
  prefer(formats, [&](const BoxFormat& format) {
    const bool has_anchors =
        format.kind == BOXES_V5 && fills_grids(input.format, format.candidates, kV5Anchors);
    return format.kind != BOXES_END_TO_END && format.candidates >= kMinTellingCount &&
           (has_anchors || has_one_per_cell(format));
  });
  settle_objectness(formats);
  for (BoxFormat& format : formats) format.is_in_doubt = formats.size() > 1 ? 1 : 0;

  const bool may_be_yolox = formats[0].kind == BOXES_V5 && has_one_per_cell(formats[0]);
  const bool is_tiny = std::min(input.format.width, input.format.height) < kMinSideForExtent;
  return {tensor, formats, is_tiny ? 0 : may_be_yolox ? kRawExtent : kNormalisedExtent};
}

BoxOutput find_yolox_output(const DecoderInput& input) {
  const TensorSpec& tensor = box_tensor(input, "[1, N, 5 + classes]");
  BoxFormat format = format_of(tensor, BOXES_YOLOX, true, 0);
  int cells = 0;
  for (int level = 0; level < MAX_GRIDS; ++level) {
    const int stride = FIRST_STRIDE << level;
    format.grids[level] = {cells, divide_up(input.format.width, stride)};
    cells += cells_at(input.format, stride);
  }
  const int usual_cells = format.grids[MAX_GRIDS - 1].first;
  if (format.classes < 1 || (format.candidates != usual_cells && format.candidates != cells)) {
    throw Error(
        "for an input of {}x{}, decode = \"yolox\" needs an output of the shape [1, {}, 5 + "
        "classes], or with a stride of 64 too, [1, {}, 5 + classes]",
        input.format.width, input.format.height, usual_cells, cells);
  }
  std::vector formats{format};
  match_labels(input, formats);
  return {tensor, formats};
}

}  // namespace fovea::onnx::boxes
