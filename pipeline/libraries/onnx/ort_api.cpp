#include "pipeline/libraries/onnx/ort_api.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"

namespace fovea::ort {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibraryVariable = "FOVEA_ONNXRUNTIME";
constexpr const char* kLibraryName = "libonnxruntime.so.1";
constexpr std::string_view kAdvice =
    "run scripts/setup, or put the library from github.com/microsoft/onnxruntime/releases in "
    "/usr/local/lib, or set FOVEA_ONNXRUNTIME to its path";

// From 1.29 on, its makers' builds report to them as soon as the environment is made, and only this
// prevents it. It is set before main(), while no other thread can be reading the variables.
[[maybe_unused]] const int kTelemetryIsOff = setenv("ORT_DISABLE_TELEMETRY", "1", 1);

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
    std::error_code unknown;
    const std::string file = fs::is_directory(path, unknown) ? path + "/" + kLibraryName : path;
    if (const auto library = SharedLibrary::open({file})) return *library;
    throw Error("cannot load ONNX Runtime from '{}', which {} names ({}); {}", path,
                kLibraryVariable, dlerror(), kAdvice);
  }
  if (const auto library = SharedLibrary::open(usual_paths())) return *library;
  throw Error("ONNX Runtime ({}) was not found, and the onnx stage needs it; {}", kLibraryName,
              kAdvice);
}

Api load_api() {
  const ApiBase* (*api_base)() = nullptr;
  open_library().bind(api_base, "OrtGetApiBase");
  const std::string version = api_base()->version();
  // An older one would complain on standard error if it were asked for the table.
  std::string_view numbers = version;
  take_field(numbers, '.');
  const auto minor = parse_integer<std::uint32_t>(take_field(numbers, '.'));
  const bool is_older = version.starts_with("1.") && minor < kApiVersion;
  void* const* table = is_older ? nullptr : api_base()->table(kApiVersion);
  if (table == nullptr) {
    throw Error("ONNX Runtime {} is too old; install 1.{} or later", version, kApiVersion);
  }
  return {table, version};
}

// Takes off the function that follows a source location: its name, or else its whole signature.
void skip_function(std::string_view& text, bool has_signature) {
  if (has_signature) {
    std::size_t end = std::min(text.find('('), text.size());
    for (int depth = 0; end < text.size() && (depth > 0 || text[end] != ' '); ++end) {
      depth += text[end] == '(' ? 1 : text[end] == ')' ? -1 : 0;
    }
    text.remove_prefix(end);
    if (text.starts_with(" const ")) text.remove_prefix(std::string_view(" const").size());
    if (text.starts_with(" [with ")) take_field(text, ']');
  } else {
    take_field(text, ' ');
  }
}

// On one line, and without the likes of "/src/model.cc:181 Model::Model(ModelProto&&)".
std::string readable(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  std::string kept;
  for (std::string_view rest = message; !rest.empty();) {
    const std::string_view word = take_field(rest, ' ');
    if (word.find(".cc:") != std::string_view::npos || word.find(".h:") != std::string_view::npos) {
      skip_function(rest, word.find('/') != std::string_view::npos);
    } else if (!word.empty()) {
      kept.append(kept.empty() ? "" : " ").append(word);
    }
  }
  return kept;
}

// The library may be a link to one in another folder.
bool lies_beside_library(const std::string& file) {
  std::error_code unknown;
  return fs::exists(library_path().replace_filename(file), unknown) ||
         fs::exists(fs::canonical(library_path(), unknown).replace_filename(file), unknown);
}

}  // namespace

const Api& api() {
  static const Api& loaded = *new Api(load_api());  // Other statics use it as they are destroyed.
  return loaded;
}

std::filesystem::path library_path() {
  Dl_info library{};
  return dladdr(api().table, &library) != 0 ? library.dli_fname : "";
}

std::vector<std::string> available_providers() {
  char** names = nullptr;
  int count = 0;
  check(api().available_providers(&names, &count));
  std::vector<std::string> providers(names, names + count);
  check(api().release_available_providers(names, count));
  // These two are libraries of their own, which its makers' CPU package leaves out.
  for (const std::string name : {"CUDA", "Tensorrt"}) {
    const std::string file = "libonnxruntime_providers_" + lower_case(name) + ".so";
    if (!lies_beside_library(file)) std::erase(providers, name + "ExecutionProvider");
  }
  return providers;
}

void check(Status* status) {
  if (status == nullptr) return;
  const Handle<Status> owner(status);
  throw Error("{}", readable(api().error_message(status)));
}

void Release::release(int position, void* object) {
  void (*function)(void*) = api().at(position);
  function(object);
}

}  // namespace fovea::ort
