#include "spec/table_metadata.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/properties.h"
#include "spec/time_text.h"

namespace serac {
namespace {

template <typename Items, typename IdOf>
const auto& item_with_id(const Items& items, int32_t id, IdOf id_of, std::string_view what) {
  const auto found = std::ranges::find(items, id, id_of);
  if (found == items.end()) fail(ErrorKind::Invalid, "the table has no {} with id {}", what, id);
  return *found;
}

std::string_view as_folder(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return path;
}

std::string folder_of(const TableMetadata& metadata, std::string_view key,
                      std::string_view fallback) {
  const std::string_view path =
      as_folder(find_property(metadata.properties, key).value_or(fallback));
  if (path.starts_with('/')) return std::format("file://{}", path);
  if (path.contains(":/")) return std::string(path);
  return std::format("{}/{}", as_folder(metadata.location), path);
}

TableVersion with_own_schema(const TableMetadata& metadata, SnapshotPtr snapshot) {
  const Schema& schema = metadata.schema(snapshot->schema_id.value_or(metadata.current_schema_id));
  return {std::move(snapshot), &schema};
}

}  // namespace

const Schema& TableMetadata::schema(int32_t id) const {
  return *item_with_id(schemas, id, &Schema::id, "schema");
}

const PartitionSpec& TableMetadata::spec(int32_t id) const {
  return item_with_id(specs, id, &PartitionSpec::id, "partition spec");
}

const SortOrder& TableMetadata::sort_order(int32_t id) const {
  return item_with_id(sort_orders, id, &SortOrder::id, "sort order");
}

SnapshotPtr TableMetadata::find_snapshot(int64_t id) const {
  const auto found = std::ranges::find(snapshots.rbegin(), snapshots.rend(), id, &Snapshot::id);
  return found == snapshots.rend() ? nullptr : *found;
}

SnapshotPtr TableMetadata::find_ref(std::string_view name) const {
  const auto ref = refs.find(name);
  return ref == refs.end() ? nullptr : find_snapshot(ref->second.snapshot_id);
}

std::vector<const Field*> TableMetadata::path_to_any_field(int32_t field_id) const {
  std::vector<const Field*> path = path_to_field(schema().fields, field_id);
  for (auto older = schemas.rbegin(); path.empty() && older != schemas.rend(); ++older) {
    path = path_to_field((*older)->fields, field_id);
  }
  return path;
}

Type TableMetadata::partition_type(const PartitionSpec& spec) const {
  std::vector<Field> fields;
  for (const PartitionField& field : spec.fields) {
    const auto source = path_to_any_field(field.source_id);
    fields.push_back(
        {.name = field.name,
         .type = field.transform.result_type(source.empty() ? Type{} : source.back()->type),
         .id = field.field_id});
  }
  return struct_type(std::move(fields));
}

std::string TableMetadata::data_folder() const {
  return folder_of(*this, "write.data.path", "data");
}

std::string TableMetadata::metadata_folder() const {
  return folder_of(*this, "write.metadata.path", "metadata");
}

TableVersion current_version(const TableMetadata& metadata) {
  return {metadata.current_snapshot(), &metadata.schema()};
}

TableVersion version_by_id(const TableMetadata& metadata, int64_t snapshot_id) {
  SnapshotPtr snapshot = metadata.find_snapshot(snapshot_id);
  if (!snapshot) fail(ErrorKind::NotFound, "the table has no snapshot {}", snapshot_id);
  return with_own_schema(metadata, std::move(snapshot));
}

TableVersion version_by_ref(const TableMetadata& metadata, std::string_view ref) {
  if (ref == kMainBranch) return current_version(metadata);
  SnapshotPtr snapshot = metadata.find_ref(ref);
  if (!snapshot) fail(ErrorKind::NotFound, "the table has no branch or tag '{}'", ref);
  if (metadata.refs.find(ref)->second.is_tag) return with_own_schema(metadata, std::move(snapshot));
  return {std::move(snapshot), &metadata.schema()};
}

TableVersion version_as_of(const TableMetadata& metadata, int64_t timestamp_ms) {
  const auto& log = metadata.snapshot_log;
  for (const SnapshotLogEntry& entry : std::views::reverse(log)) {
    if (entry.timestamp_ms <= timestamp_ms) return version_by_id(metadata, entry.snapshot_id);
  }
  fail(ErrorKind::NotFound, "the table has no snapshot as of {}{}", format_ms(timestamp_ms),
       log.empty() ? "" : "; its history starts at " + format_ms(log.front().timestamp_ms));
}

}  // namespace serac
