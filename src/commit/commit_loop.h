#pragma once

#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "commit/commit_settings.h"
#include "commit/pending_changes.h"
#include "serac/error.h"

namespace serac {

/// What CatalogBackend::take_turn() gave, by table.
using Turns = std::map<TableId, std::shared_ptr<void>>;

/// Counts and spaces attempts, as a table's commit.retry.* properties ask.
class Attempts {
 public:
  explicit Attempts(const TableState& table);

  /// Notes that one failed. Throws OutOfAttempts if there may be no more.
  void count_failure(const Error& conflict);
  int64_t failures() const { return failures_; }
  /// Waits twice as long after each failure, and up to half as long again by chance.
  void back_off(const std::stop_token& stop) const;

 private:
  TableId id_;
  std::shared_ptr<Runtime> runtime_;
  CommitSettings settings_;
  int64_t started_ms_;
  int64_t failures_ = 0;
};

/// A conflict that has been tried again as often as is allowed.
class OutOfAttempts : public Error {
 public:
  explicit OutOfAttempts(const std::string& message) : Error(ErrorKind::Conflict, message) {}
};

/// Commits the changes of tables of one catalog, sorted by name, atomically. When it loses a race
/// it builds them again on the winner's version. It waits for the tables' turns, but for those
/// `held`.
void commit_together(std::span<PendingChanges* const> tables, const Turns& held,
                     const std::stop_token& stop);

}  // namespace serac
