#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "daemon/config/stream_settings.hpp"

namespace fovea {

// Settings that streams have had, so that clients can undo their changes. A client could not send
// them back itself: they hold passwords, and code and paths that only a config may name. One thread
// at a time may use it.
class Checkpoints {
 public:
  static constexpr std::size_t kMaxCheckpoints = 1024;

  // Ids begin with `prefix`, which tells them from those of an earlier daemon.
  explicit Checkpoints(std::string prefix) : prefix_(std::move(prefix)) {}

  // Returns an id, which is the stream's last one if nothing has changed since.
  std::string add(const StreamSettings& running);
  // The settings at `to`, with whatever has changed in `running` since `from`. Throws UsageError if
  // those changes would be lost, or a checkpoint is gone.
  StreamSettings restored(const std::string& from, const std::string& to,
                          const StreamSettings& running) const;
  void forget(const std::string& stream);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::string id;
    StreamSettings settings;
  };

  const StreamSettings& find(const std::string& id, const std::string& stream) const;

  const std::string prefix_;
  std::uint64_t count_ = 0;
  std::deque<Entry> entries_;  // The newest is first.
};

// `earlier` as it would run now: with its files as they are, and without repeating an action such
// as a reset. Throws UsageError.
StreamSettings brought_up_to_date(const StreamSettings& earlier, const StreamSettings& running);

// A line for each difference, without passwords.
std::vector<std::string> describe_changes(const StreamSettings& before,
                                          const StreamSettings& after);

}  // namespace fovea
