#include "pipeline/libraries/onnx/cuda_session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "pipeline/libraries/onnx/host_arena.hpp"
#include "pipeline/libraries/onnx/load_network.hpp"
#include "pipeline/libraries/onnx/unfuse.hpp"

namespace fovea::ort {
namespace {

// What cuDNN and cuBLAS allocate for a session without asking.
constexpr std::uint64_t kLibraryBytes = 80 << 20;
// Trial runs and networks without a graph give way to other streams.
constexpr int kDemotion = 1;

constexpr const char* kWhatToInstall =
    "install a build of ONNX Runtime for CUDA (onnxruntime-linux-x64-gpu, from "
    "github.com/microsoft/onnxruntime/releases) with the cuDNN and CUDA libraries that it needs, "
    "and set FOVEA_ONNXRUNTIME to its path; or choose the cpu back end";

void add_cuda_provider(SessionOptions& options, int device, cuda::Stream stream) {
  if (std::ranges::count(available_providers(), "CUDAExecutionProvider") == 0) {
    throw Error("this ONNX Runtime ({}) has no CUDA provider; {}", api().version, kWhatToInstall);
  }
  const std::string device_id = std::to_string(device);
  // A search by timing would choose other algorithms, and so give other bytes, from run to run.
  constexpr std::array kKeys{"device_id", "cudnn_conv_algo_search", "use_tf32"};
  const std::array values{device_id.c_str(), "HEURISTIC", "0"};
  try {
    const auto cuda = create<CudaOptions>(api().create_cuda_options);
    check(api().update_cuda_options(cuda.get(), kKeys.data(), values.data(), kKeys.size()));
    check(api().set_cuda_option_pointer(cuda.get(), "user_compute_stream", stream));
    check(api().append_cuda_provider(&options, cuda.get()));
  } catch (const Error& error) {
    throw Error("the CUDA provider of ONNX Runtime {} would not start ({}); {}", api().version,
                error.what(), kWhatToInstall);
  }
}

// Arithmetic on shapes then becomes constants, which would otherwise need the CPU in every run.
void fix_dynamic_sizes(SessionOptions& options, Env& environment, const NetworkRun& run) {
  const auto& inputs = run.network->inputs;
  const auto declared = std::ranges::find(inputs, run.input.name, &TensorSpec::name);
  if (declared->shape == run.input.shape || declared->shape.empty()) return;

  const auto plain = make_session_options();
  check(api().set_optimization_level(plain.get(), 0));
  const auto session = open_session(environment, *run.network, *plain);
  const auto type = create<TypeInfo>(api().input_type, session.get(), declared - inputs.begin());
  const TensorInfo* tensor = nullptr;
  check(api().tensor_info(type.get(), &tensor));
  std::vector<const char*> names(declared->shape.size());
  check(api().dimension_names(tensor, names.data(), names.size()));

  // Some exporters give every open size the same name.
  std::map<std::string, std::int64_t> sizes;
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::int64_t& size = sizes.try_emplace(names[index], run.input.shape[index]).first->second;
    if (size != run.input.shape[index]) size = TensorSpec::kDynamic;
  }
  for (const auto& [name, size] : sizes) {
    if (name.empty() || size == TensorSpec::kDynamic) continue;
    check(api().fix_dimension(&options, name.c_str(), size));
  }
}

}  // namespace

std::shared_ptr<CudaSession> CudaSession::get(const NetworkRun& run, Device& device) {
  const std::string key =
      fmt::format("onnx on cuda {} {}", run.network->sha256, fmt::join(run.input.shape, "x"));
  return device.shared().get<CudaSession>(
      key, [&] { return std::make_shared<CudaSession>(run, device); });
}

CudaSession::CudaSession(const NetworkRun& run, Device& device)
    : device_(device),
      environment_(environment(device.native().cpu_threads)),
      queue_(
          std::make_unique<cuda::CudaQueue>(device.native().cuda, Urgency{}, nullptr, kDemotion)),
      memory_(device, *environment_),
      waiting_(create<RunOptions>(api().create_run_options)),
      not_waiting_(create<RunOptions>(api().create_run_options)) {
  check(api().add_run_config(not_waiting_.get(), "disable_synchronize_execution_providers", "1"));
  const auto options = make_session_options();
  add_cuda_provider(*options, device.description().index, queue().stream());
  fix_dynamic_sizes(*options, *environment_, run);
  // A work area packs the tensors as tightly, and every run then allocates as the first did.
  check(api().disable_memory_pattern(options.get()));
  check(api().add_session_config(options.get(), "session.use_env_allocators", "1"));
  library_memory_ = reserve_for_network(device.budget(Place::device), kLibraryBytes);

  const std::string_view model = model_bytes(*run.network);
  const std::optional<std::string> unfused = unfuse_convolutions(model);
  const auto no_captures = hold_off_captures();
  memory_.serve([&] {
    try {
      session_ = open_session(*environment_, unfused ? *unfused : model, *options);
    } catch (const Error& error) {
      throw Error("ONNX Runtime cannot run the model on CUDA: {}", error.what());
    }
  });
}

CudaSession::~CudaSession() {
  const auto no_captures = hold_off_captures();
  queue().begin_work();
  session_.reset();
}

BoundTensors CudaSession::bind(const NetworkRun& run, const std::vector<Buffer>& buffers) const {
  BoundTensors bound{.buffers = buffers};
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const TensorSpec& tensor = index == 0 ? run.input : run.outputs[index - 1];
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* const data = reinterpret_cast<void*>(buffers[index].handle);
    bound.names.push_back(tensor.name);
    bound.owners.push_back(wrap_tensor(memory_.on_device(), tensor, data));
    bound.values.push_back(bound.owners.back().get());
  }
  for (const std::string& name : bound.names) bound.name_pointers.push_back(name.c_str());
  return bound;
}

// The run before it lets the libraries choose and load their kernels. The run after it frees the
// capture's pinned memory; ONNX Runtime would otherwise wait for the queue during some later
// capture.
std::unique_ptr<NetworkGraph> CudaSession::capture(BoundTensors& tensors) {
  run(tensors);
  std::unique_ptr<NetworkGraph> graph;
  try {
    graph = std::make_unique<NetworkGraph>(device_, queue(), memory_,
                                           [&] { run_with(*not_waiting_, tensors); });
  } catch (const Error&) {
    recover(tensors);
    throw;
  }
  run(tensors);
  return graph;
}

void CudaSession::try_graph(const NetworkGraph& graph) {
  const auto start = Clock::now();
  graph.launch(queue());
  queue().finish();
  run_time_ = std::min(run_time_, Clock::now() - start);
}

// A failed capture may leave an error behind, which this thread's next run reports.
void CudaSession::recover(BoundTensors& tensors) {
  try {
    run(tensors);
  } catch (const Error&) {
    run(tensors);
  }
}

void CudaSession::run_with(const RunOptions& options, BoundTensors& tensors) {
  const char* const* names = tensors.name_pointers.data();
  Value** values = tensors.values.data();
  queue().begin_work();
  const std::size_t outputs = tensors.values.size() - 1;
  const auto call = [&] {
    check(api().run(session_.get(), &options, names, values, 1, names + 1, outputs, values + 1));
  };
  memory_.serve(std::cref(call));
}

}  // namespace fovea::ort
