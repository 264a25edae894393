#pragma once

#include <functional>
#include <optional>

#include "expr/expression.h"
#include "spec/data_file.h"

namespace serac {

/// What is known of one column over some rows: those of a manifest, file, row group or page. The
/// defaults know nothing.
struct ColumnRange {
  /// Enclose every value but NULL and NaN. They need not be values that occur. NaN is ignored.
  /// Of a spatial type they are the corners of a box, as a manifest has them.
  std::optional<Value> lower{};
  std::optional<Value> upper{};
  bool may_have_null = true;
  /// Only looked at for float and double.
  bool may_have_nan = true;
  /// Values other than NULL and NaN.
  bool may_have_values = true;

  /// Every row holds `value`.
  static ColumnRange constant(const Value& value);
  static ColumnRange of(const ColumnMetrics& metrics, const Type& type);
};

enum class Match : uint8_t { None, Some, All };

/// The range of the field that a predicate tests.
using RangeOf = std::function<ColumnRange(const Expr& predicate)>;

/// Which rows pass. None and All are certain; Some is the answer when neither is.
Match evaluate_predicate(const Expr& predicate, const ColumnRange& range);
Match evaluate(const Expr& expr, const RangeOf& range_of);

/// What is left to test in each row, given an answer for each predicate.
Expr residual(const Expr& expr, const std::function<Match(const Expr& predicate)>& match_of);

}  // namespace serac
