#include "ingest/key_keeper.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "keys/key_columns.h"
#include "modify/delete_keys.h"
#include "modify/keyed_snapshot.h"
#include "spec/schema.h"

namespace serac::ingestion {
namespace {

std::vector<Field> equality_columns(const Schema& schema, std::span<const int32_t> key) {
  std::vector<Field> columns = columns_holding(schema, key);
  for (const Field& column : columns) {
    if (!is_nested(column.type.id)) continue;
    fail(ErrorKind::Unsupported, "--equality-deletes takes no key inside a struct, as in {}",
         column.name);
  }
  return columns;
}

}  // namespace

KeyKeeper::KeyKeeper(std::shared_ptr<CatalogBackend> catalog, const IngestOptions& options,
                     const TableId& table)
    : writes_equality_deletes_(options.equality_deletes),
      index_(writes_equality_deletes_ && options.order_by.empty() ? KeyIndex::Kind::Filters
                                                                  : KeyIndex::Kind::Exact),
      deleted_keys_(std::move(catalog), table) {}

std::unique_ptr<Change> KeyKeeper::snapshot(TableTransaction& transaction,
                                            const DecodedBatch& decoded, Work& work) {
  const MetadataPtr metadata = transaction.table().metadata;
  if (metadata->format_version == 1) {
    fail(ErrorKind::Invalid,
         "a key needs delete files, which {} cannot hold; set format-version to 2",
         transaction.table().id.to_string());
  }
  const Schema& schema = metadata->schema();
  const auto own = [&](int32_t id) { return id_of_same_column(schema, decoded.schema, id); };
  std::vector<int32_t> key = decoded.roles.key;
  std::ranges::transform(key, key.begin(), own);
  std::optional<FileLayout> equality_deletes;
  if (writes_equality_deletes_) {
    equality_deletes = key_delete_layout(transaction, {}, equality_columns(schema, key));
  }
  KeyedChanges& changes =
      work.changes.emplace(TableKey(schema, key, decoded.roles.order.transform(own)), decoded.rows,
                           decoded.is_delete, transaction.table().context.runtime->pool);
  if (decoded.roles.order) {
    // On each version anew, since another job notes its deletes just before it commits.
    transaction.add(metadata_change([this, &changes](const TableState& table) {
      deleted_keys_.turn_away_stale(table, changes);
      return std::vector<TableUpdate>();
    }));
  }
  const ScanSource source = source_to_change(transaction.table(), {}, {});
  KeyedChanges::Effect effect = changes.effect_on(source, index_);
  const Batches deletes = decoded.roles.order ? changes.ordered_deletes(effect) : Batches();
  if (!deletes.empty()) {
    deleted_keys_.add(source.table, changes.key(), deletes);
    work.side_table = deleted_keys_.id();
  }
  work.counts = {
      effect.inserted, effect.updated, effect.deleted,
      std::ranges::count(effect.verdicts, false, &KeyedChanges::Effect::Verdict::applies)};
  return keyed_snapshot(source, changes, std::move(effect), index_, std::move(equality_deletes));
}

}  // namespace serac::ingestion
