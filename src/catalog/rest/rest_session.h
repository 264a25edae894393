#pragma once

#include <memory>
#include <set>
#include <string>

#include "base/json.h"
#include "catalog/table_state.h"
#include "net/aws.h"
#include "net/http.h"

namespace serac::rest {

struct Call {
  /// As the OpenAPI file spells it: "GET /v1/{prefix}/namespaces/{namespace}".
  std::string_view endpoint;
  /// Fills in the path.
  TableId id{};
  Properties query{};
  Properties headers{};
  std::string body{};
  /// One that the catalog gave for a table. If it is refused, the session's is tried.
  std::string token{};
  /// Used instead of the endpoint's path, if given.
  std::string url{};
  /// For a POST that changes nothing.
  bool is_repeatable = false;
  /// For a change that a server cannot make twice, and so may be sent again.
  bool lands_once = false;
};

/// A REST catalog's address, settings and credentials. Thread-safe. The runtime must outlive it.
class Session {
 public:
  /// Asks the server for its settings.
  Session(const Runtime& runtime, const Properties& settings);

  /// The user's, between the server's defaults and overrides.
  const Properties& settings() const { return settings_; }
  const std::string& uri() const { return uri_; }
  bool supports(std::string_view endpoint) const { return endpoints_.contains(endpoint); }
  /// Whether no level holds what separates levels, which would make it another namespace.
  bool can_name(const Namespace& space) const;
  /// Unescaped, as a query takes it.
  std::string namespace_text(const Namespace& space) const;

  /// Retries what is safe to. Throws ErrorKind::CommitUnknown if a change may have been made
  /// although no success was reported.
  net::Response send(const Call& call) const;
  /// The same, but it throws unless the call succeeds.
  net::Response require(const Call& call) const;
  /// Throws what an unsuccessful reply means.
  [[noreturn]] void fail_with(const net::Response& response) const;

 private:
  void set_up_authentication();
  net::Lease<std::string> fetch_token(Properties form, const std::string& bearer = "") const;
  net::Lease<std::string> exchange_token(const std::string& token) const;
  void read_config(const Properties& own);
  std::string separator() const;
  std::string url_of(const Call& call) const;
  net::Response send_once(net::Request request, const std::string& token) const;
  net::Response send_authorised(const net::Request& request, const std::string& table_token) const;
  std::string complaint_in(const net::Response& response) const;

  const Runtime& runtime_;
  Properties settings_;
  std::string uri_;
  net::HttpClient http_;
  std::unique_ptr<net::Renewed<std::string>> token_;
  std::unique_ptr<net::Renewed<net::AwsKeys>> aws_keys_;
  std::set<std::string, std::less<>> endpoints_;
  bool takes_idempotency_keys_ = false;
};

/// Runs `read` on a reply's JSON. What it finds wrong becomes `kind`.
void read_reply(const net::Response& response, ErrorKind kind,
                const std::function<void(const Json&)>& read);

void write_table_id(JsonWriter& out, const TableId& id);
TableId table_id_from_json(const Json& json);

}  // namespace serac::rest
