#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "serac/catalog.h"

// What `serac serve` does. docs/server.md has the details.

namespace serac {

struct ServerOptions {
  /// Any address but loopback needs `token` or `tokens_file`.
  std::string host = "127.0.0.1";
  /// 0 picks a free one.
  uint16_t port = 8181;
  /// A bearer token with every right.
  std::string token{};
  /// A YAML file of hashed tokens and their rights.
  std::string tokens_file{};
  /// PEM files. With them, the server speaks only TLS.
  std::string tls_certificate{};
  std::string tls_key{};
  /// Folders besides the warehouse in which tables and views may lie.
  std::vector<std::string> allowed_locations{};
  /// For how long a connection may be silent, and a request take to arrive.
  std::chrono::seconds idle_timeout{60};
  /// How often to run maintain() on every table. The default is never.
  std::optional<std::chrono::seconds> maintain_every{};
  /// Hears the server's URL once it takes requests.
  std::function<void(const std::string& url)> on_ready{};
  /// Gets a line of JSON for each request and event, on several threads at once.
  std::function<void(std::string_view line)> log{};
  std::stop_token stop{};
};

/// Serves a SQLite or PostgreSQL catalog by Iceberg's REST protocol. Once stopped, it finishes the
/// requests under way and returns.
void serve(const Catalog& catalog, const ServerOptions& options);

}  // namespace serac
