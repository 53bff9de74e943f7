#include "kernels/pupil/gpu_networks.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/pupil/frame_view.hpp"
#include "kernels/pupil/weights.hpp"

namespace fovea::dialect {
#include "kernels/pupil/network_launch.cl"
}  // namespace fovea::dialect

namespace fovea::pupil {
namespace {

using dialect::Convolution;
using dialect::InputShape;

// A search that is started in vain delays its frame, so after this many it waits to be asked.
constexpr int kMaxFalseAlarms = 8;
constexpr InputShape kCropShape{.width = CROP_SIDE, .height = CROP_SIDE, .tiles = 4, .is_crop = 1};
constexpr std::array<int, 2> kInputThreads{INPUT_THREADS, 1};

// Appends a layer's scales, and then its weights with each tap padded to whole vectors.
void pack(const Layer& layer, std::vector<std::byte>& parameters) {
  const auto append = [&](auto items) {
    const auto bytes = std::as_bytes(items);
    parameters.insert(parameters.end(), bytes.begin(), bytes.end());
    parameters.resize(round_up(parameters.size(), std::size_t{VECTOR_BYTES}));
  };
  for (int output = 0; output < layer.outputs; ++output) {
    const int multiplier = layer.multipliers[output];
    const dialect::ChannelScale scale{layer.biases[output], multiplier, layer.limit(output), 0};
    append(std::span(&scale, 1));
  }
  for (std::size_t tap = 0; tap < layer.weights.size(); tap += layer.inputs) {
    append(std::span(layer.weights).subspan(tap, layer.inputs));
  }
}

// Appends the network's parameters.
std::vector<Convolution> lay_out(const std::vector<Layer>& network, const InputShape& input,
                                 std::vector<std::byte>& parameters) {
  const auto reciprocal = [](int divisor) { return (1 << RECIPROCAL_SHIFT) / divisor + 1; };
  std::vector<Convolution> layers;
  for (const Layer& layer : network) {
    const int width = layers.empty() ? input.width : layers.back().width;
    const int height = layers.empty() ? input.height : layers.back().height;
    const int pixel_vectors = divide_up(layer.inputs, VECTOR_BYTES);
    const auto at = static_cast<int>(parameters.size() / VECTOR_BYTES);
    layers.push_back({.input_width = width,
                      .input_height = height,
                      .pixel_vectors = pixel_vectors,
                      .width = layer.output_size(width),
                      .height = layer.output_size(height),
                      .channels = layer.outputs,
                      .side = layer.kernel,
                      .stride = layer.stride,
                      .dilation = layer.dilation,
                      .padding = layer.padding,
                      .pixel_vectors_reciprocal = reciprocal(pixel_vectors),
                      .side_reciprocal = reciprocal(layer.kernel),
                      .scales_at = at,
                      .weights_at = at + layer.outputs,
                      .is_last = &layer == &network.back() ? 1 : 0});
    pack(layer, parameters);
  }
  return layers;
}

// Writes launches into the recipe's last pass. All passes share its scratch buffers.
class PassWriter {
 public:
  PassWriter(GpuRecipe& recipe, const Settings& settings, const GpuTarget& target)
      : recipe_(recipe),
        sampling_{{"pupil/messages.cl", "pupil/pixels.cl", "pupil/network_io.cl",
                   "pupil/network_launch.cl", "pupil/network_sampling.cl"},
                  {{"SAMPLE_BYTES", std::to_string(info(settings.input.format).sample_bytes)}}},
        compute_units_(target.compute_units),
        plane_(plane_of(settings.input, target.input.stride[0])),
        region_shape_{detector_layout(settings).width, detector_layout(settings).height,
                      THUMBNAIL_SIDE, 0},
        activations_{recipe.add_scratch(0), recipe.add_scratch(0)},
        thumbnail_(recipe.add_scratch(sizeof(Detections::thumbnail))),
        refinements_(recipe.add_scratch(MAX_PROPOSALS * sizeof(Refinement))) {
    std::vector<std::byte> parameters;
    detector_ = lay_out(trained_weights().detector, region_shape_, parameters);
    refiner_ = lay_out(trained_weights().refiner, kCropShape, parameters);
    parameters_ = recipe.add({.bytes = parameters.size(), .contents = parameters, .shared = true});
  }

