#include "catalog/metastore/glue_client.h"

#include "base/error.h"
#include "base/properties.h"

namespace serac::glue {
namespace {

ErrorKind kind_of(const net::Response& response) {
  const std::string type = net::aws_error_type(response);
  if (type.contains("EntityNotFound")) return ErrorKind::NotFound;
  if (type.contains("AlreadyExists")) return ErrorKind::AlreadyExists;
  if (type.contains("ConcurrentModification")) return ErrorKind::Conflict;
  return type.contains("InvalidInput") || type.contains("Validation") ? ErrorKind::Invalid
                                                                      : ErrorKind::Io;
}

}  // namespace

Client::Client(const Properties& settings, std::shared_ptr<Runtime> runtime)
    : runtime_(std::move(runtime)),
      catalog_id_(find_property(settings, "glue.id")),
      aws_(*runtime_, settings, "glue", "AWSGlue") {}

net::Response Client::send(std::string_view action, const Members& members) const {
  JsonWriter out;
  members(out.begin_object());
  if (catalog_id_) out.key("CatalogId").string(*catalog_id_);
  return aws_.send(action, out.end_object().take());
}

void Client::fail_with(const net::Response& response) const {
  fail(kind_of(response), "Glue: {}", aws_.describe(response));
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
                          !net::aws_error_type(response).contains("Timeout");
  try {
    fail_with(response);
  } catch (const Error& error) {
    if (response.deliveries <= (is_refusal ? 1 : 0)) throw;
    fail(ErrorKind::CommitUnknown, "{}; the change may or may not have been made",
         std::string_view(error.what()));
  }
}

}  // namespace serac::glue
