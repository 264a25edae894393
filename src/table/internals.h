#pragma once

#include <functional>
#include <memory>

#include "catalog/catalog_backend.h"
#include "commit/table_transaction.h"
#include "scan/scan_plan.h"
#include "serac/catalog.h"

namespace serac {

class KeyIndex;

/// The way between the public handles and what they hold.
struct Internals {
  static Catalog catalog(std::shared_ptr<CatalogBackend> backend) {
    return Catalog(std::move(backend));
  }
  static const std::shared_ptr<CatalogBackend>& backend(const Catalog& catalog) {
    return catalog.backend_;
  }

  /// A null catalog makes it read-only.
  static Table table(std::shared_ptr<CatalogBackend> catalog, TableState state);
  static Table table(std::shared_ptr<MultiTableTransaction> transaction, const TableId& id);
  static TableState state(const Table& table);
  /// It follows the handle through its changes.
  static std::shared_ptr<KeyIndex> key_index(const Table& table);
  /// Throws, with `action` in the message, for a table that is read-only or in an open Transaction.
  static void check_is_ordinary(const Table& table, std::string_view action);
  /// Throws for a table that is read-only, or part of an open Transaction.
  static std::shared_ptr<CatalogBackend> catalog_to_maintain(const Table& table);

  /// Makes a change in the table's Transaction. Without one, it makes it on the catalog's current
  /// version and commits, and may call `change` again after a conflict.
  static void change(Table& table, const std::function<void(TableTransaction&)>& change,
                     const std::stop_token& stop = {});

  static Scan scan(const TableState& table, const ScanOptions& options);
  static const Scan::State& state(const Scan& scan) { return *scan.state_; }

  /// For the sql folder, where the state's type is complete.
  template <typename SessionType>
  static auto& session(SessionType& session) {
    return *session.state_;
  }
};

SnapshotInfo info_of(const Snapshot& snapshot);
WriteTarget target_of(const WriteOptions& options);

}  // namespace serac
