#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog_backend.h"
#include "serac/catalog.h"
#include "spec/data_file.h"

namespace serac {

/// Changes to one table that commit together or not at all. If another writer commits first, they
/// are built again on its version. A transaction that ends without having committed removes the
/// files it was given, unless the outcome is unknown. Not thread-safe.
class TableTransaction {
 public:
  TableTransaction(std::shared_ptr<CatalogBackend> catalog, TableState table);

  /// Stages a new table, whose namespace must exist. Throws ErrorKind::AlreadyExists, now or at
  /// commit, if the name is taken.
  static TableTransaction create(std::shared_ptr<CatalogBackend> catalog, const TableId& id,
                                 const Schema& schema, const TableOptions& options);
  /// If the table exists, it gets the new definition and no rows, and keeps its history.
  static TableTransaction create_or_replace(std::shared_ptr<CatalogBackend> catalog,
                                            const TableId& id, const Schema& schema,
                                            const TableOptions& options);

  TableTransaction(TableTransaction&&) noexcept;
  ~TableTransaction();

  /// The table with the changes so far.
  const TableState& table();

  /// Takes data files or delete files that were written for table(). With none, it adds no
  /// snapshot. Nothing checks that the rows which delete files name are still there.
  void append(std::vector<DataFile> files);
  /// Setting format-version upgrades the table.
  void update_properties(Properties set, std::vector<std::string> unset = {});
  /// As TableOptions::sort_by.
  void sort_by(std::string_view order);

  /// Call once. Durable when it returns.
  TableState commit(const std::stop_token& stop = {});

 private:
  struct State;
  explicit TableTransaction(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace serac
