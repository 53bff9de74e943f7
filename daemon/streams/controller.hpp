#pragma once

#include <atomic>
#include <functional>
#include <latch>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/backoff.hpp"
#include "daemon/config/config.hpp"
#include "daemon/streams/checkpoints.hpp"
#include "daemon/streams/code_watch.hpp"
#include "daemon/streams/queries.hpp"
#include "daemon/streams/service.hpp"
#include "daemon/streams/stream_control.hpp"
#include "daemon/streams/tuning.hpp"

namespace fovea {

// Carries out reloads and clients' changes to a service's streams, one at a time, on a thread of
// its own. The service must outlive it.
class Controller final : public StreamControl {
 public:
  static constexpr int kMaxWaitingRequests = 64;

  struct Hooks {
    // Reads the config again. It throws if that is bad.
    std::function<Config()> load_config;
    // As Server::prepare_reload().
    std::function<std::function<std::vector<std::string>()>(const ServerSettings&)> prepare_server;
    // Around each reload. `problem` is empty if it worked.
    std::function<void()> on_reloading;
    std::function<void(std::string_view problem)> on_reloaded;
  };

  // The service runs the first streams of `tuning`, which was made from `config`.
  // `config_path` is empty if that came from no file.
  Controller(Service& service, const Config& config, Tuning tuning, std::string config_path = {});
  ~Controller() override { stop(); }

  // Requests wait until this is called.
  void start(Hooks hooks);
  // Finishes the request in progress, and refuses the rest.
  void stop();

  void submit(ControlRequest request, Done done) override;
  bool accepts_code() const override;
  void admit_code(StageSpec& stage) const override;

  // For a fleet's node, on any thread: its settings, and a count that rises when they or [api] may
  // have changed.
  NodeSettings node_settings() const;
  std::uint64_t reloads() const { return reloads_; }
  // Why this daemon would not run a fleet's stream with this table, as far as its config says.
  std::optional<std::string> objection_to(const TomlNode& table) const;

 private:
  struct Retry {
    Backoff backoff{std::chrono::seconds(1), std::chrono::seconds(30)};
    Clock::time_point due = Clock::now() + backoff.next();
  };

  ApiSettings api() const;
  ControlReply answer(const ControlRequest& request);
  v1::StreamChanges reload();
  v1::StreamChanges try_reload();
  v1::StreamChanges set_stream(const ControlRequest& request);
  v1::StreamChanges remove_stream(const ControlRequest& request);
  std::string save_stream(const std::string& name);
  StreamSettings settings_of(const std::string& name) const;
  std::string report_unsaved(const StreamSettings& running);
  std::string report_toml(const StreamSettings& running) const;
  std::string add_checkpoint(const StreamSettings& running);
  StreamSettings earlier_settings(const ControlRequest& request, const StreamSettings& running);
  v1::StreamChanges go_back(const ControlRequest& request);
  void retry_failed();
  void retry(StreamSettings stream);
  void revive(const std::string& name);

  Service& service_;
  const std::filesystem::path base_dir_;
  const std::string config_path_;
  const DeviceOptions devices_;
  const NatsSettings nats_;
  const ResultSettings results_;
  Hooks hooks_;
  std::latch started_{1};
  std::atomic<bool> stopping_ = false;
  std::atomic<int> waiting_ = 0;
  std::atomic<std::uint64_t> reloads_ = 0;

  mutable std::mutex api_mutex_;  // The thread writes the next two under it, and reads without.
  ApiSettings api_;
  NodeSettings node_;
  // The thread's own.
  Tuning tuning_;
  Checkpoints checkpoints_{service_.session_id()};
  std::map<std::string, Retry> retries_;

  Queries queries_{service_};
  TaskPool thread_{"fovea-changes", 1};
  std::optional<CodeWatch> code_watch_;
  std::atomic<bool> is_retry_posted_ = false;
  std::jthread retry_timer_;
};

}  // namespace fovea
