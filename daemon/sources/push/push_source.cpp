#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "daemon/sources/push/pushed_frame.hpp"
#include "daemon/sources/source_kind.hpp"

namespace fovea {
namespace {

// Copying more than this would hold up the other clients of a network thread.
constexpr std::size_t kMaxDirectBytes = FrameSubmitter::kMebibyte;

std::size_t held_bytes(const PushedFrame& frame) {
  const auto* pixels = std::get_if<ConstImageView>(&frame.content);
  if (pixels == nullptr) return std::get<std::span<const std::byte>>(frame.content).size();
  std::size_t bytes = 0;
  for (int plane = 0; plane < info(pixels->spec.format).planes; ++plane) {
    bytes += pixels->stride[plane] * pixels->spec.rows(plane);
  }
  return bytes;
}

void report_stop(const PushedFrame& frame, SourceOutput& output) {
  output.report_loss(frame.info, "the stream stopped");
}

// Frames wait in a short queue until the source's thread copies or decodes them into a slot. A
// frame that cannot be decoded or that the stream refuses is reported as lost, and the source goes
// on. A small raw frame that finds the stream idle is copied by the thread that pushes it, which
// takes less time than waking another.
class PushSource final : public Source {
 public:
  explicit PushSource(const Params& params)
      : max_frames_(params.integer("backlog_frames")),
        max_bytes_(params.integer("backlog_mib") * FrameSubmitter::kMebibyte) {}

  // Not live: the stream then waits when it is full, and this queue is the only place that drops.
  SourceTraits traits() const override {
    return {.retries = true, .is_fed_by_programs = true, .takes_pushes = true};
  }

  std::vector<FrameInfo> push(PushedFrame frame) override {
    const std::scoped_lock lock(mutex_);
    if (stopped_) throw Error("the stream is stopping");
    if (can_go_directly(frame)) {
      deliver(frame, *idle_output_);
      return {};
    }
    waiting_bytes_ += held_bytes(frame);
    waiting_.push_back(std::move(frame));
    std::vector<FrameInfo> dropped;
    while (waiting_.size() > max_frames_ || (waiting_bytes_ > max_bytes_ && waiting_.size() > 1)) {
      dropped.push_back(take_oldest().info);
    }
    wake_.notify_one();
    return dropped;
  }

  void run(SourceOutput& output) override {
    std::unique_lock lock(mutex_);
    while (true) {
      idle_output_ = &output;
      wake_.wait(lock, [this] { return stopped_ || !waiting_.empty(); });
      idle_output_ = nullptr;
      if (waiting_.empty()) return;
      const bool stopping = stopped_;
      {
        const PushedFrame frame = take_oldest();
        lock.unlock();
        stopping ? report_stop(frame, output) : deliver(frame, output);
      }
      lock.lock();
    }
  }

  void stop() override {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    wake_.notify_one();
  }

 private:
  // A new size is for the source's thread, since the stream then compiles and allocates.
  bool can_go_directly(const PushedFrame& frame) const {
    const auto* pixels = std::get_if<ConstImageView>(&frame.content);
    return idle_output_ != nullptr && waiting_.empty() && pixels != nullptr &&
           pixels->spec == slot_spec_ && held_bytes(frame) <= kMaxDirectBytes &&
           frame.stream_is_idle && frame.stream_is_idle();
  }

  PushedFrame take_oldest() {
    PushedFrame frame = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= held_bytes(frame);
    return frame;
  }

  void deliver(const PushedFrame& pushed, SourceOutput& output) {
    try {
      slot_spec_.reset();
      slot_spec_ = submitter_.submit(pushed, output);
      if (!slot_spec_) report_stop(pushed, output);
    } catch (const Error& error) {
      output.report_loss(pushed.info,
                         fmt::format("pushed frame {}: {}", pushed.info.id, error.what()));
    }
  }

  const std::size_t max_frames_;
  const std::size_t max_bytes_;
  // For run(), or for whoever holds the lock while run() waits.
  FrameSubmitter submitter_{max_bytes_};
  std::optional<ImageSpec> slot_spec_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<PushedFrame> waiting_;
  std::size_t waiting_bytes_ = 0;
  SourceOutput* idle_output_ = nullptr;  // Set while run() waits for a frame.
  bool stopped_ = false;
};

std::unique_ptr<Source> open_push(const SourceRequest& request) {
  if (request.mode == SourceMode::batch) {
    throw SettingError("source", "push: takes its frames from clients; use it with `fovea serve`");
  }
  return std::make_unique<PushSource>(request.params);
}

}  // namespace

std::vector<SourceKind> push_sources() {
  return {{.type = {"push:",
                    "Raw or JPEG frames that WebSocket clients send.",
                    {ParamSpec::integer("backlog_frames", 64, 1, 4096,
                                        "How many frames may wait before the oldest is dropped."),
                     ParamSpec::integer(
                         "backlog_mib", 128, 1, 16384,
                         "The memory limit for waiting frames, and for one decoded JPEG.")}},
           .open = open_push}};
}

}  // namespace fovea