  int begin_pass() {
    recipe_.passes.emplace_back();
    return static_cast<int>(recipe_.passes.size()) - 1;
  }

  // Returns the buffer of the proposals' crops.
  BufferId detect(const dialect::DetectorLayout& layout, BufferId detections) {
    const Convolution& last = detector_.back();
    const BufferId cells =
        recipe_.add_scratch(sizeof(float) * last.width * last.height * last.channels);
    const BufferId crops = recipe_.add_scratch(MAX_PROPOSALS * sizeof(Crop));
    const int sum_count = 4 * dialect::sum_quads(layout.width, layout.height);
    launch(sampling_, "sample_region", {divide_up(sum_count, INPUT_THREADS), 1, 1}, kInputThreads,
           {kInputImage, plane_, layout, next_activations(sum_count * sizeof(float))});
    run_network(detector_, region_shape_, 1, cells);
    launch(networks_, "choose_proposals", {1, 1, 1}, kInputThreads,
           {cells, last.width, last.height, layout, thumbnail_, crops, detections});
    return crops;
  }

  void refine(BufferId crops, int count, BufferId refinements, BufferId next_refinements) {
    constexpr int kPixels = CROP_SIDE * CROP_SIDE;
    for (const bool is_next : {false, true}) {
      const int images = is_next ? NEXT_CROPS * count : count;
      launch(sampling_, "sample_crops", {kPixels / INPUT_THREADS, images, 1}, kInputThreads,
             {kInputImage, plane_, crops, is_next ? 1 : 0, refinements_, refinements,
              next_activations(sizeof(float) * kPixels * images)});
      run_network(refiner_, kCropShape, images, is_next ? next_refinements : refinements_);
    }
  }

 private:
  void launch(const GpuProgram& program, const char* entry, std::array<int, 3> groups,
              std::array<int, 2> threads, std::vector<GpuArgument> arguments) {
    recipe_.passes.back().push_back({program, entry, groups, threads, std::move(arguments)});
  }

  // Each launch reads one of two buffers and writes the other, which grows to fit.
  BufferId next_activations(std::size_t bytes) {
    std::swap(activations_[0], activations_[1]);
    std::size_t& size = recipe_.buffers[activations_[0].index].bytes;
    size = std::max(size, bytes);
    return activations_[0];
  }

  // From the sums that the last launch wrote.
  void run_network(const std::vector<Convolution>& layers, const InputShape& shape, int images,
                   BufferId outputs) {
    const auto bytes = [&](int width, int height, int channels) {
      return static_cast<std::size_t>(images) * width * height * channels;
    };
    const BufferId sums = activations_[0];
    BufferId input = next_activations(bytes(shape.width, shape.height, VECTOR_BYTES));
    const int groups = std::clamp(compute_units_ / images, 1, shape.tiles * shape.tiles);
    launch(networks_, "encode_input", {groups, 1, images}, kInputThreads,
           {sums, shape, input, thumbnail_});
    for (const Convolution& layer : layers) {
      const BufferId output =
          layer.is_last != 0 ? outputs
                             : next_activations(bytes(layer.width, layer.height, layer.channels));
      launch(networks_, "convolve",
             {divide_up(layer.width, TILE_WIDTH), divide_up(layer.height, TILE_HEIGHT),
              images * layer.channels / TILE_CHANNELS},
             {WARP_THREADS, TILE_CHANNELS / WARP_CHANNELS}, {input, parameters_, layer, output});
      input = output;
    }
  }

