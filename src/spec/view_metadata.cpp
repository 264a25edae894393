#include "spec/view_metadata.h"

#include <algorithm>

#include "base/error.h"
#include "spec/schema_json.h"

namespace serac {
namespace {

ViewVersion version_from_json(const Json& json) {
  ViewVersion version{.id = json["version-id"].as_int(),
                      .schema_id = json["schema-id"].as_int(),
                      .timestamp_ms = json["timestamp-ms"].as_long(),
                      .summary = json["summary"].as_properties()};
  for (const Json& item : json["representations"].items()) {
    if (item["type"].as_string() != "sql") continue;
    version.sql.emplace_back(std::string(item["dialect"].as_string()),
                             std::string(item["sql"].as_string()));
  }
  if (const auto catalog = json.find("default-catalog"))
    version.default_catalog = catalog->as_string();
  for (const Json& level : json["default-namespace"].items()) {
    version.default_namespace.emplace_back(level.as_string());
  }
  return version;
}

}  // namespace

const ViewVersion& ViewMetadata::version() const {
  const auto found = std::ranges::find(versions, current_version_id, &ViewVersion::id);
  if (found == versions.end())
    fail(ErrorKind::Invalid, "the view has no version {}", current_version_id);
  return *found;
}

const Schema& ViewMetadata::schema() const {
  const int32_t id = version().schema_id;
  const auto found = std::ranges::find(schemas, id, &Schema::id);
  if (found == schemas.end()) fail(ErrorKind::Invalid, "the view has no schema with id {}", id);
  return *found;
}

ViewMetadata view_metadata_from_json(std::string_view text) {
  const JsonDocument document(text);
  const Json json = document.root();
  if (const int32_t version = json["format-version"].as_int(); version != 1) {
    fail(ErrorKind::Unsupported, "view format version {} is not supported", version);
  }
  ViewMetadata view{.uuid = std::string(json["view-uuid"].as_string()),
                    .location = std::string(json["location"].as_string()),
                    .current_version_id = json["current-version-id"].as_int()};
  for (const Json& schema : json["schemas"].items())
    view.schemas.push_back(schema_from_json(schema));
  for (const Json& version : json["versions"].items())
    view.versions.push_back(version_from_json(version));
  for (const Json& entry : json["version-log"].items()) {
    view.version_log.emplace_back(entry["timestamp-ms"].as_long(), entry["version-id"].as_int());
  }
  if (const auto properties = json.find("properties"))
    view.properties = properties->as_properties();
  view.schema();
  return view;
}

}  // namespace serac
