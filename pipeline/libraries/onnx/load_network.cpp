#include "pipeline/libraries/onnx/load_network.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/weak_cache.hpp"
#include "pipeline/libraries/onnx/session.hpp"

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

class LoadedNetwork final : public Network {
 public:
  LoadedNetwork(std::string model, std::string hash) : model_(std::move(model)) {
    sha256 = std::move(hash);
    const auto env = ort::environment(0);
    const auto session = ort::open_session(*env, *this, *ort::make_session_options());
    inputs = declared_tensors(session.get(), api().input_count, api().input_name, api().input_type);
    outputs =
        declared_tensors(session.get(), api().output_count, api().output_name, api().output_type);
    read_metadata(*session);
  }

  std::string_view model() const { return model_; }

  std::vector<TensorSpec> outputs_for(const TensorSpec& input) const override {
    const auto env = ort::environment(0);
    const auto session = ort::open_session(*env, *this, *ort::make_session_options());
    std::vector<std::byte> zeros(input.bytes());
    const auto tensor = ort::wrap_tensor(*ort::make_memory_info("Cpu"), input, zeros.data());
    const char* input_name = input.name.c_str();
    const ort::Value* input_value = tensor.get();
    std::vector<const char*> names;
    for (const TensorSpec& output : outputs) names.push_back(output.name.c_str());
    std::vector<ort::Value*> values(names.size());
    check(api().run(session.get(), nullptr, &input_name, &input_value, 1, names.data(),
                    names.size(), values.data()));
    const std::vector<ort::Handle<ort::Value>> owners(values.begin(), values.end());
    std::vector<TensorSpec> found;
    for (std::size_t index = 0; index < values.size(); ++index) {
      found.push_back(
          tensor_spec(names[index], *ort::create<ort::TypeInfo>(api().value_type, values[index])));
    }
    return found;
  }

 private:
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

  std::string model_;
};

}  // namespace

std::shared_ptr<const Network> load_network(const std::filesystem::path& path) {
  static WeakCache networks;
  api();
  std::string model = read_file_start(path, 1 << 30, fmt::format("the model '{}'", path.string()));
  const std::string hash = sha256_of(model);
  try {
    return networks.get<const Network>(
        hash, [&] { return std::make_shared<const LoadedNetwork>(std::move(model), hash); });
  } catch (const Error& error) {
    throw UsageError("cannot load the model '{}': {}", path.string(), error.what());
  }
}

std::string_view model_bytes(const Network& network) {
  return dynamic_cast<const LoadedNetwork&>(network).model();
}

}  // namespace fovea
