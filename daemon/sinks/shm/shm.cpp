#include <poll.h>
#include <pthread.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>

#include "base/event_fd.hpp"
#include "daemon/formats/prometheus/metrics.hpp"
#include "daemon/sinks/shm/ring.hpp"
#include "daemon/sinks/sink_type.hpp"
#include "daemon/transports/shm/listener.hpp"
#include "pipeline/device.hpp"

namespace fovea {
namespace {

namespace wire = shm::wire;
using sharing::Ring;
using sharing::RingReader;

constexpr std::size_t kMaxReaders = 64;
constexpr std::uint32_t kMaxFramesOfAReader = 64;
// A slot that is no longer needed may be in use for a little longer.
constexpr int kSurplusPollMs = 50;

std::size_t checked_frames(std::uint32_t frames, std::string_view name) {
  if (frames >= 1 && frames <= kMaxFramesOfAReader) return frames;
  throw Error("'{}' must be from 1 to {}, not {}", name, kMaxFramesOfAReader, frames);
}

SocketSettings socket_of_sink(const SinkRequest& request) {
  return socket_settings(request.spec.base_dir, request.params.text("path"), request.params);
}

// The socket on which local programs read one stream's images, with their rings and a thread that
// answers them. The stream's thread sends each frame off itself, and never waits for a reader.
class ShmSink final : public Sink {
 public:
  ShmSink(const SinkRequest& request, const SinkContext& context)
      : stream_(request.stream),
        socket_(socket_of_sink(request)),
        stall_time_(
            std::chrono::duration_cast<Clock::duration>(Seconds(request.params.number("stall_s")))),
        device_(context.device),
        plan_(context.plan) {
    sharing::check_socket_place(socket_);
  }

  void start() override {
    listener_.emplace(socket_);
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  void close() override {
    thread_ = {};
    listener_.reset();
    const std::scoped_lock lock(mutex_);
    for (RingReader& reader : readers_) {
      if (reader.ring != nullptr) reader.ring->leave(reader);
    }
    readers_.clear();
  }

  // Readers hear of it after their last frame.
  void end(std::string_view failure) override {
    const std::scoped_lock lock(mutex_);
    if (!ending_) ending_ = failure;
    wake_.signal();
  }

  bool wants_frames() const override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(rings_, &Ring::is_read);
  }

  bool has_client() const override { return wants_frames(); }

  SinkStatus status() const override {
    const std::scoped_lock lock(mutex_);
    return {.frames = counters_.delivered, .lost_to_backlog = counters_.missed};
  }

  void add_metrics(Metrics& metrics, const Labels& stream) const override {
    const std::scoped_lock lock(mutex_);
    int slots = 0;
    int used_slots = 0;
    int reading = 0;
    int stalled = 0;
    for (const Ring& ring : rings_) {
      slots += ring.slot_count();
      used_slots += ring.used_slot_count();
      for (const RingReader* reader : ring.readers()) {
        ++(reader->state == RingReader::State::stalled ? stalled : reading);
      }
    }
    metrics.gauge("fovea_shm_readers", "Programs that read it through shared memory.")
        .add(stream.with("state", "reading"), reading)
        .add(stream.with("state", "stalled"), stalled);
    metrics.gauge("fovea_shm_slots", "Slots in the rings of its readers.").add(stream, slots);
    metrics.gauge("fovea_shm_slots_used", "Those that are being filled, wait or are held.")
        .add(stream, used_slots);
    metrics.counter("fovea_shm_frames_delivered_total", "Frames that readers took.")
        .add(stream, counters_.delivered);
    metrics.counter("fovea_shm_frames_missed_total", "Frames that readers were too late for.")
        .add(stream, counters_.missed);
    metrics.counter("fovea_shm_stalls_total", "Times that a reader lost its slots.")
        .add(stream, counters_.stalls);
  }

  // It allocates when an image has a new size.
  void add_demand(const PlanInfo& plan, const FrameInfo& frame, Demand& demand) override {
    std::unique_lock lock(mutex_);
    while (std::ranges::any_of(rings_, [&](Ring& ring) { return ring.follow(plan); })) {
      // Left to the other thread, the first frames of the new size would be missed.
      lock.unlock();
      supply_rings();
      wake_.signal();
      lock.lock();
    }
    for (Ring& ring : rings_) ring.add_demand(frame, demand);
  }

