#include "pipeline/libraries/onnx/cuda_network.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "kernels/core/random.hpp"
#include "pipeline/libraries/onnx/cuda_graph.hpp"
#include "pipeline/libraries/onnx/cuda_session.hpp"

namespace fovea::ort {
namespace {

using Bytes = std::vector<std::byte>;

// Levels, or numbers between 0 and 1.
Bytes noise(const TensorSpec& tensor, std::size_t bytes) {
  constexpr std::uint16_t kHalfOne = 0x3c00;
  Bytes data(bytes);
  Random random(1);
  for (std::size_t at = 0; at < tensor.bytes(); at += tensor.element_bytes()) {
    const auto single = static_cast<float>(random.uniform());
    const auto half = static_cast<std::uint16_t>(random.below(kHalfOne));
    if (tensor.type == TensorType::float32) std::memcpy(&data[at], &single, sizeof single);
    if (tensor.type == TensorType::float16) std::memcpy(&data[at], &half, sizeof half);
    if (tensor.type == TensorType::uint8) data[at] = static_cast<std::byte>(half);
  }
  return data;
}

Bytes fetch(Queue& queue, const Buffer& buffer) {
  Bytes data(buffer.bytes);
  queue.download(buffer, data.data());
  queue.finish();
  return data;
}

void store(Queue& queue, const Bytes& data, const Buffer& buffer) {
  queue.upload(data.data(), buffer);
  queue.finish();
}

// The outputs after `work`, which must write them all to give the same bytes as a run does.
std::vector<Bytes> outputs_of(Queue& queue, const BoundTensors& tensors,
                              const std::function<void()>& work) {
  constexpr std::byte kUnwritten{0xa5};
  const auto buffers = std::span(tensors.buffers).subspan(1);
  for (const Buffer& buffer : buffers) store(queue, Bytes(buffer.bytes, kUnwritten), buffer);
  work();
  std::vector<Bytes> outputs;
  for (const Buffer& buffer : buffers) outputs.push_back(fetch(queue, buffer));
  return outputs;
}

// Another library that waits for the whole device spoils a capture, so a failure may be chance.
std::unique_ptr<NetworkGraph> capture_graph(CudaSession& session, BoundTensors& tensors) {
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      return session.capture(tensors);
    } catch (const NotCapturable&) {
      if (attempt == kAttempts) throw;
    }
  }
}

// A capture misses whatever the host computes, so the graph is tried on another input. Its second
// launch shows whether the first has overwritten a constant.
std::unique_ptr<NetworkGraph> make_graph(CudaSession& session, BoundTensors& tensors,
                                         const Bytes& trial_input) {
  auto graph = capture_graph(session, tensors);
  Queue& queue = session.queue();
  const Buffer& input = tensors.buffers.front();
  const Bytes kept_input = fetch(queue, input);
  store(queue, trial_input, input);
  const std::vector<Bytes> expected = outputs_of(queue, tensors, [&] { session.run(tensors); });
  const std::vector<Bytes> got = outputs_of(queue, tensors, [&] {
    session.try_graph(*graph);
    session.try_graph(*graph);
  });
  store(queue, kept_input, input);
  if (got != expected) throw NotCapturable("it needs the CPU, or its results vary");
  return graph;
}

// Streams of one priority take turns kernel by kernel, so a quick network would wait for one of a
// slow network's kernels before each of its own. The slower one runs this many priorities lower.
int demotion_for(Clock::duration run_time) {
  constexpr std::array kLimits{std::chrono::milliseconds(3), std::chrono::milliseconds(20)};
  return static_cast<int>(
      std::ranges::count_if(kLimits, [&](auto limit) { return run_time > limit; }));
}

class CudaNetwork final : public LibraryRoutine {
 public:
  CudaNetwork(const NetworkRun& run, Device& device, const LaneBuffers& buffers)
      : session_(CudaSession::get(run, device)) {
    for (const std::vector<Buffer>& lane : buffers) tensors_.push_back(session_->bind(run, lane));
    const Bytes trial_input = noise(run.input, buffers[0][0].bytes);
    try {
      int demotion = 0;
      for (BoundTensors& tensors : tensors_) {
        const std::scoped_lock lock(session_->mutex());
        graphs_.push_back(make_graph(*session_, tensors, trial_input));
        demotion = demotion_for(session_->run_time());
      }
      while (demotion > 0 && demoted_.size() < graphs_.size()) {
        demoted_.push_back(
            std::make_unique<cuda::CudaQueue>(device.native().cuda, Urgency{}, nullptr, demotion));
      }
    } catch (const NotCapturable& reason) {
      graphs_.clear();
      spdlog::warn("a network runs without a CUDA graph, which is slower, because {}",
                   reason.what());
    }
  }

  void enqueue(int lane, Queue& queue) override {
    if (!graphs_.empty()) return launch(lane, static_cast<cuda::CudaQueue&>(queue));
    queue.finish();
    const std::scoped_lock lock(session_->mutex());
    session_->run(tensors_[lane]);
  }

 private:
  void launch(int lane, cuda::CudaQueue& queue) {
    const NetworkGraph& graph = *graphs_[lane];
    if (demoted_.empty() || queue.priority() != Priority::normal) return graph.launch(queue);
    cuda::CudaQueue& demoted = *demoted_[lane];
    demoted.continue_after(queue);
    graph.launch(demoted);
    queue.continue_after(demoted);
  }

  std::shared_ptr<CudaSession> session_;
  std::vector<BoundTensors> tensors_;                      // By lane.
  std::vector<std::unique_ptr<NetworkGraph>> graphs_;      // By lane, or none.
  std::vector<std::unique_ptr<cuda::CudaQueue>> demoted_;  // By lane, or none for a quick network.
};

}  // namespace

std::unique_ptr<LibraryRoutine> prepare_cuda_network(const NetworkRun& run, Device& device,
                                                     const LaneBuffers& buffers) {
  return std::make_unique<CudaNetwork>(run, device, buffers);
}

}  // namespace fovea::ort
