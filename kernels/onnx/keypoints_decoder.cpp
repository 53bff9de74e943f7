// decode = "keypoints": the peak of each heat map.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "kernels/onnx/heat_maps.hpp"
#include "kernels/onnx/maps.hpp"
#include "kernels/onnx/parameters.hpp"
#include "kernels/onnx/peak_fit.hpp"

namespace fovea::onnx::maps {
namespace {

class KeypointsDecoder final : public Decoder {
 public:
  explicit KeypointsDecoder(const DecoderInput& input)
      : source_(find_heat_maps(input)),
        placement_(input.placement),
        window_(cells_in_frame(source_.heat.maps, source_.to_tensor, placement_)),
        to_source_(input.stage.to_source * input.tensor_to_frame()),
        labels_(labels_for(input.labels, keypoints(),
                           "heat maps; if only the first are keypoints, set 'keypoints'")),
        takes_sigmoid_(input.params.choice<Activation>("activation") == Activation::sigmoid),
        score_min_(input.params.number("score_min")) {}

  std::vector<TensorSpec> tensors() const override {
    if (!refines()) return {source_.heat.spec};
    return {source_.heat.spec, source_.offsets.spec};
  }

  CpuScratch cpu_scratch() const override {
    return {.shared_bytes = maxima_bytes(cpu_strip_rows()),
            .worker_bytes = row_scratch_bytes(window_)};
  }

  void run_cpu(const CpuRun& run, std::span<const std::byte* const> tensors) override {
    const MapTensor& heat = source_.heat;
    auto* maxima = run.shared<Maximum>();
    strip_maxima_on_cpu(run, tensors.front(), heat, window_, cpu_strip_rows(), maxima);
    const int strips = strips_of(cpu_strip_rows());
    for (int keypoint = 0; keypoint < keypoints(); ++keypoint, maxima += strips) {
      const Peak peak =
          describe_peak(*std::min_element(maxima, maxima + strips, ranks_before), keypoint,
                        as_elements(tensors.front()), static_cast<int>(heat.spec.type), heat.maps,
                        as_elements(tensors.back()), static_cast<int>(source_.offsets.spec.type),
                        source_.offsets.maps);
      add_row(peak, keypoint, run.tables[0]);
    }
  }

  void add_to_recipe(const GpuTarget& /*target*/, std::span<const BufferId> tensors,
                     GpuRecipe& recipe) override {
    constexpr int kThreadElements = 16;
    const Maps& maps = source_.heat.maps;
    const int group_channels = maps.cell_step == 1 ? 1 : std::min(keypoints(), kMaximumThreads);
    const int strip_rows =
        std::max(divide_up(kThreadElements * kMaximumThreads, group_channels * maps.width),
                 divide_up(window_.bottom - window_.top, kMaximumThreads));
    const int strips = strips_of(strip_rows);
    const BufferId maxima = recipe.add_scratch(maxima_bytes(strip_rows));
    peaks_ = recipe.add_mapped(sizeof(Peak) * keypoints());

    GpuProgram program = map_program("onnx/peaks.cl", source_.heat.spec.type);
    program.defines["OFFSET_ELEMENT"] = element_define(source_.offsets.spec.type);
    const GpuLaunch search{program,
                           "strip_maxima",
                           {divide_up(keypoints(), group_channels), strips, 1},
                           {kMaximumThreads, 1},
                           {tensors.front(), maps, window_, strip_rows, group_channels, maxima}};
    const GpuLaunch describe{
        program,
        "map_peaks",
        {keypoints(), 1, 1},
        {kMaximumThreads, 1},
        {maxima, strips, tensors.front(), maps, tensors.back(), source_.offsets.maps, peaks_}};
    pass_ = static_cast<int>(recipe.passes.size());
    recipe.passes.push_back({search, describe});
  }

  void run_gpu(GpuRun& run) override {
    run.enqueue(pass_);
    run.download(peaks_);
  }

  void collect_gpu(const GpuRun& run) override {
    const std::span<const Peak> peaks = run.host_copy<Peak>(peaks_);
    for (int keypoint = 0; keypoint < keypoints(); ++keypoint) {
      add_row(peaks[keypoint], keypoint, run.tables()[0]);
    }
  }

