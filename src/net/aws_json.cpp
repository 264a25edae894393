#include "net/aws_json.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "net/secrets.h"

namespace serac::net {
namespace {

struct Complaint {
  std::string type;
  std::string message;
};

Complaint complaint_of(const Response& response) {
  try {
    const JsonDocument document(response.body);
    const Json root = document.root();
    return {root.string_at("__type"), root.string_at("Message") + root.string_at("message")};
  } catch (const Error&) {
    return {std::string(response.header("x-amzn-errortype")), ""};
  }
}

/// Returns whether there are others. A failure to fetch them must not hide a delivery.
bool replace_keys(Renewed<AwsKeys>& source, AwsKeys& keys) try {
  if (!source.replace(keys)) return false;
  keys = source.get();
  return true;
} catch (const Error&) {
  return false;
}

std::string in_capitals(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return name;
}

}  // namespace

AwsJsonClient::AwsJsonClient(const Runtime& runtime, Properties settings, std::string service,
                             std::string target)
    : runtime_(runtime),
      settings_(std::move(settings)),
      service_(std::move(service)),
      target_(std::move(target)),
      region_(aws_region(settings_, service_ + '.')),
      endpoint_(aws_endpoint(settings_, service_ + '.', in_capitals(service_))),
      keys_(find_aws_keys(runtime, settings_, service_ + '.')),
      http_(aws_http_options(settings_, service_ + '.')) {
  if (endpoint_.empty()) endpoint_ = amazon_endpoint(service_, region_);
}

Response AwsJsonClient::send(std::string_view action, std::string_view body) const {
  // Fetched first, so that no failure to can hide a delivery.
  AwsKeys keys = keys_->get();
  const auto send_once = [&] {
    Request request{.method = "POST", .url = endpoint_ + '/', .body = body};
    request.headers = {{"content-type", "application/x-amz-json-1.1"},
                       {"x-amz-target", std::format("{}.{}", target_, action)}};
    sign_for_aws(request, keys, region_, service_, runtime_.now_ms());
    return http_.send(request);
  };
  return with_retries(runtime_, integer_property(settings_, service_ + ".max-retries", 8), [&] {
    Response response = send_once();
    if (response.status / 100 == 4 && aws_error_type(response).contains("ExpiredToken") &&
        replace_keys(*keys_, keys)) {
      const int earlier = response.deliveries - 1;
      response = send_once();
      response.deliveries += earlier;
    }
    if (response.status == 400 && aws_error_type(response).contains("Throttling")) {
      response.status = 429;
      --response.deliveries;
    }
    return response;
  });
}

std::string AwsJsonClient::describe(const Response& failure) const {
  const auto [type, message] = complaint_of(failure);
  return quotable(std::format("{} {}", type.empty() ? failure.summary() : type, message),
                  settings_);
}

std::string aws_error_type(const Response& failure) { return complaint_of(failure).type; }

}  // namespace serac::net
