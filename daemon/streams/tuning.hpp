#pragma once

#include <optional>

#include "daemon/config/config.hpp"
#include "daemon/config/saved_settings.hpp"

namespace fovea {

// Keeps what clients have tuned through reloads, changes and restarts. It knows each stream's
// settings as they were given, and merges a change to those with the settings that run. One thread
// at a time may use it.
class Tuning {
 public:
  Tuning(const Config& config, SavedSettings saved);

  // The streams that a daemon starts with: the config's, with what was saved.
  std::vector<StreamSettings> first_streams() const;
  const StreamSettings& defaults() const { return saved_.defaults(); }
  bool is_configured(const std::string& name) const { return configured_.contains(name); }

  // One stream of a new config, with what clients have tuned or saved, unless it edits that.
  // `running` may be null.
  StreamSettings merge_config(const StreamSettings& stream, const StreamSettings* running,
                              std::vector<std::string>& warnings) const;
  // The same for a client's `table`, which was read as `stream`. It keeps the tuned parameters that
  // a PATCH does not name, and all of them if a PUT has the stages that were last given.
  StreamSettings merge_request(const TomlNode& table, StreamSettings stream,
                               const StreamSettings& running, bool is_patch) const;

  // Once such a change has been made.
  void adopt_config(const std::vector<StreamSettings>& streams);
  void adopt_stream(const StreamSettings& stream) {
    configured_[stream.name] = given_[stream.name] = stream;
    last_saved_.erase(stream.name);
  }
  void adopt_put(const StreamSettings& stream) { given_[stream.name] = stream; }
  void forget(const std::string& name);

  // Returns a line for each setting that differs from the config. Throws Error.
  std::vector<std::string> save(const StreamSettings& running);
  // Why that would be refused, or nothing.
  std::string obstacle_to_saving(const StreamSettings& running) const;
  // As a restart would bring it back, if it would.
  std::optional<StreamSettings> last_saved(const StreamSettings& running);

 private:
  // Without what clients have tuned, over the WebSocket or with PATCH.
  StreamSettings as_given(const StreamSettings& running) const;
  Overrides overrides_of(const StreamSettings& running) const;
  std::optional<StreamSettings> read_last_saved(const std::string& name) const;

  const SavedSettings saved_;
  std::vector<std::string> order_;
  std::map<std::string, StreamSettings> configured_;
  std::map<std::string, StreamSettings> given_;  // By the config or a PUT.
  // Filled on demand, since working one out may load its models.
  std::map<std::string, std::optional<StreamSettings>> last_saved_;
};

}  // namespace fovea
