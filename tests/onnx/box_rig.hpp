// Runs a box decoder without a network: the frame's bytes are the output tensor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/onnx/box_decoder.hpp"
#include "kernels/onnx/parameters.hpp"
#include "pipeline/device.hpp"

namespace fovea::test {

struct BoxModel {
  std::vector<std::int64_t> shape;
  ParamMap params;
  std::vector<std::string> labels;
  std::map<std::string, std::string, std::less<>> metadata;
  std::vector<TensorSpec> other_outputs;
  TensorType type = TensorType::float32;
  cv::Size input{640, 640};
  std::optional<cv::Size> frame;  // The input's size, if none is given.
  Transform to_source;
};

class BoxRig {
 public:
  BoxRig(Device& device, const BoxModel& model) : type_(model.type), queue_(device.make_queue()) {
    ParamMap given = model.params;
    given.try_emplace("decode", std::string("yolo"));
    const Params params = Params::owning("onnx", onnx::param_specs(), given);
    const onnx::DecoderType type =
        params.text("decode") == "yolo" ? onnx::yolo_decoder() : onnx::yolox_decoder();
    const auto network = std::make_shared<StatedNetwork>();
    network->metadata = model.metadata;
    network->outputs = model.other_outputs;
    network->outputs.push_back({"output", model.type, model.shape});
    const cv::Size frame = model.frame.value_or(model.input);
    const StageInput stage{.spec = {PixelFormat::rgb8, frame.width, frame.height},
                           .to_source = model.to_source,
                           .network = network};
    const onnx::InputFormat format{
        .width = model.input.width, .height = model.input.height, .fit = onnx::Fit::letterbox};
    operation_ = std::make_shared<Decoding>(
        type.make({stage, params, format, onnx::place_frame(stage.spec, format), network->outputs,
                   model.labels}));
    tables_ = make_tables(share(type.tables(params, model.labels)));

    constexpr int kRowBytes = 4096;
    const int rows = divide_up(static_cast<int>(network->outputs.back().bytes()), kRowBytes);
    const ImageLayout layout = ImageLayout::padded({PixelFormat::gray8, kRowBytes, rows});
    tensor_ = device.allocate(layout.bytes, Place::device);
    routine_ = device.make_routine(operation_, layout, {});
    routine_->prepare(1);
  }

  // `numbers` are floats, in the tensor's order.
  void upload(const cv::Mat& numbers) {
    cv::Mat elements;
    numbers.convertTo(elements, type_ == TensorType::float16 ? CV_16F : CV_32F);
    std::vector<std::byte> bytes(tensor_.bytes, std::byte{0x44});  // Large numbers.
    std::memcpy(bytes.data(), elements.data, elements.total() * elements.elemSize());
    queue_->upload(bytes.data(), tensor_);
    queue_->finish();
  }

  const Table& decode() {
    tables_[0].clear();
    const RoutineCall call{.queue = *queue_, .input = &tensor_, .tables = tables_};
    routine_->start(call);
    queue_->finish();
    routine_->collect(call);
    return tables_[0];
  }

  Table decode(const cv::Mat& numbers) {
    upload(numbers);
    return decode();
  }

  Operation& operation() { return *operation_; }

 private:
  struct StatedNetwork final : Network {
    std::vector<TensorSpec> outputs_for(const TensorSpec& /*input*/) const override {
      return outputs;
    }
  };

  class Decoding final : public Operation {
   public:
    explicit Decoding(std::unique_ptr<onnx::Decoder> decoder) : decoder_(std::move(decoder)) {}

    std::optional<ImageSpec> output() const override { return std::nullopt; }
    CpuScratch cpu_scratch() const override { return decoder_->cpu_scratch(); }
    void run_cpu(const CpuRun& run) override { decoder_->run_cpu(run, {run.input.data.data(), 1}); }
    GpuRecipe gpu_recipe(const GpuTarget& target) override {
      GpuRecipe recipe;
      decoder_->add_to_recipe(target, {&kInputImage, 1}, recipe);
      return recipe;
    }
    void run_gpu(GpuRun& run) override { decoder_->run_gpu(run); }
    void collect_gpu(const GpuRun& run) override { decoder_->collect_gpu(run); }

   private:
    std::unique_ptr<onnx::Decoder> decoder_;
  };

  TensorType type_;
  std::unique_ptr<Queue> queue_;
  std::shared_ptr<Operation> operation_;
  std::vector<Table> tables_;
  Buffer tensor_;
  std::unique_ptr<Routine> routine_;
};

}  // namespace fovea::test
