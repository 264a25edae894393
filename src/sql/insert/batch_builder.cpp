#include "sql/insert/batch_builder.h"

#include <arrow/array/data.h>
#include <arrow/buffer_builder.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <cstring>
#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <limits>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "datafile/parquet_write/shredded_column.h"
#include "spec/schema.h"
#include "spec/value.h"
#include "sql/variant/vectors.h"

namespace serac::sql {

using duckdb::idx_t;
using duckdb::string_t;
using duckdb::UnifiedVectorFormat;

namespace {

/// Bytes with the padding that lets the writer use them where they are.
class PaddedBytes {
 public:
  int64_t length() const { return bytes_.length(); }

  /// Room for that many more, and for padding behind them.
  uint8_t* extend(size_t count) {
    const auto needed = static_cast<int64_t>(count + kValuePadding);
    // Batches are alike, so the last one's size spares this one the copying as it grows.
    check(
        bytes_.Reserve(length() == 0 ? std::max(needed, last_length_ + last_length_ / 8) : needed));
    uint8_t* room = bytes_.mutable_data() + length();
    bytes_.UnsafeAdvance(static_cast<int64_t>(count));
    return room;
  }

  std::shared_ptr<arrow::Buffer> take() {
    extend(kValuePadding);
    last_length_ = length();
    std::shared_ptr<arrow::Buffer> buffer = unwrap(bytes_.Finish(false));
    // The writer counts only the bytes in use, so it must not be left holding many more.
    if (buffer->capacity() <= last_length_ + last_length_ / 2) return buffer;
    return unwrap(buffer->CopySlice(0, last_length_));
  }

 private:
  arrow::BufferBuilder bytes_;
  int64_t last_length_ = 0;
};

/// Returns the length. `out` has padding.
int64_t copy_string(const string_t& text, uint8_t* out) {
  constexpr size_t kInline = string_t::INLINE_LENGTH;
  const size_t size = text.GetSize();
  const char* data = text.GetData();
  if (size <= 3 * kInline) {
    // Three copies that overlap, with no branch on a length that is hard to predict.
    const size_t last = std::max(size, kInline) - kInline;
    for (const size_t start : {size_t{0}, last / 2, last}) {
      std::memcpy(out + start, data + start, kInline);
    }
  } else {
    std::memcpy(out, data, size);
  }
  return static_cast<int64_t>(size);
}

}  // namespace

class BatchBuilder::Column {
 public:
  Column(const Type& type, std::string name) : type_(&type), name_(std::move(name)) {
    for (const Field& field : stored_parts(type))
      children_.emplace_back(field.type, name_ + "." + field.name);
  }

  void append(duckdb::Vector& vector, idx_t count) {
    if (count == 0) return;
    length_ += static_cast<int64_t>(count);
    if (type_->id == TypeId::Unknown) return;
    if (type_->id == TypeId::Struct) vector.Flatten(count);
    UnifiedVectorFormat rows;
    vector.ToUnifiedFormat(count, rows);
    append_validity(rows, count);
    switch (type_->id) {
      case TypeId::Boolean: return append_booleans(rows, count);
      case TypeId::Int:
      case TypeId::Float: return append_as<int32_t, int32_t>(rows, count);
      case TypeId::Long:
      case TypeId::Double: return append_as<int64_t, int64_t>(rows, count);
      case TypeId::Decimal: return append_decimals(rows, count);
      case TypeId::Date: return append_finite<int32_t>(rows, count);
      case TypeId::Time: return append_times(rows, count);
      case TypeId::String:
      case TypeId::Geometry:
      case TypeId::Geography:
      case TypeId::Binary: return append_strings(rows, count);
      case TypeId::Fixed: return append_fixed(rows, count);
      case TypeId::Uuid: return append_uuids(rows, count);
      case TypeId::Variant: return append_variants(vector, count);
      case TypeId::Struct: return append_members(vector, count);
      case TypeId::List:
      case TypeId::Map: return append_lists(vector, rows, count);
      default: return append_finite<int64_t>(rows, count);
    }
  }

