#include "daemon/server/websocket_connection.hpp"

#include <fmt/core.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket.hpp>

#include "daemon/server/buffer_shelf.hpp"
#include "daemon/server/conversation.hpp"
#include "daemon/server/idle_watch.hpp"

namespace fovea {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;
using beast::error_code;

constexpr std::size_t kDiscardBytes = std::size_t{16} << 10;

class WebSocketConnection final : public Connection {
 public:
  WebSocketConnection(Channel channel, WebSocketRoute route, Site& site, Roster& roster)
      : Connection(site, roster, channel.get_executor()),
        route_(std::move(route)),
        stream_(std::move(channel)) {}

  void accept(const ParsedRequest& request) {
    stream_.binary(true);
    stream_.auto_fragment(false);
    // Beast's own limit would close the connection without telling the client what the limit is.
    stream_.read_message_max(0);
    stream_.control_callback([this](websocket::frame_type, beast::string_view) { idle_.heard(); });
    stream_.set_option(websocket::stream_base::decorator(
        [is_named = route_.names_subprotocol](websocket::response_type& response) {
          response.set(http::field::server, "fovea");
          if (is_named) response.set(http::field::sec_websocket_protocol, kSubprotocol.data());
        }));
    after(policy_->settings.handshake_timeout, [this] { abort(); });
    stream_.async_accept(request, [self = shared(this)](error_code error) {
      error ? self->abort() : self->begin();
    });
  }

  void say_goodbye() override {
    close({websocket::close_code::going_away, "the daemon is stopping"});
  }

  void abort() override {
    conversation_.reset();
    cancel_timer();
    stream_.next_layer().close();
  }

  void review() override {
    const auto previous = std::exchange(policy_, site().policy());
    if (!conversation_) return;
    const Role role = policy_->role_of(route_.pass);
    if (role == Role::none) {
      return close(
          {websocket::close_code::policy_error, "a reload has ended this client's access"});
    }
    conversation_->set_role(role);
    if (previous->settings.idle_timeout != policy_->settings.idle_timeout) watch_idleness();
  }

 private:
  void begin() {
    const Role role = policy_->role_of(route_.pass);
    if (role == Role::none || !stream_.next_layer().socket().is_open()) return abort();
    conversation_.emplace(site(), waker([this] { write_next(); }), role);
    watch_idleness();
    write_next();
    read_more();
  }

  void close(const websocket::close_reason& reason) {
    if (!conversation_) return abort();
    conversation_.reset();
    after(policy_->settings.handshake_timeout, [this] { abort(); });
    stream_.async_close(reason, [self = shared(this)](error_code) { self->abort(); });
  }

  void watch_idleness() {
    const std::chrono::milliseconds timeout = policy_->settings.idle_timeout;
    after(timeout / IdleWatch::kChecksPerTimeout, [this] {
      const IdleWatch::Verdict verdict = idle_.check(writing_.has_value());
      if (verdict == IdleWatch::Verdict::let_go) return abort();
      if (verdict == IdleWatch::Verdict::ping && !std::exchange(is_pinging_, true)) {
        stream_.async_ping({}, [self = shared(this)](error_code) { self->is_pinging_ = false; });
      }
      watch_idleness();
    });
  }

  // Only a pushed frame is larger than a request.
  std::size_t message_limit(const Conversation& conversation) const {
    return conversation.role() == Role::control ? policy_->settings.max_message_bytes
                                                : kMaxRequestBytes;
  }

  // Beast reads little of a frame at first, and then makes room for all that its header announced.
  void read_more() {
    if (!message_) message_ = buffers_.lend();
    const std::size_t room = is_discarding_ ? kDiscardBytes : 0;
    stream_.async_read_some(*message_, room, [self = shared(this)](error_code error, std::size_t) {
      self->on_read(error);
    });
  }

  void on_read(error_code error) {
    if (error) return abort();
    if (!conversation_) return;
    idle_.heard();
    if (!is_discarding_) refuse_if_too_large(*conversation_);
    if (is_discarding_) {
      message_.reset();
      is_discarding_ = !stream_.is_message_done();
    } else if (stream_.is_message_done()) {
      deliver(*conversation_);
    }
    is_reading_paused_ = conversation_->outbox().is_full();
    if (!is_reading_paused_) read_more();
    if (!is_polling_) poll();
  }

  std::string_view received() const {
    return {static_cast<const char*>(message_->data().data()), message_->size()};
  }

  void refuse_if_too_large(Conversation& conversation) {
    // The hint is what remains of the frame, or 1 if nothing does.
    const std::size_t hint = stream_.read_size_hint(1);
    const std::size_t announced = hint > 1 ? std::min(hint, SIZE_MAX - message_->size()) : 0;
    const std::size_t bytes = message_->size() + announced;
    const std::size_t limit = message_limit(conversation);
    if (bytes <= limit) return;
    is_discarding_ = true;
    conversation.refuse(
        leading_request_id(received()),
        fmt::format("a message of {} bytes or more is too large: the limit is {} bytes, {}", bytes,
                    limit,
                    conversation.role() == Role::control
                        ? "set by max_message_mib under [server]"
                        : "since pushing frames needs a token with the control role"));
  }

  // While a handler is queued, the thread looks at its sockets and its queue without sleeping.
  void poll() {
    is_polling_ = conversation_ && conversation_->wants_polling();
    if (!is_polling_) return;
    boost::asio::post(stream_.get_executor(), [self = shared(this)] { self->poll(); });
  }

  void deliver(Conversation& conversation) {
    const std::string_view bytes = received();
    auto message = std::exchange(message_, nullptr);
    if (stream_.got_text()) {
      conversation.refuse(0,
                          "text messages mean nothing here: send a binary fovea.v1.ClientMessage");
    } else {
      conversation.receive(bytes, std::move(message));
    }
  }

  void write_next() {
    if (!conversation_ || writing_) return;
    writing_ = conversation_->outbox().take();
    if (is_reading_paused_ && !conversation_->outbox().is_full()) {
      is_reading_paused_ = false;
      read_more();
    }
    if (!writing_) return;
    stream_.async_write(
        buffers_of(*writing_),
        [self = shared(this)](error_code error, std::size_t) { self->on_written(error); });
  }

  void on_written(error_code error) {
    writing_.reset();
    if (error && is_reading_paused_) return abort();
    // A pending read or close sees the rest of the story through.
    if (error) return conversation_.reset();
    idle_.wrote();
    write_next();
  }

  std::shared_ptr<const Policy> policy_ = site().policy();
  WebSocketRoute route_;
  websocket::stream<Channel, false> stream_;
  std::optional<Conversation> conversation_;
  std::optional<Outgoing> writing_;
  BufferShelf<beast::flat_buffer> buffers_;
  std::shared_ptr<beast::flat_buffer> message_;
  IdleWatch idle_;
  bool is_discarding_ = false;
  bool is_reading_paused_ = false;
  bool is_polling_ = false;
  bool is_pinging_ = false;
};

}  // namespace

void serve_websocket(Channel channel, const ParsedRequest& request, WebSocketRoute route,
                     Site& site, Roster& roster) {
  std::make_shared<WebSocketConnection>(std::move(channel), std::move(route), site, roster)
      ->accept(request);
}

}  // namespace fovea
