#include "storage/remote/google_credentials.h"

#include <filesystem>

#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/digests.h"
#include "net/oauth.h"
#include "net/url.h"
#include "storage/file_io.h"

namespace serac::remote {
namespace {

constexpr const char* kGoogleTokenUrl = "https://oauth2.googleapis.com/token";

std::string base64_for_urls(std::string_view bytes) {
  return replace_all(replace_all(replace_all(to_base64(bytes), "+", "-"), "/", "_"), "=", "");
}

std::string signed_assertion(const Json& account, const std::string& audience, int64_t now_ms) {
  JsonWriter claims;
  claims.begin_object().key("iss").string(account["client_email"].as_string());
  claims.key("scope").string("https://www.googleapis.com/auth/devstorage.read_write");
  claims.key("aud").string(audience).key("iat").number(now_ms / 1000);
  claims.key("exp").number(now_ms / 1000 + 3600).end_object();
  const std::string text =
      base64_for_urls(R"({"alg":"RS256","typ":"JWT"})") + '.' + base64_for_urls(claims.take());
  return text + '.' + base64_for_urls(net::rsa_sha256(account["private_key"].as_string(), text));
}

net::Lease<std::string> token_from_file(const Runtime& runtime, const net::HttpClient& http,
                                        const std::string& path) try {
  const JsonDocument document(local_file_io()->read_file(path));
  const Json account = document.root();
  const std::string type = account.string_at("type");
  std::string url = account.string_at("token_uri");
  if (url.empty()) url = kGoogleTokenUrl;
  Properties form;
  if (type == "service_account") {
    form = {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
            {"assertion", signed_assertion(account, url, runtime.now_ms())}};
  } else if (type == "authorized_user") {
    form["grant_type"] = "refresh_token";
    for (const char* key : {"client_id", "client_secret", "refresh_token"}) {
      form[key] = account[key].as_string();
    }
  } else {
    fail(ErrorKind::Unsupported,
         "their type is '{}', and Serac knows service_account and authorized_user; set "
         "gcs.oauth2.token instead",
         type);
  }
  return net::request_token(runtime, http, {.url = url, .body = net::form_text(form)}, form);
} catch (...) {
  rethrow_in("Google's credentials", path, ErrorKind::Invalid);
}

}  // namespace

net::Lease<std::string> google_default_token(const Runtime& runtime, const net::HttpClient& http) {
  const std::string named = environment_variable("GOOGLE_APPLICATION_CREDENTIALS");
  if (!named.empty()) return token_from_file(runtime, http, named);
  std::string folder = environment_variable("CLOUDSDK_CONFIG");
  if (folder.empty()) folder = environment_variable("HOME") + "/.config/gcloud";
  const std::string users = folder + "/application_default_credentials.json";
  if (std::error_code missing; std::filesystem::exists(users, missing)) {
    return token_from_file(runtime, http, users);
  }
  const std::string host = environment_variable("GCE_METADATA_HOST");
  net::Request request{
      .url = std::format("http://{}/computeMetadata/v1/instance/service-accounts/default/token",
                         host.empty() ? "metadata.google.internal" : host)};
  request.headers["metadata-flavor"] = "Google";
  try {
    // A proxy would see the token, or answer with that of its own machine.
    return net::request_token(runtime, net::HttpClient({.is_direct = true}), request, {});
  } catch (const Error& error) {
    fail(ErrorKind::Invalid,
         "there are no Google credentials: set gcs.oauth2.token or GOOGLE_APPLICATION_CREDENTIALS, "
         "or for a public bucket gcs.no-auth=true ({})",
         std::string_view(error.what()));
  }
}

}  // namespace serac::remote
