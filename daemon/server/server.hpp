#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "daemon/service/settings.hpp"

namespace fovea {

class Service;

// Throws the Error that a Server would, so that nothing need be started in vain.
void check_address(const ServerSettings& settings);

// Serves HTTP and WebSockets on one port, from threads of its own. Stop it before its service.
class Server {
 public:
  // Binds and starts to serve. Throws Error if the address cannot be used.
  Server(const ServerSettings& settings, Service& service);
  ~Server();

  // As bound, so never port 0: "127.0.0.1:8750" or "[::1]:8750".
  std::string address() const;
  std::uint16_t port() const;

  // Says goodbye to each client, and gives up within a second on those that do not answer.
  void stop();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace fovea
