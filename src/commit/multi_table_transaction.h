#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <vector>

#include "commit/table_transaction.h"

namespace serac {

/// Sees all of a catalog's tables as they were when it began, with its own changes, which commit
/// together. Not thread-safe.
class MultiTableTransaction {
 public:
  explicit MultiTableTransaction(std::shared_ptr<CatalogBackend> catalog);

  const std::shared_ptr<CatalogBackend>& catalog() const { return catalog_; }

  /// Its table has no metadata if there is none of this name.
  TableTransaction& of(const TableId& id);
  /// Throws ErrorKind::NotFound instead.
  TableTransaction& of_existing(const TableId& id);
  /// Makes of() start from this version, which may be an earlier one.
  void start_at(const TableState& table);
  /// Sorted.
  std::vector<TableId> changed_tables() const;

  /// Afterwards its tables are as they were committed. If it throws, the transaction is rolled
  /// back.
  void commit(const std::stop_token& stop = {});
  /// Removes the files that it was given. It can then no longer be used.
  void roll_back();
  bool is_committed() const { return phase_ == Phase::Committed; }
  /// Throws after commit() or roll_back().
  void check_is_open() const;

 private:
  friend std::shared_ptr<MultiTableTransaction> run_and_commit(
      const std::shared_ptr<CatalogBackend>&, const std::function<void(MultiTableTransaction&)>&,
      const std::stop_token&);
  enum class Phase : uint8_t { Open, Committed, Ended };

  const TableState& last_staged(const TableId& id) const;

  std::shared_ptr<CatalogBackend> catalog_;
  FindTable find_table_;
  std::map<TableId, TableTransaction> tables_;
  /// Turns that were taken before it began, and that its commit need not wait for.
  std::map<TableId, std::shared_ptr<void>> turns_;
  Phase phase_ = Phase::Open;
};

/// Runs `statement` in a transaction of its own, and returns that, committed. If the commit loses a
/// real conflict, the statement runs again on the new version, within the commit.retry.* limits.
/// From then on this machine's other writers of its tables wait for it, so that it cannot starve.
std::shared_ptr<MultiTableTransaction> run_and_commit(
    const std::shared_ptr<CatalogBackend>& catalog,
    const std::function<void(MultiTableTransaction&)>& statement, const std::stop_token& stop = {});

}  // namespace serac
