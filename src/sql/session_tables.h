#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "commit/multi_table_transaction.h"

namespace serac::sql {

/// The tables as a session's statement sees them: as they all were when it started or, inside
/// BEGIN, when the transaction did, with the changes of its earlier statements. A statement does
/// not see its own. Names match as in names.h.
class SessionTables {
 public:
  using Change = std::function<void(MultiTableTransaction&)>;

  explicit SessionTables(std::shared_ptr<CatalogBackend> catalog) : catalog_(std::move(catalog)) {}

  void next_statement();

  /// These four are thread-safe.
  std::optional<TableState> find(const TableId& id);
  /// Outside a transaction it reads no metadata, so it finds a damaged table too.
  std::optional<TableId> find_id(const TableId& id);
  /// Sorted.
  std::vector<TableId> list(const Namespace& space);
  /// Says that the statement may change a table that it has not looked for.
  void note(const TableId& id);

  /// As Engine::transact().
  void change(const Change& change, const std::stop_token& stop);
  bool is_changing() const { return changing_ != nullptr; }

  void begin();
  bool has_begun() const { return begun_ != nullptr; }
  /// Those that the transaction has changed so far.
  std::vector<TableId> changed() const;
  /// Both end the transaction, whatever happens.
  void commit(const std::stop_token& stop);
  void roll_back();
  /// After a failure that could not be taken back alone, the transaction can only be rolled back.
  void abort() { is_aborted_ = true; }
  void check_not_aborted() const;

 private:
  const TableState& state_of(const TableId& id);
  bool exists(const TableId& id);
  void run(const Change& change, MultiTableTransaction& transaction);
  void run_or_take_back(const Change& change);

  std::shared_ptr<CatalogBackend> catalog_;
  std::recursive_mutex mutex_;
  std::unique_ptr<MultiTableTransaction> begun_;
  bool is_aborted_ = false;
  /// Set while change() runs.
  MultiTableTransaction* changing_ = nullptr;
  /// For a statement that has neither of those.
  std::optional<MultiTableTransaction> reading_;
  /// The tables that the statement has named, with their states where it has needed them.
  std::map<TableId, std::optional<TableState>> named_;
};

}  // namespace serac::sql
