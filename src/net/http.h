#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/runtime.h"
#include "serac/properties.h"

namespace serac::net {

struct Request {
  std::string method = "GET";
  /// Sent as it is: escaped already, and with dot segments left in.
  std::string url{};
  /// By name in lower case.
  Properties headers{};
  std::string_view body{};
  /// If given, the body of a successful reply goes here, and must fit.
  std::span<char> into{};
  /// Otherwise it is sent again, unasked, if a connection that was kept open turns out broken.
  bool is_sent_once = false;
};

struct Response {
  /// Zero if no whole reply came.
  int status = 0;
  /// By name in lower case.
  Properties headers{};
  std::string body{};
  /// How much of Request::into was filled.
  size_t filled = 0;
  /// Why no reply came. It holds nothing of the request but its host.
  std::string failure{};
  /// Whether trying again is no use, as with a certificate that is not trusted.
  bool is_hopeless = false;
  /// How often the request may have reached the server. A broken connection can make that twice.
  int deliveries = 0;
  /// Set by a client whose server has asked it to slow down.
  bool is_throttled = false;

  bool succeeded() const { return status >= 200 && status < 300; }
  /// Empty if there is none.
  std::string_view header(std::string_view name) const;
  /// Whether the same request may do better in a while.
  bool is_transient() const;
  /// "HTTP 503", or the failure.
  std::string summary() const;
};

struct HttpOptions {
  int64_t connect_timeout_ms = 10'000;
  /// For a transfer that makes no progress.
  int64_t stall_timeout_ms = 60'000;
  /// A file of certificates to trust instead of the system's.
  std::string ca_file{};
  std::string client_certificate{};
  std::string client_key{};
  /// The default comes from the environment.
  std::string proxy{};
  /// Whether to answer a server that asks for Kerberos, with the user's ticket.
  bool negotiates = false;
  /// Whether to use no proxy, whatever the environment says.
  bool is_direct = false;
};

/// Keeps its connections open between requests, and follows no redirects. Thread-safe.
class HttpClient {
 public:
  static constexpr size_t kMaxBodyBytes = size_t{2} << 30;

  explicit HttpClient(HttpOptions options = {});
  ~HttpClient();

  /// Throws only if a header holds a line break.
  Response send(const Request& request) const;

 private:
  struct Connections;
  HttpOptions options_;
  std::unique_ptr<Connections> connections_;
};

/// Pauses double from the first, and vary by half.
struct RetryWaits {
  int64_t first_ms = 100;
  int64_t first_throttled_ms = 2'000;
  int64_t shortest_ms = 0;
  int64_t longest_ms = 20'000;
};

/// Calls `attempt` up to `retries` more times while its reply is transient, with growing pauses.
/// The result counts the deliveries of them all.
Response with_retries(const Runtime& runtime, int64_t retries,
                      const std::function<Response()>& attempt, const RetryWaits& waits = {});

}  // namespace serac::net
