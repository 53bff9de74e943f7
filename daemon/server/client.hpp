#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "fovea/v1/session.pb.h"

namespace fovea {

// A blocking connection to a daemon's /ws. One thread uses it; any thread may call interrupt().
class Client {
 public:
  // `url` is ws://HOST[:PORT][/ws], http://HOST[:PORT][/] or HOST[:PORT]. Throws UsageError for any
  // other, and Error if no daemon answers within a few seconds.
  explicit Client(std::string_view url);
  ~Client();

  // Both throw Error if the connection breaks.
  void send(const v1::ClientMessage& message);
  // The first message is the Hello. None once the daemon has said goodbye, or after interrupt().
  std::optional<v1::ServerMessage> receive();

  void interrupt();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace fovea