  int64_t bytes() const {
    int64_t total = values_.length() + offsets_.length();
    for (const Column& child : children_) total += child.bytes();
    return total;
  }

  std::shared_ptr<arrow::ArrayData> take() {
    const int64_t length = std::exchange(length_, 0);
    if (type_->id == TypeId::Unknown) {
      return arrow::ArrayData::Make(arrow::null(), length, {nullptr}, length);
    }
    const int64_t nulls = validity_.false_count();
    const std::shared_ptr<arrow::Buffer> validity = unwrap(validity_.Finish(false));
    arrow::BufferVector buffers{nulls > 0 ? validity : nullptr};
    const bool is_list = type_->id == TypeId::List || type_->id == TypeId::Map;
    const bool is_string =
        type_->id == TypeId::String || type_->id == TypeId::Binary || is_spatial(type_->id);
    if (is_list || is_string) {
      const auto end = static_cast<int32_t>(is_list ? children_[0].length_ : values_.length());
      std::memcpy(offsets_.extend(sizeof end), &end, sizeof end);
      buffers.push_back(offsets_.take());
    }
    if (type_->id == TypeId::Boolean) {
      buffers.push_back(unwrap(booleans_.Finish(false)));
    } else if (children_.empty()) {
      buffers.push_back(values_.take());
    }

    arrow::FieldVector fields;
    arrow::ArrayDataVector children;
    for (size_t i = 0; i < children_.size(); ++i) {
      children.push_back(children_[i].take());
      fields.push_back(arrow::field(stored_parts(*type_)[i].name, children[i]->type));
    }
    const std::shared_ptr<arrow::DataType> type = arrow_type(fields);
    if (type_->id == TypeId::Map) {
      children = {arrow::ArrayData::Make(type->field(0)->type(), children[0]->length, {nullptr},
                                         children, 0)};
    }
    return arrow::ArrayData::Make(type, length, std::move(buffers), std::move(children), nulls);
  }

 private:
  std::shared_ptr<arrow::DataType> arrow_type(const arrow::FieldVector& children) const {
    switch (type_->id) {
      case TypeId::Struct: return arrow::struct_(children);
      case TypeId::List: return arrow::list(children[0]);
      case TypeId::Map: return arrow::map(children[0]->type(), children[1]);
      case TypeId::Decimal: return arrow::smallest_decimal(type_->precision, type_->scale);
      default: return to_arrow(*type_);
    }
  }

  /// Calls `visit` with each row that is not NULL and its value.
  template <typename T, typename Visit>
  static void for_each_value(const UnifiedVectorFormat& rows, idx_t count, const Visit& visit) {
    const auto* values = UnifiedVectorFormat::GetDataUnsafe<T>(rows);
    const duckdb::sel_t* selection = rows.sel->data();
    const bool all_valid = rows.validity.AllValid();
    for (idx_t row = 0; row < count; ++row) {
      const idx_t index = selection ? selection[row] : row;
      if (all_valid || rows.validity.RowIsValidUnsafe(index)) visit(row, values[index]);
    }
  }

  /// The bitmap is started only at the first NULL.
  void append_validity(const UnifiedVectorFormat& rows, idx_t count) {
    if (rows.validity.AllValid()) {
      if (validity_.length() > 0) check(validity_.Append(static_cast<int64_t>(count), true));
      return;
    }
    check(validity_.Append(length_ - static_cast<int64_t>(count) - validity_.length(), true));
    check(validity_.Reserve(static_cast<int64_t>(count)));
    for (idx_t row = 0; row < count; ++row) {
      validity_.UnsafeAppend(rows.validity.RowIsValidUnsafe(rows.sel->get_index(row)));
    }
  }

