#include <algorithm>
#include <chrono>
#include <format>
#include <vector>

#include "base/text.h"
#include "net/aws.h"
#include "net/digests.h"
#include "net/url.h"

namespace serac::net {
namespace {

std::string canonical_query(std::string_view query) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const auto& [key, value] : parse_form(query)) {
    pairs.emplace_back(url_escape(key), url_escape(value));
  }
  std::ranges::sort(pairs);
  std::string text;
  for (const auto& [key, value] : pairs) {
    text += std::format("{}{}={}", text.empty() ? "" : "&", key, value);
  }
  return text;
}

std::string canonical_value(std::string_view value) {
  std::string text(trim(value));
  const auto are_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  text.erase(std::ranges::unique(text, are_spaces).begin(), text.end());
  return text;
}

}  // namespace

void sign_for_aws(Request& request, const AwsKeys& keys, std::string_view region,
                  std::string_view service, int64_t now_ms) {
  if (keys.id.empty()) return;
  const Url url = split_url(request.url);
  const std::string time = std::format(
      "{:%Y%m%dT%H%M%SZ}", std::chrono::sys_seconds(std::chrono::seconds(now_ms / 1000)));
  const std::string body_hash = to_hex(sha256(request.body));
  Properties& headers = request.headers;
  headers.erase("authorization");
  headers["host"] = url.host;
  headers["x-amz-date"] = time;
  headers["x-amz-content-sha256"] = body_hash;
  if (!keys.session_token.empty()) headers["x-amz-security-token"] = keys.session_token;

  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    lines += std::format("{}:{}\n", name, canonical_value(value));
    names += (names.empty() ? "" : ";") + name;
  }
  // Every service but S3 has the path escaped a second time.
  const std::string path = url.path.empty()  ? "/"
                           : service == "s3" ? std::string(url.path)
                                             : url_escape_path(url.path);
  const std::string canonical = std::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, path,
                                            canonical_query(url.query), lines, names, body_hash);
  const std::string scope =
      std::format("{}/{}/{}/aws4_request", time.substr(0, 8), region, service);
  std::string key = "AWS4" + keys.secret;
  for (const std::string& part : split(scope, '/')) key = hmac_sha256(key, part);
  const std::string signature = hmac_sha256(
      key, std::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, to_hex(sha256(canonical))));
  headers["authorization"] =
      std::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", keys.id,
                  scope, names, to_hex(signature));
}

}  // namespace serac::net
