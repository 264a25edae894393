#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "serac/catalog.h"
#include "sql/materialized/record.h"
#include "sql/materialized/single_table.h"

namespace serac::sql {

class ResultEdit;

/// Brings a result table up to date, within Engine::transact(). The rows and the record of their
/// sources commit together, and conflict with any other writer's change of either.
class Refresh {
 public:
  /// The table need not exist yet.
  Refresh(Engine& engine, TableTransaction& result, Definition definition);

  /// Creates or replaces the table, and returns its number of rows.
  int64_t define(TableOptions options);
  /// Both return what they did.
  std::string as_needed();
  std::string recompute(const std::string& reason);

 private:
  IfIncremental<std::string> apply_changes();
  /// These two stage nothing, and set `tallies_` only if they succeed. The first returns a remark
  /// for the notice.
  IfIncremental<std::string> work_out(std::optional<ResultEdit>& edit);
  IfIncremental<Node> rows_from_tallies();
  int64_t write_all_rows();
  /// They lie in a property, as plaintext.
  bool may_keep_tallies();
  void keep_tallies();
  void write_record();

  Engine& engine_;
  TableTransaction& result_;
  const std::string name_;
  const Definition definition_;
  const DefinedSettings settings_;
  const Node query_;
  const Inputs inputs_;
  Record record_;
  std::optional<HeldRows> tallies_;
};

}  // namespace serac::sql
