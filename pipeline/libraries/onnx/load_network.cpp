#include "pipeline/libraries/onnx/load_network.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/weak_cache.hpp"
#include "pipeline/device_set.hpp"
#include "pipeline/libraries/onnx/cpu_session.hpp"
#include "pipeline/libraries/onnx/host_arena.hpp"
#include "pipeline/libraries/onnx/model_file.hpp"
#include "pipeline/libraries/onnx/probabilities.hpp"
#include "pipeline/memory_budget.hpp"

namespace fovea {
namespace {

using ort::api;
using ort::check;

std::string sha256_of(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  if (SHA256(data, bytes.size(), digest.data()) == nullptr) {
    throw Error("OpenSSL cannot compute SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

ort::Allocator* text_allocator() {
  ort::Allocator* allocator = nullptr;
  check(api().default_allocator(&allocator));
  return allocator;
}

// Calls a function whose last parameter receives text from text_allocator().
template <typename Function, typename... Arguments>
std::string text_from(Function* function, Arguments... arguments) {
  char* text = nullptr;
  check(function(arguments..., &text));
  std::string copy = text != nullptr ? text : "";
  text_allocator()->free(text_allocator(), text);
  return copy;
}

TensorSpec tensor_spec(std::string name, const ort::TypeInfo& type) {
  // By their numbers in onnx.proto.
  constexpr std::array kTypeNames{"undefined",  "float32", "uint8",  "int8",   "uint16",
                                  "int16",      "int32",   "int64",  "string", "bool",
                                  "float16",    "float64", "uint32", "uint64", "complex64",
                                  "complex128", "bfloat16"};
  TensorSpec spec{std::move(name), TensorType::other, {}, "not a tensor"};
  const ort::TensorInfo* tensor = nullptr;
  check(api().tensor_info(&type, &tensor));
  if (tensor == nullptr) return spec;

  int element = 0;
  check(api().element_type(tensor, &element));
  spec.type_name = std::cmp_less(element, kTypeNames.size()) ? kTypeNames[element]
                                                             : fmt::format("type {}", element);
  if (spec.type_name == "float32") spec.type = TensorType::float32;
  if (spec.type_name == "float16") spec.type = TensorType::float16;
  if (spec.type_name == "uint8") spec.type = TensorType::uint8;
  if (spec.type_name == "bool") spec.type = TensorType::boolean;
  if (spec.type_name == "int32") spec.type = TensorType::int32;
  if (spec.type_name == "int64") spec.type = TensorType::int64;

  std::size_t rank = 0;
  check(api().rank(tensor, &rank));
  spec.shape.resize(rank);
  check(api().dimensions(tensor, spec.shape.data(), rank));
  for (std::int64_t& size : spec.shape) size = std::max(size, TensorSpec::kDynamic);
  return spec;
}

// With the three functions for inputs, or those for outputs.
std::vector<TensorSpec> declared_tensors(const ort::Session* session,
                                         decltype(ort::Api::input_count) count_of,
                                         decltype(ort::Api::input_name) name_of,
                                         decltype(ort::Api::input_type) type_of) {
  std::size_t count = 0;
  check(count_of(session, &count));
  std::vector<TensorSpec> tensors;
  for (std::size_t index = 0; index < count; ++index) {
    tensors.push_back(tensor_spec(text_from(name_of, session, index, text_allocator()),
                                  *ort::create<ort::TypeInfo>(type_of, session, index)));
  }
  return tensors;
}

// For a session that is closed again before any stream's budget is known.
std::shared_ptr<MemoryBudget> free_host_memory() {
  return std::make_shared<MemoryBudget>("host memory", host_memory().free_bytes,
                                        DeviceOptions().memory_fraction);
}

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// A tensor whose rank is unknown has no sizes at all.
bool has_fixed_shape(const TensorSpec& tensor) {
  return !tensor.shape.empty() && std::ranges::count(tensor.shape, TensorSpec::kDynamic) == 0;
}

class LoadedNetwork final : public Network {
 public:
  LoadedNetwork(ort::ModelFile model, std::string hash) : file(std::move(model)) {
    sha256 = std::move(hash);
    constexpr std::size_t kCopiesWhileLoading = 2;
    require_host_memory(kCopiesWhileLoading * file.bytes.size(), "it");
    const std::size_t heap_before = heap_bytes();
    const ort::CpuSession session(*this, *free_host_memory(), ort::CpuSession::Use::inspection);
    // Constants that it computes while loading bypass our allocator, and are not in the file.
    weight_bytes = std::max(heap_bytes(), heap_before + file.bytes.size()) - heap_before;
    inputs = declared_tensors(session.get(), api().input_count, api().input_name, api().input_type);
    outputs =
        declared_tensors(session.get(), api().output_count, api().output_name, api().output_type);
    read_metadata(*session.get());
  }

  std::vector<TensorSpec> outputs_for(const TensorSpec& input) const override {
    const std::string key =
        fmt::format("{} {} {}", input.name, input.element_bytes(), fmt::join(input.shape, "x"));
    auto found = trials_.get<const Tensors>(
        key, [&] { return std::make_shared<const Tensors>(find_outputs(input)); });
    const std::scoped_lock lock(mutex_);
    return *(kept_trials_[key] = std::move(found));
  }

  const ort::ModelFile file;
  std::size_t weight_bytes = 0;

 private:
  using Tensors = std::vector<TensorSpec>;

  Tensors find_outputs(const TensorSpec& input) const {
    const bool is_as_declared = inputs.size() == 1 && inputs[0].name == input.name &&
                                inputs[0].type == input.type && inputs[0].shape == input.shape;
    const bool are_known = is_as_declared && std::ranges::all_of(outputs, has_fixed_shape);
    Tensors found = are_known ? outputs : run_on_zeros(input);
    ort::mark_final_activations(file.bytes, found);
    ort::mark_distributions(*this, input, free_host_memory(), found);
    return found;
  }

  Tensors run_on_zeros(const TensorSpec& input) const try {
    const auto budget = free_host_memory();
    const auto reservation = ort::reserve_for_network(*budget, input.bytes());
    std::vector<std::byte> zeros(input.bytes());
    const ort::CpuSession session(*this, *budget, ort::CpuSession::Use::inspection);
    const auto arena = std::make_shared<ort::HostArena>(budget);
    Tensors found;
    for (const auto& value : session.run(input, zeros.data(), outputs, *arena)) {
      found.push_back(tensor_spec(outputs[found.size()].name,
                                  *ort::create<ort::TypeInfo>(api().value_type, value.get())));
    }
    return found;
  } catch (const BudgetError&) {
    throw;
  } catch (const Error& error) {
    throw Error("with an input of {}, {}", fmt::join(input.shape, "x"), error.what());
  }

  void read_metadata(const ort::Session& session) {
    const auto entries = ort::create<ort::Metadata>(api().metadata, &session);
    ort::Allocator* allocator = text_allocator();
    char** keys = nullptr;
    std::int64_t count = 0;
    check(api().metadata_keys(entries.get(), allocator, &keys, &count));
    for (std::int64_t index = 0; index < count; ++index) {
      metadata[keys[index]] =
          text_from(api().metadata_value, entries.get(), allocator, keys[index]);
      allocator->free(allocator, keys[index]);
    }
    allocator->free(allocator, static_cast<void*>(keys));
  }

  mutable WeakCache trials_;  // So that a slow one delays only those who need it.
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Tensors>> kept_trials_;
};

// ONNX Runtime's reason, after what the user can do about it where that is known.
std::string with_advice(std::string_view reason) {
  const auto says = [&](std::string_view text) { return reason.find(text) != reason.npos; };
  if (says("Unsupported model IR version") || says("official released onnx opset")) {
    return fmt::format(
        "it is too new for ONNX Runtime {}; install a later release, or export it with an older "
        "opset and IR version ({})",
        api().version,
        reason.substr(reason.rfind(". ") == reason.npos ? 0 : reason.rfind(". ") + 2));
  }
  if (says("is not a registered function")) {
    return fmt::format("it needs a custom operator, and no libraries of those are loaded ({})",
                       reason);
  }
  return std::string(reason);
}

}  // namespace

std::shared_ptr<const Network> load_network(const std::filesystem::path& path) {
  static WeakCache networks;
  api();
  try {
    ort::ModelFile file = ort::read_model_file(path);
    const std::string hash = sha256_of(file.bytes);
    return networks.get<const Network>(
        fmt::format("{} {}", hash, fmt::join(file.weight_files, "\n")),
        [&] { return std::make_shared<const LoadedNetwork>(std::move(file), hash); });
  } catch (const Error& error) {
    throw UsageError("cannot load the model '{}': {}", path.string(), with_advice(error.what()));
  }
}

std::string_view model_bytes(const Network& network) {
  return dynamic_cast<const LoadedNetwork&>(network).file.bytes;
}

std::size_t loaded_weight_bytes(const Network& network) {
  return dynamic_cast<const LoadedNetwork&>(network).weight_bytes;
}

std::vector<std::string> weight_files(const Network& network) {
  return dynamic_cast<const LoadedNetwork&>(network).file.weight_files;
}

std::string describe_onnx_runtime() try {
  constexpr std::string_view kSuffix = "ExecutionProvider";
  std::vector<std::string> names = ort::available_providers();
  for (std::string& name : names) {
    if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
  }
  return fmt::format("ONNX Runtime {} is at {}, with these providers: {}", api().version,
                     ort::library_path().lexically_normal().string(), fmt::join(names, ", "));
} catch (const Error& error) {
  return error.what();
}

}  // namespace fovea
