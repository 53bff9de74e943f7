#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "daemon/formats/preview/image_encoder.hpp"
#include "daemon/sinks/clients/subscriber_list.hpp"
#include "daemon/sinks/sink.hpp"
#include "pipeline/stream.hpp"

namespace fovea {

// Keeps the frame at which a stream pauses or ends, with what the stages remembered before it, and
// shows it to subscribers of images who lack it at the present revision. That happens in a pipeline
// of its own, so the stream's trackers, counters and sinks never see a frame twice.
class HeldFrame final : public Sink, private StreamListener {
 public:
  struct Options {
    std::shared_ptr<SubscriberList> subscribers;
    std::shared_ptr<Device> device;
    TaskPool& encoders;
    bool ends = false;
    std::optional<std::uint64_t> frame_count;
  };

  explicit HeldFrame(Options options);

  // The source's thread calls these four. The frames near the stream's end are kept in any case.
  void keep_all(bool keeps) { keeps_all_ = keeps; }
  // The next three need the stream to be drained.
  bool holds(std::uint64_t frame_id) const { return pixels_ && frame_.id == frame_id; }
  // It may compile, and waits for the device.
  void show(const PlanInfo& plan);
  // Frees the pipeline, if it has not been used for that long.
  void release(Clock::duration idle_for = {});

  bool wants_frames() const override;
  // It must come after the sinks that read results.
  void add_demand(const PlanInfo& plan, const FrameInfo& frame, Demand& demand) override;
  void write(const SinkFrame& frame) override;
  void skip(const FrameInfo& frame, Skip why, std::string_view reason) override;
  void close() override { encoder_.stop(); }
  void trim() override;

 private:
  bool keeps(const FrameInfo& frame) const;
  std::vector<StageState> states_for(const PlanInfo& plan) const;
  void run(const PlanInfo& plan, std::vector<StageState> states);

  Demand demand(const PlanInfo& plan, const FrameInfo& frame) override;
  void on_result(const FrameResult& result) override;
  void on_failed(const FrameInfo& frame, std::string_view reason) override;

  const Options options_;
  std::atomic<bool> keeps_all_ = false;
  std::atomic<std::uint64_t> next_blank_id_ = 0;

  PixelPool pool_;
  std::shared_ptr<const PackedPixels> pixels_;  // Null unless the last frame was kept.
  FrameInfo frame_;
  PlanInfo plan_;  // That it went through.

  ImageEncoder encoder_;
  Delivery delivery_;
  std::optional<std::string> failure_;
  std::uint64_t revision_ = 0;  // Of the stream's plan that `pipeline_` follows.
  bool is_dirty_ = false;       // A stage in it remembers a frame, and no state will replace that.
  Clock::time_point last_use_;
  std::unique_ptr<Stream> pipeline_;
};

}  // namespace fovea
