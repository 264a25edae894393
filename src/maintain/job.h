#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "catalog/catalog_backend.h"
#include "commit/change.h"
#include "scan/scan_plan.h"

namespace serac {

/// A table under maintenance, at the last version that the job has seen.
struct Job {
  std::shared_ptr<CatalogBackend> catalog;
  TableState table;
  std::stop_token stop{};

  /// Moves to the catalog's current version. Throws if another table has taken the name.
  void refresh();
  /// Builds the change on the current version, and again if another writer commits first.
  void commit(std::unique_ptr<Change> change);
  /// Refreshes and calls `attempt`, again after each conflict, within the commit.retry.* limits.
  /// A missing file counts as one if the table has moved on, since an expiry may have deleted it.
  void retry_conflicts(const std::function<void()>& attempt);

  /// All the rows of a branch, with the current schema.
  ScanSource source(std::string_view branch = kMainBranch) const;
  Runtime& runtime() const { return *table.context.runtime; }
  std::string name() const { return table.id.to_string(); }
};

}  // namespace serac