  void append_booleans(const UnifiedVectorFormat& rows, idx_t count) {
    const auto* values = UnifiedVectorFormat::GetDataUnsafe<uint8_t>(rows);
    check(booleans_.Reserve(static_cast<int64_t>(count)));
    for (idx_t row = 0; row < count; ++row) {
      booleans_.UnsafeAppend(values[rows.sel->get_index(row)] != 0);
    }
  }

  template <typename From, typename To>
  void append_as(const UnifiedVectorFormat& rows, idx_t count) {
    uint8_t* out = values_.extend(count * sizeof(To));
    if (sizeof(From) == sizeof(To) && !rows.sel->IsSet()) {
      std::memcpy(out, rows.data, count * sizeof(To));
      return;
    }
    const uint8_t* values = rows.data;
    const duckdb::sel_t* selection = rows.sel->data();
    for (idx_t row = 0; row < count; ++row) {
      From value;
      std::memcpy(&value, values + (selection ? selection[row] : row) * sizeof(From), sizeof value);
      const To widened = value;
      std::memcpy(out + row * sizeof(To), &widened, sizeof widened);
    }
  }

  void append_decimals(const UnifiedVectorFormat& rows, idx_t count) {
    switch (rows.physical_type) {
      case duckdb::PhysicalType::INT16: return append_as<int16_t, int32_t>(rows, count);
      case duckdb::PhysicalType::INT32: return append_as<int32_t, int32_t>(rows, count);
      case duckdb::PhysicalType::INT64: return append_as<int64_t, int64_t>(rows, count);
      default: return append_as<Int128, Int128>(rows, count);
    }
  }

  template <typename T>
  void append_finite(const UnifiedVectorFormat& rows, idx_t count) {
    constexpr T kInfinity = std::numeric_limits<T>::max();
    for_each_value<T>(rows, count, [&](idx_t, T value) {
      if (value == kInfinity || value == -kInfinity) refuse("infinity");
    });
    append_as<T, T>(rows, count);
  }

  void append_times(const UnifiedVectorFormat& rows, idx_t count) {
    for_each_value<int64_t>(rows, count, [&](idx_t, int64_t micros) {
      if (micros >= kMicrosPerDay) refuse("24:00:00");
    });
    append_as<int64_t, int64_t>(rows, count);
  }

  void append_strings(const UnifiedVectorFormat& rows, idx_t count) {
    size_t size = 0;
    for_each_value<string_t>(rows, count,
                             [&](idx_t, const string_t& text) { size += text.GetSize(); });
    int64_t offset = values_.length();
    check_offset(offset + static_cast<int64_t>(size));
    uint8_t* const start = values_.extend(size) - offset;
    auto* offsets = reinterpret_cast<int32_t*>(offsets_.extend(count * sizeof(int32_t)));
    const auto* texts = UnifiedVectorFormat::GetDataUnsafe<string_t>(rows);
    const duckdb::sel_t* selection = rows.sel->data();
    const bool all_valid = rows.validity.AllValid();
    for (idx_t row = 0; row < count; ++row) {
      offsets[row] = static_cast<int32_t>(offset);
      const idx_t index = selection ? selection[row] : row;
      if (!all_valid && !rows.validity.RowIsValidUnsafe(index)) continue;
      offset += copy_string(texts[index], start + offset);
    }
  }

  void append_fixed(const UnifiedVectorFormat& rows, idx_t count) {
    const auto width = static_cast<idx_t>(type_->length);
    uint8_t* out = values_.extend(count * width);
    for_each_value<string_t>(rows, count, [&](idx_t row, const string_t& bytes) {
      if (bytes.GetSize() != width) refuse(std::format("a value of {} bytes", bytes.GetSize()));
      std::memcpy(out + row * width, bytes.GetData(), width);
    });
  }

