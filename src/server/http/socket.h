#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/descriptor.h"

struct ssl_st;
struct ssl_ctx_st;

namespace serac::server {

using Clock = std::chrono::steady_clock;
using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// From PEM files.
TlsContext load_tls(const std::string& certificate, const std::string& key);

/// One client's connection, plain or TLS. Its thread must block SIGPIPE.
class Socket {
 public:
  /// `tls` may be null.
  Socket(int descriptor, std::string peer, const TlsContext& tls);
  Socket(const Socket&) = delete;
  ~Socket();

  const std::string& peer() const { return peer_; }

  /// Returns 0 at the end, after a failure and at the deadline.
  size_t receive(std::span<char> out, Clock::time_point deadline);
  /// Returns whether all was sent.
  bool send(std::string_view head, std::string_view body, Clock::time_point deadline);
  /// Says that no more will be sent, and drops what still comes. To close with bytes unread would
  /// reset the connection, and the client could lose the reply.
  void linger(Clock::time_point deadline);
  /// Ends receive(), from any thread.
  void interrupt() const;

 private:
  bool wait_for(short events, Clock::time_point deadline) const;
  bool wait_for_tls(int result, Clock::time_point deadline) const;
  bool send_by_tls(std::string_view bytes, Clock::time_point deadline);

  Descriptor descriptor_;
  std::string peer_;
  ssl_st* tls_ = nullptr;
};

class Listener {
 public:
  /// Binds to the host's first address that allows it. It does not listen yet.
  Listener(const std::string& host, uint16_t port);

  bool is_loopback() const;
  /// "127.0.0.1:8181", "[::1]:8181"
  std::string address() const;

  void listen();
  /// Waits for a client. Null once interrupted, or if this one could not be taken.
  std::unique_ptr<Socket> accept(const TlsContext& tls);
  /// From any thread. New clients are then refused.
  void interrupt() const;

 private:
  std::optional<Descriptor> descriptor_;
};

/// Of an address as text, or "localhost".
bool is_loopback_name(std::string_view host);

}  // namespace serac::server
