#include "spec/metadata_json.h"
#include "spec/schema_json.h"

namespace serac {
namespace {

void write_optional(JsonWriter& out, std::string_view key, std::optional<int64_t> value) {
  if (value) out.key(key).number(*value);
}

/// For partition and sort fields.
void write_source(JsonWriter& out, const auto& field) {
  out.key("transform").string(field.transform.to_string());
  if (field.source_ids.empty()) {
    out.key("source-id").number(field.source_id);
    return;
  }
  out.key("source-ids").begin_array();
  for (const int32_t id : field.source_ids) out.number(id);
  out.end_array();
}

/// Writes a list of objects, whose members come from `write_members`.
void write_objects(JsonWriter& out, const auto& items, auto write_members) {
  out.begin_array();
  for (const auto& item : items) {
    out.begin_object();
    write_members(item);
    out.end_object();
  }
  out.end_array();
}

void write_layout(JsonWriter& out, const TableMetadata& metadata) {
  if (metadata.format_version == 1) {
    write_schema(out.key("schema"), metadata.schema());
    write_partition_fields(out.key("partition-spec"), metadata.spec());
  }
  out.key("last-column-id").number(metadata.last_column_id);
  out.key("current-schema-id").number(metadata.current_schema_id);
  out.key("schemas").begin_array();
  for (const auto& schema : metadata.schemas) write_schema(out, *schema);
  out.end_array();

  out.key("default-spec-id").number(metadata.default_spec_id);
  out.key("partition-specs").begin_array();
  for (const PartitionSpec& spec : metadata.specs) write_spec(out, spec);
  out.end_array();
  out.key("last-partition-id").number(metadata.last_partition_id);

  out.key("default-sort-order-id").number(metadata.default_sort_order_id);
  out.key("sort-orders").begin_array();
  for (const SortOrder& order : metadata.sort_orders) write_sort_order(out, order);
  out.end_array();
}

void write_history(JsonWriter& out, const TableMetadata& metadata) {
  if (const SnapshotPtr current = metadata.current_snapshot()) {
    out.key("current-snapshot-id").number(current->id);
  } else {
    // Older Java readers insist on the -1.
    out.key("current-snapshot-id").raw(metadata.format_version < 3 ? "-1" : "null");
  }
  out.key("refs").begin_object();
  for (const auto& [name, ref] : metadata.refs) {
    write_ref_members(out.key(name).begin_object(), ref);
    out.end_object();
  }
  out.end_object();

  out.key("snapshots").begin_array();
  for (const SnapshotPtr& snapshot : metadata.snapshots) out.raw(snapshot->json);
  out.end_array();
  write_objects(out.key("snapshot-log"), metadata.snapshot_log, [&](const SnapshotLogEntry& entry) {
    out.key("timestamp-ms").number(entry.timestamp_ms).key("snapshot-id").number(entry.snapshot_id);
  });
  write_objects(out.key("metadata-log"), metadata.metadata_log, [&](const MetadataLogEntry& entry) {
    out.key("timestamp-ms").number(entry.timestamp_ms).key("metadata-file").string(entry.location);
  });
}

void write_statistics(JsonWriter& out, std::string_view key,
                      std::span<const StatisticsFile> files) {
  out.key(key).begin_array();
  for (const StatisticsFile& file : files) out.raw(file.json);
  out.end_array();
}

}  // namespace

void write_partition_fields(JsonWriter& out, const PartitionSpec& spec) {
  write_objects(out, spec.fields, [&](const PartitionField& field) {
    write_source(out.key("name").string(field.name), field);
    out.key("field-id").number(field.field_id);
  });
}

void write_spec(JsonWriter& out, const PartitionSpec& spec) {
  write_partition_fields(out.begin_object().key("spec-id").number(spec.id).key("fields"), spec);
  out.end_object();
}

void write_sort_order(JsonWriter& out, const SortOrder& order) {
  out.begin_object().key("order-id").number(order.id);
  write_objects(out.key("fields"), order.fields, [&](const SortField& field) {
    write_source(out, field);
    out.key("direction").string(field.descending ? "desc" : "asc");
    out.key("null-order").string(field.nulls_first ? "nulls-first" : "nulls-last");
  });
  out.end_object();
}

void write_ref_members(JsonWriter& out, const SnapshotRef& ref) {
  out.key("snapshot-id").number(ref.snapshot_id).key("type").string(ref.is_tag ? "tag" : "branch");
  write_optional(out, "min-snapshots-to-keep", ref.min_snapshots_to_keep);
  write_optional(out, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  write_optional(out, "max-ref-age-ms", ref.max_ref_age_ms);
}

std::string snapshot_to_json(const Snapshot& snapshot, int format_version) {
  JsonWriter out;
  out.begin_object();
  if (format_version > 1) out.key("sequence-number").number(snapshot.sequence_number);
  out.key("snapshot-id").number(snapshot.id);
  write_optional(out, "parent-snapshot-id", snapshot.parent_id);
  out.key("timestamp-ms").number(snapshot.timestamp_ms);
  out.key("summary").properties(snapshot.summary);
  out.key("manifest-list").string(snapshot.manifest_list);
  write_optional(out, "schema-id", snapshot.schema_id);
  write_optional(out, "first-row-id", snapshot.first_row_id);
  write_optional(out, "added-rows", snapshot.added_rows);
  if (!snapshot.key_id.empty()) out.key("key-id").string(snapshot.key_id);
  return out.end_object().take();
}

std::string metadata_to_json(const TableMetadata& metadata) {
  JsonWriter out;
  out.begin_object().key("format-version").number(metadata.format_version);
  if (!metadata.uuid.empty()) out.key("table-uuid").string(metadata.uuid);
  out.key("location").string(metadata.location);
  out.key("last-updated-ms").number(metadata.last_updated_ms);
  if (metadata.format_version > 1) {
    out.key("last-sequence-number").number(metadata.last_sequence_number);
  }
  if (metadata.format_version > 2) out.key("next-row-id").number(metadata.next_row_id);
  write_layout(out, metadata);
  out.key("properties").properties(metadata.properties);
  if (!metadata.encryption_keys.empty()) {
    out.key("encryption-keys").begin_array();
    for (const auto& key : metadata.encryption_keys) out.raw(key->json);
    out.end_array();
  }
  for (const auto& [key, json] : metadata.other_members) out.key(key).raw(json);
  write_statistics(out, "statistics", metadata.statistics);
  write_statistics(out, "partition-statistics", metadata.partition_statistics);
  write_history(out, metadata);
  return out.end_object().take();
}

}  // namespace serac
