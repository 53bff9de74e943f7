#pragma once

#include <cstdint>
#include <filesystem>
#include "daemon/sinks/disk_budget.hpp"

#include "base/file.hpp"

namespace fovea {

// How a stream is recorded. docs/reference/recording.md describes each key.
struct RecordSettings {
  std::filesystem::path path;  // A .mcap file, or a folder.
  bool start = true;           // With the stream. Otherwise it waits for a client's command.
  bool frames = true;
  bool digests = true;
  bool overwrite = false;
  bool renames = true;  // If its one file is taken, rather than fail.
  FileLimits limits;    // The pre-roll may take as much as the buffer again.
  double pre_roll_s = 0;

  bool is_one_file() const { return extension_of(path) == ".mcap"; }
};

}  // namespace fovea
