#pragma once

#include "server/http/message.h"
#include "server/http/socket.h"

namespace serac::server {

inline constexpr size_t kMaxHeadBytes = size_t{32} << 10;
inline constexpr size_t kMaxBodyBytes = size_t{16} << 20;
/// Such a body is received with the head, while its connection still counts as idle.
inline constexpr size_t kSmallBodyBytes = size_t{16} << 10;

/// HTTP/1.1 on one socket. It takes only what is framed beyond doubt, so that no proxy in front can
/// see other requests than it does.
class Connection {
 public:
  Connection(Socket& socket, Clock::duration timeout) : socket_(socket), timeout_(timeout) {}

  /// Waits for the first byte of a request. False if none comes.
  bool await_request();
  /// Throws a Refusal, as does the request's read_body.
  Request read_head();
  /// Returns whether another request can follow.
  bool reply(const Reply& reply, bool is_last);

 private:
  bool fill();
  void fill_or_refuse();
  std::string take_line(size_t& budget);
  void take_bytes(size_t count, std::string& out);
  void read_headers(Properties& headers, size_t& budget);
  void read_framing(const Request& request, bool is_old);
  std::string read_body();
  std::string read_chunks();

  Socket& socket_;
  const Clock::duration timeout_;
  std::string buffer_;
  /// How much of the buffer has been used.
  size_t taken_ = 0;

  /// Of the current request.
  struct Framing {
    Clock::time_point deadline{};
    bool is_head = false;
    bool is_chunked = false;
    size_t length = 0;
    bool expects_continue = false;
    bool keeps_alive = false;
    bool is_read = false;
  };
  Framing current_;
};

}  // namespace serac::server
