#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "daemon/transports/shm/peer.hpp"
#include "pipeline/frame.hpp"

namespace fovea::sharing {

// One image that readers can map. It is written only while nothing but its ring refers to it.
struct RingSlot {
  ImageLayout layout;
  SharedBuffer memory;
  shm::FrameFacts facts;
  bool has_lens = false;
  std::string result;
};
using SlotRef = std::shared_ptr<RingSlot>;

class Ring;

struct RingReader {
  struct Held {
    std::uint64_t id = 0;
    SlotRef slot;  // Null once the ring has left that memory to the reader.
  };
  enum class State : std::uint8_t { joining, reading, stalled };

  explicit RingReader(FileDescriptor socket) : peer(std::move(socket)) {}

  Peer peer;
  Ring* ring = nullptr;  // Null before it has joined, and after it has left.
  std::size_t hold = 0;
  std::size_t backlog = 0;
  bool with_result = false;

  State state = State::joining;
  bool asks = false;       // It waits for a frame.
  bool has_begun = false;  // It has been offered one. Earlier frames are not missed.
  std::uint64_t missed = 0;
  std::optional<Clock::time_point> behind_since;
  std::vector<SlotRef> waiting;  // Oldest first.
  std::vector<Held> held;
};

struct ShareCounters {
  std::uint64_t delivered = 0;
  std::uint64_t missed = 0;
  std::uint64_t stalls = 0;
};

// The slots and the readers of one stage's image, on the host or on the device. It has a slot for
// every frame that its readers may hold or have waiting, so no reader can starve another. It never
// allocates or frees one: it says what it lacks, and hands over what it is done with. Its sink's
// lock guards it.
class Ring {
 public:
  Ring(std::string stage, Place place, Clock::duration stall_time, ShareCounters& counters)
      : stage_(std::move(stage)), place_(place), stall_time_(stall_time), counters_(counters) {}

  const std::string& stage() const { return stage_; }
  Place place() const { return place_; }
  const std::optional<ImageLayout>& layout() const { return layout_; }
  const std::vector<RingReader*>& readers() const { return readers_; }
  bool is_read() const;
  bool is_empty() const { return readers_.empty() && slots_.empty() && retired_.empty(); }
  int slot_count() const { return static_cast<int>(slots_.size() + retired_.size()); }
  int used_slot_count() const;

  void join(RingReader& reader);
  void leave(RingReader& reader);
  void reject(RingReader& reader, std::string_view reason);
  void ask(RingReader& reader);
  // False if the reader does not hold that slot.
  static bool release(RingReader& reader, std::uint64_t slot);

  // Follows the plan's image of its stage. Returns whether that takes new slots.
  bool follow(const PlanInfo& plan);
  bool lacks_slot() const { return layout_ && slots_.size() < capacity(); }
  bool has_surplus() const { return !retired_.empty() || slots_.size() > capacity(); }
  void add_slot(SlotRef slot) { slots_.push_back(std::move(slot)); }
  // Those that it is done with and that nobody refers to.
  void take_surplus(std::vector<SlotRef>& surplus);

  // A frame is scheduled as it starts, published unless it fails, and then finished.
  void add_demand(const FrameInfo& frame, Demand& demand);
  bool needs_result(const FrameInfo& frame) const;
  void publish(const FrameResult& frame, std::string_view result);
  void finish(const FrameInfo& frame);
  // A frame went by without an image.
  void skip();

 private:
  struct Delivery {
    const FrameInfo* frame = nullptr;
    SlotRef slot;
    std::size_t output = 0;
    bool with_result = false;
  };

  std::size_t capacity() const;
  const Delivery* delivery_of(const FrameInfo& frame) const;
  void offer(RingReader& reader, const SlotRef& slot);
  void deliver(RingReader& reader);
  void miss(RingReader& reader, std::uint64_t frames);
  void stall(RingReader& reader);
  void take_slots_back(RingReader& reader);
  void retire(SlotRef slot);

  const std::string stage_;
  const Place place_;
  const Clock::duration stall_time_;
  ShareCounters& counters_;
  std::optional<ImageLayout> layout_;
  std::size_t output_ = 0;
  std::vector<SlotRef> slots_;
  std::vector<SlotRef> retired_;  // Never written again.
  std::vector<RingReader*> readers_;
  std::vector<Delivery> deliveries_;
};

}  // namespace fovea::sharing