  void write(const SinkFrame& frame) override {
    const std::scoped_lock lock(mutex_);
    const auto needs_result = [&](const Ring& ring) { return ring.needs_result(frame.frame); };
    const std::string_view result =
        std::ranges::any_of(rings_, needs_result) ? result_bytes(frame.message()) : "";
    const std::uint64_t earlier_stalls = counters_.stalls;
    for (Ring& ring : rings_) ring.publish(frame, result);
    if (counters_.stalls != earlier_stalls) wake_.signal();
  }

  // The frame's images may lie in the rings until now.
  void finish(const SinkFrame& frame) override {
    const std::scoped_lock lock(mutex_);
    for (Ring& ring : rings_) ring.finish(frame.frame);
  }

  void skip(const FrameInfo& frame, Skip why, std::string_view /*reason*/) override {
    if (why != Skip::blank && why != Skip::failed) return;
    const std::scoped_lock lock(mutex_);
    for (Ring& ring : rings_) {
      ring.finish(frame);
      ring.skip();
    }
  }

 private:
  void serve(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "fovea-share");
    const std::stop_callback wake(stop, [this] { wake_.signal(); });
    std::vector<pollfd> watched;
    int timeout_ms = -1;
    while (!stop.stop_requested()) {
      watched = {{wake_.descriptor(), POLLIN}, {listener_->descriptor(), POLLIN}};
      const std::size_t first_reader = watched.size();
      for (RingReader& reader : readers_) watched.push_back({reader.peer.descriptor(), POLLIN});
      poll(watched.data(), watched.size(), timeout_ms);

      if (watched[0].revents != 0) wake_.clear();
      std::size_t index = first_reader;
      for (RingReader& reader : readers_) {
        if (watched[index++].revents != 0) hear(reader);
      }
      remove_departed();
      if (watched[1].revents != 0) admit();
      supply_rings();
      timeout_ms = tell_readers() ? kSurplusPollMs : -1;
    }
  }

  void admit() {
    FileDescriptor socket = listener_->accept();
    if (!socket) return;
    if (readers_.size() < kMaxReaders) {
      readers_.emplace_back(std::move(socket));
      return;
    }
    sharing::Peer(std::move(socket))
        .reject(fmt::format("stream {} has {} readers; close one", stream_, kMaxReaders));
  }

  void hear(RingReader& reader) {
    const std::scoped_lock lock(mutex_);
    try {
      if (const auto request = reader.peer.receive()) answer(reader, *request);
    } catch (const Error& error) {
      reader.peer.reject(error.what());
    }
  }

  void answer(RingReader& reader, const wire::Packet& request) {
    const wire::Kind kind = request.message.kind;
    if (reader.ring == nullptr && kind == wire::Kind::open_reader) return open(reader, request);
    if (kind == wire::Kind::open_writer) {
      throw Error("this socket is for readers; a writer needs that of a source \"shm:PATH\"");
    }
    if (reader.ring != nullptr && kind == wire::Kind::next && reader.held.size() < reader.hold) {
      return reader.ring->ask(reader);
    }
    if (kind == wire::Kind::release && Ring::release(reader, request.message.slot)) return;
    throw Error("a reader may not send a message of kind {} now", static_cast<unsigned>(kind));
  }

  void open(RingReader& reader, const wire::Packet& request) {
    const wire::Message& wish = request.message;
    reader.hold = checked_frames(wish.hold, "hold");
    reader.backlog = checked_frames(wish.backlog, "backlog");
    reader.with_result = (wish.flags & wire::kWithResult) != 0;
    const Place place = (wish.flags & wire::kOnDevice) != 0 ? Place::device : Place::pinned_host;
    if (place == Place::device && !can_share_device_memory(*device_)) {
      throw Error("stream {} runs on {}, and only CUDA shares a device's memory; read on the host",
                  stream_, device_->description().id());
    }
    ring_for(find_output(plan_()->stages, request.tail), place).join(reader);
    // The stream's thread alone moves a ring on from its first layout.
    if (!reader.ring->layout()) reader.ring->follow(*plan_());
  }

