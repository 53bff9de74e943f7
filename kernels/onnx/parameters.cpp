#include "kernels/onnx/parameters.hpp"

#include "base/name_list.hpp"
#include "kernels/linking/linking_operation.hpp"

namespace fovea::onnx {

std::vector<ParamSpec> param_specs() {
  constexpr double kMaxMagnitude = 1e6;
  std::vector<ParamSpec> params = linking::with_linking_params({
      ParamSpec::text("model", "", "The .onnx file. It is loaded again when it is saved.",
                      TextKind::model_file),
      ParamSpec::choice("decode", {"image", "classes", "keypoints", "yolo", "yolox"},
                        "What the network puts out: a mask or map, scores of classes, heat maps "
                        "of keypoints, or boxes."),
      ParamSpec::choice("channels", {"rgb", "bgr", "gray"},
                        "The order of the input's colours. A model with one channel gets grey."),
      ParamSpec::number("scale", kDefaultScale, 0, kMaxMagnitude,
                        "The network gets (level * scale - mean) / std, where white is level 255. "
                        "With the default, a uint8 input gets the levels themselves."),
      ParamSpec::numbers("mean", {0}, -kMaxMagnitude, kMaxMagnitude, 3,
                         "One number, or one for each channel in the model's order."),
      ParamSpec::numbers("std", {1}, 1 / kMaxMagnitude, kMaxMagnitude, 3,
                         "One number, or one for each channel in the model's order."),
      ParamSpec::integer("width", 0, 0, kMaxTensorSide,
                         "The input's width, if the model leaves it open. 0 chooses one."),
      ParamSpec::integer("height", 0, 0, kMaxTensorSide,
                         "The input's height, if the model leaves it open. 0 chooses one."),
      ParamSpec::choice("layout", {"auto", "nchw", "nhwc"},
                        "Whether the input's channels come before its rows, or last."),
      ParamSpec::choice("fit", {"auto", "stretch", "letterbox", "letterbox_top_left"},
                        "How the frame is brought to the input's size. auto is letterbox for "
                        "yolo, letterbox_top_left for yolox, and stretch otherwise."),
      ParamSpec::text("output", "", "The name of the output to decode, if there are several."),
      name_list_param("labels", kMaxLabels,
                      "The names of the classes or keypoints, in place of the model's own."),
      ParamSpec::choice("activation", {"auto", "none", "sigmoid", "softmax"},
                        "What turns the network's output into scores."),
      ParamSpec::number("score_min", 0.25, 0, 1,
                        "The lowest score of a box, or of a keypoint that gets a position."),
      ParamSpec::number("iou_max", 0.45, 0, 1,
                        "Of two boxes of one class that overlap by more, the weaker is dropped."),
      ParamSpec::integer("max_boxes", 300, 1, 10000, "The most boxes in a frame."),
      ParamSpec::choice("box_layout", {"auto", "v5", "v8", "end_to_end"},
                        "For yolo, if the output's shape leaves it open: v5 has an objectness, v8 "
                        "has none, and end_to_end has corners, a score and a class."),
      ParamSpec::choice("output_layout", {"auto", "nchw", "nhwc"},
                        "The layout of maps. auto is the input's, unless only the other one gives "
                        "them the input's proportions."),
      ParamSpec::choice("image", {"auto", "values", "color", "mask", "classes"},
                        "For image: the network's own values, an 8-bit picture, a mask of 0 and "
                        "255, or the number of each pixel's best class. auto is values for 1 or 3 "
                        "channels, and otherwise classes."),
      ParamSpec::integer("output_channel", -1, -1, kMaxLabels - 1,
                         "For image: the one channel or class to show. -1 takes them all."),
      ParamSpec::number("mask_threshold", 0.5, -kMaxMagnitude, kMaxMagnitude,
                        "A mask is set where its channel is above this, after the activation."),
      ParamSpec::integer("max_classes", 1, 1, kMaxClassRows,
                         "For classes: how many of the best are listed."),
      ParamSpec::integer("keypoints", 0, 0, kMaxLabels,
                         "How many of the first channels are heat maps. 0 takes them all."),
      ParamSpec::choice("grid", {"auto", "resized", "deeplabcut", "sleap"},
                        "Where a heat map's cells lie: as in a resized picture of the input, or "
                        "as DeepLabCut or SLEAP has them. auto knows those two by their outputs."),
      ParamSpec::number("stride", 0, 0, kMaxTensorSide,
                        "The input's pixels from one cell of a heat map to the next. 0 takes it "
                        "from their sizes."),
      ParamSpec::number("locref_std", 7.2801, 0, kMaxMagnitude,
                        "The pixels in one unit of DeepLabCut's location refinement."),
  });
  params.push_back(ParamSpec::text("sha256", "", "The model's hash. It is set from the file."));
  params.push_back(ParamSpec::text("model_labels", "",
                                   "The model's own labels, a line each. They are set from the "
                                   "file."));
  return params;
}

}  // namespace fovea::onnx
