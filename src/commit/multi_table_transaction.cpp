#include "commit/multi_table_transaction.h"

#include <optional>

#include "base/error.h"
#include "commit/commit_loop.h"

namespace serac {

MultiTableTransaction::MultiTableTransaction(std::shared_ptr<CatalogBackend> catalog)
    : catalog_(std::move(catalog)), find_table_(catalog_->freeze()) {}

TableTransaction& MultiTableTransaction::of(const TableId& id) {
  if (const auto known = tables_.find(id); known != tables_.end()) return known->second;
  check_is_open();
  TableState table = find_table_(id).value_or(TableState{.id = id, .context = catalog_->context()});
  return tables_.try_emplace(id, catalog_, std::move(table)).first->second;
}

void MultiTableTransaction::start_at(const TableState& table) {
  check_is_open();
  if (!tables_.try_emplace(table.id, catalog_, table).second) {
    fail(ErrorKind::Invalid, "the transaction has {} already", table.id.to_string());
  }
}

TableTransaction& MultiTableTransaction::of_existing(const TableId& id) {
  TableTransaction& transaction = of(id);
  if (!transaction.table().metadata) {
    fail(ErrorKind::NotFound, "there is no table {}", id.to_string());
  }
  return transaction;
}

std::vector<TableId> MultiTableTransaction::changed_tables() const {
  std::vector<TableId> ids;
  for (const auto& [id, table] : tables_) {
    if (table.has_changes()) ids.push_back(id);
  }
  return ids;
}

void MultiTableTransaction::check_is_open() const {
  if (phase_ == Phase::Committed) fail(ErrorKind::Invalid, "the transaction has been committed");
  if (phase_ == Phase::Ended) fail(ErrorKind::Invalid, "the transaction has ended uncommitted");
}

const TableState& MultiTableTransaction::last_staged(const TableId& id) const {
  return tables_.at(id).changes_->last_staged();
}

void MultiTableTransaction::commit(const std::stop_token& stop) {
  check_is_open();
  std::vector<PendingChanges*> changes;
  for (const TableId& id : changed_tables()) changes.push_back(tables_.at(id).changes_.get());
  try {
    commit_together(changes, turns_, stop);
  } catch (...) {
    roll_back();
    throw;
  }
  turns_.clear();
  phase_ = Phase::Committed;
}

void MultiTableTransaction::roll_back() {
  if (phase_ != Phase::Open) return;
  turns_.clear();
  tables_.clear();
  phase_ = Phase::Ended;
}

std::shared_ptr<MultiTableTransaction> run_and_commit(
    const std::shared_ptr<CatalogBackend>& catalog,
    const std::function<void(MultiTableTransaction&)>& statement, const std::stop_token& stop) {
  std::optional<Attempts> attempts;
  std::vector<TableId> contended;
  for (;;) {
    Turns turns;
    for (const TableId& id : contended) turns[id] = catalog->take_turn(id, stop);
    auto transaction = std::make_shared<MultiTableTransaction>(catalog);
    transaction->turns_ = std::move(turns);
    statement(*transaction);
    contended = transaction->changed_tables();
    if (!attempts && !contended.empty()) {
      attempts.emplace(transaction->last_staged(contended[0]));
    }
    try {
      transaction->commit(stop);
      return transaction;
    } catch (const OutOfAttempts&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Conflict) throw;
      attempts->count_failure(error);
    }
    // Having the turn is enough against this machine's writers, so the wait is for others.
    if (attempts->failures() > 1) attempts->back_off(stop);
  }
}

}  // namespace serac
