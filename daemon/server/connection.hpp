#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <set>

#include "daemon/server/site.hpp"

namespace fovea {

using Socket =
    boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

// One client's socket. It lives on one network thread, for as long as it has an operation pending,
// and meanwhile is listed among that thread's connections.
class Connection {
 public:
  using List = std::set<Connection*>;

  explicit Connection(List& list) : list_(list) { list_.insert(this); }
  virtual ~Connection() { list_.erase(this); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Begins to close in the way its protocol asks for.
  virtual void say_goodbye() = 0;
  // Closes the socket and cancels all that is pending.
  virtual void abort() = 0;

 protected:
  List& list() const { return list_; }

 private:
  List& list_;
};

// Answers requests on a socket that was just accepted. Call it on the socket's own thread.
void serve_connection(Socket socket, Site& site, Connection::List& list);

}  // namespace fovea
