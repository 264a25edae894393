#include "modify/delete_keys.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "keys/key_columns.h"
#include "manifest/manifest_list.h"
#include "write/table_writer.h"

namespace serac {
namespace {

/// The fields that were given, in the table's order. A struct keeps only those given of its own.
std::vector<Field> given_fields(const Schema& schema, std::span<const Field> fields,
                                const arrow::FieldVector& given) {
  std::vector<std::pair<const Field*, const arrow::DataType*>> found;
  for (const auto& column : given) {
    const Field* field = find_field_named(fields, column->name());
    if (field == nullptr) fail(ErrorKind::Invalid, "the table has no column '{}'", column->name());
    found.emplace_back(field, column->type().get());
  }
  std::ranges::sort(found);
  std::vector<Field> kept;
  for (const auto& [field, type] : found) {
    if (!kept.empty() && kept.back().id == field->id) {
      fail(ErrorKind::Invalid, "column '{}' was given twice", field->name);
    }
    kept.push_back(*field);
    if (field->type.id == TypeId::Struct && type->id() == arrow::Type::STRUCT) {
      kept.back().type.fields = given_fields(schema, field->type.fields, type->fields());
    } else {
      check_is_key(schema, field->id);
    }
  }
  if (kept.empty()) fail(ErrorKind::Invalid, "a key needs at least one column");
  return kept;
}

bool has_only_spec(const TableState& table, const WriteTarget& target, int32_t spec_id) {
  const SnapshotPtr snapshot = version_to_change(*table.metadata, target).snapshot;
  const auto manifests = read_manifest_list(table.context, *table.metadata, snapshot);
  return std::ranges::all_of(*manifests, [&](const ManifestFile& manifest) {
    return manifest.holds_deletes || manifest.spec_id == spec_id || manifest.files.live() == 0;
  });
}

int32_t choose_spec(TableTransaction& transaction, const WriteTarget& target,
                    std::span<const Field> key) {
  const PartitionSpec current = transaction.table().metadata->spec();
  const bool tells_partition =
      std::ranges::all_of(current.fields, [&](const PartitionField& field) {
        return field.transform.kind == Transform::Kind::Void ||
               (field.transform.kind != Transform::Kind::Unknown &&
                find_field(key, field.source_id));
      });
  if (!current.is_unpartitioned() && tells_partition &&
      has_only_spec(transaction.table(), target, current.id)) {
    // A partition's deletes would miss rows that another writer moves to a new spec.
    transaction.add(metadata_change([target, id = current.id](const TableState& table) {
      if (has_only_spec(table, target, id)) return std::vector<TableUpdate>();
      fail(ErrorKind::Conflict, "another writer changed the partitioning of {} meanwhile",
           table.id.to_string());
    }));
    return current.id;
  }
  const auto has_no_fields = [](const PartitionSpec& spec) { return spec.fields.empty(); };
  if (std::ranges::none_of(transaction.table().metadata->specs, has_no_fields)) {
    transaction.add(metadata_change(
        [](const TableState&) { return std::vector<TableUpdate>{update::AddSpec()}; }));
  }
  return std::ranges::find_if(transaction.table().metadata->specs, has_no_fields)->id;
}

}  // namespace

FileLayout key_delete_layout(TableTransaction& transaction, const WriteTarget& target,
                             std::vector<Field> key) {
  const int32_t spec_id = choose_spec(transaction, target, key);
  return {.content = FileContent::EqualityDeletes, .fields = std::move(key), .spec_id = spec_id};
}

int64_t delete_keys(TableTransaction& transaction, const WriteTarget& target,
                    std::span<const std::shared_ptr<arrow::RecordBatch>> keys,
                    const std::stop_token& stop) {
  const MetadataPtr metadata = transaction.table().metadata;
  const Schema& schema = *version_to_change(*metadata, target).schema;
  if (metadata->format_version == 1) {
    fail(ErrorKind::Invalid,
         "{} cannot hold equality deletes in format version 1; set format-version to 2",
         transaction.table().id.to_string());
  }
  if (keys.empty()) return 0;
  FileLayout layout = key_delete_layout(
      transaction, target, given_fields(schema, schema.fields, keys[0]->schema()->fields()));

  TableWriter writer(transaction.table(), std::move(layout), stop);
  int64_t count = 0;
  for (const auto& batch : keys) {
    writer.write(batch);
    count += batch->num_rows();
  }
  SnapshotEdit edit{.target = target};
  edit.added = writer.finish();
  transaction.edit(std::move(edit));
  return count;
}

}  // namespace serac
