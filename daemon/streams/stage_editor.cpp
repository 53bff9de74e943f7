#include "daemon/streams/stage_editor.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/error.hpp"
#include "daemon/config/overrides.hpp"
#include "daemon/streams/events/change_events.hpp"
#include "daemon/streams/user_code.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {
namespace {

// `stage` is resolved. For an action, true adds one to the count and false leaves it.
void set_param(StageSpec& stage, const std::string& key, const ParamValue& value) {
  const std::vector<ParamSpec>& specs = find_stage_type(stage.type).params;
  const auto spec = std::ranges::find(specs, key, &ParamSpec::name);
  const bool* is_asked = std::get_if<bool>(&value);
  if (spec != specs.end() && spec->is_action && is_asked != nullptr) {
    std::get<std::int64_t>(stage.params.at(key)) += *is_asked ? 1 : 0;
  } else {
    stage.params[key] = value;
  }
}

constexpr int kMaxWaitingChanges = 256;
constexpr const char* kClientRoute = "WebSocket";

std::vector<std::string> stage_names(const PlanInfo& plan) {
  std::vector<std::string> names;
  names.reserve(plan.stages.size());
  for (const StageSpec& stage : plan.stages) names.push_back(stage.name);
  return names;
}

}  // namespace

void StageEditor::change_params(std::string stage, ParamMap params, Done done, Admit admit) {
  if (stage == kSourceName) {
    return post_change(
        [this, params = std::move(params)] {
          try {
            const StreamSettings before{.source = source_.spec()};
            const std::uint64_t revision = swap_source(source_.spec_with(params));
            add_change_events(name_, before, {.source = source_.spec()}, kClientRoute);
            return revision;
          } catch (const Error& error) {
            throw UsageError("stream {}: {}", name_, error.what());
          }
        },
        std::move(done));
  }
  post(
      [this, stage = std::move(stage), params = std::move(params)](const PlanInfo& present) {
        auto stages = present.stages;
        const auto changed = std::ranges::find(stages, stage, &StageSpec::name);
        if (changed == stages.end()) {
          throw UsageError("stream {}: {}", name_,
                           unknown_name_message("stage", stage, stage_names(present)));
        }
        for (const auto& [key, value] : params) set_param(*changed, key, value);
        return stages;
      },
      std::move(done), std::move(admit));
}

void StageEditor::change_stages(std::vector<StageSpec> stages, std::uint64_t if_revision, Done done,
                                Admit admit) {
  post(
      [this, stages = std::move(stages), if_revision](const PlanInfo& present) {
        if (if_revision == 0 || if_revision == present.revision) return stages;
        throw UsageError(
            "stream {} has changed from revision {} to {}; read it again, and repeat the change",
            name_, if_revision, present.revision);
      },
      std::move(done), std::move(admit));
}

void StageEditor::post(Edit edit, Done done, Admit admit) {
  post_change(
      [this, edit = std::move(edit), admit = std::move(admit)] {
        const auto present = stream_.plan_info();
        std::vector<StageSpec> stages = edit(*present);
        for (StageSpec& stage : stages) {
          if (admit) admit(stage, present->stages);
        }
        const std::uint64_t revision = swap_stages(std::move(stages));
        // Only a client's change has to be admitted.
        add_change_events(name_, {.stages = present->stages},
                          {.stages = stream_.plan_info()->stages},
                          admit ? kClientRoute : "the stage itself");
        return revision;
      },
      std::move(done));
}

void StageEditor::post_change(std::function<std::uint64_t()> change, Done done) {
  try {
    if (++waiting_changes_ > kMaxWaitingChanges) {
      throw Error("stream {} has {} changes waiting; wait for their replies", name_,
                  kMaxWaitingChanges);
    }
    const bool is_posted = thread_.post([this, change = std::move(change), done = std::move(done)] {
      --waiting_changes_;
      try {
        done(make_change(change), {});
      } catch (const std::exception& error) {
        done(0, error.what());
      }
    });
    if (!is_posted) throw Error("stream {} is stopping", name_);
  } catch (const Error&) {
    --waiting_changes_;
    throw;
  }
}

std::uint64_t StageEditor::make_change(const std::function<std::uint64_t()>& change) {
  if (stopping_.stop_requested()) throw Error("stream {} is stopping", name_);
  const std::lock_guard lock(mutex_);
  return change();
}

// The new plan is the old one under the next revision, which tells the frames after the change from
// those before it.
std::uint64_t StageEditor::swap_source(SourceSpec source) {
  const StreamSettings before{.source = source_.spec()};
  const auto plan = stream_.plan_info();
  const std::uint64_t revision = plan->revision + 1;
  source_.change(std::move(source), revision);
  try {
    stream_.reconfigure(plan->stages, revision);
  } catch (const std::exception&) {
    source_.undo();
    throw;
  }
  announce(revision, before, {.source = source_.spec()});
  return revision;
}

std::uint64_t StageEditor::swap_stages(std::vector<StageSpec> stages) {
  // Before its first frame a stream builds no plan, and would find a mistake too late to refuse it.
  if (stream_.plan_info()->outputs.empty()) compile_user_code(resolve_stages(stages), device_);
  const StreamSettings before{.stages = stream_.plan_info()->stages};
  const std::uint64_t revision = stream_.reconfigure(std::move(stages));
  announce(revision, before, {.stages = stream_.plan_info()->stages});
  return revision;
}

void StageEditor::announce(std::uint64_t revision, const StreamSettings& before,
                           const StreamSettings& after) const {
  for (const std::string& line : describe(find_overrides(before, after))) {
    spdlog::info("stream {}, revision {}: {}", name_, revision, line);
  }
  on_change_();
}

std::vector<StageSpec> StageEditor::replace(std::vector<StageSpec> stages) {
  const std::lock_guard lock(mutex_);
  std::vector<StageSpec> earlier = stream_.plan_info()->stages;
  swap_stages(std::move(stages));
  return earlier;
}

SourceSpec StageEditor::replace_source(SourceSpec source) {
  const std::lock_guard lock(mutex_);
  SourceSpec earlier = source_.spec();
  swap_source(std::move(source));
  return earlier;
}

void StageEditor::check_source(const SourceSpec& source) {
  const std::lock_guard lock(mutex_);
  source_.check(source);
}

}  // namespace fovea
