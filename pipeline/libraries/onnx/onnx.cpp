#include <vector>

#include "base/error.hpp"
#include "pipeline/libraries/library.hpp"
#include "pipeline/libraries/onnx/session.hpp"

namespace fovea {
namespace ort {
namespace {

class CpuNetwork final : public LibraryRoutine {
 public:
  CpuNetwork(const NetworkRun& run, Device& device, const LaneBuffers& buffers)
      : env_(environment(device.native().cpu_threads)),
        session_(open_session(*env_, *run.network, *make_session_options())),
        binding_(create<IoBinding>(api().create_binding, session_.get())),
        options_(create<RunOptions>(api().create_run_options)),
        buffers_(buffers) {
    const auto memory = make_memory_info("Cpu");
    for (std::size_t index = 0; index < buffers[0].size(); ++index) {
      std::byte* data = buffers[0][index].host;
      if (!device.is_host()) {
        data =
            copies_.emplace_back(device.allocate(buffers[0][index].bytes, Place::pinned_host)).host;
      }
      const TensorSpec& tensor = index == 0 ? run.input : run.outputs[index - 1];
      check((index == 0 ? api().bind_input : api().bind_output)(
          binding_.get(), tensor.name.c_str(), wrap_tensor(*memory, tensor, data).get()));
    }
  }

  void enqueue(int lane, Queue& queue) override {
    if (!copies_.empty()) {
      queue.download(buffers_[lane][0], copies_[0].host);
      queue.finish();
    }
    check(api().run_with_binding(session_.get(), options_.get(), binding_.get()));
    if (copies_.empty()) return;
    for (std::size_t index = 1; index < copies_.size(); ++index) {
      queue.upload(copies_[index].host, buffers_[lane][index]);
    }
    queue.finish();
  }

 private:
  std::shared_ptr<Env> env_;
  Handle<Session> session_;
  Handle<IoBinding> binding_;
  Handle<RunOptions> options_;
  LaneBuffers buffers_;
  std::vector<Buffer> copies_;
};

}  // namespace
}  // namespace ort

std::unique_ptr<LibraryRoutine> prepare_onnx(const std::any& settings, Device& device,
                                             const LaneBuffers& buffers) {
  const auto& run = std::any_cast<const NetworkRun&>(settings);
  if (device.native().cuda) throw Error("networks do not run on CUDA yet");
  return std::make_unique<ort::CpuNetwork>(run, device, buffers);
}

}  // namespace fovea
