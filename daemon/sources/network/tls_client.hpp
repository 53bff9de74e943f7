#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "daemon/sources/network/waiter.hpp"

struct ssl_st;

namespace fovea::network {

// 64 hexadecimal digits in lower case, from a SHA-256 fingerprint with or without colons. Empty if
// it is none.
std::string plain_fingerprint(std::string_view text);

// TLS over a connected socket that does not block, and that outlives this.
class TlsClient {
 public:
  // Shakes hands. The certificate must have the plain `fingerprint`, or if that is empty, be one
  // that the system trusts for `host`. Throws Error.
  TlsClient(int socket, const std::string& host, const std::string& fingerprint, Waiter& waiter);

  // As recv() and send(), with errno.
  std::ptrdiff_t receive(std::span<char> bytes);
  std::ptrdiff_t send(std::string_view bytes);

 private:
  struct Free {
    void operator()(ssl_st* session) const;
  };

  void shake_hands(int socket, Waiter& waiter);
  void check_certificate(const std::string& fingerprint) const;
  std::ptrdiff_t as_socket_result(int result) const;

  std::unique_ptr<ssl_st, Free> session_;
};

}  // namespace fovea::network
