#include <algorithm>
#include <charconv>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "spec/metadata_json.h"
#include "spec/schema_json.h"

namespace serac {
namespace {

/// The members of table metadata. It remembers which were asked for, so that the rest are kept.
class Members {
 public:
  explicit Members(const Json& json) : json_(json), version_(json["format-version"].as_int()) {
    if (version_ < 1 || version_ > kLatestFormatVersion) {
      fail(ErrorKind::Unsupported,
           "format version {} is not supported; Serac reads versions 1 to {}", version_,
           kLatestFormatVersion);
    }
  }

  int version() const { return version_; }

  std::optional<Json> optional(std::string_view key) {
    used_.insert(key);
    return json_.find(key);
  }

  /// Throws if it is missing from a table of that version or a later one.
  std::optional<Json> required_since(int version, std::string_view key) {
    const auto member = optional(key);
    return version_ >= version ? json_[key] : member;
  }

  Json required(std::string_view key) { return *required_since(1, key); }

  std::vector<Json> list(std::string_view key) {
    const auto member = optional(key);
    return member ? member->items() : std::vector<Json>();
  }

  Properties unused() const {
    Properties rest;
    for (const auto& [key, value] : json_.members()) {
      if (!used_.contains(key) && !value.is_null()) rest.emplace(key, value.text());
    }
    return rest;
  }

