#include "serac/table.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "catalog/metadata_files.h"
#include "commit/multi_table_transaction.h"
#include "datafile/arrow_stream.h"
#include "keys/key_index.h"
#include "scan/metadata_tables.h"
#include "spec/layout_text.h"
#include "spec/write_order.h"
#include "storage/storage.h"
#include "table/internals.h"
#include "table/new_rows.h"

namespace serac {

struct Table::State {
  std::shared_ptr<CatalogBackend> catalog;
  /// With a transaction, only its id counts.
  TableState loaded;
  std::shared_ptr<MultiTableTransaction> transaction{};
  std::shared_ptr<KeyIndex> keys = std::make_shared<KeyIndex>(KeyIndex::Kind::ExactOnceReused);

  const TableState& table() const {
    return transaction ? transaction->of(loaded.id).table() : loaded;
  }
  const TableMetadata& metadata() const { return *table().metadata; }
  bool stages_changes() const { return transaction && !transaction->is_committed(); }

  void check_is_writable() const {
    if (!catalog) {
      fail(ErrorKind::Invalid, "'{}' {}, so it is read-only", loaded.id.name,
           loaded.id.space.empty() ? "was opened without a catalog" : "is a copy of one version");
    }
  }

  void check_is_same(const TableState& other) const {
    if (!metadata().uuid.empty() && other.metadata->uuid != metadata().uuid) {
      fail(ErrorKind::NotFound, "{} was dropped, and another table has its name",
           loaded.id.to_string());
    }
  }

  std::shared_ptr<const State> at(TableState version) const {
    return std::make_shared<const State>(catalog, std::move(version), nullptr, keys);
  }
};

SnapshotInfo info_of(const Snapshot& snapshot) {
  return {snapshot.id, snapshot.parent_id, snapshot.timestamp_ms, snapshot.summary};
}

WriteTarget target_of(const WriteOptions& options) {
  WriteTarget target{.wap_id = options.wap_id, .summary = options.summary};
  if (!options.branch.empty()) target.branch = options.branch;
  return target;
}

Table Internals::table(std::shared_ptr<CatalogBackend> catalog, TableState state) {
  return Table(std::make_shared<const Table::State>(std::move(catalog), std::move(state)));
}

Table Internals::table(std::shared_ptr<MultiTableTransaction> transaction, const TableId& id) {
  const TableState& state = transaction->of_existing(id).table();
  return Table(
      std::make_shared<const Table::State>(transaction->catalog(), state, std::move(transaction)));
}

TableState Internals::state(const Table& table) { return table.state_->table(); }

std::shared_ptr<KeyIndex> Internals::key_index(const Table& table) { return table.state_->keys; }

void Internals::check_is_ordinary(const Table& table, std::string_view action) {
  table.state_->check_is_writable();
  if (table.state_->stages_changes()) {
    fail(ErrorKind::Invalid, "{} is in an open transaction, so it cannot {}", table.name(), action);
  }
}

std::shared_ptr<CatalogBackend> Internals::catalog_to_maintain(const Table& table) {
  table.state_->check_is_writable();
  if (table.state_->stages_changes()) {
    fail(ErrorKind::Unsupported,
         "maintenance takes effect at once, so it cannot be part of a transaction");
  }
  return table.state_->catalog;
}

void Internals::change(Table& table, const std::function<void(TableTransaction&)>& change,
                       const std::stop_token& stop) {
  const Table::State& state = *table.state_;
  const TableId& id = state.loaded.id;
  state.check_is_writable();
  if (state.stages_changes()) {
    TableTransaction& transaction = state.transaction->of(id);
    return transaction.all_or_none([&] { change(transaction); });
  }
  const auto statement = [&](MultiTableTransaction& all) {
    TableTransaction& transaction = all.of_existing(id);
    state.check_is_same(transaction.table());
    change(transaction);
  };
  table.state_ = state.at(run_and_commit(state.catalog, statement, stop)->of(id).table());
}

Table Table::open(std::string_view location, const Properties& conf) {
  return Internals::table(nullptr, open_static_table(open_context(conf), location));
}

std::string Table::name() const { return state_->loaded.id.to_string(); }
std::string Table::location() const { return state_->metadata().location; }
std::string Table::metadata_location() const { return state_->table().metadata_location; }
int Table::format_version() const { return state_->metadata().format_version; }
Schema Table::schema() const { return state_->metadata().schema(); }
Properties Table::properties() const { return state_->metadata().properties; }

std::string Table::partitioned_by() const {
  const TableMetadata& metadata = state_->metadata();
  return format_partition_spec(metadata.spec(), metadata.schema());
}

std::string Table::sorted_by() const { return format_write_order(state_->metadata()); }

std::optional<SnapshotInfo> Table::current_snapshot() const {
  const SnapshotPtr snapshot = state_->metadata().current_snapshot();
  return snapshot ? std::optional(info_of(*snapshot)) : std::nullopt;
}

std::vector<SnapshotInfo> Table::snapshots() const {
  std::vector<SnapshotInfo> infos;
  for (const SnapshotPtr& snapshot : state_->metadata().snapshots)
    infos.push_back(info_of(*snapshot));
  return infos;
}

Scan Table::scan(const ScanOptions& options) const {
  return Internals::scan(state_->table(), options);
}

Rows Table::inspect(std::string_view metadata_table) const {
  const TableState& table = state_->table();
  return export_rows(
      read_metadata_table(table, current_version(*table.metadata), to_lower(metadata_table)));
}

Table Table::read_only() const { return Internals::table(nullptr, state_->table()); }

void Table::refresh() {
  // A read-only copy of a catalog's table has a name, and no location to open.
  if (!state_->loaded.id.space.empty()) state_->check_is_writable();
  if (state_->stages_changes()) return;
  const TableState& old = state_->loaded;
  TableState table = state_->catalog ? state_->catalog->load_table(old.id)
                                     : open_static_table(old.context, old.id.name);
  state_->check_is_same(table);
  state_ = state_->at(std::move(table));
}

WriteResult Table::append(Rows rows, const WriteOptions& options) {
  state_->check_is_writable();
  WriteResult result;
  const auto write = [&](TableTransaction& transaction) {
    SnapshotEdit edit{.target = target_of(options)};
    version_to_change(*transaction.table().metadata, edit.target);
    edit.added = write_rows(transaction.table(), std::move(rows), options.stop);
    for (const DataFile& file : edit.added) result.inserted += file.record_count;
    transaction.edit(std::move(edit));
  };
  if (state_->stages_changes()) {
    Internals::change(*this, write);
    return result;
  }
  // The branch, or leave to stage, may be newer than this handle.
  if (!options.branch.empty() || !options.wap_id.empty()) refresh();
  // The rows can be read only once, and are for the columns that this handle shows.
  TableTransaction transaction(state_->catalog, state_->table());
  write(transaction);
  state_ = state_->at(transaction.commit(options.stop));
  return result;
}

void Table::update_properties(const Properties& set, const std::vector<std::string>& unset) {
  Internals::change(*this, [&](TableTransaction& table) { table.update_properties(set, unset); });
}

}  // namespace serac
