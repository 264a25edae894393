#include "ingest/rows/column_buffer.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "datafile/arrow_types.h"
#include "datafile/compact_arrays.h"
#include "spec/schema.h"

namespace serac::ingestion {
namespace {

size_t width_of(const Type& type) {
  switch (type.id) {
    case TypeId::Boolean: return 1;
    case TypeId::Int:
    case TypeId::Date:
    case TypeId::Float: return 4;
    case TypeId::Decimal:
    case TypeId::Uuid: return 16;
    case TypeId::Fixed: return type.length;
    case TypeId::Long:
    case TypeId::Double:
    case TypeId::Time: return 8;
    default: return is_timestamp(type.id) ? 8 : 0;
  }
}

}  // namespace

ColumnBuffer::ColumnBuffer(const Type& type) : type_(type), width_(width_of(type)) {
  if (width_ == 0 && type.id != TypeId::Struct && type.id != TypeId::Variant) offsets_.push_back(0);
  for (const Field& field : stored_parts(type)) children_.emplace_back(field.type);
}

void ColumnBuffer::reserve(size_t count) {
  if (count * width_ >= capacity_) grow_to(count * width_ + 1);
  if (!offsets_.empty()) return offsets_.reserve(count + 1);
  for (ColumnBuffer& field : children_) field.reserve(count);
}

void ColumnBuffer::grow_to(size_t capacity) {
  capacity_ = capacity;
  const BufferPtr larger = allocate_padded(capacity_);
  values_ = std::copy_n(values_, bytes_, bytes_of(larger)) - bytes_;
  memory_ = larger;
}

void ColumnBuffer::add(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    if (width_ == 1) return add_fixed(static_cast<uint8_t>(*integer));
    return width_ == 4 ? add_fixed(static_cast<int32_t>(*integer)) : add_fixed(*integer);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return width_ == 4 ? add_fixed(static_cast<float>(*real)) : add_fixed(*real);
  }
  if (const auto* unscaled = std::get_if<Int128>(&value)) return add_fixed(*unscaled);
  if (is_null(value)) return add_null();
  if (width_ == 0) return add_bytes(std::get<std::string>(value));
  ++size_;
  std::get<std::string>(value).copy(extend(width_), width_);
}

void ColumnBuffer::add_null() {
  nulls_.push_back(size_++);
  if (width_ > 0) std::memset(extend(width_), 0, width_);
  if (!offsets_.empty()) return offsets_.push_back(offsets_.back());
  for (ColumnBuffer& field : children_) field.add_null();
}

void ColumnBuffer::close_nested() {
  ++size_;
  if (!offsets_.empty()) offsets_.push_back(static_cast<int32_t>(children_[0].size()));
}

void ColumnBuffer::cut_to(size_t size) {
  size_ = size;
  while (!nulls_.empty() && nulls_.back() >= size) nulls_.pop_back();
  if (!offsets_.empty()) offsets_.resize(size + 1);
  const size_t inner = offsets_.empty() ? size : offsets_.back();
  if (children_.empty()) bytes_ = offsets_.empty() ? size * width_ : inner;
  for (ColumnBuffer& child : children_) child.cut_to(inner);
}

std::shared_ptr<arrow::RecordBatch> ColumnBuffer::finish_rows() {
  const auto schema = to_arrow(type_.fields);
  const auto rows = finish(arrow::struct_(schema->fields()));
  return arrow::RecordBatch::Make(schema, rows->length, rows->child_data);
}

std::shared_ptr<arrow::ArrayData> ColumnBuffer::finish(const std::shared_ptr<arrow::DataType>& as) {
  const auto length = static_cast<int64_t>(size());
  if (type_.id == TypeId::Unknown) return arrow::ArrayData::Make(as, length, {nullptr}, length);
  const int64_t nulls = std::ssize(nulls_);
  arrow::BufferVector buffers{nullptr};
  if (nulls > 0) {
    std::vector<uint8_t> is_valid(length + kBufferPadding, 1);
    for (const uint32_t place : nulls_) is_valid[place] = 0;
    buffers[0] = pack_flags(is_valid.data(), length);
  }
  if (!offsets_.empty()) buffers.push_back(arrow::Buffer::FromVector(std::move(offsets_)));
  if (!is_nested(type_.id) && type_.id != TypeId::Variant) {
    if (!memory_ || capacity_ > bytes_ + bytes_ / 4) grow_to(bytes_);
    const BufferPtr values = memory_;
    buffers.push_back(type_.id == TypeId::Boolean ? pack_flags(values->data(), length) : values);
  }
  const auto& parent = type_.id == TypeId::Map ? as->field(0)->type() : as;
  arrow::ArrayDataVector children;
  for (size_t i = 0; i < children_.size(); ++i) {
    children.push_back(children_[i].finish(parent->field(static_cast<int>(i))->type()));
  }
  if (type_.id == TypeId::Map) {
    children = {arrow::ArrayData::Make(parent, children[0]->length, {nullptr}, children, 0)};
  }
  return arrow::ArrayData::Make(as, length, std::move(buffers), std::move(children), nulls);
}

}  // namespace serac::ingestion
