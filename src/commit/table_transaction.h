#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog_backend.h"
#include "commit/change.h"
#include "commit/snapshot_edit.h"
#include "serac/catalog.h"

namespace serac {

class PendingChanges;

/// Changes to one table that commit together or not at all. If another writer commits first, they
/// are built again on its version. A transaction that ends without having committed removes the
/// files it was given, unless the outcome is unknown. Not thread-safe.
class TableTransaction {
 public:
  /// The table's metadata is null if it does not exist.
  TableTransaction(std::shared_ptr<CatalogBackend> catalog, TableState table);
  /// A transaction that starts with create().
  static TableTransaction create(std::shared_ptr<CatalogBackend> catalog, const TableId& id,
                                 const Schema& schema, const TableOptions& options);

  TableTransaction(TableTransaction&&) noexcept;
  ~TableTransaction();

  /// The table with the changes so far.
  const TableState& table();
  CatalogBackend& catalog() const;
  bool has_changes() const;

  /// The namespace must exist. Throws ErrorKind::AlreadyExists, now or at commit, if the name is
  /// taken.
  void create(const Schema& schema, const TableOptions& options);
  /// If the table exists, it gets the new definition and no rows, and keeps its history.
  void create_or_replace(const Schema& schema, const TableOptions& options);

  /// Builds the change at once, and leaves it out if that throws.
  void add(std::unique_ptr<Change> change);
  /// Takes an edit that was worked out on table().
  void edit(SnapshotEdit edit);
  /// An edit that adds these files to main, and relies on nothing.
  void append(std::vector<DataFile> files);
  /// Setting format-version upgrades the table.
  void update_properties(Properties set, std::vector<std::string> unset = {});

  /// If `changes` throws, whatever it added is taken back.
  void all_or_none(const std::function<void()>& changes);

  /// Call once. Durable when it returns.
  TableState commit(const std::stop_token& stop = {});

 private:
  friend class MultiTableTransaction;
  std::unique_ptr<PendingChanges> changes_;
};

}  // namespace serac