  Ring& ring_for(const std::string& stage, Place place) {
    for (Ring& ring : rings_) {
      if (ring.stage() == stage && ring.place() == place) return ring;
    }
    return rings_.emplace_back(stage, place, stall_time_, counters_);
  }

  void remove_departed() {
    const std::scoped_lock lock(mutex_);
    readers_.remove_if([](RingReader& reader) {
      if (reader.peer.is_open()) return false;
      if (reader.ring != nullptr) reader.ring->leave(reader);
      return true;
    });
  }

  // Welcomes those whose slots are ready, and passes the stream's end on. Returns whether a ring
  // still has slots to get rid of.
  bool tell_readers() {
    const std::scoped_lock lock(mutex_);
    for (RingReader& reader : readers_) {
      if (reader.ring == nullptr) continue;
      if (reader.state == RingReader::State::joining) {
        reader.state = RingReader::State::reading;
        reader.peer.send(wire::Kind::welcome,
                         fmt::format("{}\n{}\n{}", stream_, reader.ring->stage(),
                                     device_->description().pci_address));
      }
      if (!ending_ || !std::exchange(reader.asks, false)) continue;
      ending_->empty() ? reader.peer.send(wire::Kind::end) : reader.peer.reject(*ending_);
    }
    return std::ranges::any_of(rings_, &Ring::has_surplus);
  }

  // Frees and allocates outside `mutex_`, so that frames flow meanwhile.
  void supply_rings() {
    const std::scoped_lock supplying(supply_mutex_);
    while (true) {
      std::vector<sharing::SlotRef> surplus;
      std::unique_lock lock(mutex_);
      for (Ring& ring : rings_) ring.take_surplus(surplus);
      rings_.remove_if([](const Ring& ring) { return ring.is_empty(); });
      const auto ring = std::ranges::find_if(rings_, &Ring::lacks_slot);
      const auto layout = ring != rings_.end() ? ring->layout() : std::nullopt;
      lock.unlock();
      surplus.clear();
      if (!layout) return;
      supply_slot(*ring, *layout);
    }
  }

  void supply_slot(Ring& ring, const ImageLayout& layout) try {
    auto slot = std::make_shared<sharing::RingSlot>();
    slot->layout = layout;
    slot->memory = allocate_shared(*device_, layout.bytes, ring.place(), OthersMay::read);
    const std::scoped_lock lock(mutex_);
    if (ring.layout() == layout) ring.add_slot(std::move(slot));
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (ring.readers().empty()) return;
    // The newest reader gives way.
    ring.reject(*ring.readers().back(), fmt::format("no room for this reader's frames of {}: {}",
                                                    to_string(layout.spec), error.what()));
  }

  const std::string stream_;
  const SocketSettings socket_;
  const Clock::duration stall_time_;
  const std::shared_ptr<Device> device_;
  const std::function<std::shared_ptr<const PlanInfo>()> plan_;
  const EventFd wake_;
  std::optional<sharing::Listener> listener_;

  std::mutex supply_mutex_;  // Taken first. Only its holder removes a ring.
  mutable std::mutex mutex_;
  sharing::ShareCounters counters_;
  std::list<Ring> rings_;
  std::list<RingReader> readers_;  // The list itself is the serving thread's own.
  std::optional<std::string> ending_;

  std::jthread thread_;
};

}  // namespace

SinkType shm_sink() {
  std::vector<ParamSpec> params = socket_params();
  params.insert(params.begin(),
                ParamSpec::text("path", "", "The path of the socket that readers connect to."));
  params.push_back(ParamSpec::number("stall_s", 2, 0.01, 3600,
                                     "How long a stalled reader may hold its frames."));
  return {
      .name = "shm",
      .help = "Lets local programs read the stream's images in shared memory.",
      .params = std::move(params),
      .key = "share",
      .resources =
          [](const SinkRequest& request) {
            return std::vector<Resource>{{Resource::Kind::socket, request.params.text("path"),
                                          socket_of_sink(request).path}};
          },
      .open = [](const SinkRequest& request, const SinkContext& context) -> std::unique_ptr<Sink> {
        return std::make_unique<ShmSink>(request, context);
      }};
}

}  // namespace fovea
