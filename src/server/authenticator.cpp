#include "server/authenticator.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "net/digests.h"
#include "net/url.h"
#include "server/http/connection.h"

namespace serac::server {
namespace {

constexpr std::string_view kIssuedPrefix = "serac_";
constexpr int64_t kIssuedSeconds = 3600;
constexpr std::string_view kExchange = "urn:ietf:params:oauth:grant-type:token-exchange";

UserPtr with_every_right(std::string name, std::string token_hash) {
  return std::make_shared<const User>(std::move(name), std::move(token_hash),
                                      std::vector<Namespace>(), std::vector<Namespace>(1));
}

/// What follows the scheme in the Authorization header. Empty for another scheme.
std::string_view credentials_in(const Request& request, std::string_view scheme) {
  const std::string_view header = request.header("authorization");
  const size_t space = std::min(header.find(' '), header.size());
  return equals_ignoring_case(header.substr(0, space), scheme) ? trim(header.substr(space)) : "";
}

std::pair<std::string, std::string> name_and_password(const Request& request) {
  const std::string pair = from_base64(credentials_in(request, "Basic")).value_or("");
  const size_t colon = pair.find(':');
  if (colon == std::string::npos) return {"", pair};
  return {pair.substr(0, colon), pair.substr(colon + 1)};
}

/// Without tokens, only being on this machine gives access. A web page must not borrow that from a
/// browser, by posting a form or by pointing its own name at loopback.
void check_is_not_from_a_site(const Request& request) {
  std::string_view host = request.header("host");
  host =
      host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  if (!host.empty() && !is_loopback_name(host)) {
    refuse_as_forbidden("a server without tokens answers only to localhost and loopback addresses");
  }
  if (request.headers.contains("origin"))
    refuse_as_forbidden("a server without tokens takes no requests from web pages");
}

Reply oauth_reply(int status, JsonWriter& out) {
  return {.status = status,
          .body = shared_text(out.end_object().take()),
          .headers = Properties{{"Cache-Control", "no-store"}}};
}

Reply oauth_error(int status, std::string_view error, std::string_view description) {
  JsonWriter out;
  return oauth_reply(
      status,
      out.begin_object().key("error").string(error).key("error_description").string(description));
}

}  // namespace

Authenticator::Authenticator(const ServerOptions& options, const Runtime& runtime, EventLog& log)
    : runtime_(runtime),
      log_(log),
      file_(options.tokens_file),
      own_(options.token.empty() ? nullptr
                                 : with_every_right("serac", net::sha256(options.token))) {
  if (!std::ranges::all_of(options.token, [](char c) { return c > ' ' && c < 0x7F; })) {
    fail(ErrorKind::Invalid,
         "the server's token must be printable ASCII without spaces, to fit in a header");
  }
  load();
}

void Authenticator::share_key(Database& database) {
  if (is_open()) return;
  std::string fresh;
  for (int i = 0; i < 4; ++i) fresh += std::format("{:016x}", runtime_.random());
  database.write([&](SqlConnection& sql) {
    sql.create_table("serac_server_keys",
                     "(purpose VARCHAR(32) PRIMARY KEY, secret VARCHAR(64) NOT NULL)");
    sql.execute("INSERT INTO serac_server_keys VALUES ('tokens', ?1) ON CONFLICT DO NOTHING",
                {fresh});
    key_ =
        sql.query("SELECT secret FROM serac_server_keys WHERE purpose = 'tokens'").at(0)["secret"];
  });
}

void Authenticator::refresh() {
  std::error_code missing;
  if (file_.empty() || std::filesystem::last_write_time(file_, missing) == file_time_) return;
  try {
    load();
    log_.event("tokens-loaded", {{"file", file_}});
  } catch (const Error& error) {
    log_.event("error",
               {{"message", std::format("{}; the earlier tokens still hold", error.what())}});
  }
}

UserPtr Authenticator::authenticate(const Request& request, bool takes_password) const {
  static const UserPtr anyone = with_every_right("", "");
  if (is_open()) {
    check_is_not_from_a_site(request);
    return anyone;
  }
  const std::string_view token = credentials_in(request, "Bearer");
  if (UserPtr user = token.empty() && takes_password
                         ? with_secret(name_and_password(request).second)
                         : with_token(token))
    return user;
  throw Refusal(401, "NotAuthorizedException",
                token.empty()
                    ? "this catalog needs a token: give the client the setting token or credential"
                    : "the token is unknown, or has expired");
}

Reply Authenticator::issue_token(const Request& request, UserPtr& user) const {
  if (is_open())
    return oauth_error(400, "unauthorized_client",
                       "this server has no tokens, and needs no credential");
  // Anyone can come this far.

  if (parse_integer(request.header("content-length")).value_or(INT64_MAX) >
      int64_t{kSmallBodyBytes}) {
    return oauth_error(400, "invalid_request",
                       "the form must have a Content-Length of at most 16 KiB");
  }
  Properties form = net::parse_form(request.read_body());
  const bool is_exchange = form["grant_type"] == kExchange;
  if (!is_exchange && form["grant_type"] != "client_credentials") {
    return oauth_error(400, "unsupported_grant_type",
                       "grant_type must be client_credentials or a token exchange");
  }
  // Java renews a token by exchanging it, and adds its credential once the token has expired.
  if (is_exchange) user = with_token(form["subject_token"]);
  if (!user) user = client_of(request, form);
  if (!user) return oauth_error(401, "invalid_client", "the client's id or secret is wrong");
  JsonWriter out;
  out.begin_object()
      .key("access_token")
      .string(issued_token(*user, runtime_.now_ms() + kIssuedSeconds * 1000));
  out.key("token_type").string("bearer").key("expires_in").number(kIssuedSeconds);
  return oauth_reply(
      200, out.key("issued_token_type").string("urn:ietf:params:oauth:token-type:access_token"));
}

void Authenticator::load() {
  Users users;
  if (own_) users.push_back(own_);
  if (!file_.empty()) {
    std::error_code missing;
    file_time_ = std::filesystem::last_write_time(file_, missing);
    for (User& user : read_tokens_file(file_))
      users.push_back(std::make_shared<const User>(std::move(user)));
  }
  const std::lock_guard lock(mutex_);
  users_ = std::make_shared<const Users>(std::move(users));
}

std::shared_ptr<const Authenticator::Users> Authenticator::users() const {
  const std::lock_guard lock(mutex_);
  return users_;
}

UserPtr Authenticator::with_secret(std::string_view secret) const {
  const std::string hash = net::sha256(secret);
  for (const auto all = users(); const UserPtr& user : *all) {
    if (net::secrets_equal(user->token_hash, hash)) return user;
  }
  return nullptr;
}

UserPtr Authenticator::with_token(std::string_view token) const {
  if (const std::vector<std::string> parts = split(token, '_');
      parts.size() == 4 && token.starts_with(kIssuedPrefix)) {
    const std::optional<std::string> name = from_hex(parts[1]);
    const int64_t expires_ms = parse_integer(parts[2]).value_or(0);
    for (const auto all = users(); const UserPtr& user : *all) {
      if (user->name == name && expires_ms > runtime_.now_ms() &&
          net::secrets_equal(token, issued_token(*user, expires_ms)))
        return user;
    }
  }
  return with_secret(token);
}

UserPtr Authenticator::client_of(const Request& request, Properties& form) const {
  auto [id, secret] = form.contains("client_secret")
                          ? std::pair(form["client_id"], form["client_secret"])
                          : name_and_password(request);
  UserPtr user = with_secret(secret);
  // OAuth2 has both form-encoded inside the header, which not all clients do.
  if (!user) user = with_secret(net::url_unescape(secret, true));
  return user && (id.empty() || id == user->name || net::url_unescape(id, true) == user->name)
             ? user
             : nullptr;
}

/// The signature covers the secret's hash, so that changing a secret ends what it was traded for.
std::string Authenticator::issued_token(const User& user, int64_t expires_ms) const {
  const std::string claims = std::format("{}{}_{}_", kIssuedPrefix, to_hex(user.name), expires_ms);
  return claims + to_hex(net::hmac_sha256(key_, claims + user.token_hash));
}

}  // namespace serac::server
