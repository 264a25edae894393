#include <algorithm>
#include <duckdb/common/types/uuid.hpp>
#include <limits>
#include <random>
#include <utility>

#include "base/bytes.h"
#include "sql/variant/vectors.h"
#include "text/json_variant.h"

namespace serac::sql {
namespace {

constexpr uint32_t kNoKey = std::numeric_limits<uint32_t>::max();

/// Gives a row of a list vector room for its entries, and returns the place of the first.
duckdb::idx_t extend_list(duckdb::Vector& list, duckdb::idx_t row, size_t count) {
  const duckdb::idx_t first = duckdb::ListVector::GetListSize(list);
  duckdb::ListVector::Reserve(list, first + count);
  duckdb::ListVector::SetListSize(list, first + count);
  duckdb::FlatVector::GetDataUnsafe<duckdb::list_entry_t>(list)[row] = {first, count};
  return first;
}

template <typename T>
void copy_entries(const std::vector<T>& entries, duckdb::Vector& out, duckdb::idx_t first) {
  std::ranges::copy(entries, duckdb::FlatVector::GetDataUnsafe<T>(out) + first);
}

duckdb::VariantLogicalType duckdb_type_of(VariantKind kind) {
  using enum VariantKind;
  using Theirs = duckdb::VariantLogicalType;
  switch (kind) {
    case Null: return Theirs::VARIANT_NULL;
    case True: return Theirs::BOOL_TRUE;
    case False: return Theirs::BOOL_FALSE;
    case Int8: return Theirs::INT8;
    case Int16: return Theirs::INT16;
    case Int32: return Theirs::INT32;
    case Int64: return Theirs::INT64;
    case Float: return Theirs::FLOAT;
    case Double: return Theirs::DOUBLE;
    case Date: return Theirs::DATE;
    case Time: return Theirs::TIME_MICROS;
    case Timestamp: return Theirs::TIMESTAMP_MICROS;
    case TimestampTz: return Theirs::TIMESTAMP_MICROS_TZ;
    case TimestampNs:
    case TimestampTzNs: return Theirs::TIMESTAMP_NANOS;
    case Binary: return Theirs::BLOB;
    case String: return Theirs::VARCHAR;
    case Uuid: return Theirs::UUID;
    case Object: return Theirs::OBJECT;
    case Array: return Theirs::ARRAY;
    default: return Theirs::DECIMAL;
  }
}

void mark_kind(VariantKind kind, std::string& data) {
  data += kind_marker();
  data += static_cast<char>(kind);
}

}  // namespace

std::string_view kind_marker() {
  static const std::string marker = [] {
    std::random_device random;
    std::string bytes;
    while (bytes.size() < 16) append_little_endian<uint32_t>(bytes, random());
    return bytes;
  }();
  return marker;
}

void VariantVectorWriter::put_json(const text::JsonNode& json, duckdb::Vector& out,
                                   duckdb::idx_t row) {
  put(text::to_variant(json, builder_), out, row);
}

void VariantVectorWriter::put(EncodedVariant variant, duckdb::Vector& out, duckdb::idx_t row) {
  types_.clear();
  offsets_.clear();
  keys_.clear();
  child_keys_.clear();
  child_values_.clear();
  data_.clear();
  add(reader_.read(variant));
  write_lists(out, row);
  duckdb::Vector& data = duckdb::VariantVector::GetData(out);
  duckdb::FlatVector::GetDataUnsafe<duckdb::string_t>(data)[row] =
      duckdb::StringVector::AddStringOrBlob(data, data_.data(), data_.size());
}

void VariantVectorWriter::write_lists(duckdb::Vector& out, duckdb::idx_t row) const {
  using duckdb::VariantVector;
  duckdb::idx_t first = extend_list(VariantVector::GetValues(out), row, types_.size());
  copy_entries(types_, VariantVector::GetValuesTypeId(out), first);
  copy_entries(offsets_, VariantVector::GetValuesByteOffset(out), first);

  first = extend_list(VariantVector::GetChildren(out), row, child_keys_.size());
  copy_entries(child_values_, VariantVector::GetChildrenValuesIndex(out), first);
  duckdb::Vector& child_keys = VariantVector::GetChildrenKeysIndex(out);
  copy_entries(child_keys_, child_keys, first);
  for (const uint32_t key : child_keys_) {
    duckdb::FlatVector::Validity(child_keys).Set(first++, key != kNoKey);
  }

  first = extend_list(VariantVector::GetKeys(out), row, keys_.size());
  duckdb::Vector& keys = duckdb::ListVector::GetEntry(VariantVector::GetKeys(out));
  for (const std::string_view key : keys_) {
    duckdb::FlatVector::GetDataUnsafe<duckdb::string_t>(keys)[first++] =
        duckdb::StringVector::AddStringOrBlob(keys, key.data(), key.size());
  }
}

uint32_t VariantVectorWriter::add(const VariantView& value) {
  const auto index = static_cast<uint32_t>(types_.size());
  types_.push_back(std::to_underlying(duckdb_type_of(value.kind())));
  offsets_.push_back(static_cast<uint32_t>(data_.size()));
  value.is_nested() ? add_nested(value) : add_primitive(value);
  return index;
}

void VariantVectorWriter::add_nested(const VariantView& value) {
  const size_t first = child_values_.size();
  add_varint(value.size());
  if (value.size() > 0) add_varint(first);
  child_keys_.resize(first + value.size(), kNoKey);
  child_values_.resize(first + value.size());
  for (uint32_t index = 0; index < value.size(); ++index) {
    if (value.kind() == VariantKind::Object) {
      child_keys_[first + index] = static_cast<uint32_t>(keys_.size());
      keys_.push_back(value.name(index));
    }
    const uint32_t item = add(value.item(index));
    child_values_[first + index] = item;
  }
}

void VariantVectorWriter::add_primitive(const VariantView& value) {
  const VariantKind kind = value.kind();
  const std::string_view bytes = value.bytes();
  if (is_decimal(kind)) return add_decimal(value);
  if (kind == VariantKind::Uuid) {
    return append_little_endian(data_,
                                duckdb::UUID::FromBlob(duckdb::const_data_ptr_cast(&bytes[0])));
  }
  if (kind == VariantKind::String || kind == VariantKind::Binary) add_varint(bytes.size());
  data_ += bytes;
  if (kind == VariantKind::TimestampTzNs) mark_kind(kind, data_);
}

void VariantVectorWriter::add_decimal(const VariantView& value) {
  const Int128 unscaled = value.unscaled();
  const VariantKind kind =
      std::max(value.kind(), decimal_kind(std::max(count_digits(unscaled), value.scale())));
  add_varint(kind == VariantKind::Decimal4 ? 9 : kind == VariantKind::Decimal8 ? 18 : 38);
  add_varint(value.scale());
  data_.append(reinterpret_cast<const char*>(&unscaled), width_of(kind));
  if (kind != value.kind()) mark_kind(value.kind(), data_);
}

void VariantVectorWriter::add_varint(size_t number) { append_varint(data_, number); }

}  // namespace serac::sql
