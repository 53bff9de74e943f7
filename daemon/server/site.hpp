// What all the connections of one server share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "daemon/server/origin_rules.hpp"
#include "daemon/service/service.hpp"
#include "daemon/service/stream_control.hpp"

namespace fovea {

enum class ClientKind : std::uint8_t { websocket, mjpeg, snapshot };

// Counts the clients that hold on to a stream, and limits their number. Thread-safe.
class ClientCount {
 public:
  struct Release {
    ClientKind kind;
    void operator()(ClientCount* count) const {
      --count->by_kind_[static_cast<std::size_t>(kind)];
      --count->total_;
    }
  };
  using Ticket = std::unique_ptr<ClientCount, Release>;

  explicit ClientCount(int limit) : limit_(limit) {}

  // Empty when the limit is reached.
  Ticket admit(ClientKind kind) {
    ++by_kind_[static_cast<std::size_t>(kind)];
    Ticket ticket(this, {kind});
    if (++total_ > limit_) ticket.reset();
    return ticket;
  }
  int of(ClientKind kind) const { return by_kind_[static_cast<std::size_t>(kind)]; }

 private:
  int limit_;
  std::atomic<int> total_ = 0;
  std::array<std::atomic<int>, 3> by_kind_{};
};

// The Server owns it. Any thread may use it.
struct Site {
  const ServerSettings settings;
  Service& service;
  const OriginRules origins;
  StreamControl* const control = nullptr;  // Null where the streams are fixed.
  ClientCount clients{settings.max_clients};
  std::atomic<std::uint64_t> skipped_results = 0;
  std::atomic<std::uint64_t> refused_messages = 0;
};

}  // namespace fovea
