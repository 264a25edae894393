#pragma once

#include <map>
#include <vector>

#include "datafile/parquet_read/projection.h"

namespace serac::parquet_read {

/// Rows of a row group that may pass a filter.
struct RowRange {
  int64_t begin = 0;
  int64_t end = 0;
  bool all_pass = false;
};

using TestedFields = std::map<int32_t, TestedField>;

/// Judges conditions by what a file records of one row group. `fields` must hold all that they
/// test. Functions add the bytes that they fetch to `fetched`.
class RowGroupStatistics {
 public:
  RowGroupStatistics(const ParquetFile& file, const RowGroup& group, const TestedFields& fields)
      : file_(file), group_(group), fields_(fields) {}

  /// These give what is left of a condition.
  Expr apply_footer(const Expr& expr) const;
  Expr apply_bloom_filters(const Expr& expr, int64_t& fetched) const;

  /// In order, by the page indexes. `all_pass` speaks only of the filter.
  std::vector<RowRange> find_rows(const Expr& filter, const Expr& hint, int64_t& fetched) const;

 private:
  ColumnRange range_of(const TestedField& field, const Statistics& statistics, int64_t rows) const;
  ColumnRange whole_range(int32_t field_id) const;

  const ParquetFile& file_;
  const RowGroup& group_;
  const TestedFields& fields_;
};

}  // namespace serac::parquet_read
