#include "changelog/row_codec.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/bytes.h"
#include "datafile/arrow_types.h"
#include "datafile/compact_arrays.h"
#include "variant/builder.h"

// A value is a byte that is 0 for NULL. Otherwise it goes on with its own bytes, or its fields, or
// the number of its bytes or elements and then those. A map is a list of structs.

namespace serac {
namespace {

using enum ValueLayout;

ValueLayout layout_of(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::NA: return Null;
    case arrow::Type::BOOL: return Boolean;
    case arrow::Type::FLOAT: return Float;
    case arrow::Type::DOUBLE: return Double;
    case arrow::Type::STRING:
    case arrow::Type::BINARY: return Bytes;
    case arrow::Type::STRUCT: return Struct;
    case arrow::Type::LIST:
    case arrow::Type::MAP: return List;
    default: return Fixed;
  }
}

size_t width_of(const arrow::DataType& type) { return std::max(type.byte_width(), 1); }

template <typename Number>
void append_floating(const char* slot, std::string& out) {
  const auto value = load_little_endian<Number>(slot);
  append_little_endian(out, std::isnan(value) ? std::numeric_limits<Number>::quiet_NaN() : value);
}

/// As the struct of its parts.
void append_canonical(EncodedVariant variant, std::string& out) {
  VariantReader reader;
  VariantBuilder builder;
  builder.add_copy(reader.read(variant));
  const auto [metadata, value] = builder.finish();
  for (const std::string_view part : {metadata, value}) {
    out += '\1';
    append_little_endian(out, static_cast<int32_t>(part.size()));
    out += part;
  }
}

BufferPtr buffer_of(const void* bytes, size_t size) {
  BufferPtr buffer = allocate_padded(size);
  std::copy_n(static_cast<const char*>(bytes), size, bytes_of(buffer));
  return buffer;
}

}  // namespace

ValueEncoder::ValueEncoder(const arrow::ArrayData& array)
    : layout_(layout_of(*array.type)), width_(width_of(*array.type)), offset_(array.offset) {
  if (layout_ == Null) return;
  if (array.MayHaveNulls()) validity_ = array.GetValues<uint8_t>(0, 0);
  if (layout_ == Bytes || layout_ == List) offsets_ = array.GetValues<int32_t>(1, 0);
  if (layout_ != Struct && layout_ != List) {
    values_ = array.GetValues<char>(layout_ == Bytes ? 2 : 1, 0);
  }
  for (const auto& child : array.child_data) children_.emplace_back(*child);
  // Unlike a struct's fields, a variant's parts have no ids.
  static const auto kVariant = to_arrow(Type{TypeId::Variant});
  if (array.type->Equals(*kVariant) && !array.type->field(0)->HasMetadata())
    variants_.emplace(array);
}

void ValueEncoder::append(int64_t row, std::string& out) const {
  const int64_t slot = offset_ + row;
  const bool is_valid =
      layout_ != Null && (validity_ == nullptr || arrow::bit_util::GetBit(validity_, slot));
  out += static_cast<char>(is_valid);
  if (!is_valid) return;
  if (variants_) return append_canonical((*variants_)[row], out);
  switch (layout_) {
    case Null: break;
    case Boolean:
      out += static_cast<char>(
          arrow::bit_util::GetBit(reinterpret_cast<const uint8_t*>(values_), slot));
      break;
    case Float: append_floating<float>(values_ + slot * width_, out); break;
    case Double: append_floating<double>(values_ + slot * width_, out); break;
    case Fixed: out.append(values_ + slot * width_, width_); break;
    case Bytes:
      append_little_endian(out, offsets_[slot + 1] - offsets_[slot]);
      out.append(values_ + offsets_[slot], offsets_[slot + 1] - offsets_[slot]);
      break;
    case Struct:
      for (const ValueEncoder& child : children_) child.append(slot, out);
      break;
    case List:
      append_little_endian(out, offsets_[slot + 1] - offsets_[slot]);
      for (int32_t i = offsets_[slot]; i < offsets_[slot + 1]; ++i) children_[0].append(i, out);
      break;
  }
}

ValueDecoder::ValueDecoder(const arrow::Field& field)
    : type_(field.type()),
      is_nullable_(field.nullable()),
      layout_(layout_of(*type_)),
      width_(width_of(*type_)) {
  for (const auto& child : type_->fields()) children_.emplace_back(*child);
}

void ValueDecoder::append_blank(bool is_valid) {
  is_valid_.push_back(static_cast<uint8_t>(is_valid));
  if (layout_ == Bytes || layout_ == List) {
    offsets_.push_back(offsets_.back());
  } else if (layout_ == Struct) {
    for (ValueDecoder& child : children_) child.append_blank(!child.is_nullable_);
  } else {
    values_.append(width_, '\0');
  }
}

const char* ValueDecoder::append(const char* encoded) {
  if (*encoded++ == 0) {
    append_blank(false);
    return encoded;
  }
  is_valid_.push_back(1);
  if (layout_ == Struct) {
    for (ValueDecoder& child : children_) encoded = child.append(encoded);
    return encoded;
  }
  if (layout_ != Bytes && layout_ != List) {
    values_.append(encoded, width_);
    return encoded + width_;
  }
  const auto count = load_little_endian<int32_t>(encoded);
  encoded += sizeof count;
  offsets_.push_back(offsets_.back() + count);
  if (layout_ == Bytes) {
    values_.append(encoded, count);
    return encoded + count;
  }
  for (int32_t i = 0; i < count; ++i) encoded = children_[0].append(encoded);
  return encoded;
}

std::shared_ptr<arrow::ArrayData> ValueDecoder::finish() {
  const size_t rows = is_valid_.size();
  const int64_t nulls = std::ranges::count(is_valid_, 0);
  arrow::BufferVector buffers{nulls > 0 && layout_ != Null ? pack_flags(is_valid_.data(), rows)
                                                           : nullptr};
  if (layout_ == Bytes || layout_ == List) {
    buffers.push_back(buffer_of(offsets_.data(), offsets_.size() * sizeof(int32_t)));
  }
  if (layout_ == Boolean) {
    buffers.push_back(pack_flags(reinterpret_cast<const uint8_t*>(values_.data()), rows));
  } else if (layout_ != Null && layout_ != Struct && layout_ != List) {
    buffers.push_back(buffer_of(values_.data(), values_.size()));
  }
  arrow::ArrayDataVector children;
  children.reserve(children_.size());
  for (ValueDecoder& child : children_) children.push_back(child.finish());
  is_valid_.clear();
  offsets_.resize(1);
  values_.clear();
  return arrow::ArrayData::Make(type_, rows, std::move(buffers), std::move(children), nulls);
}

}  // namespace serac
