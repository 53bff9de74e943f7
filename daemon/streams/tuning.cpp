#include "daemon/streams/tuning.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/streams/user_code.hpp"

namespace fovea {
namespace {

std::size_t count_of(const SavedSettings::Streams& streams) {
  std::size_t count = 0;
  for (const auto& [name, stream] : streams) count += stream.overrides.size();
  return count;
}

// Also takes what the config has since overruled out of the file, or it would come back when that
// edit is undone. A file that cannot be read is reported, and left as it is.
void restore(const SavedSettings& saved, std::vector<StreamSettings>& streams) try {
  std::vector<std::string> notes;
  const SavedSettings::Streams rest = saved.restore(streams, notes);
  for (const std::string& note : notes) spdlog::info("{}", note);
  if (count_of(rest) != count_of(saved.read())) saved.write(rest);
} catch (const std::exception& error) {
  spdlog::error("{}", error.what());
}

}  // namespace

Tuning::Tuning(const Config& config, SavedSettings saved) : saved_(std::move(saved)) {
  for (const StreamSettings& stream : config.streams) {
    order_.push_back(stream.name);
    configured_[stream.name] = stream;
    given_[stream.name] = stream;
  }
}

std::vector<StreamSettings> Tuning::first_streams() const {
  std::vector<StreamSettings> streams;
  streams.reserve(order_.size());
  for (const std::string& name : order_) streams.push_back(configured_.at(name));
  restore(saved_, streams);
  return streams;
}

Overrides Tuning::overrides_of(const StreamSettings& running) const {
  const auto found = configured_.find(running.name);
  StreamSettings base = found != configured_.end() ? found->second : defaults();
  follow_saved_files(base.stages, running.stages);
  return find_overrides(base, running);
}

StreamSettings Tuning::as_given(const StreamSettings& running) const {
  const auto given = given_.find(running.name);
  if (given == given_.end()) return running;
  StreamSettings stream = given->second;
  follow_saved_files(stream.stages, running.stages);
  return stream;
}

StreamSettings Tuning::merge_config(const StreamSettings& stream, const StreamSettings* running,
                                    std::vector<std::string>& warnings) const {
  if (!stream.problem.empty()) return stream;
  Overrides overrides;
  try {
    const SavedSettings::Stream entry = saved_.read()[stream.name];
    if (!entry.is_added) overrides = entry.overrides;
  } catch (const Error& error) {
    warnings.emplace_back(error.what());
  }
  if (running != nullptr && running->problem.empty() && is_configured(stream.name)) {
    const Overrides saved = std::exchange(overrides, {});
    const Overrides tuned = find_overrides(as_given(*running), *running);
    for (const auto& [key, change] : overrides_of(*running)) {
      if (tuned.contains(key) || saved.contains(key))
        overrides[key] = tuned.contains(key) ? change : saved.at(key);
    }
  }
  return apply_overrides(stream, overrides, defaults().source.base_dir, warnings);
}

StreamSettings Tuning::merge_request(const TomlNode& table, StreamSettings stream,
                                     const StreamSettings& running, bool is_patch) const {
  const StreamSettings before = as_given(running);
  if (!is_patch) {
    if (stream.stages == before.stages) stream.stages = running.stages;
    return stream;
  }
  if (table.find("stages") == nullptr) return stream;
  Overrides tuned = find_overrides(before, running);
  const NamedKeys named = named_keys(table, stream.stages);
  std::erase_if(tuned, [&](const auto& entry) {
    return entry.first.find('.') == std::string::npos || named.keys.contains(entry.first);
  });
  // Those that the list leaves out have gone back to their defaults, which is no edit.
  keep_despite_edits(stream, tuned);
  std::vector<std::string> warnings;
  stream = apply_overrides(stream, tuned, defaults().source.base_dir, warnings);
  for (const std::string& warning : warnings) spdlog::warn("{}", warning);
  return stream;
}

void Tuning::adopt_config(const std::vector<StreamSettings>& streams) {
  last_saved_.clear();
  const auto earlier = std::exchange(configured_, {});
  for (const StreamSettings& stream : streams) {
    configured_[stream.name] = stream;
    given_[stream.name] = stream;
  }
  for (const auto& [name, stream] : earlier) {
    if (!is_configured(name)) given_.erase(name);
  }
  std::vector<StreamSettings> copy = streams;
  restore(saved_, copy);
}

void Tuning::forget(const std::string& name) try {
  given_.erase(name);
  last_saved_.erase(name);
  if (is_configured(name)) return;
  SavedSettings::Streams streams = saved_.read();
  if (streams.erase(name) > 0) saved_.write(streams);
} catch (const std::exception& error) {
  spdlog::error("{}", error.what());
}

std::optional<StreamSettings> Tuning::read_last_saved(const std::string& name) const {
  std::vector<std::string> notes;
  if (is_configured(name)) return merge_config(configured_.at(name), nullptr, notes);
  std::vector<StreamSettings> added;
  saved_.restore(added, notes);
  const auto found = std::ranges::find(added, name, &StreamSettings::name);
  return found != added.end() ? std::optional(*found) : std::nullopt;
}

std::optional<StreamSettings> Tuning::last_saved(const StreamSettings& running) {
  if (running.lease) return std::nullopt;
  if (!last_saved_.contains(running.name)) {
    last_saved_.emplace(running.name, read_last_saved(running.name));
  }
  std::optional<StreamSettings> saved = last_saved_.at(running.name);
  if (saved) follow_saved_files(saved->stages, running.stages);
  return saved;
}

std::string Tuning::obstacle_to_saving(const StreamSettings& running) const {
  if (saved_.path().empty()) {
    return "settings are saved for a config, and this daemon was started without one";
  }
  if (running.problem.empty()) return {};
  return fmt::format("stream {} has yet to start: {}", running.name, running.problem);
}

std::vector<std::string> Tuning::save(const StreamSettings& running) {
  if (const std::string obstacle = obstacle_to_saving(running); !obstacle.empty()) {
    throw UsageError("{}", obstacle);
  }
  last_saved_.erase(running.name);
  SavedSettings::Streams streams = saved_.read();
  const SavedSettings::Stream& entry =
      streams[running.name] = {overrides_of(running), !is_configured(running.name)};
  saved_.write(streams);
  spdlog::info("stream {}: its settings are saved in '{}'", running.name, saved_.path().string());
  return describe(entry.overrides);
}

}  // namespace fovea
