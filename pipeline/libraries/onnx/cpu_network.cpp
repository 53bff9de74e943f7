#include "pipeline/libraries/onnx/cpu_network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "base/weak_cache.hpp"
#include "pipeline/libraries/onnx/cpu_session.hpp"
#include "pipeline/libraries/onnx/host_arena.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"
#include "pipeline/libraries/onnx/session.hpp"

namespace fovea::ort {
namespace {

// One for all streams that use a network, on any device that has this budget. They may all run it
// at the same time.
struct SharedSession {
  SharedSession(const Network& network, MemoryBudget& budget)
      : kept_file(reserve_for_network(budget, model_bytes(network).size())),
        weights(reserve_for_network(budget, loaded_weight_bytes(network))),
        session(network, budget, CpuSession::Use::frames) {}

  MemoryBudget::Reservation kept_file;
  MemoryBudget::Reservation weights;  // ONNX Runtime keeps most outside the session's arena.
  CpuSession session;
};

WeakCache& shared_objects() {
  static WeakCache cache;
  return cache;
}

class CpuNetwork final : public LibraryRoutine {
 public:
  CpuNetwork(NetworkRun run, Device& device, const LaneBuffers& buffers) : run_(std::move(run)) {
    environment(device.native().cpu_threads);
    MemoryBudget& budget = device.budget(Place::pinned_host);
    std::string key = fmt::format("{} {}", run_.network->sha256, fmt::ptr(&budget));
    shared_ = shared_objects().get<SharedSession>(
        key, [&] { return std::make_shared<SharedSession>(*run_.network, budget); });
    for (const std::vector<Buffer>& tensors : buffers) lanes_.push_back(make_lane(tensors, device));

    key += fmt::format(" {}", fmt::join(run_.input.shape, "x"));
    for (const TensorSpec& output : run_.outputs) key += " " + output.name;
    working_bytes_ = shared_objects().get<std::size_t>(
        key, [&] { return std::make_shared<std::size_t>(measure_working_bytes(budget)); });
    arena_ = std::make_shared<HostArena>(budget.shared_from_this(), *working_bytes_);
  }

  void enqueue(int lane_index, Queue& queue) override {
    const Lane& lane = lanes_[lane_index];
    if (lane.on_device.empty()) return shared_->session.run(*lane.binding, *arena_);
    queue.download(lane.on_device[0], lane.on_host[0].host);
    queue.finish();
    shared_->session.run(*lane.binding, *arena_);
    for (std::size_t index = 1; index < lane.on_device.size(); ++index) {
      queue.upload(lane.on_host[index].host, lane.on_device[index]);
    }
  }

 private:
  struct Lane {
    std::vector<Buffer> on_device;  // Empty if the device is the host.
    std::vector<Buffer> on_host;
    Handle<IoBinding> binding;
  };

  Lane make_lane(const std::vector<Buffer>& tensors, Device& device) const {
    Lane lane{.on_host = tensors,
              .binding = create<IoBinding>(api().create_binding, shared_->session.get())};
    if (!device.is_host()) {
      lane.on_device = tensors;
      for (Buffer& copy : lane.on_host) copy = device.allocate(copy.bytes, Place::pinned_host);
    }
    const auto memory = make_memory_info("Cpu");
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      const TensorSpec& tensor = index == 0 ? run_.input : run_.outputs[index - 1];
      const auto bind = index == 0 ? api().bind_input : api().bind_output;
      check(bind(lane.binding.get(), tensor.name.c_str(),
                 wrap_tensor(*memory, tensor, lane.on_host[index].host).get()));
    }
    return lane;
  }

  std::size_t measure_working_bytes(MemoryBudget& budget) const {
    std::fill_n(lanes_[0].on_host[0].host, run_.input.bytes(), std::byte{0});
    const auto empty = std::make_shared<HostArena>(budget.shared_from_this());
    shared_->session.run(*lanes_[0].binding, *empty);
    return empty->peak_bytes();
  }

  NetworkRun run_;
  std::shared_ptr<SharedSession> shared_;
  std::vector<Lane> lanes_;
  std::shared_ptr<std::size_t> working_bytes_;  // Shared, so that only the first plan measures it.
  std::shared_ptr<HostArena> arena_;            // Lanes take turns on the stream's thread.
};

}  // namespace

std::unique_ptr<LibraryRoutine> prepare_cpu_network(const NetworkRun& run, Device& device,
                                                    const LaneBuffers& buffers) {
  return std::make_unique<CpuNetwork>(run, device, buffers);
}

}  // namespace fovea::ort
