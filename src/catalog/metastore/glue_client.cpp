#include "catalog/metastore/glue_client.h"

#include "base/error.h"
#include "base/properties.h"
#include "net/secrets.h"

namespace serac::glue {
namespace {

struct Complaint {
  std::string type;
  std::string message;
};

Complaint complaint_of(const net::Response& response) {
  try {
    const JsonDocument document(response.body);
    const Json root = document.root();
    return {root.string_at("__type"), root.string_at("Message") + root.string_at("message")};
  } catch (const Error&) {
    return {std::string(response.header("x-amzn-errortype")), ""};
  }
}

ErrorKind kind_of(const net::Response& response) {
  const std::string type = complaint_of(response).type;
  if (type.contains("EntityNotFound")) return ErrorKind::NotFound;
  if (type.contains("AlreadyExists")) return ErrorKind::AlreadyExists;
  if (type.contains("ConcurrentModification")) return ErrorKind::Conflict;
  return type.contains("InvalidInput") || type.contains("Validation") ? ErrorKind::Invalid
                                                                      : ErrorKind::Io;
}

/// Returns whether there are others. A failure to fetch them must not hide a delivery.
bool replace_keys(net::Renewed<net::AwsKeys>& source, net::AwsKeys& keys) try {
  if (!source.replace(keys)) return false;
  keys = source.get();
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

Client::Client(const Properties& settings, std::shared_ptr<Runtime> runtime)
    : runtime_(std::move(runtime)),
      settings_(settings),
      region_(net::aws_region(settings, "glue.")),
      endpoint_(net::aws_endpoint(settings, "glue.", "GLUE")),
      keys_(net::find_aws_keys(*runtime_, settings, "glue.")),
      http_(net::aws_http_options(settings, "glue.")) {
  if (endpoint_.empty()) endpoint_ = net::amazon_endpoint("glue", region_);
}

net::Response Client::send(std::string_view action, const Members& members) const {
  JsonWriter out;
  members(out.begin_object());
  if (const auto id = find_property(settings_, "glue.id")) out.key("CatalogId").string(*id);
  const std::string body = out.end_object().take();
  // Fetched first, so that no failure to can hide a delivery.
  net::AwsKeys keys = keys_->get();
  const auto send_once = [&] {
    net::Request request{.method = "POST", .url = endpoint_ + '/', .body = body};
    request.headers = {{"content-type", "application/x-amz-json-1.1"},
                       {"x-amz-target", std::format("AWSGlue.{}", action)}};
    net::sign_for_aws(request, keys, region_, "glue", runtime_->now_ms());
    return http_.send(request);
  };
  return net::with_retries(*runtime_, integer_property(settings_, "glue.max-retries", 8), [&] {
    net::Response response = send_once();
    if (response.status / 100 == 4 && complaint_of(response).type.contains("ExpiredToken") &&
        replace_keys(*keys_, keys)) {
      const int earlier = response.deliveries - 1;
      response = send_once();
      response.deliveries += earlier;
    }
    if (response.status == 400 && complaint_of(response).type.contains("Throttling")) {
      response.status = 429;
      --response.deliveries;
    }
    return response;
  });
}

void Client::fail_with(const net::Response& response) const {
  const auto [type, message] = complaint_of(response);
  fail(kind_of(response), "Glue: {}",
       net::quotable(std::format("{} {}", type.empty() ? response.summary() : type, message),
                     settings_));
}

std::unique_ptr<JsonDocument> Client::find(std::string_view action, const Members& members) const {
  const net::Response response = send(action, members);
  if (response.succeeded()) return std::make_unique<JsonDocument>(response.body);
  if (kind_of(response) != ErrorKind::NotFound) fail_with(response);
  return nullptr;
}

void Client::for_each(std::string_view action, const Members& members, std::string_view list,
                      const Visit& visit) const {
  std::string token;
  do {
    const net::Response response = send(action, [&](JsonWriter& out) {
      members(out);
      if (!token.empty()) out.key("NextToken").string(token);
    });
    if (!response.succeeded()) fail_with(response);
    const JsonDocument page(response.body);
    for (const Json& item : page.root().items_at(list)) visit(item);
    token = page.root().string_at("NextToken");
  } while (!token.empty());
}

void Client::change(std::string_view action, const Members& members) const {
  const net::Response response = send(action, members);
  if (response.succeeded()) return;
  const bool is_refusal = response.status >= 400 && response.status < 500 &&
                          response.status != 429 &&
                          !complaint_of(response).type.contains("Timeout");
  try {
    fail_with(response);
  } catch (const Error& error) {
    if (response.deliveries <= (is_refusal ? 1 : 0)) throw;
    fail(ErrorKind::CommitUnknown, "{}; the change may or may not have been made",
         std::string_view(error.what()));
  }
}

}  // namespace serac::glue
