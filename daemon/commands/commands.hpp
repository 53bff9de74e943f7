// The commands, one function each. They fail by throwing: see kernels/core/error.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/device_info.hpp"

namespace fovea {

// The name of a stream whose source is given on the command line.
constexpr std::string_view kMainStream = "main";

struct ServeArguments {
  std::optional<std::string> config;
  std::optional<std::string> listen;
  std::optional<std::string> source;
  std::vector<std::string> stages;
  std::optional<std::string> backend;
};

struct RunArguments {
  std::string input;
  std::vector<std::string> stages;
  std::optional<std::string> backend;
  std::optional<std::string> results;
  std::optional<std::string> output;
};

struct TailArguments {
  std::string url;
  std::string stream;
  std::optional<std::uint64_t> count;
};

struct HelpArguments {
  std::optional<std::string> name;
  bool markdown = false;
};

// These three end early, and in good order, when `stop` is requested.
void serve_command(const ServeArguments& arguments, const std::stop_token& stop);
void run_command(const RunArguments& arguments, const std::stop_token& stop);
void tail_command(const TailArguments& arguments, const std::stop_token& stop);

void check_command(const std::string& config_path);
void devices_command();
void stages_command(const HelpArguments& arguments);
void sources_command(const HelpArguments& arguments);

// --backend if it was given, or else FOVEA_BACKEND, or else auto.
inline BackendChoice chosen_backend(const std::optional<std::string>& flag) {
  return flag ? BackendChoice::parse(*flag) : BackendChoice::from_environment();
}

}  // namespace fovea
