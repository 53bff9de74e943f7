#include "daemon/sinks/datagram_sink.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <cerrno>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "base/error.hpp"

namespace fovea {
namespace {

constexpr std::chrono::milliseconds kLookupPeriod{1000};
constexpr std::chrono::milliseconds kLookupPollPeriod{20};

Url datagram_url(const SinkRequest& request) {
  const std::string& given = request.params.text("address");
  const std::string text = given.find("://") == std::string::npos ? "udp://" + given : given;
  const std::optional<Url> url = parse_origin(text);
  if (url && url->scheme == "udp" && url->port.value_or(0) != 0) return *url;
  throw SettingError("address",
                     fmt::format("{}: 'address' must be HOST:PORT, such as \"127.0.0.1:9000\" or "
                                 "\"[::1]:9000\", with a port from 1 to 65535, not \"{}\"",
                                 request.spec.type, given));
}

// The bytes of a sockaddr. It takes IPv4 where there is a choice, since most receivers bind only
// that, and UDP cannot try one address after another.
std::string look_up_peer(const Url& url) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* list = nullptr;
  const std::string port = std::to_string(url.port.value_or(0));
  if (const int error = getaddrinfo(url.host.c_str(), port.c_str(), &hints, &list); error != 0) {
    throw Error("cannot resolve '{}': {}", url.host, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(list, freeaddrinfo);
  const addrinfo* chosen = list;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = list;
  return {reinterpret_cast<const char*>(chosen->ai_addr), chosen->ai_addrlen};
}

// A lookup cannot be interrupted, so a stop leaves it behind. Empty after a stop.
std::string look_up_peer(const Url& url, const std::stop_token& stop) {
  std::packaged_task<std::string()> lookup([url] { return look_up_peer(url); });
  std::future<std::string> peer = lookup.get_future();
  std::thread(std::move(lookup)).detach();
  while (peer.wait_for(kLookupPollPeriod) == std::future_status::timeout) {
    if (stop.stop_requested()) return {};
  }
  return peer.get();
}

// Only a connected socket hears that nothing listens.
FileDescriptor connect_datagram_socket(const std::string& peer, std::string_view target) {
  const auto* address = reinterpret_cast<const sockaddr*>(peer.data());
  FileDescriptor socket(::socket(address->sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (!socket || setsockopt(socket.get(), SOL_SOCKET, SO_BROADCAST, &on, sizeof on) != 0 ||
      connect(socket.get(), address, peer.size()) != 0) {
    throw Error("cannot send to {}: {}", target, errno_text());
  }
  return socket;
}

}  // namespace

ParamSpec DatagramSink::address_param() {
  return ParamSpec::text("address", "", "The receiver's HOST:PORT, such as 127.0.0.1:9000.");
}

std::vector<Resource> DatagramSink::resources(const SinkRequest& request) {
  return {
      {Resource::Kind::address, request.params.text("address"), datagram_url(request).origin()}};
}

DatagramSink::DatagramSink(const SinkRequest& request)
    : ClosedLoopSink(request, datagram_url(request).origin(), kLookupPeriod),
      url_(datagram_url(request)) {}

void DatagramSink::maintain(int last_error, const std::stop_token& stop) {
  if (socket_ && (last_error == 0 || last_error == EAGAIN || Clock::now() < next_lookup_)) return;
  next_lookup_ = Clock::now() + kLookupPeriod;
  const std::string peer = look_up_peer(url_, stop);
  // The socket is kept where it can be, since some receivers stay with the first port they hear.
  if (peer.empty() || (peer == peer_ && last_error == ECONNREFUSED)) return;
  FileDescriptor socket = connect_datagram_socket(peer, target());
  peer_ = peer;
  const auto held = lock();
  std::swap(socket_, socket);
}

int DatagramSink::try_to_send(std::string_view bytes) {
  wait_if_batch(socket_.get());
  return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0 ? errno : 0;
}

void DatagramSink::send_datagram(std::string_view bytes, Delivery& delivery) {
  int error = socket_ ? try_to_send(bytes) : ENOTCONN;
  if (error == ECONNREFUSED) {
    // An earlier datagram was refused, and this one was not sent. It counts in that one's place.
    try_to_send(bytes);
  } else if (error == 0) {
    // On this machine a refusal comes at once.
    socklen_t size = sizeof error;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error != 0) delivery.error = error;
  delivery.bytes += bytes.size();
}

}  // namespace fovea