 private:
  int keypoints() const { return source_.heat.maps.channels; }
  bool refines() const { return source_.offsets.maps.channels > 0; }
  int strips_of(int strip_rows) const {
    return divide_up(window_.bottom - window_.top, strip_rows);
  }
  std::size_t maxima_bytes(int strip_rows) const {
    return sizeof(Maximum) * keypoints() * strips_of(strip_rows);
  }
  // A strip stays in the cache while one channel after another is searched.
  int cpu_strip_rows() const {
    constexpr int kStripElements = 1 << 16;
    return divide_up(kStripElements, source_.heat.maps.width * keypoints());
  }

  double score_of(float value) const {
    return takes_sigmoid_ ? sigmoid(value) : value / full_score(source_.heat.spec.type);
  }

  // In the input tensor's pixels.
  Point position_of(const Peak& peak) const {
    const Maps& maps = source_.heat.maps;
    const int x = peak.cell % maps.width;
    const int y = peak.cell / maps.width;
    if (refines()) {
      const Point cell = source_.to_tensor({1.0 * x, 1.0 * y});
      return {cell.x + source_.offset_scale.x * peak.offset[0],
              cell.y + source_.offset_scale.y * peak.offset[1]};
    }
    PeakPatch patch{};
    for (int i = 0; i < PATCH_SIDE * PATCH_SIDE; ++i) {
      patch[i / PATCH_SIDE][i % PATCH_SIDE] = score_of(peak.patch[i]);
    }
    const Point shift =
        fit_peak(patch, x - patch_start(x, maps.width), y - patch_start(y, maps.height));
    const Point fitted = source_.to_tensor({x + (maps.width < PATCH_SIDE ? 0 : shift.x),
                                            y + (maps.height < PATCH_SIDE ? 0 : shift.y)});
    return {std::clamp(fitted.x, placement_.left - 0.5, placement_.left + placement_.width - 0.5),
            std::clamp(fitted.y, placement_.top - 0.5, placement_.top + placement_.height - 0.5)};
  }

  void add_row(const Peak& peak, int keypoint, Table& table) const {
    const double score = peak.cell == NO_INDEX ? Table::kMissing : score_of(peak.value);
    Point position{Table::kMissing, Table::kMissing};
    if (score >= score_min_) position = to_source_(position_of(peak));
    table.add_row(keypoint, position.x, position.y, score, labels_[keypoint]);
  }

  HeatMaps source_;
  Placement placement_;
  CellWindow window_;
  Transform to_source_;  // From the input tensor's pixels.
  std::vector<std::string> labels_;
  bool takes_sigmoid_;
  double score_min_;
  BufferId peaks_;
  int pass_ = 0;
};

std::vector<TableSpec> keypoint_tables(const Params& /*params*/,
                                       std::span<const std::string> labels) {
  constexpr double kPixels = 0.5;
  constexpr std::uint32_t kColor = 0x00ff80;
  constexpr std::size_t kUnnamedRows = 256;
  return {{.shape = Shape::points,
           .many = true,
           .color = kColor,
           .columns = {ColumnSpec{.name = "keypoint", .type = ColumnType::integer},
                       ColumnSpec::pixels("x", kPixels), ColumnSpec::pixels("y", kPixels),
                       score_column(), label_column()},
           .reserved_rows = labels.empty() ? kUnnamedRows : labels.size(),
           .row_names = {labels.begin(), labels.end()}}};
}

std::unique_ptr<Decoder> make_keypoints_decoder(const DecoderInput& input) {
  if (input.params.choice<Activation>("activation") == Activation::softmax) {
    throw Error("heat maps take the activation sigmoid or none");
  }
  return std::make_unique<KeypointsDecoder>(input);
}

}  // namespace
}  // namespace fovea::onnx::maps

namespace fovea::onnx {

DecoderType keypoints_decoder() {
  return {
      .name = "keypoints", .tables = maps::keypoint_tables, .make = maps::make_keypoints_decoder};
}

}  // namespace fovea::onnx
