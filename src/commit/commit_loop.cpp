#include "commit/commit_loop.h"

#include <algorithm>
#include <format>
#include <optional>
#include <vector>

#include "base/cancellation.h"

namespace serac {
namespace {

using Tables = std::span<PendingChanges* const>;

/// Refreshes the tables, and settles them if one shows that their commit has landed.
bool find_commit(Tables tables) {
  const auto landed = std::ranges::find_if(tables, &PendingChanges::refresh);
  if (landed == tables.end()) return false;
  for (PendingChanges* table : tables) table->set_may_have_committed(true);
  for (PendingChanges* table : tables) {
    try {
      if (table != *landed) table->refresh();
      table->settle(table->base());
    } catch (const Error&) {
      // The commit stands, whatever has become of the table since.
      table->settle(table->last_staged());
    }
  }
  return true;
}

/// After a lost reply, the catalog may show that the commit landed. That it does not show so proves
/// nothing, since the request may still be on its way.
bool turns_out_committed(Tables tables) {
  try {
    return find_commit(tables);
  } catch (const Error&) {
    return false;
  }
}

/// Returns the conflict, if another writer got in between.
std::optional<Error> try_commit(Tables tables, const Turns& held, const std::stop_token& stop) {
  CatalogBackend& catalog = tables[0]->catalog();
  Turns turns;
  for (const PendingChanges* table : tables) {
    const TableId& id = table->base().id;
    if (!held.contains(id)) turns[id] = catalog.take_turn(id, stop);
  }
  if (find_commit(tables)) return std::nullopt;
  std::vector<TableCommit> requests;
  for (PendingChanges* table : tables) requests.push_back(table->request());
  if (std::ranges::all_of(requests, [](const TableCommit& one) { return one.updates.empty(); })) {
    for (PendingChanges* table : tables) table->settle(table->base());
    return std::nullopt;
  }
  for (PendingChanges* table : tables) table->sync_new_files();
  throw_if_stopped(stop);

  for (PendingChanges* table : tables) table->set_may_have_committed(true);
  try {
    std::vector<TableState> committed = catalog.commit(requests);
    for (size_t i = 0; i < tables.size(); ++i) tables[i]->settle(std::move(committed[i]));
  } catch (const Error& error) {
    if (turns_out_committed(tables)) return std::nullopt;
    for (PendingChanges* table : tables) {
      table->set_may_have_committed(error.kind() == ErrorKind::CommitUnknown);
    }
    if (error.kind() != ErrorKind::Conflict) throw;
    return error;
  }
  return std::nullopt;
}

}  // namespace

Attempts::Attempts(const TableState& table)
    : id_(table.id),
      runtime_(table.context.runtime),
      settings_(table.metadata ? table.metadata->properties : Properties()),
      started_ms_(runtime_->now_ms()) {}

void Attempts::count_failure(const Error& conflict) {
  if (++failures_ > settings_.retries ||
      runtime_->now_ms() - started_ms_ > settings_.total_timeout_ms) {
    throw OutOfAttempts(
        std::format("cannot commit to {} in {} attempt{}: {}; commit.retry.num-retries allows more",
                    id_.to_string(), failures_, failures_ == 1 ? "" : "s", conflict.what()));
  }
}

void Attempts::back_off(const std::stop_token& stop) const {
  constexpr int64_t kStepMs = 50;
  constexpr int64_t kDayMs = 86'400'000;
  int64_t wait = std::min(settings_.min_wait_ms, kDayMs) << std::min<int64_t>(failures_ - 1, 20);
  wait += static_cast<int64_t>(runtime_->random() % (wait / 2 + 1));
  for (wait = std::min(wait, settings_.max_wait_ms); wait > 0; wait -= kStepMs) {
    throw_if_stopped(stop);
    runtime_->sleep(std::min(wait, kStepMs));
  }
}

void commit_together(Tables tables, const Turns& held, const std::stop_token& stop) {
  // What only read is in order at the moment that it read.
  if (std::ranges::all_of(tables, &PendingChanges::only_checks)) {
    for (PendingChanges* table : tables) table->settle(table->base());
    return;
  }
  // Data files can take long to sync, which is no reason to keep other writers waiting.
  for (PendingChanges* table : tables) table->sync_new_files();
  Attempts attempts(tables[0]->last_staged());
  while (const std::optional<Error> conflict = try_commit(tables, held, stop)) {
    attempts.count_failure(*conflict);
    attempts.back_off(stop);
  }
}

}  // namespace serac
