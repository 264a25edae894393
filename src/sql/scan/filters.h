#pragma once

#include <duckdb/planner/expression.hpp>
#include <functional>

#include "expr/expression.h"

namespace serac::sql {

struct TranslatedFilter {
  /// Every row that passes the original passes this.
  Expr expr{};
  /// Whether no other row does.
  bool is_exact = false;
};

/// The column that a reference stands for, or null.
using ColumnOf = std::function<const Field*(const duckdb::Expression& reference)>;

/// A column, or a member of a struct at any depth. Null for any other expression.
const Field* field_of(const duckdb::Expression& expression, const ColumnOf& column_of);

TranslatedFilter translate_filter(const duckdb::Expression& filter, const ColumnOf& column_of);

}  // namespace serac::sql
