#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include <string_view>
#include <vector>

#include "serac/schema.h"
#include "spec/value.h"

namespace serac::ingestion {

/// Collects the values of a column for an Arrow array. Unlike Arrow's builders it can take values
/// back, as when a record turns out bad.
class ColumnBuffer {
 public:
  /// The type must outlive this.
  explicit ColumnBuffer(const Type& type);

  size_t size() const { return size_; }
  /// A struct's fields, a list's element, a map's key and value, or a variant's stored_parts().
  ColumnBuffer& child(size_t place) { return children_[place]; }

  /// For so many values, as far as their size is known.
  void reserve(size_t count);

  template <typename T>
  void add_fixed(T value) {
    ++size_;
    std::memcpy(extend(sizeof value), &value, sizeof value);
  }
  void add_bytes(std::string_view bytes) {
    ++size_;
    bytes.copy(extend(bytes.size()), bytes.size());
    offsets_.push_back(static_cast<int32_t>(bytes_));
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

  /// Room for so many more bytes of values.
  char* extend(size_t bytes) {
    if (bytes_ + bytes >= capacity_) [[unlikely]]
      grow_to(2 * (bytes_ + bytes) + 64);
    return values_ + std::exchange(bytes_, bytes_ + bytes);
  }
  void grow_to(size_t capacity);

  const Type& type_;
  /// Of a value that has no offsets.
  size_t width_ = 0;
  size_t size_ = 0;
  /// Their places, rising.
  std::vector<uint32_t> nulls_;
  std::shared_ptr<arrow::Buffer> memory_;
  char* values_ = nullptr;
  size_t bytes_ = 0;
  size_t capacity_ = 0;
  std::vector<int32_t> offsets_;
  std::vector<ColumnBuffer> children_;
};

}  // namespace serac::ingestion
