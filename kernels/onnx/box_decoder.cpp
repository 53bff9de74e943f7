#include "kernels/onnx/box_decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "kernels/core/bounds.hpp"
#include "kernels/linking/linking_operation.hpp"
#include "kernels/onnx/box_finder.hpp"
#include "kernels/onnx/parameters.hpp"

namespace fovea::onnx {
namespace boxes {
namespace {

constexpr std::size_t kIdColumn = 0;
constexpr double kHalfPixel = 0.5;
// As a share of a box's size. From 0.1 to 0.3, walking people keep their ids equally well.
constexpr double kCentreJitter = 0.15;

BoxLimits limits_of(const DecoderInput& input, const BoxFormat& format) {
  // An end-to-end export has dropped its duplicates, and its boxes may overlap as they like.
  constexpr double kAboveAnyOverlap = 2;
  const double iou_max =
      format.kind == BOXES_END_TO_END ? kAboveAnyOverlap : input.params.number("iou_max");
  return {static_cast<float>(input.params.number("score_min")), static_cast<float>(iou_max),
          std::min(static_cast<int>(input.params.integer("max_boxes")), format.candidates)};
}

linking::Scene scene_of(const DecoderInput& input) {
  return {.width = input.stage.spec.width,
          .height = input.stage.spec.height,
          .max_detections = static_cast<std::size_t>(input.params.integer("max_boxes")),
          .place_jitter = kCentreJitter};
}

linking::Detection detection_of(const Bounds& bounds, int class_index) {
  const double half_width = bounds.width() / 2;
  const double half_height = bounds.height() / 2;
  return {.shape = {bounds.centre(), std::max(half_width, half_height),
                    std::min(half_width, half_height), half_width < half_height ? 90.0 : 0.0},
          .class_index = class_index};
}

// Ultralytics and YOLOX scale boxes by the letterbox's ratio, not by its rounded size. At the far
// edge of a large frame, the two differ by several pixels.
Transform boxes_to_frame(const DecoderInput& input) {
  if (input.format.fit == Fit::stretch) return input.tensor_to_frame();
  const double scale = 1 / letterbox_ratio(input.stage.spec, input.format);
  const auto shift = [&](int padding) { return (kHalfPixel - padding) * scale - kHalfPixel; };
  return Transform::scale_and_shift(scale, scale, shift(input.placement.left),
                                    shift(input.placement.top));
}

// YOLOX finds nothing in a tensor from 0 to 1, which is the default for every decoder.
std::string_view advice_without_boxes(const DecoderInput& input) {
  if (input.params.text("decode") != "yolox" || input.format.scale >= 1) return {};
  return "found no boxes; YOLOX's own models take channels = \"bgr\" and scale = 1";
}

class BoxDecoder final : public Decoder {
 public:
  BoxDecoder(const DecoderInput& input, BoxOutput output)
      : output_(std::move(output)),
        frame_(input.stage.spec),
        to_frame_(boxes_to_frame(input)),
        to_source_(input.stage.to_source),
        labels_(input.labels),
        advice_(advice_without_boxes(input)),
        linker_(scene_of(input), input.params) {
    const auto activation = input.params.choice<Activation>("activation");
    if (activation != Activation::automatic && activation != Activation::none) {
      throw Error("boxes take their scores as the network gives them, so leave 'activation' out");
    }
    for (const BoxFormat& format : output_.formats) limits_.push_back(limits_of(input, format));
    found_.resize(limits_.size());
    detections_.reserve(input.params.integer("max_boxes"));
  }

  std::vector<TensorSpec> tensors() const override { return {output_.tensor}; }

  CpuScratch cpu_scratch() const override {
    std::size_t candidates = 0;
    for (const BoxFormat& format : output_.formats) candidates += format.candidates;
    return {.shared_bytes = candidates * sizeof(Box)};
  }

  void run_cpu(const CpuRun& run, std::span<const std::byte* const> tensors) override {
    if (!run.wanted.tables) return;
    Box* scratch = run.shared<Box>();
    for (std::size_t i = 0; i < found_.size(); ++i) {
      found_[i] = find_boxes(tensors[0], output_.formats[i], limits_[i], scratch);
      scratch += output_.formats[i].candidates;
    }
    report(run.tables[0]);
  }

  void add_to_recipe(const GpuTarget& /*target*/, std::span<const BufferId> tensors,
                     GpuRecipe& recipe) override {
    pass_ = static_cast<int>(recipe.passes.size());
    recipe.passes.emplace_back();
    on_gpu_.clear();
    for (std::size_t i = 0; i < found_.size(); ++i) {
      on_gpu_.emplace_back(tensors[0], output_.formats[i], limits_[i], recipe);
    }
  }

  void run_gpu(GpuRun& run) override {
    if (!run.wanted().tables) return;
    run.enqueue(pass_);
    for (const GpuBoxFinder& finder : on_gpu_) finder.download(run);
  }

  void collect_gpu(const GpuRun& run) override {
    if (!run.wanted().tables) return;
    for (std::size_t i = 0; i < found_.size(); ++i) found_[i] = on_gpu_[i].collect(run);
    report(run.tables()[0]);
  }

  StateChange state_change() const override { return linker_.state_change(); }
  void save_state(std::vector<double>& state) const override { linker_.save_state(state); }
  void load_state(StateReader state) override { linker_.load_state(state); }
  void count_with(const IdCounter& counter) override { linker_.count_with(counter); }

