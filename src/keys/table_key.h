#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "datafile/parquet_write/shredded_column.h"
#include "datafile/parquet_write/stored_column.h"
#include "expr/expression.h"

namespace serac {

/// Stands for a key, within this process. That of one integer is exact, and has no `rest`. Others
/// are 128 bits of SipHash under a random key, so that no input can be made to collide.
struct KeyDigest {
  uint64_t hash = 0;
  uint64_t rest = 0;

  bool operator==(const KeyDigest&) const = default;
};

/// In place of a NULL, which is below all others.
inline constexpr int64_t kNoOrder = INT64_MIN;

/// The keys of a batch's rows.
struct BatchKeys {
  /// A column for each part of the key.
  ShreddedRows parts;
  std::vector<KeyDigest> digests;
  /// Numbers that compare as the ordering column's values do. Empty if there is no such column.
  std::vector<int64_t> orders;

  /// The first part that is NULL, which makes a row match no other.
  std::optional<size_t> null_part(int32_t row) const;
};

/// The fields that tell a table's rows apart and, perhaps, one that tells which of two is newer.
class TableKey {
 public:
  /// Throws if a field cannot serve.
  TableKey(const Schema& schema, std::span<const int32_t> field_ids,
           std::optional<int32_t> order_id = {});

  /// The top-level columns that are, or hold, these fields.
  const std::vector<Field>& columns() const { return columns_; }
  std::vector<int32_t> field_ids() const;
  bool is_one_integer() const;
  bool is_ordered() const { return order_.has_value(); }
  std::optional<int32_t> order_id() const {
    return order_.transform([](const Part& part) { return part.stored.field_id; });
  }
  const std::string& name_of(size_t part) const { return parts_[part].name; }

  /// The batch has columns(), and perhaps others. Thread-safe.
  BatchKeys read(const arrow::RecordBatch& batch, ThreadPool& pool) const;
  /// "(id = 7, region = eu)"
  std::string describe(const BatchKeys& keys, int32_t row) const;

  /// Whether the two give the same digests and orders for the rows of a table.
  bool operator==(const TableKey& other) const;

 private:
  friend class KeyRange;
  struct Part {
    /// Among the stored columns of columns().
    size_t place = 0;
    StoredColumn stored;
    std::string name;
  };

  std::vector<Field> columns_;
  /// Of those columns, the ones whose names others share in another letter case.
  std::vector<std::string> exact_names_;
  std::vector<Part> parts_;
  std::optional<Part> order_;
};

/// Encloses keys: by a list of few values, which buckets can use, or else by their range.
class KeyRange {
 public:
  /// The key must outlive this.
  explicit KeyRange(const TableKey& key) : key_(key), parts_(key.parts_.size()) {}

  void add(const BatchKeys& keys);
  /// Every row with one of the keys passes.
  Expr filter() const;

 private:
  struct Values {
    std::vector<Value> listed;
    Value lowest;
    Value highest;

    void add(Value value);
  };

  const TableKey& key_;
  std::vector<Values> parts_;
};

/// The ids of columns that are named as they are, or as in SQL: address.zip.
std::vector<int32_t> field_ids_named(const Schema& schema, std::span<const std::string> names);

}  // namespace serac
