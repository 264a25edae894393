#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <duckdb/common/types/vector.hpp>
#include <memory>
#include <vector>

#include "serac/schema.h"

namespace serac::sql {

/// Shows one column of Arrow batches to DuckDB, without copying wherever the layouts agree. It
/// takes every form that ReadOptions::keep_encodings allows. One thread uses it.
class ArrowToVector {
 public:
  /// `type` is the column's, and `read` that of the arrays, whose structs may lack fields. Those
  /// are NULL. Both must outlive this.
  ArrowToVector(const Type& type, const Type& read);

  /// Fills `out`, which is flat and has room, with `count` rows from `first`. It shares ownership
  /// of the array.
  void convert(const std::shared_ptr<arrow::ArrayData>& array, int64_t first, int64_t count,
               duckdb::Vector& out);

 private:
  void convert_flat(const std::shared_ptr<arrow::ArrayData>& array, int64_t first, int64_t count,
                    duckdb::Vector& out);
  void convert_dictionary(const arrow::ArrayData& array, int64_t first, int64_t count,
                          duckdb::Vector& out);
  void convert_struct(const arrow::ArrayData& array, int64_t first, int64_t count,
                      duckdb::Vector& out);
  void convert_list(const arrow::ArrayData& array, int64_t first, int64_t count,
                    duckdb::Vector& out);

  const Type* type_;
  const Type* read_;
  /// One for each of read_'s fields.
  std::vector<ArrowToVector> children_;
  /// The dictionary seen last. While it repeats, DuckDB reuses its work on the entries. That pays
  /// only once it has had as many rows as entries, so earlier rows are looked up instead.
  std::shared_ptr<arrow::ArrayData> dictionary_source_;
  int64_t dictionary_rows_ = 0;
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> dictionary_;
};

}  // namespace serac::sql
