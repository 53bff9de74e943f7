// HTTP and WebSocket framing. They share a file because each use of Beast is slow to compile.
#include "daemon/server/connection.hpp"

#include <fmt/core.h>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>
#include <sstream>

#include "daemon/server/buffer_shelf.hpp"
#include "daemon/server/conversation.hpp"
#include "daemon/server/image_feed.hpp"
#include "daemon/server/pending_reply.hpp"
#include "daemon/server/routes.hpp"

namespace fovea {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;
using beast::error_code;
using Request = http::request<http::string_body>;

// For a request to arrive, a response to leave, or a WebSocket handshake to end.
constexpr std::chrono::seconds kExchangeTimeout{30};
constexpr std::chrono::seconds kSnapshotTimeout{5};
constexpr std::chrono::seconds kChangeTimeout{120};
constexpr std::size_t kMaxBodyBytes = std::size_t{1} << 20;
constexpr std::uint32_t kMaxHeaderBytes = 32U << 10;
constexpr std::size_t kDiscardBytes = std::size_t{16} << 10;
constexpr std::string_view kBoundary = "fovea-frame";

std::string_view to_view(beast::string_view text) { return {text.data(), text.size()}; }

std::array<asio::const_buffer, 2> buffers_of(const Outgoing& outgoing) {
  return {asio::buffer(outgoing.head), asio::buffer(outgoing.body.data(), outgoing.body.size())};
}

// What other threads call to have `method` run on the connection's thread. They never own the
// connection, so it is never destroyed on one of theirs.
template <typename Self>
std::function<void()> waker(Socket& socket, std::weak_ptr<Self> weak, void (Self::*method)()) {
  return [executor = socket.get_executor(), weak = std::move(weak), method] {
    asio::post(executor, [weak, method] {
      if (const auto self = weak.lock()) (*self.*method)();
    });
  };
}

class WebSocketConnection final : public Connection,
                                  public std::enable_shared_from_this<WebSocketConnection> {
 public:
  WebSocketConnection(Socket socket, Site& site, List& list, WebSocketRoute route)
      : Connection(list), site_(site), route_(std::move(route)), stream_(std::move(socket)) {}

  void accept(const Request& request) {
    stream_.binary(true);
    stream_.auto_fragment(false);
    stream_.read_message_max(0);  // See on_read().
    stream_.set_option(
        websocket::stream_base::timeout{kExchangeTimeout, websocket::stream_base::none(), false});
    stream_.set_option(websocket::stream_base::decorator(
        [is_named = route_.names_subprotocol](websocket::response_type& response) {
          response.set(http::field::server, "fovea");
          if (is_named) response.set(http::field::sec_websocket_protocol, kSubprotocol.data());
        }));
    stream_.async_accept(request, [self = shared_from_this()](error_code error) {
      if (!error) self->begin();
    });
  }

  void say_goodbye() override {
    if (!conversation_) return abort();
    conversation_.reset();
    stream_.async_close({websocket::close_code::going_away, "the daemon is stopping"},
                        [self = shared_from_this()](error_code) { self->abort(); });
  }

  void abort() override {
    conversation_.reset();
    error_code ignored;
    stream_.next_layer().close(ignored);
  }

 private:
  void begin() {
    conversation_.emplace(
        site_, waker(stream_.next_layer(), weak_from_this(), &WebSocketConnection::write_next));
    write_next();
    read_more();
  }

  void read_more() {
    if (!message_) message_ = buffers_.lend();
    const std::size_t room =
        discarded_bytes_ > 0 ? kDiscardBytes : site_.settings.max_message_bytes - message_->size();
    stream_.async_read_some(
        *message_, room + 1,
        [self = shared_from_this()](error_code error, std::size_t) { self->on_read(error); });
  }

  void on_read(error_code error) {
    if (error) return abort();
    if (!conversation_) return;
    // Beast's own limit would close the connection without telling the client what the limit is.
    if (discarded_bytes_ > 0 || message_->size() > site_.settings.max_message_bytes) {
      discarded_bytes_ += std::exchange(message_, nullptr)->size();
    }
    if (stream_.is_message_done()) deliver(*conversation_);
    is_reading_paused_ = conversation_->outbox().is_full();
    if (!is_reading_paused_) read_more();
    if (!is_polling_) poll();
  }

  // While a handler is queued, the thread looks at its sockets and its queue without sleeping.
  void poll() {
    is_polling_ = conversation_ && conversation_->wants_polling();
    if (!is_polling_) return;
    asio::post(stream_.get_executor(), [self = shared_from_this()] { self->poll(); });
  }

  void deliver(Conversation& conversation) {
    const auto message = std::exchange(message_, nullptr);
    if (const std::size_t bytes = std::exchange(discarded_bytes_, 0); bytes > 0) {
      conversation.refuse(0, fmt::format("a message of {} bytes is too large: the limit is {} "
                                         "bytes, set by max_message_mib under [server]",
                                         bytes, site_.settings.max_message_bytes));
    } else if (stream_.got_text()) {
      conversation.refuse(0,
                          "text messages mean nothing here: send a binary fovea.v1.ClientMessage");
    } else {
      conversation.receive({static_cast<const char*>(message->data().data()), message->size()},
                           message);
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
    stream_.async_write(buffers_of(*writing_),
                        [self = shared_from_this()](error_code error, std::size_t) {
                          self->writing_.reset();
                          // A pending read or close sees the rest of the story through.
                          if (error) self->conversation_.reset();
                          self->write_next();
                        });
  }

  Site& site_;
  WebSocketRoute route_;
  websocket::stream<Socket, false> stream_;
  std::optional<Conversation> conversation_;
  std::optional<Outgoing> writing_;
  BufferShelf<beast::flat_buffer> buffers_;
  std::shared_ptr<beast::flat_buffer> message_;
  std::size_t discarded_bytes_ = 0;
  bool is_reading_paused_ = false;
  bool is_polling_ = false;
};

// Without a length, the body runs until the connection closes.
std::string response_head(HttpStatus status, std::string_view content_type,
                          std::optional<std::size_t> length, bool keep_alive,
                          std::string_view allowed_methods = {}) {
  http::response<http::empty_body> response;
  response.result(static_cast<unsigned>(status));
  response.set(http::field::server, "fovea");
  response.set(http::field::content_type, std::string(content_type));
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.set(http::field::connection, keep_alive ? "keep-alive" : "close");
  if (!allowed_methods.empty()) response.set(http::field::allow, std::string(allowed_methods));
  if (status == HttpStatus::upgrade_required) response.set(http::field::upgrade, "websocket");
  if (length) response.content_length(*length);
  std::ostringstream text;
  text << response.base();
  return text.str();
}

HttpRequest summarise(const Request& request) {
  HttpRequest summary{to_view(request.method_string()), to_view(request.target()),
                      to_view(request[http::field::host]), to_view(request[http::field::origin]),
                      websocket::is_upgrade(request)};
  for (const auto& field : request) {
    if (field.name() != http::field::sec_websocket_protocol) continue;
    for (const auto& token : http::token_list(field.value())) {
      summary.subprotocols.push_back(to_view(token));
    }
  }
  return summary;
}

class HttpConnection final : public Connection,
                             public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(Socket socket, Site& site, List& list)
      : Connection(list), site_(site), socket_(std::move(socket)), timer_(socket_.get_executor()) {}

  void read_request() {
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(kMaxBodyBytes);
    change_.reset();
    keep_alive_ = false;
    wants_body_ = true;
    after(kExchangeTimeout, &HttpConnection::abort);
    read_more();
  }

  void say_goodbye() override {
    if (is_waiting_for_snapshot()) return refuse_snapshot("the daemon is stopping");
    keep_alive_ = false;
    if (reply_) return answer_change();
    if (images_ || !writing_) abort();
  }

  void abort() override {
    end_images();
    reply_.reset();
    cancel_timer();
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  using Step = void (HttpConnection::*)();

  void read_more() {
    if (!parser_) return;
    http::async_read_some(
        socket_, input_, *parser_,
        [self = shared_from_this()](error_code error, std::size_t) { self->on_read(error); });
  }

  void on_read(error_code error) {
    if (error == http::error::end_of_stream || !socket_.is_open()) return abort();
    if (error) keep_alive_ = false;
    if (error == http::error::body_limit) {
      return respond(refusal(HttpStatus::content_too_large,
                             fmt::format("the limit of a body is {} bytes", kMaxBodyBytes)));
    }
    if (error || !parser_) {
      return respond(refusal(HttpStatus::bad_request, "bad HTTP request: " + error.message()));
    }
    if (!parser_->is_header_done()) return read_more();
    change_ ? read_body() : on_request(parser_->get());
  }

  void on_request(const Request& request) {
    // Only a change takes a body, so any other's is never read.
    keep_alive_ = request.keep_alive() && parser_->is_done();
    wants_body_ = request.method() != http::verb::head;

    Route chosen = route(summarise(request), site_);
    if (auto* response = std::get_if<HttpResponse>(&chosen)) return respond(std::move(*response));
    if (auto* images = std::get_if<ImageRoute>(&chosen)) return begin_images(std::move(*images));
    if (auto* change = std::get_if<ControlRequest>(&chosen))
      return begin_change(request, std::move(*change));
    cancel_timer();
    std::make_shared<WebSocketConnection>(std::move(socket_), site_, list(),
                                          std::get<WebSocketRoute>(std::move(chosen)))
        ->accept(request);
  }

  void begin_change(const Request& request, ControlRequest change) {
    change_ = std::move(change);
    if (!beast::iequals(request[http::field::expect], "100-continue")) return read_body();
    write({"HTTP/1.1 100 Continue\r\n\r\n"}, &HttpConnection::read_body);
  }

  void read_body() {
    if (!parser_ || !change_) return;
    if (!parser_->is_done()) return read_more();
    keep_alive_ = parser_->get().keep_alive();
    change_->body = std::move(parser_->get().body());
    after(kChangeTimeout, &HttpConnection::give_up_change);
    reply_.emplace(*site_.control, std::move(*change_),
                   waker(socket_, weak_from_this(), &HttpConnection::answer_change));
  }

  void answer_change() {
    if (auto reply = reply_ ? reply_->take() : std::nullopt)
      respond(to_response(std::move(*reply)));
  }

  void give_up_change() {
    respond(refusal(HttpStatus::unavailable, "the change is not done yet; see /api/streams"));
  }

  void respond(HttpResponse response) {
    const auto body = std::make_shared<const std::string>(std::move(response.body));
    respond(response.status, response.content_type, *body, body, response.allowed_methods);
  }

  void respond(HttpStatus status, std::string_view content_type, std::string_view body,
               std::shared_ptr<const void> owner, std::string_view allowed_methods = {}) {
    end_images();
    reply_.reset();
    after(kExchangeTimeout, &HttpConnection::abort);
    write({response_head(status, content_type, body.size(), keep_alive_, allowed_methods),
           wants_body_ ? body : "", std::move(owner)},
          &HttpConnection::end_response);
  }

  void end_response() {
    if (keep_alive_) return read_request();
    // Closing with input unread would reset the connection, and could take the response with it.
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    abort_when_client_leaves();
  }

  void abort_when_client_leaves() {
    input_.clear();
    socket_.async_read_some(input_.prepare(kDiscardBytes),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              error ? self->abort() : self->abort_when_client_leaves();
                            });
  }

  void begin_images(ImageRoute images) {
    feed_.emplace(site_.service, images.audience, images.request,
                  waker(socket_, weak_from_this(), &HttpConnection::write_image));
    images_ = std::move(images);
    if (is_waiting_for_snapshot())
      return after(kSnapshotTimeout, &HttpConnection::give_up_snapshot);

    cancel_timer();
    abort_when_client_leaves();
    std::string head =
        response_head(HttpStatus::ok,
                      fmt::format("multipart/x-mixed-replace; boundary={}", kBoundary), {}, false);
    if (!wants_body_) return write({std::move(head)}, &HttpConnection::abort);
    write({fmt::format("{}--{}\r\n", head, kBoundary)}, &HttpConnection::write_image);
  }

  void write_image() {
    if (!feed_ || writing_) return;
    const auto image = feed_->take();
    if (!image) {
      const auto problem = feed_->problem();
      if (problem) is_waiting_for_snapshot() ? refuse_snapshot(*problem) : abort();
    } else if (is_waiting_for_snapshot()) {
      respond(HttpStatus::ok, "image/jpeg", image->data, image->owner);
    } else {
      write({fmt::format("Content-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n",
                         image->data.size()),
             image->data, image->owner},
            &HttpConnection::end_part);
    }
  }

  // A browser shows a part when it sees the boundary, so that must not wait for the next image.
  void end_part() { write({fmt::format("\r\n--{}\r\n", kBoundary)}, &HttpConnection::write_image); }

  bool is_waiting_for_snapshot() const { return images_ && images_->kind == ClientKind::snapshot; }

  void give_up_snapshot() {
    refuse_snapshot(fmt::format("the stream had no frame within {} s", kSnapshotTimeout.count()));
  }

  void refuse_snapshot(std::string_view reason) {
    keep_alive_ = false;
    respond(refusal(HttpStatus::unavailable, reason));
  }

  void end_images() {
    feed_.reset();
    images_.reset();
  }

  void write(Outgoing outgoing, Step next) {
    asio::async_write(socket_, buffers_of(writing_.emplace(std::move(outgoing))),
                      [self = shared_from_this(), next](error_code error, std::size_t) {
                        self->writing_.reset();
                        error ? self->abort() : (*self.*next)();
                      });
  }

  // Replaces whatever the timer was set for.
  void after(std::chrono::seconds delay, Step step) {
    timer_.expires_after(delay);
    // A wait that has just expired can no longer be cancelled, so each checks that it is the last.
    timer_.async_wait([self = shared_from_this(), step, wait = ++waits_](error_code) {
      if (wait == self->waits_) (*self.*step)();
    });
  }

  void cancel_timer() {
    ++waits_;
    timer_.cancel();
  }

  Site& site_;
  Socket socket_;
  asio::steady_timer timer_;
  std::uint64_t waits_ = 0;
  beast::flat_buffer input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  bool keep_alive_ = false;
  bool wants_body_ = true;
  std::optional<Outgoing> writing_;
  std::optional<ImageRoute> images_;
  std::optional<ImageFeed> feed_;
  std::optional<ControlRequest> change_;
  std::optional<PendingReply> reply_;
};

}  // namespace

void serve_connection(Socket socket, Site& site, Connection::List& list) {
  std::make_shared<HttpConnection>(std::move(socket), site, list)->read_request();
}

}  // namespace fovea
