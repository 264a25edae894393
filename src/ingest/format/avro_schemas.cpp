#include "ingest/format/avro_schemas.h"

#include <format>

#include "base/bytes.h"
#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/secrets.h"
#include "net/url.h"
#include "storage/file_io.h"

namespace serac::ingestion {
namespace {

constexpr int64_t kRegistryRetries = 6;
constexpr int kNoSuchSchema = 40403;

bool says_no_such_schema(const net::Response& reply) {
  try {
    return JsonDocument(reply.body).root()["error_code"].as_int() == kNoSuchSchema;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

ShapePtr shape_of_avro_schema(std::string_view json) {
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
  try {
    return std::make_shared<const Shape>(avro::parse_schema(json));
  } catch (const Error& error) {
    fail(ErrorKind::Invalid, "the Avro schema cannot be used: {}", std::string_view(error.what()));
  }
}

AvroSchemas::AvroSchemas(const IngestOptions& options, const Runtime& runtime) : runtime_(runtime) {
  if (!options.schema_file.empty()) {
    given_ = shape_of_avro_schema(local_file_io()->read_file(options.schema_file));
  }
  if (options.registry.empty()) return;
  std::string url = options.registry;
  std::string credentials = environment_variable("SERAC_REGISTRY_CREDENTIALS");
  const std::string_view host = net::split_url(options.registry).host;
  if (const size_t at = host.rfind('@'); at != std::string_view::npos) {
    credentials = net::url_unescape(host.substr(0, at));
    url.erase(host.data() - options.registry.data(), at + 1);
  }
  registry_ = net::endpoint_url("--registry", url);
  if (!credentials.empty()) headers_["authorization"] = "Basic " + to_base64(credentials);
}

ShapePtr AvroSchemas::shape_of(std::string_view& message) {
  if (!has_registry()) return given_;
  if (message.size() < 5 || message[0] != '\0') {
    fail(ErrorKind::Invalid, "the message does not start with a zero and a schema's id");
  }
  const auto id = load_big_endian<int32_t>(&message[1]);
  message.remove_prefix(5);
  const std::lock_guard lock(mutex_);
  const auto known = by_id_.find(id);
  if (known != by_id_.end()) return known->second;
  if (failures_.contains(id)) throw Error(ErrorKind::Invalid, failures_[id]);
  try {
    return by_id_.emplace(id, shape_of_avro_schema(fetch(id))).first->second;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Invalid) failures_[id] = error.what();
    throw;
  }
}

void AvroSchemas::forget_failures() {
  const std::lock_guard lock(mutex_);
  failures_.clear();
}

std::string AvroSchemas::fetch(int32_t id) const {
  const net::Request request{.url = std::format("{}/schemas/ids/{}", registry_, id),
                             .headers = headers_};
  const net::Response reply =
      net::with_retries(runtime_, kRegistryRetries, [&] { return http_.send(request); });
  if (reply.status == 404 && says_no_such_schema(reply)) {
    fail(ErrorKind::Invalid, "the registry has no schema {}", id);
  }
  if (!reply.succeeded()) {
    fail(ErrorKind::Io, "cannot get schema {} from the registry at {}: {} {}", id, registry_,
         reply.summary(), net::quotable(reply.body, headers_));
  }
  std::string kind;
  std::string schema;
  try {
    const JsonDocument document(reply.body);
    kind = document.root().string_at("schemaType");
    schema = document.root()["schema"].as_string();
  } catch (const Error& error) {
    fail(ErrorKind::Io, "{} does not answer as a schema registry does: {}", registry_,
         std::string_view(error.what()));
  }
  if (!kind.empty() && kind != "AVRO")
    fail(ErrorKind::Invalid, "schema {} is {}, not Avro", id, kind);
  return schema;
}

}  // namespace serac::ingestion
