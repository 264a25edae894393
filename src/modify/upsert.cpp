#include "modify/upsert.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/lexer.h"
#include "datafile/arrow_status.h"
#include "modify/found_rows.h"
#include "modify/given_keys.h"
#include "modify/key_columns.h"
#include "modify/row_changes.h"

namespace serac {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

/// A row of the table that a given row replaces.
struct Update {
  int64_t given = 0;
  std::optional<int64_t> row_id{};

  auto operator<=>(const Update&) const = default;
};

std::vector<int32_t> key_ids(const Schema& schema, std::span<const std::string> names) {
  std::vector<int32_t> ids;
  for (const std::string& name : names) {
    const Field* column = find_field_named(schema.fields, name);
    Tokens tokens(column != nullptr ? std::string_view() : name);
    ids.push_back(column != nullptr ? column->id : resolve_column(schema, tokens.dotted_name()).id);
    tokens.expect_end();
  }
  if (ids.empty()) ids = schema.identifier_field_ids;
  if (ids.empty()) fail(ErrorKind::Invalid, "the table has no identifier fields, so name the key");
  for (const int32_t id : ids) check_is_key(schema, id);
  return ids;
}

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

/// Takes the rows that have one of the keys. The result is sorted.
std::vector<Update> take_matches(const ScanSource& source, const GivenKeys& keys,
                                 const Field* row_id, RowChanges& changes) {
  std::vector<Field> columns = keys.columns();
  if (row_id != nullptr) columns.push_back(*row_id);
  std::vector<Update> updates;
  std::mutex mutex;
  const auto take = [&](const LocatedRows& rows) {
    const std::vector<KeyHit> hits = keys.find(*rows.batch);
    std::vector<int64_t> positions(hits.size());
    std::ranges::transform(hits, positions.begin(),
                           [&](const KeyHit& hit) { return rows.positions[hit.row]; });
    changes.remove(rows.file, positions);
    std::optional<arrow::Int64Array> ids;
    if (row_id != nullptr) ids.emplace(rows.batch->column_data().back());
    const std::lock_guard lock(mutex);
    for (const KeyHit& hit : hits)
      updates.emplace_back(hit.number, ids ? (*ids)[hit.row] : std::nullopt);
  };
  scan_in_parallel(source, plan_whole_files(source, keys.filter()), std::move(columns), take);
  std::ranges::sort(updates);
  return updates;
}

BatchPtr with_row_ids(const BatchPtr& batch, const Field* row_id,
                      std::span<const std::optional<int64_t>> ids) {
  if (row_id == nullptr) return batch;
  arrow::Int64Builder builder;
  for (const std::optional<int64_t>& id : ids) check(builder.AppendOrNull(id));
  return unwrap(batch->AddColumn(batch->num_columns(), row_id->name, unwrap(builder.Finish())));
}

/// Writes each given row once for each row that it replaces, or else once. Returns how many are
/// new.
int64_t write_rows(std::span<const BatchPtr> batches, std::span<const Update> updates,
                   const Field* row_id, RowChanges& changes) {
  int64_t inserted = 0;
  int64_t number = 0;
  auto update = updates.begin();
  for (const BatchPtr& batch : batches) {
    const auto replaces_more = [&] { return update != updates.end() && update->given == number; };
    std::vector<std::optional<int64_t>> ids(batch->num_rows());
    for (int64_t row = 0; row < batch->num_rows(); ++row, ++number) {
      if (replaces_more()) {
        ids[row] = update++->row_id;
      } else {
        ++inserted;
      }
      while (replaces_more()) {
        changes.write(with_row_ids(batch->Slice(row, 1), row_id, {&update++->row_id, 1}));
      }
    }
    changes.write(with_row_ids(batch, row_id, ids));
  }
  return inserted;
}

}  // namespace

WriteResult upsert(TableTransaction& transaction, const WriteTarget& target,
                   std::span<const BatchPtr> rows, std::span<const std::string> key,
                   const std::stop_token& stop) {
  const ScanSource source = source_to_change(transaction.table(), target, stop);
  const Schema& schema = source.table.metadata->schema();
  const std::vector<int32_t> ids = key_ids(schema, key);
  if (rows.empty()) return {};
  check_is_whole(struct_type(schema.fields), *arrow::struct_(rows[0]->schema()->fields()), "");
  const GivenKeys keys(schema, ids, rows, source.table.context.runtime->pool);

  RowChanges changes(source.table, target, RowCommand::Merge, stop);
  const Field* row_id = find_field(changes.written_fields(), kRowIdColumnId);
  const std::vector<Update> updates = take_matches(source, keys, row_id, changes);
  const int64_t inserted = write_rows(rows, updates, row_id, changes);
  transaction.edit(changes.finish({.filter = keys.filter(), .minds_deletes = true}));
  return {.inserted = inserted, .updated = std::ssize(updates)};
}

}  // namespace serac
