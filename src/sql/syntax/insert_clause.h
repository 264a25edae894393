#pragma once

#include <optional>
#include <string>
#include <vector>

namespace serac::sql {

/// What Spark's INSERT has and DuckDB's lacks: OVERWRITE, and PARTITION (a = 1, b).
struct InsertClause {
  struct Column {
    std::string name;
    /// An expression. Empty if the rows give the value.
    std::string value{};
  };

  bool overwrites = false;
  std::vector<Column> partition{};
};

/// If the statement has such a clause, takes it out and leaves a plain INSERT INTO.
std::optional<InsertClause> take_insert_clause(std::string& sql);

}  // namespace serac::sql
