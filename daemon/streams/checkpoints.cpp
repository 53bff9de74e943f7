#include "daemon/streams/checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "daemon/config/data_files.hpp"
#include "daemon/config/overrides.hpp"
#include "daemon/config/stage_files.hpp"
#include "daemon/streams/user_code.hpp"

namespace fovea {
namespace {

// What a user has chosen. It keeps no model or picture in memory.
StreamSettings chosen_settings(StreamSettings stream) {
  for (StageSpec& stage : stream.stages) {
    for (const auto& read : params_from_files(stage)) stage.params.erase(read.first);
    for (const ParamSpec& param : find_stage_type(stage.type).params) {
      if (param.is_action) stage.params.erase(param.name);
    }
    stage.images.clear();
    stage.network.reset();
  }
  stream.named = {};
  return stream;
}

const StageSpec* same_stage(const StageSpec& stage, const std::vector<StageSpec>& others) {
  const auto found = std::ranges::find(others, stage.name, &StageSpec::name);
  return found != others.end() && found->type == stage.type ? &*found : nullptr;
}

// The names of the stages that `others` has too.
std::vector<std::string> shared_names(const std::vector<StageSpec>& stages,
                                      const std::vector<StageSpec>& others) {
  std::vector<std::string> names;
  for (const StageSpec& stage : stages) {
    if (same_stage(stage, others) != nullptr) names.push_back(stage.name);
  }
  return names;
}

std::vector<std::string> describe_stage_list(const std::vector<StageSpec>& before,
                                             const std::vector<StageSpec>& after) {
  std::vector<std::string> lines;
  for (const StageSpec& stage : before) {
    if (same_stage(stage, after) == nullptr) lines.push_back("removed stage " + stage.name);
  }
  for (const StageSpec& stage : after) {
    const StageSpec* old = same_stage(stage, before);
    if (old == nullptr) {
      lines.push_back("added stage " + stage.name);
    } else if (old->input != stage.input) {
      lines.push_back(fmt::format("{} reads {} (was {})", stage.name, stage.input, old->input));
    }
  }
  if (const auto order = shared_names(after, before); order != shared_names(before, after)) {
    lines.push_back(fmt::format("the order of the stages is {}", fmt::join(order, ", ")));
  }
  return lines;
}

UsageError conflict(const StreamSettings& from, const StreamSettings& present) {
  return UsageError("that would also undo another change: {}",
                    fmt::join(describe_changes(from, present), "; "));
}

}  // namespace

std::string Checkpoints::add(const StreamSettings& running) {
  StreamSettings settings = chosen_settings(running);
  const auto last = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.settings.name == running.name; });
  if (last != entries_.end() && last->settings == settings) return last->id;
  if (entries_.size() == kMaxCheckpoints) entries_.pop_back();
  entries_.push_front({fmt::format("{}-{}", prefix_, ++count_), std::move(settings)});
  return entries_.front().id;
}

const StreamSettings& Checkpoints::find(const std::string& id, const std::string& stream) const {
  const auto found = std::ranges::find(entries_, id, &Entry::id);
  if (found != entries_.end() && found->settings.name == stream) return found->settings;
  throw UsageError(
      "the daemon no longer has those settings: it has been reloaded or restarted, or has had {} "
      "changes since",
      kMaxCheckpoints);
}

StreamSettings Checkpoints::restored(const std::string& from, const std::string& to,
                                     const StreamSettings& running) const {
  const StreamSettings& start = find(from, running.name);
  const StreamSettings& target = find(to, running.name);
  const StreamSettings present = chosen_settings(running);
  if (present == start) return brought_up_to_date(target, running);

  // As in a reload: later changes are laid over the target, unless it edits their keys.
  Overrides later = find_overrides(start, present);
  const std::size_t count = later.size();
  std::vector<std::string> warnings;
  const StreamSettings merged = apply_overrides(brought_up_to_date(target, running), later,
                                                running.source.base_dir, warnings);
  // A later change may also have removed a key, or the stage or source that the target differs in.
  if (later.size() != count || count == 0 || chosen_settings(merged) == present) {
    throw conflict(start, present);
  }
  return brought_up_to_date(merged, running);
}

void Checkpoints::forget(const std::string& stream) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.settings.name == stream; });
}

StreamSettings brought_up_to_date(const StreamSettings& earlier, const StreamSettings& running) {
  StreamSettings stream = chosen_settings(earlier);
  for (StageSpec& stage : stream.stages) {
    if (!keeps_known_code(stage, running.stages)) load_stage_files(stage, stream.source.base_dir);
    const StageSpec* present = same_stage(stage, running.stages);
    for (const ParamSpec& param : find_stage_type(stage.type).params) {
      if (param.is_action && present != nullptr) {
        stage.params[param.name] = present->params.at(param.name);
      }
    }
  }
  stream.stages = resolve_stages(std::move(stream.stages));
  return stream;
}

std::vector<std::string> describe_changes(const StreamSettings& before,
                                          const StreamSettings& after) {
  std::vector<std::string> lines = describe_stage_list(before.stages, after.stages);
  StreamSettings rest = chosen_settings(after);
  std::erase_if(rest.stages, [&](const StageSpec& stage) {
    return same_stage(stage, before.stages) == nullptr;
  });
  Overrides overrides = find_overrides(chosen_settings(before), rest);
  overrides.erase("stages");
  std::ranges::move(describe(overrides), std::back_inserter(lines));
  return lines;
}

}  // namespace fovea
