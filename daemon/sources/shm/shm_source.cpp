#include <poll.h>

#include <array>
#include <atomic>
#include <thread>

#include "base/event_fd.hpp"
#include "daemon/formats/prometheus/metrics.hpp"
#include "daemon/sources/shm/fill_forecast.hpp"
#include "daemon/sources/source_kind.hpp"
#include "daemon/transports/shm/listener.hpp"
#include "daemon/transports/shm/peer.hpp"
#include "pipeline/slot_pool.hpp"

namespace fovea {
namespace {

constexpr const char* kShmScheme = "shm:";

bool poll_until(std::span<pollfd> watched, Clock::time_point time) {
  using std::chrono::nanoseconds;
  const nanoseconds left = std::max<nanoseconds>(time - Clock::now(), {});
  const timespec timeout{left.count() / std::nano::den, left.count() % std::nano::den};
  return ppoll(watched.data(), watched.size(), &timeout, nullptr) > 0;
}

// One writer's connection. Once it has named a shape it always has one slot, and each commit is
// answered with the next. Only pixels lie in shared memory, so nothing there needs to be trusted.
class WriterSession {
 public:
  using Kind = shm::wire::Kind;

  WriterSession(FileDescriptor socket, SourceOutput& output, std::uint64_t number)
      : peer_(std::move(socket)), output_(output), number_(number) {}

  const sharing::Peer& peer() const { return peer_; }

  // Polls without sleeping while a commit is due. False if nothing has come by the end of that.
  bool await_commit(std::span<pollfd> watched) {
    const auto is_ready = [&] {
      if (poll(watched.data(), watched.size(), 0) > 0) return true;
      // The writer may be waiting for this very core.
      std::this_thread::yield();
      return false;
    };
    const auto wake_time = std::exchange(wake_time_, std::nullopt);
    if (output_.waiting() == Waiting::spin) return spin_until(kLongestSpin, is_ready);
    if (!wake_time || output_.waiting() == Waiting::sleep || !output_.watched()) return false;
    if (*wake_time > Clock::now()) {
      const bool has_news = poll_until(watched, *wake_time);
      forecast_.overslept(Clock::now() - *wake_time);
      if (has_news) return true;
    }
    output_.expect_frame_within(forecast_.spin());
    return spin_until(forecast_.spin(), is_ready);
  }

  void handle_request() {
    const auto request = peer_.receive();
    if (!request) return;
    const shm::wire::Message& message = request->message;
    if (message.kind == Kind::open_writer && !std::exchange(is_open_, true)) {
      peer_.send(Kind::welcome);
    } else if (message.kind == Kind::acquire && is_open_) {
      change_shape(message.shape);
    } else if (message.kind == Kind::filling && frame_) {
      wake_time_ = forecast_.begin(Clock::now());
    } else if (message.kind == Kind::commit && frame_) {
      commit(message.facts);
    } else if (message.kind == Kind::open_reader) {
      peer_.reject("this socket is for a writer; a reader needs that of the stream's `share`");
    } else {
      peer_.reject(fmt::format("a writer may not send a message of kind {} now",
                               static_cast<unsigned>(message.kind)));
    }
  }

 private:
  void change_shape(const shm::Shape& shape) {
    frame_ = {};
    shape_ = shape;
    peer_.forget_all();
    send_next_slot();
  }

  void commit(const shm::FrameFacts& facts) {
    forecast_.end(Clock::now());
    FrameInfo& frame = frame_.info();
    frame.id = facts.frame_id;
    frame.capture_time_ns = facts.capture_time_ns != 0 ? facts.capture_time_ns : now_ns();
    frame.blank = !output_.watched();
    output_.submit(std::move(frame_));
    send_next_slot();
  }

  void send_next_slot() try {
    frame_ = output_.acquire_shared(sharing::to_spec(shape_), number_);
    if (frame_) peer_.send_slot({Kind::slot}, frame_.layout(), frame_.slot().file);
  } catch (const Error& error) {
    peer_.send(Kind::refusal, error.what());
  }

  sharing::Peer peer_;
  SourceOutput& output_;
  const std::uint64_t number_;
  bool is_open_ = false;
  shm::Shape shape_;
  Frame frame_;
  FillForecast forecast_;
  std::optional<Clock::time_point> wake_time_;
};

class ShmSource final : public Source {
 public:
  ShmSource(SocketSettings socket, bool drops) : socket_(std::move(socket)), drops_(drops) {
    sharing::check_socket_place(socket_);
  }

  SourceTraits traits() const override {
    return {.live = drops_, .retries = true, .is_fed_by_programs = true};
  }
  void start() override { listener_.emplace(socket_); }
  void add_metrics(Metrics& metrics, const Labels& stream) const override {
    metrics.gauge("fovea_shm_writers", "1 while a program is connected to its source.")
        .add(stream, has_writer_ ? 1 : 0);
  }
  void stop() override { stopped_.signal(); }

  void run(SourceOutput& output) override {
    std::optional<WriterSession> writer;
    std::uint64_t writers = 0;
    while (true) {
      // The writer comes last, so that one that left before its successor came is seen to be gone.
      std::array<pollfd, 3> watched{{{stopped_.descriptor(), POLLIN},
                                     {listener_->descriptor(), POLLIN},
                                     {writer ? writer->peer().descriptor() : -1, POLLIN}}};
      if (!writer || !writer->await_commit(watched)) poll(watched.data(), watched.size(), -1);
      const auto [stopped, connecting, request] = watched;
      if (stopped.revents != 0) break;
      if (request.revents != 0) writer->handle_request();
      if (writer && !writer->peer().is_open()) writer.reset();
      if (connecting.revents != 0 && (request.revents & POLLHUP) == 0) {
        FileDescriptor socket = listener_->accept();
        if (socket && writer) {
          sharing::Peer(std::move(socket)).reject("the stream has a writer; close that one first");
        } else if (socket) {
          writer.emplace(std::move(socket), output, ++writers);
        }
      }
      has_writer_ = writer.has_value();
    }
    listener_.reset();
  }

 private:
  const SocketSettings socket_;
  const bool drops_;
  const EventFd stopped_;
  std::optional<sharing::Listener> listener_;
  std::atomic<bool> has_writer_ = false;
};

SocketSettings socket_of(const SourceRequest& request) {
  return socket_settings(request.base_dir, request.name, request.params);
}

void check_shm(const SourceRequest& request) { socket_of(request); }

std::unique_ptr<Source> open_shm(const SourceRequest& request) {
  if (request.mode == SourceMode::batch) {
    throw SettingError("source", "shm: takes its frames from a program; use it with `fovea serve`");
  }
  return std::make_unique<ShmSource>(socket_of(request),
                                     request.params.text("when_full") == "drop");
}

std::vector<Resource> shm_resources(const SourceSpec& spec, const std::string& path) {
  return {{Resource::Kind::socket, spec.uri, spec.base_dir / path}};
}

}  // namespace

// "shm:PATH": one local program at a time writes frames straight into the stream's slots.
std::vector<SourceKind> shm_sources() {
  std::vector<ParamSpec> params = socket_params();
  params.push_back(ParamSpec::choice("when_full", {"drop", "wait"},
                                     "Drop the oldest waiting frame, or make the writer wait."));
  return {
      {.type = {kShmScheme,
                "Frames that a local program writes into shared memory; a socket's path follows.",
                std::move(params)},
       .form = UriForm::named,
       .open = open_shm,
       .check = check_shm,
       .resources = shm_resources}};
}

}  // namespace fovea
