#pragma once

#include <string_view>

#include "expr/expression.h"

namespace serac {

inline constexpr int kMaxFilterDepth = 200;

/// Parses and binds a condition: comparisons of a column with a literal, [NOT] IN, [NOT] BETWEEN,
/// [NOT] LIKE 'prefix%', IS [NOT] NULL, IS [NOT] NAN, bbox_intersects(), AND, OR, NOT. Empty text
/// is true.
Expr parse_filter(std::string_view text, const Schema& schema);

}  // namespace serac