  GpuRecipe& recipe_;
  GpuProgram sampling_;
  GpuProgram networks_{{"pupil/network_io.cl", "pupil/network_launch.cl",
                        "pupil/network_encoding.cl", "pupil/network_layers.cl",
                        "pupil/network_proposals.cl"}};
  int compute_units_;
  dialect::Plane plane_;
  InputShape region_shape_;
  std::array<BufferId, 2> activations_;  // The first was written last.
  BufferId thumbnail_;
  BufferId refinements_;  // Of the crops whose next crops are to come.
  BufferId parameters_;
  std::vector<Convolution> detector_;
  std::vector<Convolution> refiner_;
};

bool have_same_bits(const Crop& one, const Crop& other) {
  using Words = std::array<std::uint32_t, sizeof(Crop) / sizeof(std::uint32_t)>;
  return std::bit_cast<Words>(one) == std::bit_cast<Words>(other);
}

}  // namespace

void GpuNetworks::add_to(GpuRecipe& recipe, const GpuTarget& target) {
  PassWriter writer(recipe, settings_, target);
  const auto begin_pass = [&](int crops) -> Pass {
    return {.index = writer.begin_pass(),
            .refinements = recipe.add_mapped(crops * sizeof(Refinement)),
            .next_refinements = recipe.add_mapped(crops * sizeof(Refinement) * NEXT_CROPS)};
  };
  const auto add_search = [&](bool inverted) {
    Pass pass = begin_pass(MAX_PROPOSALS);
    pass.detections = recipe.add_mapped(sizeof(Detections));
    writer.refine(writer.detect(detector_layout(settings_, inverted), pass.detections),
                  MAX_PROPOSALS, pass.refinements, pass.next_refinements);
    return pass;
  };
  search_ = add_search(false);
  inverted_search_ = add_search(true);

  single_ = begin_pass(1);
  single_crop_ = recipe.add_mapped(sizeof(Crop));
  writer.refine(single_crop_, 1, single_.refinements, single_.next_refinements);
}

void GpuNetworks::begin_frame(GpuRun& run) {
  run_ = &run;
  search_.crop_count = 0;
  inverted_search_.crop_count = 0;
  single_.crop_count = 0;
  has_started_search_ = false;
  if (std::exchange(expects_search_, false)) {
    false_alarms_ = std::min(false_alarms_ + 1, kMaxFalseAlarms);
  }
}

void GpuNetworks::start(const Pass& pass) {
  run_->enqueue(pass.index);
  run_->download(pass.refinements);
  run_->download(pass.next_refinements);
}

void GpuNetworks::start_search(const Pass& pass) {
  if (&pass == &search_ && std::exchange(has_started_search_, true)) return;
  start(pass);
  run_->download(pass.detections);
}

// The device searches while the host fits edges. Fits on the device would queue up behind it.
void GpuNetworks::expect_search() {
  expects_search_ = true;
  if (run_->input_on_host() && false_alarms_ < kMaxFalseAlarms) start_search(search_);
}

Detections GpuNetworks::detect(bool inverted) {
  if (std::exchange(expects_search_, false)) false_alarms_ = 0;
  Pass& pass = inverted ? inverted_search_ : search_;
  start_search(pass);
  run_->wait();
  const Detections detections = run_->host_copy<const Detections>(pass.detections)[0];
  std::ranges::transform(detections.proposals, pass.crops.begin(), &dialect::Proposal::crop);
  pass.crop_count = MAX_PROPOSALS;
  return detections;
}

std::optional<Refinement> GpuNetworks::find_refinement(const Pass& pass, const Crop& crop) const {
  const auto refinements = run_->host_copy<const Refinement>(pass.refinements);
  const bool mirrored = (crop.flags & dialect::MIRRORED) != 0;
  for (int index = 0; index < pass.crop_count; ++index) {
    if (have_same_bits(crop, pass.crops[index])) return refinements[index];
    if (have_same_bits(crop, next_crop(pass.crops[index], refinements[index], mirrored))) {
      const auto next = run_->host_copy<const Refinement>(pass.next_refinements);
      return next[NEXT_CROPS * index + (mirrored ? 1 : 0)];
    }
  }
  return std::nullopt;
}

Refinement GpuNetworks::refine(const Crop& crop) {
  for (const Pass* pass : {&search_, &inverted_search_, &single_}) {
    if (const auto known = find_refinement(*pass, crop)) return *known;
  }
  run_->host_copy<Crop>(single_crop_)[0] = crop;
  run_->upload(single_crop_);
  start(single_);
  run_->wait();
  single_.crops[0] = crop;
  single_.crop_count = 1;
  return run_->host_copy<const Refinement>(single_.refinements)[0];
}

}  // namespace fovea::pupil
