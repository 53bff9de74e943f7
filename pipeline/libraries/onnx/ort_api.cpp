#include "pipeline/libraries/onnx/ort_api.hpp"

#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace fovea::ort {
namespace {

constexpr const char* kLibraryVariable = "FOVEA_ONNXRUNTIME";
constexpr const char* kLibraryName = "libonnxruntime.so.1";

struct ApiBase {
  void* const* (*table)(std::uint32_t version);
  const char* (*version)();
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The system's own come first, since one with the CUDA provider would be among them.
std::vector<std::string> usual_paths() {
  std::vector<std::string> paths{kLibraryName, "libonnxruntime.so"};
  const auto add = [&](const std::string& root, const char* folder) {
    if (root.starts_with('/')) paths.push_back(root + folder + kLibraryName);
  };
  add("/usr/local", "/lib/");
  add("/opt/onnxruntime", "/lib/");
  add(variable("CONDA_PREFIX"), "/lib/");
  add(variable("XDG_CACHE_HOME"), "/fovea/tools/onnxruntime/");
  add(variable("HOME"), "/.cache/fovea/tools/onnxruntime/");
  return paths;
}

SharedLibrary open_library() {
  if (const std::string path = variable(kLibraryVariable); !path.empty()) {
    if (const auto library = SharedLibrary::open({path, path + "/" + kLibraryName}))
      return *library;
    throw Error("cannot load ONNX Runtime from '{}', which {} names", path, kLibraryVariable);
  }
  if (const auto library = SharedLibrary::open(usual_paths())) return *library;
  throw Error(
      "ONNX Runtime ({}) was not found, and the onnx stage needs it; run scripts/setup, or install "
      "it from github.com/microsoft/onnxruntime/releases and set {} to the library's path",
      kLibraryName, kLibraryVariable);
}

Api load_api() {
  const ApiBase* (*api_base)() = nullptr;
  open_library().bind(api_base, "OrtGetApiBase");
  const std::string version = api_base()->version();
  void* const* table = api_base()->table(kApiVersion);
  if (table == nullptr) {
    throw Error("ONNX Runtime {} is too old; install 1.{} or later", version, kApiVersion);
  }
  return {table, version};
}

}  // namespace

const Api& api() {
  static const Api& loaded = *new Api(load_api());  // Other statics use it as they are destroyed.
  return loaded;
}

std::vector<std::string> available_providers() {
  char** names = nullptr;
  int count = 0;
  check(api().available_providers(&names, &count));
  std::vector<std::string> providers(names, names + count);
  check(api().release_available_providers(names, count));
  return providers;
}

void check(Status* status) {
  if (status == nullptr) return;
  const Handle<Status> owner(status);
  throw Error("{}", api().error_message(status));
}

void Release::release(int position, void* object) {
  void (*function)(void*) = api().at(position);
  function(object);
}

}  // namespace fovea::ort
