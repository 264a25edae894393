#include "spec/view_metadata.h"

#include <algorithm>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "spec/schema_json.h"

namespace serac {
namespace {

/// The id of the item that `is_same` accepts. If there is none, `item` is added under a new one.
template <typename Item, typename IsSame>
int32_t find_or_add(std::vector<Item>& items, Item item, int32_t first_id, IsSame is_same) {
  item.id = first_id;
  for (const Item& other : items) {
    if (is_same(other, item)) return other.id;
    item.id = std::max(item.id, other.id + 1);
  }
  return items.emplace_back(std::move(item)).id;
}

/// The log keeps no entry from before a gap, which would misstate when a version was current.
void forget_old_versions(ViewMetadata& view) {
  const int64_t keep = integer_property(view.properties, "version.history.num-entries", 10, 1);
  std::ranges::sort(view.versions, {}, &ViewVersion::id);
  for (auto oldest = view.versions.begin(); std::ssize(view.versions) > keep;) {
    oldest = oldest->id == view.current_version_id ? oldest + 1 : view.versions.erase(oldest);
  }
  const auto last_gap = std::ranges::find_last_if(view.version_log, [&](const ViewLogEntry& entry) {
    return !std::ranges::contains(view.versions, entry.version_id, &ViewVersion::id);
  });
  if (!last_gap.empty()) view.version_log.erase(view.version_log.begin(), last_gap.begin() + 1);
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

ViewVersion view_version_from_json(const Json& json) {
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
  version.json = json.text();
  return version;
}

void write_view_version(JsonWriter& out, const ViewVersion& version) {
  out.begin_object()
      .key("version-id")
      .number(version.id)
      .key("schema-id")
      .number(version.schema_id);
  if (!version.json.empty()) {
    const JsonDocument document(version.json);
    for (const auto& [key, value] : document.root().members()) {
      if (key != "version-id" && key != "schema-id") out.key(key).raw(value.text());
    }
    out.end_object();
    return;
  }
  out.key("timestamp-ms").number(version.timestamp_ms);
  out.key("summary").properties(version.summary);
  if (version.default_catalog) out.key("default-catalog").string(*version.default_catalog);
  out.key("default-namespace").begin_array();
  for (const std::string& level : version.default_namespace) out.string(level);
  out.end_array().key("representations").begin_array();
  for (const ViewSql& sql : version.sql) {
    out.begin_object().key("type").string("sql").key("sql").string(sql.text);
    out.key("dialect").string(sql.dialect).end_object();
  }
  out.end_array().end_object();
}

ViewMetadata view_metadata_from_json(std::string_view text) {
  return view_metadata_from_json(JsonDocument(text).root());
}

ViewMetadata view_metadata_from_json(const Json& json) {
  if (const int32_t version = json["format-version"].as_int(); version != 1) {
    fail(ErrorKind::Unsupported, "view format version {} is not supported", version);
  }
  ViewMetadata view{.uuid = std::string(json["view-uuid"].as_string()),
                    .location = std::string(json["location"].as_string()),
                    .current_version_id = json["current-version-id"].as_int()};
  for (const Json& schema : json["schemas"].items())
    view.schemas.push_back(schema_from_json(schema));
  for (const Json& version : json["versions"].items())
    view.versions.push_back(view_version_from_json(version));
  for (const Json& entry : json["version-log"].items()) {
    view.version_log.emplace_back(entry["timestamp-ms"].as_long(), entry["version-id"].as_int());
  }
  if (const auto properties = json.find("properties"))
    view.properties = properties->as_properties();
  view.schema();
  return view;
}

std::string view_metadata_to_json(const ViewMetadata& view) {
  JsonWriter out;
  out.begin_object().key("view-uuid").string(view.uuid).key("format-version").number(1);
  out.key("location").string(view.location).key("properties").properties(view.properties);
  out.key("schemas").begin_array();
  for (const Schema& schema : view.schemas) write_schema(out, schema);
  out.end_array().key("current-version-id").number(view.current_version_id);
  out.key("versions").begin_array();
  for (const ViewVersion& version : view.versions) write_view_version(out, version);
  out.end_array().key("version-log").begin_array();
  for (const ViewLogEntry& entry : view.version_log) {
    out.begin_object().key("timestamp-ms").number(entry.timestamp_ms);
    out.key("version-id").number(entry.version_id).end_object();
  }
  return out.end_array().end_object().take();
}

bool has_dialect(const ViewVersion& version, std::string_view dialect) {
  return std::ranges::any_of(
      version.sql, [&](const ViewSql& sql) { return equals_ignoring_case(sql.dialect, dialect); });
}

void check_keeps_dialects(std::string_view name, const ViewMetadata& view,
                          const ViewVersion& next) {
  constexpr std::string_view kKey = "replace.drop-dialect.allowed";
  for (const ViewSql& sql : view.version().sql) {
    if (has_dialect(next, sql.dialect) || bool_property(view.properties, kKey, false)) continue;
    fail(ErrorKind::Invalid,
         "the view {} would lose its query in the dialect {}, which other engines may need; set "
         "its property {} to true to allow that",
         name, sql.dialect, kKey);
  }
}

int32_t add_view_schema(ViewMetadata& view, Schema schema) {
  return find_or_add(view.schemas, std::move(schema), 0,
                     [](auto& a, auto& b) { return a.fields == b.fields; });
}

int32_t add_view_version(ViewMetadata& view, ViewVersion version) {
  return find_or_add(view.versions, std::move(version), 1, [](auto& a, auto& b) {
    return a.schema_id == b.schema_id && a.sql == b.sql && a.summary == b.summary &&
           a.default_catalog == b.default_catalog && a.default_namespace == b.default_namespace;
  });
}

void make_version_current(ViewMetadata& view, int32_t id, int64_t timestamp_ms) {
  if (view.version_log.empty() || id != view.current_version_id) {
    view.version_log.push_back({timestamp_ms, id});
  }
  view.current_version_id = id;
  view.schema();
  forget_old_versions(view);
}

void set_current_version(ViewMetadata& view, ViewVersion version, Schema schema) {
  const int64_t timestamp_ms = version.timestamp_ms;
  version.schema_id = add_view_schema(view, std::move(schema));
  make_version_current(view, add_view_version(view, std::move(version)), timestamp_ms);
}

}  // namespace serac
