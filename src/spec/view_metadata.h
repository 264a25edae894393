#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "serac/properties.h"
#include "serac/schema.h"

namespace serac {

struct ViewSql {
  std::string dialect;
  std::string text;

  bool operator==(const ViewSql&) const = default;
};

struct ViewVersion {
  int32_t id = 0;
  int32_t schema_id = 0;
  int64_t timestamp_ms = 0;
  Properties summary{};
  /// Representations that are not SQL are left out.
  std::vector<ViewSql> sql{};
  std::optional<std::string> default_catalog{};
  std::vector<std::string> default_namespace{};
  /// As it was read, with all that Serac does not know. Empty for a new one. The ids above win.
  std::string json{};
};

struct ViewLogEntry {
  int64_t timestamp_ms = 0;
  int32_t version_id = 0;
};

struct ViewMetadata {
  std::string uuid;
  std::string location;
  int32_t current_version_id = 0;
  std::vector<Schema> schemas{};
  std::vector<ViewVersion> versions{};
  std::vector<ViewLogEntry> version_log{};
  Properties properties{};

  /// Of the current version. Both throw if it is missing.
  const ViewVersion& version() const;
  const Schema& schema() const;
};

ViewMetadata view_metadata_from_json(std::string_view text);
ViewMetadata view_metadata_from_json(const Json& json);
std::string view_metadata_to_json(const ViewMetadata& view);
ViewVersion view_version_from_json(const Json& json);
void write_view_version(JsonWriter& out, const ViewVersion& version);

bool has_dialect(const ViewVersion& version, std::string_view dialect);
/// Throws if `next` lacks a dialect of the current version, unless the view allows that.
void check_keeps_dialects(std::string_view name, const ViewMetadata& view, const ViewVersion& next);

/// Each returns the id that it assigns, or that of an equal one that the view has.
int32_t add_view_schema(ViewMetadata& view, Schema schema);
int32_t add_view_version(ViewMetadata& view, ViewVersion version);
/// Logs the change, if it is one, and forgets the versions beyond version.history.num-entries.
void make_version_current(ViewMetadata& view, int32_t id, int64_t timestamp_ms);

/// All three in one.
void set_current_version(ViewMetadata& view, ViewVersion version, Schema schema);

}  // namespace serac
