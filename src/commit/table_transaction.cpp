#include "commit/table_transaction.h"

#include <array>

#include "base/error.h"
#include "base/properties.h"
#include "commit/commit_loop.h"
#include "commit/definition_changes.h"
#include "commit/key_check.h"
#include "commit/snapshot_change.h"
#include "storage/clean_up.h"

namespace serac {

TableTransaction::TableTransaction(std::shared_ptr<CatalogBackend> catalog, TableState table)
    : changes_(std::make_unique<PendingChanges>(std::move(catalog), std::move(table))) {}

TableTransaction::TableTransaction(TableTransaction&&) noexcept = default;
TableTransaction::~TableTransaction() = default;

TableTransaction TableTransaction::create(std::shared_ptr<CatalogBackend> catalog,
                                          const TableId& id, const Schema& schema,
                                          const TableOptions& options) {
  TableState table =
      catalog->find_table(id).value_or(TableState{.id = id, .context = catalog->context()});
  TableTransaction transaction(std::move(catalog), std::move(table));
  transaction.create(schema, options);
  return transaction;
}

const TableState& TableTransaction::table() { return changes_->staged(); }

CatalogBackend& TableTransaction::catalog() const { return changes_->catalog(); }

bool TableTransaction::has_changes() const { return changes_->size() > 0; }

void TableTransaction::create(const Schema& schema, const TableOptions& options) {
  if (table().metadata) {
    fail(ErrorKind::AlreadyExists, "the table {} already exists", table().id.to_string());
  }
  create_or_replace(schema, options);
}

void TableTransaction::create_or_replace(const Schema& schema, const TableOptions& options) {
  CatalogBackend& catalog = changes_->catalog();
  const TableId id = table().id;
  TableOptions placed = options;
  if (!options.location.empty()) placed.location = absolute_location(options.location);
  std::string uuid;
  if (!table().metadata) {
    TablePlacement place = catalog.place_table(id, draft_table(table(), schema, placed));
    changes_->use_context(place.context);
    placed.location = std::move(place.location);
    placed.properties = overlaid(placed.properties, std::move(place.properties));
    uuid = std::move(place.uuid);
  }
  all_or_none([&] {
    // The new rows are often made from the old ones, and would lack another writer's changes.
    if (table().metadata) edit({.read = RowsRead{.minds_deletes = true}});
    add(define_table(table(), schema, placed, uuid));
  });
}

void TableTransaction::add(std::unique_ptr<Change> change) {
  all_or_none([&] {
    changes_->push(std::move(change));
    changes_->staged();
  });
}

void TableTransaction::edit(SnapshotEdit edit) {
  if (edit.is_empty() && edit.operation.empty() && !edit.read) return;
  // Built when it is first needed: at commit, that is on the version that is current by then.
  const std::vector<std::string> paths = locations_of(edit.added);
  try {
    std::unique_ptr<Change> check = key_check(table(), edit);
    const size_t count = changes_->size();
    changes_->push(snapshot_change(table(), std::move(edit)));
    if (!check) return;
    try {
      add(std::move(check));
    } catch (...) {
      changes_->cut_to(count);
      throw;
    }
  } catch (...) {
    clean_up(*changes_->base().context.io, paths);
    throw;
  }
}

void TableTransaction::append(std::vector<DataFile> files) { edit({.added = std::move(files)}); }

void TableTransaction::update_properties(Properties set, std::vector<std::string> unset) {
  add(change_properties(std::move(set), std::move(unset)));
}

void TableTransaction::all_or_none(const std::function<void()>& changes) {
  changes_->staged();
  const size_t count = changes_->size();
  try {
    changes();
  } catch (...) {
    changes_->cut_to(count);
    throw;
  }
}

TableState TableTransaction::commit(const std::stop_token& stop) {
  commit_together(std::array{changes_.get()}, {}, stop);
  return changes_->base();
}

}  // namespace serac
