#include "ingest/deleted_keys.h"

#include <arrow/record_batch.h>

#include <format>
#include <utility>

#include "base/error.h"
#include "base/properties.h"
#include "commit/alterations.h"
#include "commit/growth.h"
#include "crypto/column_keys.h"
#include "datafile/arrow_status.h"
#include "ingest/secrecy.h"
#include "ingest/tables.h"
#include "spec/schema.h"
#include "write/table_writer.h"

namespace serac::ingestion {
namespace {

/// Its value tells the table, its key and its ordering column.
constexpr const char* kDeletedKeysOf = "serac.deleted-keys-of";

std::string owner_mark(const TableState& owner, const TableKey& key) {
  std::string mark = owner.metadata->uuid;
  for (const int32_t id : key.field_ids()) mark += std::format(" {}", id);
  return std::format("{} by {}", mark, key.order_id().value_or(-1));
}

std::vector<Field> plain_copies(std::vector<Field> fields, bool are_members = true) {
  for (Field& field : fields) {
    field = {field.name, field.type, field.required && !are_members};
    field.type.fields = plain_copies(field.type.fields, field.type.id == TypeId::Struct);
  }
  return fields;
}

/// The field of `copies` in the place that this one has in `fields`.
int32_t id_in_copies(std::span<const Field> fields, int32_t id, std::span<const Field> copies) {
  for (size_t at = 0; at < std::min(fields.size(), copies.size()); ++at) {
    if (fields[at].id == id) return copies[at].id;
    if (find_field(fields[at].type.fields, id) == nullptr) continue;
    return id_in_copies(fields[at].type.fields, id, copies[at].type.fields);
  }
  fail(ErrorKind::Invalid, "the table of deleted keys has lost a column; drop it");
}

void fit_to(const TableKey& key, TableTransaction& transaction) {
  std::vector<Alteration> growth =
      growth_of(transaction.table().metadata->schema().fields, plain_copies(key.columns()));
  if (!growth.empty()) alter_table(transaction, std::move(growth));
}

}  // namespace

DeletedKeys::DeletedKeys(std::shared_ptr<CatalogBackend> catalog, const TableId& owner)
    : catalog_(std::move(catalog)), id_{owner.space, owner.name + "_deleted_keys"} {}

bool DeletedKeys::serves(const TableState& table, const TableState& owner, const TableKey& key) {
  if (!table.metadata) return false;
  const auto mark = find_property(table.metadata->properties, kDeletedKeysOf);
  if (mark) return mark == owner_mark(owner, key);
  fail(ErrorKind::Invalid, "--order-by keeps deleted keys in {}, but another table has that name",
       table.id.to_string());
}

void DeletedKeys::turn_away_stale(const TableState& owner, KeyedChanges& changes) {
  const TableKey& key = changes.key();
  TableState table = state_of(*catalog_, id_);
  if (!serves(table, owner, key)) return;
  // Never committed: it only lets old keys be read as a type that has since been widened.
  TableTransaction fitted(catalog_, std::move(table));
  fit_to(key, fitted);
  const ScanSource source{fitted.table(), current_version(*fitted.table().metadata)};
  const Schema& schema = *source.version.schema;
  const auto own = [&](int32_t id) { return id_in_copies(key.columns(), id, schema.fields); };
  std::vector<int32_t> ids = key.field_ids();
  std::ranges::transform(ids, ids.begin(), own);
  changes.defer_to(source, TableKey(schema, ids, key.order_id().transform(own)), index_);
}

void DeletedKeys::add(const TableState& owner, const TableKey& key, const Batches& deletes) {
  const std::set<int32_t> encrypted = crypto::encrypted_columns(*owner.metadata);
  std::vector<std::string> secrets;
  for (const Field& column : key.columns()) {
    if (encrypted.contains(column.id)) secrets.push_back(column.name);
  }
  change_or_create(catalog_, state_of(*catalog_, id_), [&](TableTransaction& transaction) {
    if (serves(transaction.table(), owner, key)) {
      fit_to(key, transaction);
    } else {
      transaction.create_or_replace(
          {plain_copies(key.columns())},
          {.properties = streaming_properties({{kDeletedKeysOf, owner_mark(owner, key)}})});
    }
    keep_encrypted(transaction, encrypted_like(owner.metadata->properties, secrets));
    std::vector<std::string> names;
    for (const Field& column : transaction.table().metadata->schema().fields) {
      if (names.size() < key.columns().size()) names.push_back(column.name);
    }
    TableWriter writer(transaction.table());
    for (const auto& batch : deletes) writer.write(unwrap(batch->RenameColumns(names)));
    transaction.append(writer.finish());
  });
}

}  // namespace serac::ingestion
