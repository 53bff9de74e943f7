#include "kernels/pupil/cpu_networks.hpp"

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "kernels/pupil/network_input.hpp"
#include "kernels/pupil/weights.hpp"

namespace fovea::pupil {
namespace {

using PackedNetwork = std::vector<PackedLayer>;

PackedNetwork pack_network(const std::vector<Layer>& layers) {
  PackedNetwork network;
  for (const Layer& layer : layers) {
    PackedLayer packed{layer, AlignedBytes(layer.weights.size()), {}, &layer == &layers.back()};
    const int groups = layer.kernel * layer.kernel * layer.inputs / kLaneInputs;
    assert(groups * kLaneInputs <= kMaxKernelInputs);
    for (int output = 0; output < layer.outputs; ++output) {
      packed.limits.push_back(layer.limit(output));
      for (int group = 0; group < groups; ++group) {
        std::memcpy(packed.packed_weights.data() + (group * layer.outputs + output) * kLaneInputs,
                    &layer.weights[(output * groups + group) * kLaneInputs], kLaneInputs);
      }
    }
    network.push_back(std::move(packed));
  }
  return network;
}

const PackedNetwork& packed_detector() {
  static const PackedNetwork network = pack_network(trained_weights().detector);
  return network;
}

const PackedNetwork& packed_refiner() {
  static const PackedNetwork network = pack_network(trained_weights().refiner);
  return network;
}

FeatureMap input_shape(const PackedNetwork& network, int width, int height) {
  return {width, height, INPUT_CHANNELS, network.front().padding};
}

FeatureMap output_shape(const PackedNetwork& network, std::size_t index, const FeatureMap& input) {
  const PackedLayer& layer = network[index];
  return {layer.output_size(input.width), layer.output_size(input.height),
          layer.outputs * (layer.is_last ? int{sizeof(std::int32_t)} : 1),
          layer.is_last ? 0 : network[index + 1].padding};
}

// The scratch has two halves, which take turns as a layer's input and output, and then the spans.
// The second half also serves to make the first input.
std::size_t half_scratch_bytes(const PackedNetwork& network, const ImageSpec& frame, int width,
                               int height) {
  constexpr std::size_t kAlignment = 64;
  FeatureMap map = input_shape(network, width, height);
  std::size_t bytes = std::max(map.bytes(), input_scratch_bytes(frame, width, height));
  for (std::size_t index = 0; index < network.size(); ++index) {
    map = output_shape(network, index, map);
    bytes = std::max(bytes, map.bytes());
  }
  return round_up(bytes, kAlignment);
}

void clear_border(const FeatureMap& map) {
  if (map.border == 0) return;
  const std::size_t corner_bytes = map.at(0, 0) - map.data;
  std::memset(map.data, 0, corner_bytes);
  for (int y = 0; y + 1 < map.height; ++y) std::fill(map.at(map.width, y), map.at(0, y + 1), 0);
  std::memset(map.at(map.width, map.height - 1), 0, corner_bytes);
}

// One use of a network, in the shared scratch. Fill in its spans, and then call its steps in order.
class CpuInference {
 public:
  static std::size_t scratch_bytes(const PackedNetwork& network, const ImageSpec& frame, int width,
                                   int height) {
    return 2 * half_scratch_bytes(network, frame, width, height) +
           (width + height) * sizeof(dialect::Span);
  }

  CpuInference(const PackedNetwork& network, const CpuRun& run, int width, int height)
      : network_(network), run_(run), input_(input_shape(network, width, height)) {
    const std::size_t half = half_scratch_bytes(network, run.input.spec, width, height);
    input_.data = run.shared<std::uint8_t>();
    spare_ = input_.data + half;
    columns_ = {reinterpret_cast<dialect::Span*>(spare_ + half), static_cast<std::size_t>(width)};
    rows_ = {columns_.data() + width, static_cast<std::size_t>(height)};
  }

  dialect::Span& column(int x) { return columns_[x]; }
  dialect::Span& row(int y) { return rows_[y]; }

  FeatureMap sample_frame(int window_margin, bool inverted) {
    make_input(run_.input, {columns_, rows_, window_margin, inverted},
               reinterpret_cast<std::byte*>(spare_), input_);
    return input_;
  }

  // Returns floats.
  FeatureMap run_layers(DotProduct dot_product) {
    for (std::size_t index = 0; index < network_.size(); ++index) {
      FeatureMap output = output_shape(network_, index, input_);
      output.data = std::exchange(spare_, input_.data);
      clear_border(output);
      run_layer(network_[index], output, dot_product);
      input_ = output;
    }
    return scaled_outputs();
  }