 private:
  Json json_;
  int version_;
  // The last two are version 1's copies of the current schema and spec.
  std::set<std::string_view> used_ = {"format-version", "schema", "partition-spec"};
};

std::optional<int32_t> optional_int(const Json& json, std::string_view key) {
  return json.find(key).transform(&Json::as_int);
}

/// Whether a member is `yes` rather than `no`. Java takes both in any letter case.
bool is_choice(const Json& json, std::string_view key, std::string_view yes, std::string_view no) {
  const std::string value = to_lower(json[key].as_string());
  if (value != yes && value != no) {
    fail(ErrorKind::Invalid, "'{}' must be {} or {}, not '{}'", key, yes, no,
         first_code_points(value, 40));
  }
  return value == yes;
}

/// For partition and sort fields.
void read_source(const Json& json, auto& field) {
  const std::string_view name = json["transform"].as_string();
  field.transform = Transform::parse(name);
  const auto ids = json.find("source-ids");
  if (ids) {
    for (const Json& id : ids->items()) field.source_ids.push_back(id.as_int());
  }
  field.source_id = field.source_ids.empty() ? json["source-id"].as_int() : field.source_ids[0];
  if (field.source_ids.size() > 1) {
    field.transform = {.kind = Transform::Kind::Unknown, .unknown_name = std::string(name)};
  } else {
    field.source_ids.clear();
  }
}

void read_schemas(const Json& json, Members& members, TableMetadata& metadata) {
  const auto schemas = members.required_since(2, "schemas");
  for (const Json& schema : schemas ? schemas->items() : std::vector{json["schema"]}) {
    metadata.schemas.push_back(std::make_shared<const Schema>(schema_from_json(schema)));
  }
  metadata.current_schema_id =
      schemas ? members.required("current-schema-id").as_int() : metadata.schemas[0]->id;
  members.optional("current-schema-id");
  metadata.last_column_id = members.required("last-column-id").as_int();
  metadata.schema();
}

void read_specs(const Json& json, Members& members, TableMetadata& metadata) {
  if (const auto specs = members.required_since(2, "partition-specs")) {
    for (const Json& spec : specs->items()) {
      metadata.specs.push_back(spec_from_json(spec["spec-id"].as_int(), spec["fields"]));
    }
    metadata.default_spec_id = members.required("default-spec-id").as_int();
  } else {
    metadata.specs.push_back(spec_from_json(0, json["partition-spec"]));
    metadata.default_spec_id = 0;
    members.optional("default-spec-id");
  }
  if (const auto last = members.required_since(2, "last-partition-id")) {
    metadata.last_partition_id = last->as_int();
  }
  metadata.spec();
}

void read_sort_orders(Members& members, TableMetadata& metadata) {
  if (const auto orders = members.required_since(2, "sort-orders")) {
    for (const Json& order : orders->items()) {
      metadata.sort_orders.push_back(sort_order_from_json(order));
    }
  }
  const auto id = members.required_since(2, "default-sort-order-id");
  metadata.default_sort_order_id = id ? id->as_int() : 0;
  if (metadata.default_sort_order_id == 0 &&
      !std::ranges::contains(metadata.sort_orders, 0, &SortOrder::id)) {
    metadata.sort_orders.emplace_back();
  }
  metadata.sort_order();
}

/// A counter that lags would hand a number out twice: a new column would read an old one's values,
/// and old deletes would remove new rows.
void raise_counters(TableMetadata& metadata) {
  for (const auto& schema : metadata.schemas) {
    metadata.last_column_id = std::max(metadata.last_column_id, highest_field_id(*schema));
  }
  for (const PartitionSpec& spec : metadata.specs) {
    for (const PartitionField& field : spec.fields) {
      metadata.last_partition_id = std::max(metadata.last_partition_id, field.field_id);
    }
  }
  for (const SnapshotPtr& snapshot : metadata.snapshots) {
    metadata.last_sequence_number =
        std::max(metadata.last_sequence_number, snapshot->sequence_number);
  }
}

void read_refs(Members& members, TableMetadata& metadata) {
  if (const auto refs = members.optional("refs")) {
    for (const auto& [name, json] : refs->members()) {
      metadata.refs.emplace(name, ref_from_json(json));
    }
  }
  const int64_t current =
      members.optional("current-snapshot-id").transform(snapshot_id_of).value_or(-1);
  if (current != -1) {
    const auto main = metadata.refs.emplace(kMainBranch, SnapshotRef{current}).first;
    if (main->second.snapshot_id != current) {
      fail(ErrorKind::Invalid, "the main branch is not at current-snapshot-id");
    }
  }
  for (const auto& [name, ref] : metadata.refs) {
    if (!metadata.find_snapshot(ref.snapshot_id)) {
      fail(ErrorKind::Invalid, "'{}' is at snapshot {}, which is missing", name, ref.snapshot_id);
    }
  }
}

template <typename Parse>
auto read_list(Members& members, std::string_view key, Parse parse) {
  const std::vector<Json> listed = members.list(key);
  std::vector<std::invoke_result_t<Parse, const Json&>> items;
  items.reserve(listed.size());
  for (const Json& item : listed) items.push_back(parse(item));
  return items;
}

}  // namespace

int64_t snapshot_id_of(const Json& json) {
  try {
    return json.as_long();
  } catch (const Error&) {
    const std::string text = json.text();
    uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bits);
    if (error != std::errc() || end != text.data() + text.size()) throw;
    return static_cast<int64_t>(bits);
  }
}

PartitionSpec spec_from_json(int32_t id, const Json& fields) {
  PartitionSpec spec{.id = id};
  for (const Json& json : fields.items()) {
    const auto by_position = kFirstPartitionFieldId + static_cast<int32_t>(spec.fields.size());
    PartitionField field{.field_id = optional_int(json, "field-id").value_or(by_position),
                         .name = std::string(json["name"].as_string())};
    read_source(json, field);
    spec.fields.push_back(std::move(field));
  }
  return spec;
}

SortOrder sort_order_from_json(const Json& json) {
  SortOrder order{.id = json["order-id"].as_int()};
  for (const Json& item : json["fields"].items()) {
    SortField field{.descending = is_choice(item, "direction", "desc", "asc"),
                    .nulls_first = is_choice(item, "null-order", "nulls-first", "nulls-last")};
    read_source(item, field);
    order.fields.push_back(std::move(field));
  }
  return order;
}

