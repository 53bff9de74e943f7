// Writes models that take and give a list of floats, and runs them without the stage.
#pragma once

#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "kernels/onnx/network.hpp"
#include "pipeline/libraries/library.hpp"
#include "pipeline/libraries/onnx/model_fields.hpp"

namespace fovea::test {

// Field numbers are onnx.proto's.
inline std::string sized(int field, const std::string& contents) {
  std::string message;
  ort::begin_sized_field(message, field, contents.size());
  return message + contents;
}

inline std::string number(int field, std::uint64_t value) {
  std::string message;
  ort::begin_sized_field(message, field, value);
  message[0] = static_cast<char>(message[0] & ~ort::Field::sized);
  return message;
}

inline std::string bytes_of(float value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string weight(float value) {
  return number(2, 1) + sized(8, "w") + sized(9, bytes_of(value));
}

inline std::string node(const std::string& type, const std::vector<std::string>& inputs,
                        const std::string& output, const std::string& more = "") {
  std::string message = sized(2, output) + sized(4, type) + more;
  for (const std::string& input : inputs) message += sized(1, input);
  return message;
}

// Any number of floats.
inline std::string list(const std::string& name) {
  return sized(1, name) + sized(2, sized(1, number(1, 1) + sized(2, sized(1, sized(2, "n")))));
}

inline std::string model(const std::string& graph, int ir_version = 8, int opset = 13) {
  return number(1, ir_version) +
         sized(7, graph + sized(2, "test") + sized(11, list("x")) + sized(12, list("y"))) +
         sized(8, number(2, opset));
}

inline TensorSpec floats(const std::string& name, std::int64_t count) {
  return {name, TensorType::float32, {count}, "float32"};
}

// A network made ready for a device, with two lanes.
class Runner {
 public:
  Runner(const std::shared_ptr<const Network>& network, Device& device, std::int64_t count = 3)
      : count_(count), queue_(device.make_queue()), buffers_(2) {
    for (auto& lane : buffers_) {
      while (lane.size() < 2) lane.push_back(device.allocate(count * sizeof(float), Place::device));
    }
    const NetworkRun run{network, floats("x", count), {floats("y", count)}};
    routine_ = prepare_library_call({"onnx", run}, device, buffers_);
  }

  // Its input counts up from `first`.
  std::vector<float> run(float first = 1, int lane = 0) {
    std::vector<float> input(count_);
    std::vector<float> output(count_);
    std::iota(input.begin(), input.end(), first);
    queue_->upload(reinterpret_cast<const std::byte*>(input.data()), buffers_[lane][0]);
    routine_->enqueue(lane, *queue_);
    queue_->download(buffers_[lane][1], reinterpret_cast<std::byte*>(output.data()));
    queue_->finish();
    return output;
  }

 private:
  std::int64_t count_;
  std::unique_ptr<Queue> queue_;
  LaneBuffers buffers_;
  std::unique_ptr<LibraryRoutine> routine_;
};

}  // namespace fovea::test
