// fovea-fuzz --list names the targets. fovea-fuzz --target=NAME [--seeds=FOLDER] ... writes that
// target's seeds into the folder, and leaves the other arguments to libFuzzer.

#include <cstdlib>
#include <fstream>
#include <span>

#include "tests/fuzz/fuzz.hpp"

namespace fovea::fuzz {
namespace {

constexpr int kBadUsage = 2;

const Target* chosen = nullptr;

void write_seeds(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  int number = 0;
  for (const std::string& seed : chosen->seeds()) {
    std::ofstream(folder / fmt::format("seed-{}", number++), std::ios::binary) << seed;
  }
}

void start(std::span<char*> arguments) {
  const auto option = [&](std::string_view prefix) -> std::optional<std::string_view> {
    for (const std::string_view argument : arguments) {
      if (argument.starts_with(prefix)) return argument.substr(prefix.size());
    }
    return std::nullopt;
  };
  if (option("--list")) {
    for (const Target& target : all_targets()) fmt::print("{}\n", target.name);
    std::exit(EXIT_SUCCESS);
  }
  const auto refusal = refusal_of([&] { chosen = &find_target(option("--target=").value_or("")); });
  if (refusal) {
    fmt::print(stderr, "{}\n", *refusal);
    std::exit(kBadUsage);
  }
  if (const auto folder = option("--seeds=")) write_seeds(*folder);
}

}  // namespace
}  // namespace fovea::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  fovea::fuzz::start({*arguments, static_cast<std::size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fovea::fuzz::refusal_of([&] {
    fovea::fuzz::chosen->run({reinterpret_cast<const char*>(data), size});
  });
  return 0;
}
// NOLINTEND(readability-identifier-naming)
