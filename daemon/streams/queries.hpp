#pragma once

#include <atomic>
#include <filesystem>
#include <string>

#include "base/task_pool.hpp"
#include "daemon/config/api_table.hpp"
#include "daemon/streams/stream_control.hpp"

namespace fovea {

class Service;

// Answers what a client asks before it sets up a stream: which files and cameras there are, and
// how a stream is connected. That may wait for a disk or a camera, so it has threads of its own
// and delays no change. Any thread may call it. The service must outlive it.
class Queries {
 public:
  struct Scope {
    ApiSettings api;
    std::filesystem::path base_dir;  // For a client's relative paths.
    std::string config_path;         // Empty without a config.
  };

  explicit Queries(const Service& service) : service_(service) {}

  static bool answers(ControlRequest::Kind kind);
  // As StreamControl::submit().
  void submit(ControlRequest request, Scope scope, const StreamControl::Done& done);
  // Finishes the queries in progress, and refuses the rest.
  void stop();

 private:
  struct Queue {
    std::atomic<int> waiting = 0;
    TaskPool threads;
  };

  ControlReply answer(const ControlRequest& request, const Scope& scope) const;

  const Service& service_;
  std::atomic<bool> stopping_ = false;
  // A search takes seconds.
  Queue searches_{.threads{"fovea-search", 1, TaskPool::Start::with_first_task}};
  Queue others_{.threads{"fovea-queries", 2, TaskPool::Start::with_first_task}};
};

}  // namespace fovea