SnapshotPtr snapshot_from_json(const Json& json) {
  Snapshot snapshot{.id = snapshot_id_of(json["snapshot-id"]),
                    .parent_id = json.find("parent-snapshot-id").transform(snapshot_id_of),
                    .sequence_number = json.find_long("sequence-number").value_or(0),
                    .timestamp_ms = json["timestamp-ms"].as_long(),
                    .schema_id = optional_int(json, "schema-id"),
                    .first_row_id = json.find_long("first-row-id"),
                    .added_rows = json.find_long("added-rows"),
                    .json = json.text()};
  snapshot.key_id = json.string_at("key-id");
  if (const auto summary = json.find("summary")) snapshot.summary = summary->as_properties();
  const auto manifests = json.find("manifests");
  if (manifests && !json.find("manifest-list")) {
    for (const Json& path : manifests->items()) snapshot.manifests.emplace_back(path.as_string());
  } else {
    snapshot.manifest_list = json["manifest-list"].as_string();
  }
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

SnapshotRef ref_from_json(const Json& json) {
  return {.snapshot_id = snapshot_id_of(json["snapshot-id"]),
          .is_tag = is_choice(json, "type", "tag", "branch"),
          .min_snapshots_to_keep = optional_int(json, "min-snapshots-to-keep"),
          .max_snapshot_age_ms = json.find_long("max-snapshot-age-ms"),
          .max_ref_age_ms = json.find_long("max-ref-age-ms")};
}

EncryptedKey encrypted_key_from_json(const Json& json) {
  return {std::string(json["key-id"].as_string()), json.string_at("encrypted-by-id"), json.text()};
}

StatisticsFile statistics_from_json(const Json& json) {
  return {snapshot_id_of(json["snapshot-id"]), std::string(json["statistics-path"].as_string()),
          json.text()};
}

TableMetadata metadata_from_json(std::string_view text) {
  return metadata_from_json(JsonDocument(text).root());
}

TableMetadata metadata_from_json(const Json& json) {
  Members members(json);
  TableMetadata metadata{.format_version = members.version()};
  if (const auto uuid = members.optional("table-uuid")) metadata.uuid = uuid->as_string();
  metadata.location = members.required("location").as_string();
  metadata.last_updated_ms = members.required("last-updated-ms").as_long();
  if (const auto last = members.required_since(2, "last-sequence-number")) {
    metadata.last_sequence_number = last->as_long();
  }
  if (const auto next = members.required_since(3, "next-row-id")) {
    metadata.next_row_id = next->as_long();
  }
  if (const auto properties = members.optional("properties")) {
    metadata.properties = properties->as_properties();
  }
  read_schemas(json, members, metadata);
  read_specs(json, members, metadata);
  read_sort_orders(members, metadata);
  metadata.snapshots = SharedList(read_list(members, "snapshots", snapshot_from_json));
  raise_counters(metadata);
  read_refs(members, metadata);
  metadata.snapshot_log = SharedList(read_list(members, "snapshot-log", [](const Json& entry) {
    return SnapshotLogEntry{entry["timestamp-ms"].as_long(), snapshot_id_of(entry["snapshot-id"])};
  }));
  metadata.metadata_log = SharedList(read_list(members, "metadata-log", [](const Json& entry) {
    return MetadataLogEntry{entry["timestamp-ms"].as_long(),
                            std::string(entry["metadata-file"].as_string())};
  }));
  metadata.statistics = read_list(members, "statistics", statistics_from_json);
  metadata.partition_statistics = read_list(members, "partition-statistics", statistics_from_json);
  for (const Json& key : members.list("encryption-keys")) {
    metadata.encryption_keys.push_back(
        std::make_shared<const EncryptedKey>(encrypted_key_from_json(key)));
  }
  metadata.other_members = members.unused();
  return metadata;
}

}  // namespace serac
