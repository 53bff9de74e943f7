#include "kernels/onnx/network_operation.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/id_counter.hpp"

namespace fovea::onnx {
namespace {

class NetworkOperation final : public Operation, public IdIssuer {
 public:
  NetworkOperation(std::unique_ptr<Preprocessor> preprocessor, NetworkRun run,
                   std::unique_ptr<Decoder> decoder)
      : preprocessor_(std::move(preprocessor)),
        run_(std::move(run)),
        decoder_(std::move(decoder)),
        scratch_(decoder_->cpu_scratch()),
        cpu_outputs_(run_.outputs.size()) {
    scratch_.worker_bytes = std::max(scratch_.worker_bytes, preprocessor_->cpu_worker_bytes());
    add_cpu_tensor(run_.input);
    for (const TensorSpec& output : run_.outputs) add_cpu_tensor(output);
  }

  std::optional<ImageSpec> output() const override { return decoder_->output(); }
  Transform transform() const override { return decoder_->transform(); }

  StateChange state_change() const override { return decoder_->state_change(); }
  void save_state(std::vector<double>& state) const override { decoder_->save_state(state); }
  void load_state(StateReader state) override { decoder_->load_state(state); }
  void count_with(IdCounter counter) override { decoder_->count_with(counter); }

  CpuScratch cpu_scratch() const override { return scratch_; }
  std::vector<CpuLibraryCall> cpu_library_calls() const override {
    return {{library_call(), cpu_tensors_}};
  }

  void run_cpu(const CpuRun& run) override {
    preprocessor_->run_cpu(run, run.shared_scratch + cpu_tensors_.front().offset);
    run.call_library(0);
    for (std::size_t index = 0; index < cpu_outputs_.size(); ++index) {
      cpu_outputs_[index] = run.shared_scratch + cpu_tensors_[1 + index].offset;
    }
    decoder_->run_cpu(run, cpu_outputs_);
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    std::vector<BufferId> tensors{recipe.add_scratch(run_.input.bytes())};
    for (const TensorSpec& output : run_.outputs) {
      tensors.push_back(recipe.add_scratch(output.bytes()));
    }
    GpuLaunch preprocessing = preprocessor_->gpu_launch(target, recipe, tensors.front());
    recipe.passes.push_back({std::move(preprocessing)});
    recipe.library_calls.push_back({library_call(), tensors});
    decoder_->add_to_recipe(target, std::span(tensors).subspan(1), recipe);
    return recipe;
  }

  void run_gpu(GpuRun& run) override {
    run.enqueue(0);
    run.call_library(0);
    decoder_->run_gpu(run);
  }

  void collect_gpu(const GpuRun& run) override { decoder_->collect_gpu(run); }

 private:
  LibraryCall library_call() const { return {"onnx", run_}; }

  void add_cpu_tensor(const TensorSpec& tensor) {
    const std::size_t offset = round_up(scratch_.shared_bytes, AlignedBytes::kVectorSlackBytes);
    cpu_tensors_.push_back({offset, tensor.bytes()});
    scratch_.shared_bytes = offset + tensor.bytes();
  }

  const std::unique_ptr<Preprocessor> preprocessor_;
  const NetworkRun run_;
  const std::unique_ptr<Decoder> decoder_;
  CpuScratch scratch_;
  std::vector<ScratchRange> cpu_tensors_;  // The input, and then the outputs.
  std::vector<const std::byte*> cpu_outputs_;
};

}  // namespace

std::unique_ptr<Operation> make_network_operation(std::unique_ptr<Preprocessor> preprocessor,
                                                  NetworkRun run,
                                                  std::unique_ptr<Decoder> decoder) {
  return std::make_unique<NetworkOperation>(std::move(preprocessor), std::move(run),
                                            std::move(decoder));
}

}  // namespace fovea::onnx
