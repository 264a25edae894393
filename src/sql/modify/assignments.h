#pragma once

#include <cstdint>
#include <duckdb/parser/parsed_expression.hpp>
#include <string>
#include <vector>

namespace duckdb {
class MergeIntoAction;
class UpdateSetInfo;
}  // namespace duckdb

namespace serac::sql {

class TableEntry;

using ParsedPtr = duckdb::unique_ptr<duckdb::ParsedExpression>;

/// The table that a statement changes, as its FROM clause knows it.
struct TargetTable {
  const TableEntry& entry;
  /// Empty if it has none.
  std::string alias;

  /// A reference that no other table can capture.
  ParsedPtr column(const std::string& name) const;
  /// Of metadata_columns().
  ParsedPtr metadata_column(int32_t id) const;
};

/// These give a value for each of the table's columns. A column or member that SET leaves out keeps
/// its value, and a column that INSERT leaves out takes its default.
std::vector<ParsedPtr> updated_row(const TargetTable& target, duckdb::UpdateSetInfo& assignments);
std::vector<ParsedPtr> inserted_row(const TargetTable& target, duckdb::MergeIntoAction& insert);

}  // namespace serac::sql
