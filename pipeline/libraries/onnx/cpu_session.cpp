#include "pipeline/libraries/onnx/cpu_session.hpp"

#include <atomic>
#include <stop_token>
#include <string_view>

#include "base/error.hpp"
#include "base/sleep.hpp"
#include "pipeline/libraries/onnx/host_arena.hpp"
#include "pipeline/libraries/onnx/session.hpp"
#include "pipeline/memory_budget.hpp"

namespace fovea::ort {
namespace {

constexpr int kBasicOptimizations = 1;

std::atomic<bool> has_run_a_network = false;
std::atomic<bool> is_past_deadline = false;

// All runs share them, and so end together.
RunOptions* shared_run_options() {
  static RunOptions* const options = create<RunOptions>(api().create_run_options).release();
  return options;
}

template <typename Call>
void run_in(HostArena& arena, const Call& call) {
  has_run_a_network = true;
  const RunOptions* options = shared_run_options();
  try {
    if (!is_past_deadline) return arena.serve([&] { check(call(options)); });
  } catch (const BudgetError&) {
    throw;
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("shape verification failed") !=
        std::string_view::npos) {
      throw Error(
          "the network failed: an output's shape is not the one that the model declares, or it "
          "changes with the picture; export the model with fixed outputs ({})",
          error.what());
    }
    if (!is_past_deadline) throw Error("the network failed: {}", error.what());
  }
  throw Error("the network was interrupted, since the daemon is stopping");
}

}  // namespace

CpuSession::CpuSession(const Network& network, MemoryBudget& budget, Use use) {
  const std::shared_ptr<Env> env = environment(1);
  const auto options = make_session_options();
  // A HostArena does the work of these two.
  check(api().disable_cpu_arena(options.get()));
  check(api().disable_memory_pattern(options.get()));
  check(api().add_session_config(options.get(), "session.use_env_allocators", "1"));
  if (use == Use::inspection) {
    check(api().set_optimization_level(options.get(), kBasicOptimizations));
  }
  std::make_shared<HostArena>(budget.shared_from_this())->serve([&] {
    session_ = open_session(*env, network, *options);
  });
}

void CpuSession::run(const IoBinding& tensors, HostArena& arena) const {
  run_in(arena, [&](const RunOptions* options) {
    return api().run_with_binding(get(), options, &tensors);
  });
}

std::vector<Handle<Value>> CpuSession::run(const TensorSpec& input, void* elements,
                                           const std::vector<TensorSpec>& outputs,
                                           HostArena& arena) const {
  const auto tensor = wrap_tensor(*make_memory_info("Cpu"), input, elements);
  const Value* input_value = tensor.get();
  const char* input_name = input.name.c_str();
  std::vector<const char*> names;
  names.reserve(outputs.size());
  for (const TensorSpec& output : outputs) names.push_back(output.name.c_str());
  std::vector<Value*> values(names.size());
  run_in(arena, [&](const RunOptions* options) {
    return api().run(get(), options, &input_name, &input_value, 1, names.data(), names.size(),
                     values.data());
  });
  return {values.begin(), values.end()};
}

RunDeadline::RunDeadline(std::chrono::milliseconds timeout)
    : timer_([timeout](const std::stop_token& stop) {
        if (!sleep_for(timeout, stop)) return;
        is_past_deadline = true;
        if (has_run_a_network) check(api().terminate_runs(shared_run_options()));
      }) {}

}  // namespace fovea::ort
