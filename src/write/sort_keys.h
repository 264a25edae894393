#pragma once

#include <span>
#include <vector>

#include "spec/partitioning.h"
#include "write/column_transform.h"

namespace serac {

/// Turns a sort order into bytes that compare as their rows do. Thread-safe.
class SortKeys {
 public:
  /// `columns` are the schema's. Throws if rows cannot be put in this order.
  SortKeys(const SortOrder& order, const Schema& schema, std::span<const StoredColumn> columns);

  /// Whether any order of rows will do.
  bool empty() const { return fields_.empty(); }
  /// One key for each row. No key is the start of a longer one.
  ShreddedColumn encode(const ShreddedRows& rows) const;

 private:
  struct KeyField {
    ColumnTransform transform;
    bool descending = false;
    bool nulls_first = true;
  };
  std::vector<KeyField> fields_;
};

}  // namespace serac
