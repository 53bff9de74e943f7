#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

#include "daemon/sources/source.hpp"

namespace fovea {

// Of one frame in its file.
struct FilePosition {
  std::uint64_t frame = 0;  // From 0, in each pass.
  std::uint64_t frame_id = 0;
  std::int64_t time_ns = 0;
};

// What a Source is as well if it can pause and seek. Its host then calls play() and step() in place
// of run(). They throw as run() does, and return false at the end or after Source::stop().
class Playable {
 public:
  virtual ~Playable() = default;

  // These three are for the source's thread. play() goes on until it is interrupted.
  virtual bool play(SourceOutput& output, const std::stop_token& interrupt) = 0;
  // Delivers the next readable frame at once.
  virtual bool step(SourceOutput& output) = 0;
  // After read_times(). That frame comes next, with the id that it has in a first pass.
  virtual void seek(std::uint64_t frame) = 0;

  // Any thread may call the rest. False for a pipe, of which only run() may be called.
  virtual bool can_seek() const = 0;
  virtual bool loops() const = 0;
  // Of the last frame that was delivered.
  virtual std::optional<FilePosition> position() const = 0;
  // Once. It goes through the file for the time of each frame, which may take long. Throws Error.
  virtual std::vector<std::int64_t> read_times(const std::stop_token& stop) = 0;
};

}  // namespace fovea
