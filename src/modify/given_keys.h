#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "datafile/parquet_write/shredded_column.h"
#include "datafile/parquet_write/stored_column.h"
#include "expr/expression.h"
#include "scan/key_maps.h"

namespace serac {

/// Finds, by their keys, rows that a caller gave. They are numbered from 0 across their batches.
class GivenKeys {
 public:
  /// Throws if a key holds a NULL or is given twice.
  GivenKeys(const Schema& schema, std::span<const int32_t> field_ids,
            std::span<const std::shared_ptr<arrow::RecordBatch>> batches, ThreadPool& pool);

  /// Those that hold the key.
  const std::vector<Field>& columns() const { return columns_; }
  /// Every row with one of the keys passes.
  const Expr& filter() const { return filter_; }

  /// The batch has columns(), and perhaps others. Thread-safe.
  std::vector<KeyHit> find(const arrow::RecordBatch& batch) const;

 private:
  struct Part {
    /// Among the stored columns of columns().
    size_t place = 0;
    StoredColumn stored;
    std::string name;
  };

  bool is_one_integer() const;
  ShreddedRows keys_of(const arrow::RecordBatch& batch) const;
  void index(std::span<const ShreddedRows> pieces);
  std::vector<KeyHit> find(const ShreddedRows& keys) const;
  void check_are_distinct(std::span<const ShreddedRows> pieces) const;

  ThreadPool& pool_;
  std::vector<Field> columns_;
  std::vector<Part> parts_;
  IntegerMap integers_;
  BytesMap others_;
  Expr filter_;
};

}  // namespace serac
