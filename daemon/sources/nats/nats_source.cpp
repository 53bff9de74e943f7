#include <chrono>
#include <stop_token>
#include <utility>

#include "base/error.hpp"
#include "base/sleep.hpp"
#include "daemon/sources/push/pushed_frame.hpp"
#include "daemon/sources/source_kind.hpp"
#include "daemon/transports/nats/connection.hpp"
#include "daemon/transports/nats/nats_subject.hpp"

namespace fovea {
namespace {

// The messages of one subject on one connection. The library's own thread keeps the socket empty,
// and drops what comes while `max_bytes` wait.
class FrameSubscription {
 public:
  FrameSubscription(NatsConnection connection, const std::string& subject, std::size_t max_bytes)
      : connection_(std::move(connection)) {
    natsSubscription* made = nullptr;
    require(natsConnection_SubscribeSync(&made, connection_.get(), subject.c_str()));
    subscription_.reset(made);
    require(natsSubscription_SetPendingLimits(made, kMaxMessages, static_cast<int>(max_bytes)));
    // The sender's silence counts from when the server knows of this. Frames may delay the answer.
    natsConnection_FlushTimeout(connection_.get(), kSubscribeTimeoutMs);
  }

  const NatsConnection& connection() const { return connection_; }

  // Null on a timeout. Older messages are dropped until fewer than `backlog` are left.
  NatsMessage next(std::chrono::milliseconds timeout, std::uint64_t backlog) {
    NatsMessage message = take(timeout);
    for (std::uint64_t left = waiting(); message && left >= backlog; --left) {
      NatsMessage newer = take(timeout);
      if (!newer) break;
      message = std::move(newer);
      ++skipped_;
    }
    return message;
  }

  // How many were dropped since the last call.
  std::uint64_t take_drops() {
    std::int64_t refused = refused_;
    natsSubscription_GetDropped(subscription_.get(), &refused);
    return std::exchange(skipped_, 0) + (refused - std::exchange(refused_, refused));
  }

 private:
  static constexpr int kMaxMessages = 8192;
  static constexpr std::int64_t kSubscribeTimeoutMs = 1000;

  static void require(natsStatus status) {
    if (status != NATS_OK) throw Error("cannot read from NATS: {}", nats_error_text(status));
  }

  NatsMessage take(std::chrono::milliseconds timeout) {
    natsMsg* message = nullptr;
    const natsStatus status =
        natsSubscription_NextMsg(&message, subscription_.get(), timeout.count());
    if (status != NATS_TIMEOUT && status != NATS_SLOW_CONSUMER) require(status);
    return NatsMessage(message);
  }

  std::uint64_t waiting() const {
    std::uint64_t count = 0;
    natsSubscription_QueuedMsgs(subscription_.get(), &count);
    return count;
  }

  const NatsConnection connection_;
  NatsHandle<natsSubscription, natsSubscription_Destroy> subscription_;
  std::uint64_t skipped_ = 0;
  std::int64_t refused_ = 0;
};

// It has a connection of its own, so that its frames hold up no other stream's, and no results.
class NatsSource final : public Source {
 public:
  explicit NatsSource(const SourceRequest& request)
      : nats_(request.nats),
        subject_(request.name),
        timeout_(request.params.number("timeout_s")),
        max_frames_(request.params.integer("backlog_frames")),
        max_bytes_(request.params.integer("backlog_mib") * FrameSubmitter::kMebibyte),
        submitter_(max_bytes_) {}

  SourceTraits traits() const override {
    return {.live = true, .timeout_s = timeout_.count(), .retries = true};
  }

  void run(SourceOutput& output) override {
    const NatsLink link(nats_, fmt::format("fovea source {}", subject_));
    std::optional<FrameSubscription> subscription;
    // The first connection may take a moment, which is not an outage.
    const Clock::time_point grace_end = Clock::now() + kConnectGrace;
    while (!stop_.stop_requested()) {
      try {
        follow(link, subscription);
        receive(*subscription, output);
      } catch (const Error& error) {
        subscription.reset();
        if (Clock::now() >= grace_end) output.report_outage(error.what());
        sleep_for(kPollPeriod, stop_.get_token());
      }
    }
  }

  void stop() override { stop_.request_stop(); }

 private:
  // How soon a stop, or a change in the connection, is noticed. A frame ends the wait at once.
  static constexpr std::chrono::milliseconds kPollPeriod{50};
  static constexpr std::chrono::seconds kConnectGrace{1};

  void follow(const NatsLink& link, std::optional<FrameSubscription>& subscription) {
    NatsConnection connection = link.connection();
    if (!connection) {
      const std::string problem = link.problem();
      throw Error("{}", problem.empty() ? "there is no connection to NATS" : problem);
    }
    if (subscription && subscription->connection() == connection) return;
    subscription.emplace(std::move(connection), subject_, max_bytes_);
    last_message_ = Clock::now();
  }

  void receive(FrameSubscription& subscription, SourceOutput& output) {
    const NatsMessage message = subscription.next(kPollPeriod, max_frames_);
    if (const std::uint64_t drops = subscription.take_drops()) output.report_drops(drops);
    if (message) {
      deliver({natsMsg_GetData(message.get()),
               static_cast<std::size_t>(natsMsg_GetDataLength(message.get()))},
              output);
      last_message_ = Clock::now();
    } else if (Clock::now() - last_message_ > timeout_) {
      output.report_outage(fmt::format(
          "no frame has arrived on {} for {} s; check its sender, and that NATS lets this "
          "user read it",
          subject_, timeout_.count()));
    }
  }

  void deliver(std::string_view bytes, SourceOutput& output) {
    PushedFrame frame;
    try {
      frame = parse_pushed_frame(bytes);
      submitter_.submit(frame, output);
    } catch (const Error& error) {
      output.report_loss(frame.info, fmt::format("a message on {}: {}", subject_, error.what()));
    }
  }

  const NatsSettings nats_;
  const std::string subject_;
  const Seconds timeout_;
  const std::uint64_t max_frames_;
  const std::size_t max_bytes_;
  FrameSubmitter submitter_;
  Clock::time_point last_message_;
  std::stop_source stop_;
};

void check_nats_source(const SourceRequest& request) { check_frame_subject(request.name); }

std::unique_ptr<Source> open_nats_source(const SourceRequest& request) {
  if (request.mode == SourceMode::batch) {
    throw SettingError("source", "nats: has no end; use it with `fovea serve --nats URL`");
  }
  require_nats_url(request.nats, "a nats: source");
  return std::make_unique<NatsSource>(request);
}

std::vector<Resource> nats_resources(const SourceSpec& /*spec*/, const std::string& subject) {
  check_frame_subject(subject);
  return {{Resource::Kind::subject, subject, subject}};
}

}  // namespace

// "nats:SUBJECT": each message on the subject is a v1::Image.
std::vector<SourceKind> nats_sources() {
  return {{.type = {"nats:",
                    "Raw or JPEG frames on a NATS subject, as in nats:fovea.frames.door.",
                    {ParamSpec::number(
                         "timeout_s", 5, 0.1, 86400,
                         "How long the sender may be silent before it counts as offline."),
                     ParamSpec::integer("backlog_frames", 4, 1, 4096,
                                        "How many messages may wait before the oldest is dropped."),
                     // The library counts a subscription's bytes in an int.
                     ParamSpec::integer(
                         "backlog_mib", 128, 1, 1024,
                         "The memory limit for waiting frames, and for one decoded JPEG.")}},
           .form = UriForm::named,
           .open = open_nats_source,
           .check = check_nats_source,
           .resources = nats_resources}};
}

}  // namespace fovea
