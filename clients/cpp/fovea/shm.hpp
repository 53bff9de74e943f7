// Writes frames into a Fovea daemon, and reads its stages' images, through shared memory. It needs
// Linux and C++17, and no library. The manual is docs/reference/shared-memory.md.
#pragma once

#include <poll.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "shm_wire.hpp"

namespace fovea::shm {

// The daemon refuses something, for the reason given.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The daemon is not there, or it or the stream has stopped or restarted. Open the socket again.
class Disconnected : public Error {
 public:
  using Error::Error;
};

using Timeout = std::optional<std::chrono::milliseconds>;  // None waits for ever.

// Rows are padded: a stride is the number of bytes from one to the next.
template <typename Byte>
struct Pixels {
  Shape shape;
  std::array<Byte*, 3> planes{};
  std::array<std::size_t, 3> strides{};

  Byte* row(std::size_t y, std::size_t plane = 0) const {
    return planes[plane] + y * strides[plane];
  }
};

namespace detail {

class Connection {
 public:
  using Memory = std::shared_ptr<std::uint8_t>;

  Connection(const std::string& path, const wire::Message& opening, std::string_view tail)
      : path_(path), socket_(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    if (!socket_ || !wire::attach(socket_.get(), path, ::connect)) {
      if (errno == ENOENT || errno == ECONNREFUSED) throw Disconnected(failure("cannot open"));
      throw Error(failure("cannot open"));
    }
    send(opening, tail);
    receive({});
  }

  int socket() const { return socket_.get(); }
  bool send(const wire::Message& message, std::string_view tail = {}) const {
    return wire::send(socket(), message, tail);
  }
  Disconnected gone() const {
    return Disconnected("the daemon at " + path_ + " has stopped, or has restarted the stream");
  }

  // The tail lasts until the next call.
  std::optional<wire::Packet> receive(Timeout timeout) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    while (true) {
      wire::Packet packet = wire::receive(socket(), room_, true);
      if (packet.arrival == wire::Arrival::closed) throw gone();
      if (packet.arrival == wire::Arrival::garbage) throw Error(path_ + " is not Fovea's socket");
      if (packet.message.kind == wire::Kind::refusal) throw Error(std::string(packet.tail));
      const Clock::duration spent = Clock::now() - start;
      if (packet.arrival == wire::Arrival::packet) {
        spins_ = spent < kLongestSpin;
        return packet;
      }
      std::int64_t wait_ms = kLongestPollMs;
      if (timeout) {
        const auto left = *timeout - std::chrono::floor<std::chrono::milliseconds>(spent);
        wait_ms = std::min<std::int64_t>(wait_ms, left.count());
        if (wait_ms <= 0) return std::nullopt;
      }
      if (spins_ && spent < kLongestSpin) {
        std::this_thread::yield();
        continue;
      }
      pollfd readable{socket(), POLLIN, 0};
      poll(&readable, 1, static_cast<int>(wait_ms));
    }
  }

  // Each slot is mapped when it first comes.
  Memory memory_of(const wire::Packet& packet, int protection) {
    const wire::Message& message = packet.message;
    if ((message.flags & wire::kForgetSlots) != 0) slots_.clear();
    Memory& memory = slots_[message.slot];
    if (memory) return memory;
    const std::size_t bytes = message.slot_bytes;
    void* start =
        mmap(nullptr, bytes, protection, MAP_SHARED | MAP_POPULATE, packet.descriptor.get(), 0);
    if (start == MAP_FAILED) throw Error(failure("cannot map a frame of"));
    memory = {static_cast<std::uint8_t*>(start), [bytes](void* at) { munmap(at, bytes); }};
    return memory;
  }

 private:
  static constexpr std::int64_t kLongestPollMs = 60'000;
  // Waking a thread can take half as long as a frame's whole way through a GPU. So after one short
  // wait, the next one spins for this long before it sleeps.
  static constexpr std::chrono::milliseconds kLongestSpin{1};

  std::string failure(const char* what) const {
    const std::string reason = std::generic_category().message(errno);
    return what + (" " + path_) + ": " + reason;
  }

  std::string path_;
  std::string room_ = std::string(wire::kMaxTailBytes, '\0');
  wire::Descriptor socket_;
  bool spins_ = false;
  std::map<std::uint64_t, Memory> slots_;
};

inline wire::Message message_of(wire::Kind kind) {
  wire::Message message;
  message.kind = kind;
  return message;
}

template <typename Byte>
Pixels<Byte> pixels_of(const wire::Message& message, Byte* memory) {
  Pixels<Byte> pixels;
  pixels.shape = message.shape;
  for (std::size_t plane = 0; plane < pixels.planes.size(); ++plane) {
    pixels.strides[plane] = message.strides[plane];
    if (pixels.strides[plane] != 0) pixels.planes[plane] = memory + message.offsets[plane];
  }
  return pixels;
}

}  // namespace detail

// The one writer of a stream whose source is "shm:PATH". One thread uses it at a time.
class Writer {
 public:
  explicit Writer(const std::string& path)
      : connection_(path, detail::message_of(wire::Kind::open_writer), {}) {}

