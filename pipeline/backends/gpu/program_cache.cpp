#include "pipeline/backends/gpu/program_cache.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>

namespace fovea {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

std::optional<fs::path> file_for(std::string_view key) {
  constexpr std::array<std::pair<const char*, const char*>, 4> kFolders{
      {{"FOVEA_CACHE_DIR", ""},
       {"CACHE_DIRECTORY", ""},
       {"XDG_CACHE_HOME", "fovea"},
       {"HOME", ".cache/fovea"}}};
  for (const auto& [variable, below] : kFolders) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return fs::path(folder) / below / digest(key);
  }
  return std::nullopt;
}

}  // namespace

// A file holds the binary's digest, then the binary.
std::optional<std::string> load_cached_program(std::string_view key) {
  const auto path = file_for(key);
  if (!path) return std::nullopt;
  std::ifstream file(*path, std::ios::binary);
  std::string stated;
  if (!std::getline(file, stated)) return std::nullopt;
  std::ostringstream binary;
  binary << file.rdbuf();
  if (digest(binary.view()) != stated) return std::nullopt;
  return std::move(binary).str();
}

void store_cached_program(std::string_view key, std::string_view binary) {
  const auto path = file_for(key);
  if (!path) return;
  std::error_code error;
  fs::create_directories(path->parent_path(), error);
  const fs::path partial = fmt::format("{}.{}", path->string(), gettid());
  std::ofstream file(partial, std::ios::binary);
  file << digest(binary) << '\n' << binary;
  file.close();
  if (file) fs::rename(partial, *path, error);
  if (file && !error) return;

  fs::remove(partial, error);
  static std::once_flag warned;
  std::call_once(warned, [&] {
    spdlog::warn(
        "cannot write to {}, so kernels are compiled at every start; set FOVEA_CACHE_DIR "
        "to a writable folder",
        path->parent_path().string());
  });
}

}  // namespace fovea
