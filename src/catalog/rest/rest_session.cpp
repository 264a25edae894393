#include "catalog/rest/rest_session.h"

#include <algorithm>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/rest/endpoints.h"
#include "net/oauth.h"
#include "net/secrets.h"
#include "net/url.h"
#include "serac/version.h"

namespace serac::rest {
namespace {

net::HttpOptions http_options_of(const Properties& settings) {
  return {
      .connect_timeout_ms =
          integer_property(settings, "rest.client.connection-timeout-ms", 10'000, 1),
      .stall_timeout_ms = integer_property(settings, "rest.client.socket-timeout-ms", 60'000, 1),
      .ca_file = first_property(settings, {"ssl.cabundle"}),
      .client_certificate = first_property(settings, {"ssl.client.cert"}),
      .client_key = first_property(settings, {"ssl.client.key"})};
}

/// Version 7, which starts with the time.
std::string new_idempotency_key(const Runtime& runtime) {
  const std::string time = std::format("{:012x}", runtime.now_ms());
  return std::format("{}-{}-7{}", time.substr(0, 8), time.substr(8, 4),
                     runtime.new_uuid().substr(15));
}

/// Those by which a server's config may change how its clients log in.
Properties login_settings(Properties settings) {
  std::erase_if(settings, [](const auto& one) {
    return one.first != "token" && one.first != "credential" && one.first != "rest.sigv4-enabled";
  });
  return settings;
}

bool is_unauthorised(const net::Response& response) {
  return response.status == 401 || response.status == 419;
}

/// The server's own words, and its name for the kind of error.
std::pair<std::string, std::string> error_in(const net::Response& response) {
  try {
    const JsonDocument document(response.body);
    const Json error = document.root()["error"];
    return {error.string_at("message"), error.string_at("type")};
  } catch (const Error&) {
    return {};
  }
}

ErrorKind kind_of(const net::Response& response) {
  const std::string type = error_in(response).second;
  switch (response.status) {
    case 400:
    case 413:
    case 422: return ErrorKind::Invalid;
    case 404: return ErrorKind::NotFound;
    case 405:
    case 406:
    case 501: return ErrorKind::Unsupported;
    case 409:
      if (type.contains("NotEmpty")) return ErrorKind::Invalid;
      return type.contains("AlreadyExists") ? ErrorKind::AlreadyExists : ErrorKind::Conflict;
    default: return ErrorKind::Io;
  }
}

}  // namespace

Session::Session(const Runtime& runtime, const Properties& settings)
    : runtime_(runtime),
      settings_(settings),
      uri_(net::endpoint_url("uri", first_property(settings, {"uri"}))),
      http_(http_options_of(settings)) {
  set_up_authentication();
  const Properties own = login_settings(settings_);
  read_config(settings);
  if (login_settings(settings_) != own) set_up_authentication();
}

void Session::set_up_authentication() {
  const std::string type = to_lower(first_property(settings_, {"rest.auth.type", "auth.type"}));
  if (type == "sigv4" || bool_property(settings_, "rest.sigv4-enabled", false)) {
    aws_keys_ = net::find_aws_keys(runtime_, settings_, "rest.");
  }
  if (type == "basic") {
    settings_["header.Authorization"] =
        "Basic " +
        to_base64(first_property(settings_, {"rest.auth.basic.username", "auth.basic.username"}) +
                  ':' +
                  first_property(settings_, {"rest.auth.basic.password", "auth.basic.password"}));
  }
  if (type == "basic" || type == "none" || type == "noop") return;
  if (!type.empty() && type != "oauth2" && type != "legacyoauth2" && type != "sigv4") {
    fail(ErrorKind::Unsupported, "auth.type must be oauth2, basic, sigv4 or none, not '{}'", type);
  }
  std::string id = first_property(settings_, {"auth.oauth2.client_id", "auth.oauth2.client-id"});
  std::string secret = first_property(
      settings_, {"auth.oauth2.client_secret", "auth.oauth2.client-secret", "credential"});
  if (const size_t colon = secret.find(':'); id.empty() && colon != secret.npos) {
    id = secret.substr(0, colon);
    secret.erase(0, colon + 1);
  }
  const std::string given = first_property(settings_, {"token"});
  if (secret.empty() && given.empty()) return;
  std::optional<net::Lease<std::string>> first;
  if (!given.empty()) first = {given, net::token_expiry_ms(given)};
  Properties grant{{"grant_type", "client_credentials"}, {"client_secret", secret}};
  if (!id.empty()) grant["client_id"] = id;
  const bool exchanges = first && first->expires_ms != net::kNeverExpires &&
                         bool_property(settings_, "token-refresh-enabled", true);
  token_ = std::make_unique<net::Renewed<std::string>>(
      runtime_,
      [this, grant, exchanges, has_secret = !secret.empty()](const std::string* old) {
        if (has_secret) return fetch_token(grant);
        return exchanges ? exchange_token(*old) : net::Lease<std::string>{*old};
      },
      first);
}

/// Where the server will not, the token serves for as long as it lasts.
net::Lease<std::string> Session::exchange_token(const std::string& token) const {
  try {
    return fetch_token({{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                        {"subject_token", token},
                        {"subject_token_type", "urn:ietf:params:oauth:token-type:access_token"}},
                       token);
  } catch (const Error&) {
    return {token};
  }
}

net::Lease<std::string> Session::fetch_token(Properties form, const std::string& bearer) const {
  form["scope"] = "catalog";
  for (const char* key : {"scope", "audience", "resource"}) {
    const std::string value = first_property(settings_, {std::format("auth.oauth2.{}", key), key});
    if (!value.empty()) form[key] = value;
  }
  std::string url = first_property(
      settings_, {"auth.oauth2.token_url", "auth.oauth2.token-url", "oauth2-server-uri"});
  if (url.empty()) url = url_of({kTokens});
  const std::string body = net::form_text(form);
  net::Request request{.url = url.contains("://") ? url : uri_ + '/' + url, .body = body};
  // Such as a realm. They are the catalog's, and no other server's business.
  if (net::split_url(request.url).host == net::split_url(uri_).host) {
    for (const auto& [name, value] : properties_under(settings_, "header."))
      request.headers[to_lower(name)] = value;
  }
  if (!bearer.empty()) request.headers["authorization"] = "Bearer " + bearer;
  return net::request_token(runtime_, http_, request, settings_);
}

void Session::read_config(const Properties& own) {
  Call call{kConfig};
  if (const auto warehouse = find_property(own, "warehouse")) call.query["warehouse"] = *warehouse;
  const net::Response response = send(call);
  if (!response.succeeded()) {
    fail(ErrorKind::Io, "cannot open the REST catalog at {}: {}", net::split_url(uri_).host,
         complaint_in(response));
  }
  read_reply(response, ErrorKind::Io, [&](const Json& config) {
    settings_ = overlaid(overlaid(config.properties_at("defaults"), settings_),
                         config.properties_at("overrides"));
    for (const Json& endpoint : config.items_at("endpoints"))
      endpoints_.emplace(endpoint.as_string());
    takes_idempotency_keys_ = config.find("idempotency-key-lifetime").has_value();
  });
  uri_ = net::endpoint_url("uri", settings_["uri"]);
  if (!endpoints_.empty()) return;
  endpoints_.emplace(kCommitTransaction);
  if (bool_property(settings_, "view-endpoints-supported", false)) {
    for (const Endpoint endpoint : {kListViews, kLoadView, kCreateView})
      endpoints_.emplace(endpoint);
  }
}

std::string Session::separator() const {
  const std::string given = first_property(settings_, {"namespace-separator"});
  return given.empty() ? "\x1f" : net::url_unescape(given);
}

bool Session::can_name(const Namespace& space) const {
  return std::ranges::none_of(
      space, [&](const std::string& level) { return level.contains(separator()); });
}

std::string Session::namespace_text(const Namespace& space) const {
  if (!can_name(space)) {
    fail(ErrorKind::Invalid, "in this REST catalog, a level of a namespace cannot hold {}",
         net::url_escape(separator()));
  }
  return join(space, separator());
}

std::string Session::url_of(const Call& call) const {
  std::string url = uri_;
  for (const std::string& part : split(call.endpoint.substr(call.endpoint.find('/') + 1), '/')) {
    std::string text = part;
    // A server gives it escaped already.
    if (part == "{prefix}") text = without_trailing_slashes(first_property(settings_, {"prefix"}));
    if (part == "{namespace}") text = net::url_escape(namespace_text(call.id.space));
    if (part == "{table}" || part == "{view}") text = net::url_escape(call.id.name);
    if (text.empty() && part == "{prefix}") continue;
    // Either would make it another path.
    if (text.empty() || text == "." || text == "..") {
      fail(ErrorKind::Invalid, "a REST catalog cannot have the name '{}'", text);
    }
    url += '/' + text;
  }
  return call.query.empty() ? url : url + '?' + net::form_text(call.query);
}

net::Response Session::send_once(net::Request request, const std::string& token) const {
  if (!token.empty()) request.headers["authorization"] = "Bearer " + token;
  if (aws_keys_) {
    if (auto own = request.headers.extract("authorization"))
      request.headers["original-authorization"] = own.mapped();
    const std::string region = first_property(settings_, {"rest.signing-region"});
    net::sign_for_aws(
        request, aws_keys_->get(), region.empty() ? net::aws_region(settings_, "rest.") : region,
        find_property(settings_, "rest.signing-name").value_or("execute-api"), runtime_.now_ms());
  }
  net::Response response = http_.send(request);
  // An error may quote it, and only the tokens among the settings are hidden later.
  if (!response.succeeded() && token.size() > 4)
    response.body = replace_all(response.body, token, "***");
  return response;
}

net::Response Session::send_authorised(const net::Request& request,
                                       const std::string& table_token) const {
  net::Response response;
  // A delivery that was refused had no effect, unlike one that got no reply.
  int unanswered = 0;
  const auto is_refused = [&](const std::string& token) {
    response = send_once(request, token);
    if (is_unauthorised(response) || response.status == 429) --response.deliveries;
    response.deliveries = unanswered += response.deliveries;
    return is_unauthorised(response);
  };
  try {
    if (!table_token.empty() && !is_refused(table_token)) return response;
    const std::string token = token_ ? token_->get() : "";
    if (is_refused(token) && token_ && token_->replace(token)) is_refused(token_->get());
  } catch (const Error& error) {
    if (unanswered == 0) throw;
    return {.failure = error.what(), .is_hopeless = true, .deliveries = unanswered};
  }
  return response;
}

net::Response Session::send(const Call& call) const {
  net::Request request{
      .method = std::string(call.endpoint.substr(0, call.endpoint.find(' '))),
      .url = call.url.empty() ? url_of(call) : call.url,
      .headers = {{"accept", "application/json"},
                  {"x-client-version", std::format("Serac {}", version())},
                  {"x-iceberg-access-delegation", "vended-credentials,remote-signing"}},
      .body = call.body};
  for (const auto& [name, value] : overlaid(properties_under(settings_, "header."), call.headers)) {
    request.headers[to_lower(name)] = value;
  }
  if (request.method == "POST") request.headers["content-type"] = "application/json";
  const bool changes = request.method != "GET" && !call.is_repeatable;
  const bool has_key = changes && takes_idempotency_keys_;
  if (has_key) request.headers["idempotency-key"] = new_idempotency_key(runtime_);
  request.is_sent_once = changes && !has_key && !call.lands_once;

  const int64_t retries = integer_property(settings_, "rest.client.max-retries", 5);
  const net::Response response = net::with_retries(runtime_, retries, [&] {
    net::Response reply;
    try {
      reply = send_authorised(request, call.token);
    } catch (const Error& error) {
      if (!changes) throw;
      // An earlier try may have been delivered.
      return net::Response{.failure = error.what(), .is_hopeless = true, .deliveries = 0};
    }
    const bool is_invited = reply.status == 503 && !reply.header("retry-after").empty();
    if (request.is_sent_once && reply.deliveries > 0 && !is_invited) reply.is_hopeless = true;
    return reply;
  });
  if (!changes || response.succeeded() || response.deliveries == 0) return response;
  // With a key, a server repeats its verdict. Without, the first delivery may be what it objects
  // to.
  const bool is_verdict = response.status >= 400 && response.status <= 422 &&
                          response.status != 408 && !is_unauthorised(response);
  if (is_verdict && (response.deliveries == 1 || (has_key && response.status != 403)))
    return response;
  fail(ErrorKind::CommitUnknown, "the REST catalog at {} may or may not have made the change: {}",
       net::split_url(uri_).host, complaint_in(response));
}

net::Response Session::require(const Call& call) const {
  net::Response response = send(call);
  if (!response.succeeded()) fail_with(response);
  return response;
}

std::string Session::complaint_in(const net::Response& response) const {
  const std::string message = error_in(response).first;
  return net::quotable(
      message.empty() ? response.summary() : std::format("{} ({})", message, response.summary()),
      settings_);
}

void Session::fail_with(const net::Response& response) const {
  const ErrorKind kind = kind_of(response);
  if (kind != ErrorKind::Io && !error_in(response).first.empty())
    fail(kind, "{}", complaint_in(response));
  fail(kind, "the REST catalog at {}: {}", net::split_url(uri_).host, complaint_in(response));
}

void read_reply(const net::Response& response, ErrorKind kind,
                const std::function<void(const Json&)>& read) {
  try {
    read(JsonDocument(response.body).root());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Unsupported && kind != ErrorKind::CommitUnknown) throw;
    fail(kind, "the REST catalog's reply cannot be used: {}", std::string_view(error.what()));
  }
}

void write_table_id(JsonWriter& out, const TableId& id) {
  out.begin_object().key("namespace").strings(id.space).key("name").string(id.name).end_object();
}

TableId table_id_from_json(const Json& json) {
  return {json["namespace"].as_strings(), std::string(json["name"].as_string())};
}

}  // namespace serac::rest