 private:
  void run_layer(const PackedLayer& layer, const FeatureMap& output, DotProduct dot_product) const {
    // About 25 us with VNNI. A layer of fewer tasks ends before other workers would be of help.
    constexpr std::size_t kTaskProducts = 8 << 20;
    constexpr int kMinTasks = 4;
    const int task_pixels = round_up(static_cast<int>(kTaskProducts / layer.weights.size()) + 1, 8);
    const int pixels = output.width * output.height;
    if (pixels < kMinTasks * task_pixels) {
      convolve(layer, input_, output, 0, pixels, dot_product);
      return;
    }
    run_.workers.for_each_strip(pixels, task_pixels, [&](int first, int end, int /*worker*/) {
      convolve(layer, input_, output, first, end, dot_product);
    });
  }

  FeatureMap scaled_outputs() const {
    FeatureMap outputs = input_;
    outputs.data = spare_;
    const std::int32_t* totals = input_.at<std::int32_t>(0, 0);
    float* values = outputs.at<float>(0, 0);
    for (int pixel = 0; pixel < outputs.width * outputs.height; ++pixel) {
      for (const std::int32_t multiplier : network_.back().multipliers)
        *values++ = dialect::output_of(*totals++, multiplier);
    }
    return outputs;
  }

  const PackedNetwork& network_;
  const CpuRun& run_;
  FeatureMap input_;  // Of the next layer.
  std::uint8_t* spare_ = nullptr;
  std::span<dialect::Span> columns_;
  std::span<dialect::Span> rows_;
};

void add_to_thumbnail(const FeatureMap& input, Detections& detections) {
  for (int y = 0; y < input.height; ++y) {
    int* totals = &detections.thumbnail[y * THUMBNAIL_SIDE / input.height * THUMBNAIL_SIDE];
    const std::uint32_t* pixels = input.at<std::uint32_t>(0, y);
    for (int column = 0, x = 0; column < THUMBNAIL_SIDE; ++column) {
      const int end = divide_up((column + 1) * input.width, THUMBNAIL_SIDE);
      std::uint32_t total = 0;
      for (; x < end; ++x) total += pixels[x] & 0xff;
      totals[column] += static_cast<int>(total);
    }
  }
}

dialect::Proposal best_new_proposal(const FeatureMap& cells, const dialect::DetectorLayout& layout,
                                    std::span<const dialect::Proposal> earlier) {
  dialect::Proposal best{{}, NO_SCORE};
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) {
      const float* cell = cells.at<float>(x, y);
      if (std::max(cell[dialect::CELL_DARK], cell[dialect::CELL_BRIGHT]) <= best.score) continue;
      const dialect::Proposal proposal = dialect::proposal_of(cell, x, y, layout);
      const auto is_same = [&](const dialect::Proposal& other) {
        return dialect::is_same_circle(other.crop, proposal.crop);
      };
      if (proposal.score > best.score && std::ranges::none_of(earlier, is_same)) best = proposal;
    }
  }
  return best;
}

}  // namespace

CpuScratch CpuNetworks::scratch(const Settings& settings) {
  const dialect::DetectorLayout layout = detector_layout(settings);
  const ImageSpec& frame = settings.input;
  return {
      std::max(CpuInference::scratch_bytes(packed_detector(), frame, layout.width, layout.height),
               CpuInference::scratch_bytes(packed_refiner(), frame, CROP_SIDE, CROP_SIDE))};
}

Detections CpuNetworks::detect(bool inverted) {
  const dialect::DetectorLayout layout = detector_layout(settings_, inverted);
  CpuInference inference(packed_detector(), run_, layout.width, layout.height);
  for (int x = 0; x < layout.width; ++x)
    inference.column(x) = dialect::detector_span(layout.left, layout.pixel, x);
  for (int y = 0; y < layout.height; ++y)
    inference.row(y) = dialect::detector_span(layout.top, layout.pixel, y);
  Detections detections{};
  add_to_thumbnail(inference.sample_frame(0, inverted), detections);
  const FeatureMap cells = inference.run_layers(dot_product_);
  for (std::size_t i = 0; i < MAX_PROPOSALS; ++i)
    detections.proposals[i] = best_new_proposal(cells, layout, {detections.proposals, i});
  return detections;
}

Refinement CpuNetworks::refine(const Crop& crop) {
  CpuInference inference(packed_refiner(), run_, CROP_SIDE, CROP_SIDE);
  for (int i = 0; i < CROP_SIDE; ++i) {
    inference.column(i) =
        dialect::crop_span(crop.x, crop.radius, crop.flags & dialect::MIRRORED, i);
    inference.row(i) = dialect::crop_span(crop.y, crop.radius, 0, i);
  }
  inference.sample_frame((CROP_SIDE - CROP_WINDOW) / 2, (crop.flags & dialect::INVERTED) != 0);
  Refinement refinement{};
  std::copy_n(inference.run_layers(dot_product_).at<float>(0, 0), dialect::REFINED_OUTPUTS,
              refinement.outputs);
  return refinement;
}

}  // namespace fovea::pupil
