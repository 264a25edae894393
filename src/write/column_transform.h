#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "datafile/parquet_write/shredded_column.h"
#include "datafile/parquet_write/stored_column.h"
#include "spec/transform.h"

namespace serac {

/// A partition or sort field's transform, for whole columns.
class ColumnTransform {
 public:
  /// `role` is "partition" or "sort", for errors. Throws if the transform is unknown, or its source
  /// is not a column outside lists and maps that it applies to.
  ColumnTransform(Transform transform, int32_t source_id, std::span<const StoredColumn> columns,
                  std::string_view role);

  const StoredColumn& result() const { return result_; }
  /// One entry for each row, equal to what Transform::apply() gives.
  ShreddedColumn apply(const ShreddedRows& rows) const;
  /// Throws if a row's hour, or its truncated decimal, is beyond the result's type. A manifest
  /// would hold another partition in its place, and filters would miss the row.
  void check_results_fit(const ShreddedRows& rows) const;

 private:
  ShreddedColumn bucket(const ShreddedColumn& source) const;
  ShreddedColumn truncate(const ShreddedColumn& source) const;
  ShreddedColumn count_time(const ShreddedColumn& source) const;

  Transform transform_;
  size_t source_index_ = 0;
  StoredColumn source_;
  StoredColumn result_;
};

/// Whether a field is NULL in every row: its transform is void, or its source of type unknown.
bool is_always_null(const Transform& transform, int32_t source_id, const Schema& schema);

}  // namespace serac
