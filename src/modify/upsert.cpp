#include "modify/upsert.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <map>
#include <utility>
#include <vector>

#include "base/error.h"
#include "write/row_properties.h"

namespace serac {
namespace {

/// A field that was left out would silently be reset in the rows that are updated. Types that do
/// not match are for the writer to refuse.
void check_is_whole(const Type& type, const arrow::DataType& given, const std::string& prefix) {
  std::map<const Field*, const arrow::DataType*> members;
  if (type.id == TypeId::Struct && given.id() == arrow::Type::STRUCT) {
    for (const auto& member : given.fields()) {
      const Field* field = find_field_named(type.fields, member->name());
      if (field == nullptr) {
        fail(ErrorKind::Invalid, "the table has no column '{}{}'", prefix, member->name());
      }
      members[field] = member->type().get();
    }
  } else if (type.id == TypeId::List && given.num_fields() == 1) {
    members[type.fields.data()] = given.field(0)->type().get();
  } else if (type.id == TypeId::Map && given.id() == arrow::Type::MAP) {
    for (const int i : {0, 1})
      members[&type.fields[i]] = given.field(0)->type()->field(i)->type().get();
  } else {
    return;
  }
  for (const Field& field : type.fields) {
    if (!members.contains(&field)) {
      fail(ErrorKind::Invalid, "rows are replaced whole, but column '{}{}' was not given", prefix,
           field.name);
    }
    check_is_whole(field.type, *members[&field], prefix + field.name + '.');
  }
}

bool upserts_by_deletes(const TableMetadata& metadata) {
  if (!metadata.properties.contains("write.merge.mode")) return metadata.format_version > 1;
  return merges_on_read(metadata.properties, "merge");
}

}  // namespace

WriteResult upsert(TableTransaction& transaction, const WriteTarget& target, const Batches& rows,
                   std::span<const std::string> key, KeyIndex& index, const std::stop_token& stop) {
  const ScanSource source = source_to_change(transaction.table(), target, stop);
  const TableMetadata& metadata = *source.table.metadata;
  const Schema& schema = metadata.schema();
  const auto ids = key.empty() ? schema.identifier_field_ids : field_ids_named(schema, key);
  if (ids.empty()) fail(ErrorKind::Invalid, "the table has no identifier fields, so name the key");
  TableKey table_key(schema, ids);
  if (rows.empty()) return {};
  check_is_whole(struct_type(schema.fields), *arrow::struct_(rows[0]->schema()->fields()), "");
  const KeyedChanges changes(std::move(table_key), rows, {}, source.table.context.runtime->pool);
  if (const std::optional<std::string> repeated = changes.repeated_key()) {
    fail(ErrorKind::Invalid, "the key {} is given twice", *repeated);
  }

  KeyedChanges::Effect effect = changes.effect_on(source, index);
  SnapshotEdit edit{.target = target};
  edit.added = changes.write_new_rows(source, effect);
  edit.copies_lineage = metadata.format_version >= 3 && !effect.losses.empty();
  if (is_serializable(metadata.properties, "merge")) {
    edit.read = RowsRead{.filter = changes.filter(), .minds_deletes = true};
  }
  or_remove_added(source.table.context, edit, [&] {
    apply_losses(source, std::move(effect.losses), upserts_by_deletes(metadata), edit);
  });
  transaction.edit(std::move(edit));
  return {.inserted = effect.inserted, .updated = effect.updated, .deleted = effect.deleted};
}

}  // namespace serac
