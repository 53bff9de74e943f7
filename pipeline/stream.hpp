#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/operation.hpp"
#include "pipeline/frame.hpp"
#include "pipeline/step_time.hpp"
#include "pipeline/urgency.hpp"

namespace fovea {

class Device;

// What happens when frames come faster than they are processed.
enum class WhenFull : std::uint8_t { wait, drop_oldest };

enum class DropReason : std::uint8_t { queue_full, stopped };

struct StreamOptions {
  std::string name;
  std::vector<StageSpec> stages;
  WhenFull when_full = WhenFull::wait;
  int queue_frames = 2;  // How many frames may wait, besides those being processed.
  // Makes the source image on the device. Frames then come from acquire_tick().
  std::shared_ptr<Operation> generator;
  std::size_t extra_stride = 0;  // See ImageLayout::padded().
  Urgency urgency;
  // For StreamListener::on_step_times(): every frame on the CPU, and an occasional one on a GPU.
  bool times_steps = false;
  // How many slots the source would like to fill at once. It gets fewer for large frames.
  int filling_frames = 1;
};

struct StreamCounters {
  std::uint64_t submitted = 0;
  std::uint64_t published = 0;
  std::uint64_t dropped_queue_full = 0;
  std::uint64_t dropped_stopped = 0;
  std::uint64_t failed = 0;

  std::uint64_t ended() const { return published + dropped_queue_full + dropped_stopped + failed; }
};

// What a stream holds at one moment.
struct StreamLoad {
  int slots = 0;
  int leased_slots = 0;
  int waiting_frames = 0;
  int running_frames = 0;
  std::uint64_t finished_frames = 0;  // Those that have run, whether they failed or not.
  bool is_building = false;           // It compiles or allocates for a plan.
  // The longest that a generator's frame has taken; none until it has taken a whole one.
  std::optional<std::chrono::nanoseconds> generator_time;
};

// Hears how each frame ends, unless Stream::abandon() returns it: exactly one of on_result,
// on_failed and on_dropped. on_dropped() may come from the source's thread or from stop(); the rest
// come from the stream's thread, in frame order, and hold the stream up for as long as they take.
class StreamListener {
 public:
  virtual ~StreamListener() = default;
  // The last chance to change a frame that is not blank. It must neither block nor call the stream.
  virtual void on_start(FrameInfo& /*frame*/) {}
  // Asked as the frame starts.
  virtual Demand demand(const PlanInfo& plan, const FrameInfo& frame) = 0;
  // If this throws, on_failed() follows and the frame counts as failed.
  virtual void on_result(const FrameResult& result) = 0;
  virtual void on_failed(const FrameInfo& frame, std::string_view reason) = 0;
  virtual void on_dropped(const FrameInfo& /*frame*/, DropReason /*reason*/) {}
  // After on_result(), for a frame that was timed. It must not throw.
  virtual void on_step_times(std::span<const StepTime> /*times*/) {}
};

// Carries one source's frames through its stages on one device, on a thread of its own.
// One thread at a time acquires and submits; any thread may call the rest.
class Stream {
 public:
  // Throws SettingError for bad stages. The listener must outlive the stream.
  Stream(StreamOptions options, std::shared_ptr<Device> device, StreamListener& listener);
  ~Stream();

  // A slot for the source to fill; empty once the stream has stopped. The first call, and any with
  // a new `spec`, lets earlier frames finish, then compiles and allocates. It throws UsageError if
  // a stage does not suit such frames and Error if they do not fit; later calls may still succeed.
  Frame acquire(const ImageSpec& spec);
  // The same with a slot in the device's memory, for a source that decodes there. Its work on
  // Frame::buffer() must be done before submit(). A change between the two kinds is like a new
  // spec.
  Frame acquire_on_device(const ImageSpec& spec);
  // The same with a slot in shared memory, which Slot::file hands to another process. `writer` is
  // not 0. Another one is like a new spec, so that no process keeps a way into another's frames.
  Frame acquire_shared(const ImageSpec& spec, std::uint64_t writer);
  // The same for a stream with a generator: a frame without pixels.
  Frame acquire_tick();
  // From a source that can tell: an idle stream wakes, and spins for that long at most.
  void expect_frame_within(std::chrono::microseconds time);
  void submit(Frame frame);

  // Builds a plan on the calling thread while frames flow, and swaps it in between two frames.
  // Returns its revision: the first is 1, and each is one more unless `revision` says otherwise. If
  // it throws, the old plan stays.
  std::uint64_t reconfigure(std::vector<StageSpec> stages,
                            std::optional<std::uint64_t> revision = std::nullopt);

  // Makes the stages forget earlier frames, and keeps the revision. If it throws, they remember.
  void reset_stages();

  // Blocks until every submitted frame has ended.
  void drain();
  // Finishes the frames on the device, drops those that wait, and wakes a blocked acquire().
  void stop();
  // For a device that may never answer. Takes no more frames, and counts those that wait or run as
  // failed. It returns them, oldest first, without waiting, and the listener does not hear of them.
  std::vector<FrameInfo> abandon();

  // Never null. Before the first frame it has no outputs. None of these waits for a device.
  std::shared_ptr<const PlanInfo> plan_info() const;
  StreamCounters counters() const;
  StreamLoad load() const;
  // What the present plan's StepTimes may be named; empty while there is no plan.
  std::vector<std::string> step_names() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace fovea
