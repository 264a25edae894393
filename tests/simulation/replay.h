#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulation/history.h"

// What statements mean, on tables that are plain lists of rows. Nothing here calls Serac.

namespace serac::simulation {

struct PlainRow {
  Values values;
  /// Stays the same through updates.
  int64_t origin = 0;
  std::optional<int64_t> row_id{};
};

struct PlainSnapshot {
  std::optional<int64_t> parent{};
  std::vector<PlainRow> rows{};
  /// The name of the staged write that it is, or is a copy of, and that write's rows.
  std::string wap_id{};
  std::vector<PlainRow> staged{};
};

struct PlainTable {
  int format_version = 0;
  std::vector<std::string> columns{};
  std::set<std::string> partition_fields{};
  Properties properties{};
  std::map<std::string, int64_t> branches{};
  std::map<int64_t, std::shared_ptr<PlainSnapshot>> snapshots{};
  std::map<std::string, int64_t> staged{};
  /// These stay in `snapshots`.
  std::set<int64_t> expired{};

  const std::vector<PlainRow>& rows(const std::string& branch) const;
  /// In the table's columns.
  std::string text_of(const Values& row) const;

  bool operator==(const PlainTable&) const = default;
};

using PlainTables = std::map<std::string, PlainTable>;

/// Runs a statement of a transaction both on the tables that it `saw` and on those that it
/// `commits_to`, each with its earlier statements. Its effect on the latter is what it would be if
/// it had run there. Only under snapshot isolation is it the effect on what it saw, and the rows
/// that it changes must then be the same in both. `snapshot_id` is that of the snapshot that it
/// made, if any. Throws a Violation if the statement should not have succeeded as it did.
void replay(const Statement& statement, std::optional<int64_t> snapshot_id, PlainTables& saw,
            PlainTables& commits_to);

/// Notes that a snapshot has gone. Throws a Violation unless the statement may take it.
void replay_expiry(const Statement& statement, int64_t snapshot_id, PlainTable& table);

}  // namespace serac::simulation