 private:
  // Why the numbers cannot be in the format that these boxes were read in; empty if they can.
  std::string_view contradiction_in(std::span<const Box> found, int kind) const {
    if (found.empty()) return {};
    if (found[0].score > MAX_SCORE) {
      if (kind == BOXES_END_TO_END) return "rows that are not two corners, a score and a class";
      if (kind == BOXES_YOLOX) {
        return "scores above 1, or boxes that are already in pixels; for those set decode = "
               "\"yolo\" and fit = \"letterbox_top_left\"";
      }
      return "numbers above 1 among the scores, as a pose export without its metadata has";
    }
    const auto is_at_origin = [&](const Box& box) {
      return std::max(box.right, box.bottom) < output_.min_extent;
    };
    if (output_.min_extent == 0 || !std::ranges::all_of(found, is_at_origin)) return {};
    return "boxes that are not in pixels; for YOLOX's raw output set decode = \"yolox\"";
  }

  // The boxes of the one format that this frame's numbers bear out.
  FoundBoxes choose_format() const {
    std::optional<FoundBoxes> chosen;
    std::string_view problem;
    for (std::size_t i = 0; i < found_.size(); ++i) {
      const std::string_view reason = contradiction_in(found_[i].boxes, output_.formats[i].kind);
      if (!reason.empty()) {
        if (problem.empty()) problem = reason;
      } else if (!chosen || chosen->boxes.empty()) {
        chosen = found_[i];
      } else if (!found_[i].boxes.empty()) {
        throw Error(
            "onnx: the output '{}' [{}] gives boxes in more than one layout; set 'box_layout' to "
            "\"v5\", \"v8\" or \"end_to_end\"",
            output_.tensor.name, fmt::join(output_.tensor.shape, ", "));
      }
    }
    if (chosen) return *chosen;
    throw Error("onnx: the output '{}' [{}] holds {}", output_.tensor.name,
                fmt::join(output_.tensor.shape, ", "), problem);
  }

  Point corner_in_frame(double x, double y) const {
    const Point corner = to_frame_({x - kHalfPixel, y - kHalfPixel});
    return {std::clamp(corner.x, -kHalfPixel, frame_.width - kHalfPixel),
            std::clamp(corner.y, -kHalfPixel, frame_.height - kHalfPixel)};
  }

  void add_row(const Box& box, Table& table) {
    const Bounds in_frame{corner_in_frame(box.left, box.top),
                          corner_in_frame(box.right, box.bottom)};
    if (in_frame.width() <= 0 || in_frame.height() <= 0) return;  // It lies in the padding.
    const Bounds bounds = map_bounds(to_source_, in_frame);
    const fmt::format_int number(box.class_index);
    const bool has_label = box.class_index < std::ssize(labels_);
    std::string_view label = has_label ? labels_[box.class_index] : std::string_view();
    if (label.empty()) label = {number.data(), number.size()};
    table.add_row(0, bounds.centre().x, bounds.centre().y, bounds.width(), bounds.height(),
                  box.class_index, label, box.score);
    detections_.push_back(detection_of(in_frame, box.class_index));
  }

  void report(Table& table) {
    const FoundBoxes found = choose_format();
    const std::string_view advice = std::exchange(advice_, {});
    if (found.boxes.empty()) table.set_notice(advice);
    detections_.clear();
    for (const Box& box : found.boxes) add_row(box, table);
    table.set_truncated(found.truncated);
    linker_.link(detections_);
    for (std::size_t row = 0; row < detections_.size(); ++row) {
      table.set(row, kIdColumn, detections_[row].id);
    }
  }

  BoxOutput output_;
  ImageSpec frame_;
  Transform to_frame_;
  Transform to_source_;
  std::vector<std::string> labels_;
  std::string_view advice_;  // For the first frame.
  linking::OptionalLinker linker_;
  std::vector<linking::Detection> detections_;
  int pass_ = 0;
  // One of each for each format.
  std::vector<BoxLimits> limits_;
  std::vector<GpuBoxFinder> on_gpu_;
  std::vector<FoundBoxes> found_;
};

std::vector<TableSpec> declare_table(const Params& params,
                                     std::span<const std::string> /*labels*/) {
  // Networks round differently on each back end.
  const auto pixels = [](const char* name) { return ColumnSpec::pixels(name, 1); };
  constexpr double kScoreTolerance = 0.01;
  return {
      {.shape = Shape::boxes,
       .many = true,
       .columns = {ColumnSpec{.name = "id", .type = ColumnType::integer, .role = ColumnRole::id},
                   pixels("x"), pixels("y"), pixels("width"), pixels("height"),
                   ColumnSpec{.name = "class", .type = ColumnType::integer},
                   ColumnSpec{.name = "label", .type = ColumnType::text, .role = ColumnRole::label},
                   ColumnSpec{.name = "score",
                              .tolerance = {kScoreTolerance},
                              .role = ColumnRole::confidence}},
       .reserved_rows = static_cast<std::size_t>(params.integer("max_boxes"))}};
}

template <BoxOutput (*FindOutput)(const DecoderInput&)>
std::unique_ptr<Decoder> make_decoder(const DecoderInput& input) {
  return std::make_unique<BoxDecoder>(input, FindOutput(input));
}

}  // namespace
}  // namespace boxes

DecoderType yolo_decoder() {
  return {"yolo", boxes::declare_table, boxes::make_decoder<boxes::find_yolo_output>};
}

DecoderType yolox_decoder() {
  return {"yolox", boxes::declare_table, boxes::make_decoder<boxes::find_yolox_output>};
}

}  // namespace fovea::onnx
