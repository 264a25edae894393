#pragma once

#include <duckdb/planner/expression.hpp>
#include <functional>
#include <optional>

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

/// How far, in microseconds, the session's local time may be from UTC. Nothing under a calendar
/// other than the Gregorian.
using ZoneMargin = std::optional<int64_t>;
ZoneMargin zone_margin(duckdb::ClientContext& context);

TranslatedFilter translate_filter(const duckdb::Expression& filter, const ColumnOf& column_of,
                                  ZoneMargin zone_margin = std::nullopt);

}  // namespace serac::sql
