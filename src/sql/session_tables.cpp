#include "sql/session_tables.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "base/error.h"
#include "sql/names.h"

namespace serac::sql {
namespace {

constexpr const char* kAborted = "an earlier statement failed, and could not be undone by itself";

void all_or_none(std::span<TableTransaction* const> tables, const std::function<void()>& changes) {
  if (tables.empty()) return changes();
  tables[0]->all_or_none([&] { all_or_none(tables.subspan(1), changes); });
}

}  // namespace

void SessionTables::next_statement() {
  reading_.reset();
  named_.clear();
}

const TableState& SessionTables::state_of(const TableId& id) {
  MultiTableTransaction* transaction = changing_ ? changing_ : begun_.get();
  if (!transaction) transaction = reading_ ? &*reading_ : &reading_.emplace(catalog_);
  if (const auto known = named_.find(id); known != named_.end() && known->second) {
    return *known->second;
  }
  TableState state = transaction->of(id).table();
  return named_[id].emplace(std::move(state));
}

std::optional<TableState> SessionTables::find(const TableId& id) {
  if (id.space.empty()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (const TableState& exact = state_of(id); exact.metadata) return exact;
  const std::optional<TableId> resolved = find_id(id);
  if (!resolved || !state_of(*resolved).metadata) return std::nullopt;
  return state_of(*resolved);
}

std::optional<TableId> SessionTables::find_id(const TableId& id) {
  if (id.space.empty()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  // Spares a listing, which can be long, or forbidden.
  try {
    if (state_of(id).metadata && catalog_->shortest_name(id.space) == id.space) return id;
  } catch (const Error&) {
    if (begun_) throw;
  }
  const std::optional<Namespace> space = resolve_namespace(*catalog_, id.space);
  std::optional<TableId> found =
      space ? closest_table(*catalog_, id.name, list(*space)) : std::nullopt;
  if (found) note(*found);
  return found;
}

bool SessionTables::exists(const TableId& id) {
  try {
    return begun_->of(id).table().metadata != nullptr;
  } catch (const Error&) {
    // Only a table that exists can fail to load, and using it will say why.
    return true;
  }
}

std::vector<TableId> SessionTables::list(const Namespace& space) {
  std::vector<TableId> ids = catalog_->list_tables(space);
  if (!begun_) return ids;
  const std::lock_guard lock(mutex_);
  for (const TableId& id : changed()) {
    if (id.space == space && !std::ranges::contains(ids, id)) ids.push_back(id);
  }
  std::erase_if(ids, [&](const TableId& id) { return !exists(id); });
  std::ranges::sort(ids);
  return ids;
}

void SessionTables::note(const TableId& id) {
  const std::lock_guard lock(mutex_);
  named_.try_emplace(id);
  if (changing_) state_of(id);
}

void SessionTables::run(const Change& change, MultiTableTransaction& transaction) {
  const auto switch_to = [&](MultiTableTransaction* next) {
    changing_ = next;
    reading_.reset();
    for (std::optional<TableState>& state : named_ | std::views::values) state.reset();
  };
  switch_to(&transaction);
  try {
    // CREATE OR REPLACE ... AS reads the table that it has emptied.
    for (const TableId& id : named_ | std::views::keys) state_of(id);
    change(transaction);
  } catch (...) {
    switch_to(nullptr);
    throw;
  }
  switch_to(nullptr);
}

void SessionTables::run_or_take_back(const Change& change) {
  const std::vector<TableId> changed_before = changed();
  std::vector<TableTransaction*> at_stake;
  for (const TableId& id : changed_before) at_stake.push_back(&begun_->of(id));
  for (const TableId& id : named_ | std::views::keys) at_stake.push_back(&begun_->of(id));
  try {
    all_or_none(at_stake, [&] {
      run(change, *begun_);
      // Edits are built lazily, and a failure to build one is this statement's.
      for (const TableId& id : changed()) begun_->of(id).table();
    });
  } catch (...) {
    if (changed() != changed_before) abort();
    throw;
  }
}

void SessionTables::change(const Change& change, const std::stop_token& stop) {
  if (changing_) return change(*changing_);
  check_not_aborted();
  if (begun_) return run_or_take_back(change);
  run_and_commit(
      catalog_, [&](MultiTableTransaction& transaction) { run(change, transaction); }, stop);
}

void SessionTables::begin() {
  begun_ = std::make_unique<MultiTableTransaction>(catalog_);
  next_statement();
}

std::vector<TableId> SessionTables::changed() const {
  return begun_ ? begun_->changed_tables() : std::vector<TableId>();
}

void SessionTables::commit(const std::stop_token& stop) {
  const std::unique_ptr<MultiTableTransaction> transaction = std::move(begun_);
  next_statement();
  if (std::exchange(is_aborted_, false)) fail(ErrorKind::Invalid, "{}", kAborted);
  transaction->commit(stop);
}

void SessionTables::roll_back() {
  begun_.reset();
  is_aborted_ = false;
  next_statement();
}

void SessionTables::check_not_aborted() const {
  if (is_aborted_) fail(ErrorKind::Invalid, "{}: run ROLLBACK", kAborted);
}

}  // namespace serac::sql
