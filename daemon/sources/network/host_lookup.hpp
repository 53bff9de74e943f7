#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "daemon/sources/network/waiter.hpp"

namespace fovea::network {

// An IPv4 or IPv6 address with a port.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  std::uint16_t port() const;
  SocketAddress with_port(std::uint16_t number) const;
  bool has_host_of(const SocketAddress& other) const;
};

// Finds the addresses of one host, anew for each connection. The system's resolver cannot be
// interrupted, so it gets a thread that nobody has to wait for. An answer that comes too late
// serves the next call, and so there is never more than one such thread.
class HostLookup {
 public:
  // Never empty. Throws Error.
  std::vector<SocketAddress> find(const std::string& host, Waiter& waiter);

 private:
  struct Question;

  std::shared_ptr<Question> pending_;
};

}  // namespace fovea::network
