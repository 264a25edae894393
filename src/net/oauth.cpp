#include "net/oauth.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "net/secrets.h"
#include "net/url.h"

namespace serac::net {
namespace {

/// Some servers send numbers as text.
int64_t seconds_as_ms(const Json& seconds) {
  constexpr double kMostSeconds = 1e12;
  const double value =
      seconds.is_string() ? parse_double(seconds.as_string()).value_or(0) : seconds.as_double();
  return value > 0 ? static_cast<int64_t>(std::min(value, kMostSeconds) * 1000) : 0;
}

std::string oauth_complaint(const Response& response) {
  try {
    const JsonDocument document(response.body);
    const Json root = document.root();
    return std::format("{} {} {}", response.summary(), root.string_at("error"),
                       root.string_at("error_description"));
  } catch (const Error&) {
    return response.summary();
  }
}

}  // namespace

Lease<std::string> request_token(const Runtime& runtime, const HttpClient& http, Request request,
                                 const Properties& secrets) {
  constexpr int64_t kRetries = 3;
  if (!request.body.empty()) {
    request.method = "POST";
    request.headers["content-type"] = "application/x-www-form-urlencoded";
  }
  const int64_t asked_ms = runtime.now_ms();
  const Response response = with_retries(runtime, kRetries, [&] { return http.send(request); });
  const std::string_view host = split_url(request.url).host;
  if (!response.succeeded()) {
    fail(ErrorKind::Io, "cannot get a token from {}: {}", host,
         quotable(oauth_complaint(response), secrets));
  }
  try {
    const JsonDocument document(response.body);
    std::string token(document.root()["access_token"].as_string());
    const auto lifetime = document.root().find("expires_in");
    const int64_t expires_ms =
        lifetime ? asked_ms + seconds_as_ms(*lifetime) : token_expiry_ms(token);
    return {std::move(token), expires_ms};
  } catch (const Error&) {
    fail(ErrorKind::Io, "cannot get a token from {}: its reply is not OAuth2's", host);
  }
}

int64_t token_expiry_ms(std::string_view token) {
  const std::vector<std::string> parts = split(token, '.');
  try {
    if (parts.size() != 3) return kNeverExpires;
    return seconds_as_ms(JsonDocument(from_base64(parts[1]).value_or("")).root()["exp"]);
  } catch (const Error&) {
    return kNeverExpires;
  }
}

}  // namespace serac::net
