// Runs the decoders of maps on tensors that a test gives, without a network.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/onnx/maps.hpp"
#include "kernels/onnx/parameters.hpp"
#include "pipeline/device.hpp"

namespace fovea::test {

struct GivenTensor {
  TensorSpec spec;
  std::vector<std::byte> bytes;
};

inline GivenTensor tensor_of(std::vector<std::int64_t> shape, const std::vector<float>& values,
                             TensorType type = TensorType::float32) {
  GivenTensor tensor{{"output", type, std::move(shape)}};
  if (type == TensorType::int64) {
    const std::vector<std::int64_t> wide(values.begin(), values.end());
    tensor.bytes = bytes_of(std::span(wide));
    return tensor;
  }
  int depth = CV_8U;
  if (type == TensorType::float32) depth = CV_32F;
  if (type == TensorType::float16) depth = CV_16F;
  if (type == TensorType::int32) depth = CV_32S;
  cv::Mat elements;
  cv::Mat(values).convertTo(elements, depth);
  tensor.bytes = bytes_of(std::span<const std::uint8_t>(elements.data, tensor.spec.bytes()));
  return tensor;
}

struct MapShape {
  int channels = 1;
  int width = 1;
  int height = 1;
  onnx::Layout layout = onnx::Layout::nchw;
  TensorType type = TensorType::float32;
};

inline GivenTensor maps_of(const MapShape& shape,
                           const std::function<double(int channel, int x, int y)>& value) {
  const auto [channels, width, height, layout, type] = shape;
  const bool is_last = layout == onnx::Layout::nhwc;
  std::vector<float> values(static_cast<std::size_t>(channels) * width * height);
  for (int channel = 0; channel < channels; ++channel) {
    for (int cell = 0; cell < width * height; ++cell) {
      values[is_last ? cell * channels + channel : channel * width * height + cell] =
          static_cast<float>(value(channel, cell % width, cell / width));
    }
  }
  if (is_last) return tensor_of({1, height, width, channels}, values, type);
  return tensor_of({1, channels, height, width}, values, type);
}

struct MapCase {
  onnx::DecoderType decoder;
  std::vector<GivenTensor> tensors;
  onnx::InputFormat format;
  ParamMap params;
  std::vector<std::string> labels;
  std::optional<ImageSpec> frame;  // The tensor's size by default.
};

class GivenTensors final : public Operation {
 public:
  explicit GivenTensors(const MapCase& given) {
    static const std::vector<ParamSpec> specs = onnx::param_specs();
    const Params params("onnx", specs, given.params);
    const StageInput stage{given.frame.value_or(
        ImageSpec{PixelFormat::gray8, given.format.width, given.format.height})};
    std::vector<TensorSpec> outputs;
    for (const GivenTensor& tensor : given.tensors) outputs.push_back(tensor.spec);
    decoder_ =
        given.decoder.make({stage, params, given.format,
                            onnx::place_frame(stage.spec, given.format), outputs, given.labels});
    for (const TensorSpec& read : decoder_->tensors()) {
      for (const GivenTensor& tensor : given.tensors) {
        if (tensor.spec.name == read.name) tensors_.push_back(tensor.bytes);
      }
    }
    if (given.decoder.tables != nullptr) {
      tables = make_tables(share(given.decoder.tables(params, given.labels)));
    }
  }

  std::optional<ImageSpec> output() const override { return decoder_->output(); }
  Transform transform() const override { return decoder_->transform(); }
  CpuScratch cpu_scratch() const override { return decoder_->cpu_scratch(); }
  void run_cpu(const CpuRun& run) override {
    std::vector<AlignedBytes> copies;
    std::vector<const std::byte*> starts;
    for (const auto& bytes : tensors_) {
      starts.push_back(copies.emplace_back(bytes.size()).data());
      std::memcpy(copies.back().data(), bytes.data(), bytes.size());
    }
    decoder_->run_cpu(run, starts);
  }
  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    std::vector<BufferId> buffers;
    for (const auto& bytes : tensors_) buffers.push_back(recipe.add_filled(bytes));
    decoder_->add_to_recipe(target, buffers, recipe);
    return recipe;
  }
  void run_gpu(GpuRun& run) override { decoder_->run_gpu(run); }
  void collect_gpu(const GpuRun& run) override { decoder_->collect_gpu(run); }

  std::vector<Table> tables;

 private:
  std::unique_ptr<onnx::Decoder> decoder_;
  std::vector<std::vector<std::byte>> tensors_;
};

struct Decoded {
  Image image;
  Transform transform;
  std::vector<Table> tables;

  double cell(std::size_t row, std::string_view column) const {
    return tables.at(0).row(row)[tables[0].spec().find(column).value_or(0)];
  }
};

inline Decoded decode(Device& device, const MapCase& given) {
  const auto operation = std::make_shared<GivenTensors>(given);
  const ImageSpec dot{PixelFormat::gray8, 1, 1};
  const ImageLayout in = ImageLayout::padded(dot);
  const ImageLayout out = ImageLayout::padded(operation->output().value_or(dot));
  const Buffer input = device.allocate(in.bytes, Place::device);
  const Buffer output = device.allocate(out.bytes, Place::device);
  const auto routine = device.make_routine(operation, in, out);
  routine->prepare(1);
  const auto queue = device.make_queue();
  std::vector<std::byte> pixels(out.bytes, std::byte{0x5a});
  queue->upload(pixels.data(), output);
  const RoutineCall call{
      .queue = *queue, .input = &input, .output = &output, .tables = operation->tables};
  routine->start(call);
  queue->download(output, pixels.data());
  queue->finish();
  routine->collect(call);
  return {Image::copy_of(out.view(pixels.data())), operation->transform(), operation->tables};
}

}  // namespace fovea::test
