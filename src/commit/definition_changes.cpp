#include "commit/definition_changes.h"

#include <algorithm>

#include "base/error.h"
#include "commit/commit_settings.h"
#include "commit/own_properties.h"
#include "crypto/file_key.h"
#include "manifest/manifest_writer.h"
#include "spec/layout_text.h"
#include "spec/name_mapping.h"
#include "spec/write_order.h"
#include "write/table_writer.h"

namespace serac {
namespace {

/// Takes out format-version, which is set like a property but is not stored as one.
std::optional<int> take_format_version(Properties& properties) {
  constexpr std::string_view kKey = "format-version";
  if (!properties.contains(kKey)) return std::nullopt;
  const int64_t version = integer_property(properties, kKey, 0, 1);
  properties.erase(properties.find(kKey));
  return static_cast<int>(std::min<int64_t>(version, INT32_MAX));
}

/// Only the oldest version 1 tables lack a UUID, and Java refuses a later version without one.
void add_format_version(const TableState& table, int version, std::vector<TableUpdate>& updates,
                        const std::string& uuid = "") {
  if (!table.metadata || (version > 1 && table.metadata->uuid.empty())) {
    updates.emplace_back(
        update::AssignUuid{uuid.empty() ? table.context.runtime->new_uuid() : uuid});
  }
  updates.emplace_back(update::UpgradeFormatVersion{version});
}

/// Looks only at those being set, so that another engine's settings never block a change.
void validate_properties(TableMetadata metadata, const Properties& set) {
  for (const char* key :
       {"uuid", "snapshot-count", "current-snapshot-id", "current-snapshot-summary",
        "current-snapshot-timestamp-ms", "current-schema", "default-partition-spec",
        "default-sort-order", kZOrderProperty}) {
    if (set.contains(key)) fail(ErrorKind::Invalid, "the table property {} is reserved", key);
  }
  refuse_unknown_own_properties(set);
  crypto::data_key_length(set);
  metadata.properties = set;
  validate_write_properties(metadata);
  [[maybe_unused]] const CommitSettings settings(set);
  for (const char* key : {"history.expire.max-snapshot-age-ms", "history.expire.max-ref-age-ms",
                          "history.expire.min-snapshots-to-keep"}) {
    integer_property(set, key, 0);
  }
  integer_property(set, "serac.maintain.delete-file-threshold", 1, 1);
  bool_property(set, "gc.enabled", true);
  manifest_codec(set);
  name_mapping_of(set);
}

/// A field that an older spec has keeps its id.
void reuse_partition_ids(const TableMetadata& old, PartitionSpec& spec) {
  int32_t last_id = old.last_partition_id;
  for (PartitionField& field : spec.fields) {
    std::optional<int32_t> known;
    for (const PartitionSpec& older : old.specs) {
      for (const PartitionField& other : older.fields) {
        if (has_same_values(field, other)) known = other.field_id;
      }
    }
    field.field_id = known ? *known : ++last_id;
  }
}

/// Version 1 knows partition fields by position, so those of the old spec stay, if only as void.
void keep_partition_positions(const TableMetadata& old, const Schema& schema, PartitionSpec& spec) {
  std::vector<PartitionField> fields = old.spec().fields;
  for (PartitionField& field : fields) {
    const auto same = std::ranges::find_if(
        spec.fields, [&](const PartitionField& other) { return has_same_values(field, other); });
    if (same != spec.fields.end()) {
      field.name = same->name;
      spec.fields.erase(same);
    } else if (field.transform.kind != Transform::Kind::Void) {
      field.transform = {Transform::Kind::Void};
      field.name += '_' + std::to_string(field.field_id);
    }
    if (find_field(schema.fields, field.source_id) == nullptr) {
      fail(ErrorKind::Invalid,
           "a version 1 table cannot lose a column that it was partitioned by; set "
           "'format-version' to '2' as you replace it");
    }
  }
  int32_t last_id = old.last_partition_id;
  for (PartitionField& added : spec.fields) {
    added.field_id = ++last_id;
    fields.push_back(std::move(added));
  }
  spec.fields = std::move(fields);
}

/// Whether ids that were assigned on `old` mean the same on `now`.
bool has_same_ids(const TableMetadata* old, const TableMetadata* now) {
  if (old == nullptr || now == nullptr) return old == now;
  return old->last_column_id == now->last_column_id && old->specs == now->specs &&
         old->sort_orders == now->sort_orders && old->current_schema_id == now->current_schema_id;
}

std::vector<TableUpdate> definition_of(const TableState& table, const Schema& schema,
                                       const TableOptions& options, const std::string& uuid) {
  const MetadataPtr& old = table.metadata;
  Properties properties = options.properties;
  const int usual_version = crypto::is_encrypted_whole(properties) ? 3 : kDefaultFormatVersion;
  const int version =
      take_format_version(properties).value_or(old ? old->format_version : usual_version);
  // Stored, as Java does, since Java takes a table without it to want gzip.
  if (!old) properties.try_emplace("write.parquet.compression-codec", "zstd");

  int32_t last_id = old ? old->last_column_id : 0;
  const Schema fresh = with_fresh_ids(schema, last_id, old ? &old->schema() : nullptr);
  validate_schema(fresh, version);
  PartitionSpec spec = parse_partition_spec(options.partition_by, fresh);
  if (old)
    version == 1 ? keep_partition_positions(*old, fresh, spec) : reuse_partition_ids(*old, spec);
  const WriteOrder order = parse_write_order(options.sort_by, fresh);

  std::vector<TableUpdate> updates;
  add_format_version(table, version, updates, uuid);
  if (old) updates.emplace_back(update::RemoveRef{std::string(kMainBranch)});
  if (!options.location.empty()) updates.emplace_back(update::SetLocation{options.location});
  updates.insert(updates.end(),
                 {update::AddSchema{fresh}, update::SetCurrentSchema{}, update::AddSpec{spec},
                  update::SetDefaultSpec{}, update::AddSortOrder{SortOrder{.fields = order.fields}},
                  update::SetDefaultSortOrder{}, update::SetProperties{properties}});
  if (auto update = z_order_update(old ? old->properties : Properties(), order.z_order)) {
    updates.push_back(std::move(*update));
  }
  validate_properties(apply_updates(old.get(), "", updates, 0), properties);
  return updates;
}

}  // namespace

TableMetadata draft_table(const TableState& table, const Schema& schema,
                          const TableOptions& options) {
  return apply_updates(nullptr, "", definition_of(table, schema, options, "draft"), 0);
}

std::unique_ptr<Change> define_table(const TableState& table, const Schema& schema,
                                     const TableOptions& options, const std::string& uuid) {
  std::vector<TableUpdate> updates = definition_of(table, schema, options, uuid);
  std::string created = table.metadata ? "" : std::get<update::AssignUuid>(updates[0]).uuid;
  auto build = [old = table.metadata, updates = std::move(updates)](const TableState& now) {
    if (!old && now.metadata) {
      fail(ErrorKind::AlreadyExists, "the table {} already exists", now.id.to_string());
    }
    if (!has_same_ids(old.get(), now.metadata.get())) {
      fail(ErrorKind::Conflict, "another writer redefined {} meanwhile", now.id.to_string());
    }
    return updates;
  };
  return metadata_change(std::move(build), std::move(created));
}

std::unique_ptr<Change> change_properties(Properties set, std::vector<std::string> unset) {
  for (const std::string& key : unset) {
    if (set.contains(key)) fail(ErrorKind::Invalid, "the property {} is both set and unset", key);
  }
  const std::optional<int> version = take_format_version(set);
  return metadata_change(
      [version, set = std::move(set), unset = std::move(unset)](const TableState& table) {
        validate_properties(*table.metadata, set);
        std::vector<TableUpdate> updates;
        if (version) add_format_version(table, *version, updates);
        if (!set.empty()) updates.emplace_back(update::SetProperties{set});
        if (!unset.empty()) updates.emplace_back(update::RemoveProperties{unset});
        return updates;
      });
}

}  // namespace serac
