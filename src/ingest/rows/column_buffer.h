#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "serac/schema.h"
#include "spec/value.h"

namespace serac::ingestion {

/// Collects the values of a column for an Arrow array. Unlike Arrow's builders it can take values
/// back, as when a record turns out bad.
class ColumnBuffer {
 public:
  /// The type must outlive this.
  explicit ColumnBuffer(const Type& type);

  size_t size() const { return is_valid_.size(); }
  /// A struct's fields, a list's element, or a map's key and value.
  ColumnBuffer& child(size_t place) { return children_[place]; }

  template <typename T>
  void add_fixed(T value) {
    is_valid_.push_back(1);
    append_little_endian(values_, value);
  }
  void add_bytes(std::string_view bytes) {
    is_valid_.push_back(1);
    values_ += bytes;
    offsets_.push_back(static_cast<int32_t>(values_.size()));
  }
  /// Of any primitive type.
  void add(const Value& value);
  void add_null();
  /// For a nested value whose parts have been added to the children.
  void close_nested();

  void cut_to(size_t size);
  /// For a struct of a table's columns. Call once.
  std::shared_ptr<arrow::RecordBatch> finish_rows();

 private:
  std::shared_ptr<arrow::ArrayData> finish(const std::shared_ptr<arrow::DataType>& as);

  const Type& type_;
  /// Of a value that has no offsets.
  size_t width_ = 0;
  std::vector<uint8_t> is_valid_;
  std::string values_;
  std::vector<int32_t> offsets_;
  std::vector<ColumnBuffer> children_;
};

}  // namespace serac::ingestion
