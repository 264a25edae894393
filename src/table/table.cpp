#include "serac/table.h"

#include <arrow/record_batch.h>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "catalog/metadata_files.h"
#include "commit/table_transaction.h"
#include "datafile/arrow_stream.h"
#include "scan/metadata_tables.h"
#include "spec/layout_text.h"
#include "table/internals.h"
#include "write/table_writer.h"

namespace serac {

struct Table::State {
  std::shared_ptr<CatalogBackend> catalog;
  TableState table;

  TableTransaction begin() const {
    if (!catalog) {
      fail(ErrorKind::Invalid, "'{}' was opened without a catalog, so it is read-only",
           table.id.name);
    }
    return {catalog, table};
  }

  std::shared_ptr<const State> at(TableState version) const {
    return std::make_shared<const State>(catalog, std::move(version));
  }
};

namespace {

SnapshotInfo info_of(const Snapshot& snapshot) {
  return {snapshot.id, snapshot.parent_id, snapshot.timestamp_ms, snapshot.summary};
}

}  // namespace

Table Internals::table(std::shared_ptr<CatalogBackend> catalog, TableState state) {
  return Table(std::make_shared<const Table::State>(std::move(catalog), std::move(state)));
}

const TableState& Internals::state(const Table& table) { return table.state_->table; }

Table Table::open(std::string_view location, const Properties& conf) {
  return Internals::table(nullptr, open_static_table(local_context(conf), location));
}

std::string Table::name() const { return state_->table.id.to_string(); }
std::string Table::location() const { return state_->table.metadata->location; }
std::string Table::metadata_location() const { return state_->table.metadata_location; }
int Table::format_version() const { return state_->table.metadata->format_version; }
Schema Table::schema() const { return state_->table.metadata->schema(); }
Properties Table::properties() const { return state_->table.metadata->properties; }

std::string Table::partitioned_by() const {
  const TableMetadata& metadata = *state_->table.metadata;
  return format_partition_spec(metadata.spec(), metadata.schema());
}

std::string Table::sorted_by() const {
  const TableMetadata& metadata = *state_->table.metadata;
  return format_sort_order(metadata.sort_order(), metadata.schema());
}

std::optional<SnapshotInfo> Table::current_snapshot() const {
  const SnapshotPtr snapshot = state_->table.metadata->current_snapshot();
  return snapshot ? std::optional(info_of(*snapshot)) : std::nullopt;
}

std::vector<SnapshotInfo> Table::snapshots() const {
  std::vector<SnapshotInfo> infos;
  for (const SnapshotPtr& snapshot : state_->table.metadata->snapshots)
    infos.push_back(info_of(*snapshot));
  return infos;
}

Scan Table::scan(const ScanOptions& options) const {
  return Internals::scan(state_->table, options);
}

Rows Table::inspect(std::string_view metadata_table) const {
  const TableState& table = state_->table;
  return export_rows(
      read_metadata_table(table, current_version(*table.metadata), to_lower(metadata_table)));
}

void Table::refresh() {
  const TableState& old = state_->table;
  TableState table = state_->catalog ? state_->catalog->load_table(old.id)
                                     : open_static_table(old.context, old.id.name);
  if (!old.metadata->uuid.empty() && table.metadata->uuid != old.metadata->uuid) {
    fail(ErrorKind::NotFound, "{} was dropped, and another table has its name", name());
  }
  state_ = state_->at(std::move(table));
}

int64_t Table::append(Rows rows, std::stop_token stop) {
  TableTransaction transaction = state_->begin();
  const auto reader = import_rows(std::move(rows));
  TableWriter writer(transaction.table(), stop);
  int64_t count = 0;
  while (const auto batch = next_batch(*reader)) {
    throw_if_stopped(stop);
    writer.write(batch);
    count += batch->num_rows();
  }
  transaction.append(writer.finish());
  state_ = state_->at(transaction.commit(stop));
  return count;
}

void Table::update_properties(const Properties& set, const std::vector<std::string>& unset) {
  TableTransaction transaction = state_->begin();
  transaction.update_properties(set, unset);
  state_ = state_->at(transaction.commit());
}

void Table::sort_by(std::string_view order) {
  TableTransaction transaction = state_->begin();
  transaction.sort_by(order);
  state_ = state_->at(transaction.commit());
}

}  // namespace serac
