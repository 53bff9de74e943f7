#include "daemon/server/server.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <thread>

#include "daemon/server/connection.hpp"
#include "kernels/core/error.hpp"

namespace fovea {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr int kCoresPerNetworkThread = 4;
constexpr int kMaxNetworkThreads = 4;
// Modest, so that a slow client's lag shows in its outbox, where newer images replace older ones.
constexpr int kSendBufferBytes = 256 << 10;
constexpr std::chrono::milliseconds kGoodbyeTime{500};
constexpr std::chrono::milliseconds kAcceptRetryDelay{500};

std::string join_address(const std::string& host, std::uint16_t port) {
  return host.find(':') != std::string::npos ? fmt::format("[{}]:{}", host, port)
                                             : fmt::format("{}:{}", host, port);
}

std::string_view advice_for(const error_code& error) {
  if (error == asio::error::address_in_use) return "; stop what uses it, or choose another port";
  if (error == asio::error::access_denied) return "; ports below 1024 need privileges";
  return "; give a name or an address of this machine";
}

tcp::acceptor listen_on(asio::io_context& context, const ServerSettings& settings) {
  try {
    const auto found = tcp::resolver(context).resolve(settings.host, std::to_string(settings.port),
                                                      tcp::resolver::numeric_service);
    // Where "localhost" has both kinds of address, every client can reach the IPv4 one.
    const auto ipv4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
      return entry.endpoint().address().is_v4();
    });
    return {context, (ipv4 != found.end() ? ipv4 : found.begin())->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw Error("cannot listen on {}: {}{}", join_address(settings.host, settings.port),
                error.code().message(), advice_for(error.code()));
  }
}

// A thread and the connections that live on it, which therefore need no locks.
class NetworkThread {
 public:
  NetworkThread() : thread_([this] { run(); }) {}
  ~NetworkThread() { request_stop(); }

  asio::io_context& context() { return context_; }

  // The socket was made with context().
  void adopt(Socket socket, Site& site) {
    asio::post(context_, [this, &site, adopted = std::move(socket)]() mutable {
      serve_connection(std::move(adopted), site, connections_);
    });
  }

  bool has_had_a_turn() {
    if (is_probed_.exchange(true)) return false;
    asio::post(context_, [this] { is_probed_ = false; });
    return true;
  }

  void request_stop() {
    if (std::exchange(is_stop_requested_, true)) return;
    asio::post(context_, [this] { context_.stop(); });
  }

 private:
  void run() {
    pthread_setname_np(pthread_self(), "fovea-network");
    auto work = asio::make_work_guard(context_);
    run_until(std::chrono::steady_clock::time_point::max());
    work.reset();

    for (Connection* connection : connections_) connection->say_goodbye();
    run_until(std::chrono::steady_clock::now() + kGoodbyeTime);
    // An aborted connection goes when its handlers have run, and one of those may be an upgrade.
    while (!connections_.empty()) {
      for (Connection* connection : connections_) connection->abort();
      run_until(std::chrono::steady_clock::now() + kGoodbyeTime);
    }
  }

  void run_until(std::chrono::steady_clock::time_point deadline) {
    context_.restart();
    while (true) {
      try {
        context_.run_until(deadline);
        return;
      } catch (const std::exception& error) {
        spdlog::error("a connection failed: {}", error.what());
      }
    }
  }

  Connection::List connections_;
  asio::io_context context_{1};
  bool is_stop_requested_ = false;
  std::atomic<bool> is_probed_ = false;
  std::jthread thread_;
};

}  // namespace

class Server::Impl {
 public:
  Impl(const ServerSettings& settings, Service& service, StreamControl* control)
      : acceptor_(listen_on(context_, settings)),
        endpoint_(acceptor_.local_endpoint()),
        site_{settings, service, OriginRules(settings, endpoint_.address().is_loopback()), control},
        workers_(std::clamp(
            static_cast<int>(std::thread::hardware_concurrency()) / kCoresPerNetworkThread, 1,
            kMaxNetworkThreads)) {
    accept();
    thread_ = std::jthread([this] { context_.run(); });
  }

  const tcp::endpoint& endpoint() const { return endpoint_; }

  const ServerSettings& settings() const { return site_.settings; }

  bool is_responsive() {
    return std::ranges::count_if(workers_, &NetworkThread::has_had_a_turn) == std::ssize(workers_);
  }

  void stop() {
    if (!thread_.joinable()) return;
    asio::post(context_, [this] {
      acceptor_.close();
      retry_.cancel();
    });
    thread_.join();
    for (NetworkThread& worker : workers_) worker.request_stop();
    workers_.clear();
  }

 private:
  void accept() {
    if (!acceptor_.is_open()) return;
    NetworkThread& worker = workers_[accepted_++ % workers_.size()];
    acceptor_.async_accept(worker.context(), [this, &worker](error_code error, Socket socket) {
      if (error) return retry_after(error);
      // These fail only if the client has gone already, which its first read will show.
      socket.set_option(tcp::no_delay(true), error);
      socket.set_option(Socket::keep_alive(true), error);
      socket.set_option(Socket::send_buffer_size(kSendBufferBytes), error);
      worker.adopt(std::move(socket), site_);
      accept();
    });
  }

  // The usual cause is that file descriptors have run out, which trying again at once cannot mend.
  void retry_after(const error_code& error) {
    if (!acceptor_.is_open()) return;
    spdlog::warn("cannot accept a connection: {}", error.message());
    retry_.expires_after(kAcceptRetryDelay);
    retry_.async_wait([this](error_code) { accept(); });
  }

  asio::io_context context_{1};
  tcp::acceptor acceptor_;
  asio::steady_timer retry_{context_};
  const tcp::endpoint endpoint_;
  Site site_;
  std::deque<NetworkThread> workers_;
  std::size_t accepted_ = 0;
  std::jthread thread_;
};

void check_address(const ServerSettings& settings) {
  asio::io_context context;
  listen_on(context, settings);
}

Server::Server(const ServerSettings& settings, Service& service, StreamControl* control)
    : impl_(std::make_unique<Impl>(settings, service, control)) {}

Server::~Server() { stop(); }

std::string Server::address() const {
  return join_address(impl_->endpoint().address().to_string(), port());
}

std::uint16_t Server::port() const { return impl_->endpoint().port(); }

Server::Reload Server::prepare_reload(const ServerSettings& settings) {
  std::vector<std::string> warnings;
  if (settings != impl_->settings()) warnings.emplace_back("[server] changes with a restart");
  return [warnings] { return warnings; };
}

bool Server::is_responsive() { return impl_->is_responsive(); }

void Server::stop() { impl_->stop(); }

}  // namespace fovea
