#pragma once

#include "base/json.h"
#include "expr/expression.h"

namespace serac::server {

/// The columns that a request can name.
struct ScanColumns {
  const Schema& schema;
  /// Such as _file. A filter on one rules out nothing.
  std::vector<Field> metadata_columns;
  bool is_case_sensitive = true;

  /// The path to the field with this dotted name. Throws if there is none.
  std::vector<const Field*> named(std::string_view name) const;
};

/// A condition that every row passes which the protocol's predicate might, however the client's
/// engine treats NULL, NaN and -0.0. What it cannot judge, such as a function, rules out nothing.
Expr filter_from_json(const Json& json, const ScanColumns& columns);

}  // namespace serac::server
