#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "daemon/streams/model_watch.hpp"
#include "daemon/streams/service.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {

// Takes on stages' kernels, pictures, models and data files when they are saved. It polls, on a
// thread of its own, which works on any file system and with editors that save by renaming.
class CodeWatch {
 public:
  // Asks for a stream that has failed to be started again, with its files as they are then.
  using Revive = std::function<void(const std::string& stream)>;

  // The service must outlive it.
  CodeWatch(Service& service, Revive revive);

 private:
  // What a stream's files hold, or why they cannot be read.
  struct Reading {
    std::vector<std::pair<ParamMap, StageImages>> contents;
    std::string problem;

    bool operator==(const Reading&) const = default;
  };
  struct Watched {
    Reading last;
    bool is_tried = false;
    std::uint32_t restarts = 0;
  };

  void poll();
  void poll(HostedStream& stream, Watched& watched);
  // False while a model is being written.
  bool read_files(const PlanInfo& plan, Reading& running, Reading& saved);

  Service& service_;
  const Revive revive_;
  std::map<std::string, Watched> watched_;
  ModelWatch models_;
  std::jthread thread_;
};

// The stages with what their files hold now. Throws SettingError.
std::vector<StageSpec> with_saved_files(std::vector<StageSpec> stages);

}  // namespace fovea