  void append_uuids(const UnifiedVectorFormat& rows, idx_t count) {
    uint8_t* out = values_.extend(count * sizeof(duckdb::hugeint_t));
    for_each_value<duckdb::hugeint_t>(rows, count, [&](idx_t row, duckdb::hugeint_t uuid) {
      duckdb::UUID::ToBlob(uuid, out + row * sizeof uuid);
    });
  }

  void append_members(duckdb::Vector& vector, idx_t count) {
    auto& members = duckdb::StructVector::GetEntries(vector);
    for (size_t i = 0; i < children_.size(); ++i) children_[i].append(*members[i], count);
  }

  void append_variants(duckdb::Vector& vector, idx_t count) {
    try {
      duckdb::Vector parts = encode_variants(vector, count);
      append_members(parts, count);
    } catch (const Error&) {
      rethrow_in("column", name_, ErrorKind::Invalid);
    }
  }

  void append_lists(duckdb::Vector& vector, const UnifiedVectorFormat& rows, idx_t count) {
    idx_t size = 0;
    for_each_value<duckdb::list_entry_t>(
        rows, count, [&](idx_t, const duckdb::list_entry_t& list) { size += list.length; });
    check_offset(children_[0].length_ + static_cast<int64_t>(size));
    auto* offsets = reinterpret_cast<int32_t*>(offsets_.extend(count * sizeof(int32_t)));
    const auto* lists = UnifiedVectorFormat::GetDataUnsafe<duckdb::list_entry_t>(rows);
    duckdb::SelectionVector selection(size);
    idx_t selected = 0;
    for (idx_t row = 0; row < count; ++row) {
      offsets[row] = static_cast<int32_t>(children_[0].length_ + selected);
      const idx_t index = rows.sel->get_index(row);
      if (!rows.validity.RowIsValid(index)) continue;
      for (idx_t i = 0; i < lists[index].length; ++i) {
        selection.set_index(selected++, lists[index].offset + i);
      }
    }
    if (size == 0) return;
    duckdb::Vector elements(duckdb::ListVector::GetEntry(vector), selection, size);
    if (type_->id == TypeId::List) return children_[0].append(elements, size);
    elements.Flatten(size);
    append_members(elements, size);
  }

  void check_offset(int64_t offset) const {
    if (offset > std::numeric_limits<int32_t>::max()) {
      fail(ErrorKind::Unsupported, "column '{}' holds more than 2 GiB in 2048 rows", name_);
    }
  }

  [[noreturn]] void refuse(std::string_view value) const {
    fail(ErrorKind::Invalid, "column '{}' is a {}, which cannot hold {}", name_, type_->to_string(),
         value);
  }

  const Type* type_;
  std::string name_;
  int64_t length_ = 0;
  arrow::TypedBufferBuilder<bool> validity_;
  arrow::TypedBufferBuilder<bool> booleans_;
  PaddedBytes offsets_;
  PaddedBytes values_;
  std::vector<Column> children_;
};

BatchBuilder::BatchBuilder(std::span<const Field> fields) : fields_(fields) {
  columns_.reserve(fields.size());
  for (const Field& field : fields) columns_.emplace_back(field.type, field.name);
}

BatchBuilder::~BatchBuilder() = default;

void BatchBuilder::append(duckdb::DataChunk& chunk) {
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].append(chunk.data[i], chunk.size());
  rows_ += static_cast<int64_t>(chunk.size());
}

int64_t BatchBuilder::bytes() const {
  int64_t total = 0;
  for (const Column& column : columns_) total += column.bytes();
  return total;
}

std::shared_ptr<arrow::RecordBatch> BatchBuilder::take() {
  arrow::FieldVector fields;
  arrow::ArrayDataVector arrays;
  for (size_t i = 0; i < columns_.size(); ++i) {
    arrays.push_back(columns_[i].take());
    fields.push_back(arrow::field(fields_[i].name, arrays[i]->type));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), std::exchange(rows_, 0),
                                  std::move(arrays));
}

}  // namespace serac::sql
