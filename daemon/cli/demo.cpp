#include "daemon/cli/demo.hpp"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <exception>
#include <string_view>

#include "base/error.hpp"

namespace fovea {

// See cmake/embed.cmake.
std::optional<std::string_view> embedded_config(std::string_view name);

namespace {

constexpr std::string_view kDemoConfig = "demo.toml";

std::filesystem::path user_data_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (auto data = variable("XDG_DATA_HOME"); data.is_absolute()) return data;
  if (const auto home = variable("HOME"); home.is_absolute()) return home / ".local/share";
  throw Error("neither XDG_DATA_HOME nor HOME is set");
}

std::optional<std::filesystem::path> make_demo_folder() try {
  const std::filesystem::path folder = user_data_folder() / "fovea/demo";
  if (std::filesystem::create_directories(folder)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  }
  spdlog::info("the demo reads and writes files in '{}'", folder.string());
  return folder;
} catch (const std::exception& error) {
  spdlog::warn("the demo has no folder, so it cannot save, record or play files: {}", error.what());
  return std::nullopt;
}

}  // namespace

const std::optional<std::filesystem::path>& demo_folder() {
  static const std::optional<std::filesystem::path> folder = make_demo_folder();
  return folder;
}

Config demo_config(const BackendChoice& backend) {
  const std::optional<std::filesystem::path>& folder = demo_folder();
  Config config = parse_config(embedded_config(kDemoConfig).value(),
                               folder.value_or("") / kDemoConfig, backend);
  if (folder) {
    config.api.read_paths.push_back(*folder);
    config.api.record_paths.push_back(*folder);
  }
  return config;
}

}  // namespace fovea