  // The slot for the next frame, with whatever it last held. It is valid until the next call. The
  // first call, and any with a new shape, waits while the stream sets itself up.
  Pixels<std::uint8_t> acquire(const Shape& shape) {
    if (has_slot_of(shape)) return *slot_;
    if (std::exchange(is_owed_slot_, false)) take_slot();
    if (!has_slot_of(shape)) {
      slot_.reset();
      wire::Message request = detail::message_of(wire::Kind::acquire);
      request.shape = shape;
      connection_.send(request);
      take_slot();
    }
    connection_.send(detail::message_of(wire::Kind::filling));
    return *slot_;
  }

  // Hands the slot to the stream, without waiting. Ids count on from the last one, and a capture
  // time of 0 means the time of arrival. Returns the id.
  std::uint64_t commit(std::optional<std::uint64_t> frame_id = {},
                       std::int64_t capture_time_ns = 0) {
    if (!slot_) throw std::logic_error("commit() needs a slot from acquire()");
    slot_.reset();
    wire::Message request = detail::message_of(wire::Kind::commit);
    request.facts.frame_id = frame_id.value_or(next_id_);
    request.facts.capture_time_ns = capture_time_ns;
    if (!connection_.send(request)) throw connection_.gone();
    is_owed_slot_ = true;
    next_id_ = request.facts.frame_id + 1;
    return request.facts.frame_id;
  }

 private:
  bool has_slot_of(const Shape& shape) const {
    return slot_ && std::memcmp(&slot_->shape, &shape, sizeof shape) == 0;
  }

  void take_slot() {
    const wire::Packet packet = *connection_.receive({});
    const auto memory = connection_.memory_of(packet, PROT_READ | PROT_WRITE);
    slot_ = detail::pixels_of(packet.message, memory.get());
  }

  detail::Connection connection_;
  std::optional<Pixels<std::uint8_t>> slot_;
  bool is_owed_slot_ = false;
  std::uint64_t next_id_ = 0;
};

// Its pixels stay as they are until its last copy is destroyed, on any thread, whatever becomes of
// the reader or the daemon.
struct Frame : Pixels<const std::uint8_t>, FrameFacts {
  std::string result;  // A serialised fovea.v1.Result, if it was asked for and fits in 128 KiB.
  std::shared_ptr<const void> lease;
  bool has_lens = false;  // If so, `transform` lacks the distortion in the catalog's Output.lens.
};

struct ReaderOptions {
  std::string stage;  // A stage's name or "source"; empty for the last stage.
  bool with_result = false;
  std::uint32_t backlog = 2;  // How many frames may wait before the oldest is missed.
  std::uint32_t hold = 4;     // How many frames the program may keep at once.
};

// One reader of a stream that has `share = PATH`. One thread uses it at a time.
class Reader {
 public:
  explicit Reader(const std::string& path, const ReaderOptions& options = {})
      : shared_(std::make_shared<Shared>(path, options)), hold_(options.hold) {}

  // None if the time runs out, or once the stream has ended.
  std::optional<Frame> read(Timeout timeout = {}) {
    if (has_ended_) return std::nullopt;
    if (shared_->held >= hold_) {
      throw Error("this reader holds " + std::to_string(hold_) +
                  " frames; let go of one, or raise `hold`");
    }
    detail::Connection& connection = shared_->connection;
    if (!std::exchange(has_asked_, true)) connection.send(detail::message_of(wire::Kind::next));
    const std::optional<wire::Packet> packet = connection.receive(timeout);
    if (!packet) return std::nullopt;
    has_asked_ = false;
    has_ended_ = packet->message.kind == wire::Kind::end;
    if (has_ended_) return std::nullopt;
    const auto memory = connection.memory_of(*packet, PROT_READ);
    return Frame{detail::pixels_of<const std::uint8_t>(packet->message, memory.get()),
                 packet->message.facts, std::string(packet->tail),
                 lease(packet->message.slot, memory),
                 (packet->message.flags & wire::kHasLens) != 0};
  }

  bool has_ended() const { return has_ended_; }
  // For poll(). After a read() that found nothing, it is readable when read() has news.
  int descriptor() const { return shared_->connection.socket(); }

 private:
  struct Shared {
    Shared(const std::string& path, const ReaderOptions& options)
        : connection(path, opening(options), options.stage) {}

    detail::Connection connection;
    std::atomic<std::uint32_t> held{0};
  };

  static wire::Message opening(const ReaderOptions& options) {
    wire::Message message = detail::message_of(wire::Kind::open_reader);
    message.flags = options.with_result ? wire::kWithResult : 0;
    message.hold = options.hold;
    message.backlog = options.backlog;
    return message;
  }

  std::shared_ptr<const void> lease(std::uint64_t slot, const detail::Connection::Memory& memory) {
    ++shared_->held;
    return {memory.get(), [reader = std::weak_ptr<Shared>(shared_), slot, memory](const void*) {
              const std::shared_ptr<Shared> shared = reader.lock();
              if (!shared) return;
              wire::Message message = detail::message_of(wire::Kind::release);
              message.slot = slot;
              shared->connection.send(message);
              --shared->held;
            }};
  }

  std::shared_ptr<Shared> shared_;
  std::uint32_t hold_;
  bool has_asked_ = false;
  bool has_ended_ = false;
};

}  // namespace fovea::shm
