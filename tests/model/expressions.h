#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/plain_table.h"
#include "support/seeded.h"

// Random pieces of statements, each as SQL and as a function.

namespace serac::model {

/// The rows that an expression may name: the table's own, and that of a MERGE's source.
struct Scope {
  /// What goes before their columns' names. Nothing where there is no such row.
  std::optional<std::string> target = "";
  std::optional<std::string> source{};
};

struct Condition {
  std::string sql;
  /// Nothing for NULL.
  std::function<std::optional<bool>(const Cells& target, const Cells& source)> evaluate;

  bool holds(const Cells& target, const Cells& source = {}) const {
    return evaluate(target, source) == true;
  }
};
Condition always();
Condition choose_condition(test::Dice& dice, const Columns& columns, const Scope& scope = {});

/// What follows SET.
struct Assignments {
  std::string sql;
  std::function<Cells(const Cells& target, const Cells& source)> apply;
};
Assignments choose_assignments(test::Dice& dice, const Columns& columns, const Scope& scope = {});

Cells choose_cells(test::Dice& dice, const Columns& columns);
std::vector<Cells> choose_rows(test::Dice& dice, const Columns& columns);
/// "VALUES (...), (...)".
std::string values_of(const Columns& columns, const std::vector<Cells>& rows);
std::string names_of(const Columns& columns, const std::string& prefix = "");

/// Those that are required, and some others, in any order.
Columns choose_some(test::Dice& dice, const Columns& columns);
/// The row that results from inserting only the `given` columns of this one.
Cells with_defaults(const Columns& columns, const Columns& given, Cells cells);

}  // namespace serac::model
