#include <duckdb/common/types/uuid.hpp>
#include <duckdb/function/scalar/variant_utils.hpp>
#include <limits>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "sql/variant/vectors.h"

namespace serac::sql {
namespace {

duckdb::RecursiveUnifiedVectorFormat unified_format_of(duckdb::Vector& vector,
                                                       duckdb::idx_t count) {
  duckdb::RecursiveUnifiedVectorFormat format;
  duckdb::Vector::RecursiveToUnifiedFormat(vector, count, format);
  return format;
}

}  // namespace

VariantVectorReader::VariantVectorReader(duckdb::Vector& variants, duckdb::idx_t count,
                                         Foreign foreign)
    : format_(unified_format_of(variants, count)), variants_(format_), foreign_(foreign) {}

EncodedVariant VariantVectorReader::encode(duckdb::idx_t row) {
  row_ = row;
  builder_.clear();
  add(0);
  return builder_.finish();
}

void VariantVectorReader::add(uint32_t index) {
  const duckdb::VariantLogicalType type = variants_.GetTypeId(row_, index);
  if (type == duckdb::VariantLogicalType::OBJECT) return add_nested(index, VariantKind::Object);
  if (type == duckdb::VariantLogicalType::ARRAY) return add_nested(index, VariantKind::Array);
  if (add_primitive(index)) return;
  const duckdb::Value value = duckdb::VariantUtils::ConvertVariantToValue(variants_, row_, index);
  const std::string text = value.ToString();
  if (foreign_ == Foreign::AsText) return builder_.add(VariantKind::String, text);
  fail(ErrorKind::Invalid, "an Iceberg variant cannot hold the {} {}: cast it to another type",
       value.type().ToString(), first_code_points(text, 80));
}

void VariantVectorReader::add_nested(uint32_t index, VariantKind kind) {
  const auto [count, first] = duckdb::VariantUtils::DecodeNestedData(variants_, row_, index);
  builder_.open(kind);
  for (uint32_t child = first; child < first + count; ++child) {
    if (kind == VariantKind::Object) {
      const duckdb::string_t& key = variants_.GetKey(row_, variants_.GetKeysIndex(row_, child));
      builder_.name_next({key.GetData(), key.GetSize()});
    }
    add(variants_.GetValuesIndex(row_, child));
  }
  builder_.close();
}

bool VariantVectorReader::add_primitive(uint32_t index) {
  using enum duckdb::VariantLogicalType;
  using Kind = VariantKind;
  const char* data = variants_.GetData(row_).GetData() + variants_.GetByteOffset(row_, index);
  const auto as_is = [&](Kind kind) {
    builder_.add(kind, {data, width_of(kind)});
    return true;
  };
  const auto integer = [&](Kind kind, int64_t value) {
    builder_.add_integer(kind, value);
    return true;
  };
  const auto ticks = [&] { return load_little_endian<int64_t>(data); };
  switch (const duckdb::VariantLogicalType type = variants_.GetTypeId(row_, index)) {
    case VARIANT_NULL: return as_is(Kind::Null);
    case BOOL_TRUE: return as_is(Kind::True);
    case BOOL_FALSE: return as_is(Kind::False);
    case INT8: return as_is(Kind::Int8);
    case INT16: return as_is(Kind::Int16);
    case INT32: return as_is(Kind::Int32);
    case INT64: return as_is(Kind::Int64);
    case FLOAT: return as_is(Kind::Float);
    case DOUBLE: return as_is(Kind::Double);
    case UINT8: return integer(Kind::Int16, load_little_endian<uint8_t>(data));
    case UINT16: return integer(Kind::Int32, load_little_endian<uint16_t>(data));
    case UINT32: return integer(Kind::Int64, load_little_endian<uint32_t>(data));
    case UINT64: return add_wide_integer(load_little_endian<uint64_t>(data));
    case INT128:
    case UINT128: {
      const auto value = load_little_endian<Int128>(data);
      return (type == INT128 || value >= 0) && add_wide_integer(value);
    }
    case DECIMAL: add_decimal(index); return true;
    case VARCHAR:
    case BLOB: {
      const duckdb::string_t text = duckdb::VariantUtils::DecodeStringData(variants_, row_, index);
      builder_.add(type == BLOB ? Kind::Binary : Kind::String, {text.GetData(), text.GetSize()});
      return true;
    }
    case UUID: {
      std::array<char, 16> bytes;
      duckdb::UUID::ToBlob(duckdb::Load<duckdb::hugeint_t>(duckdb::const_data_ptr_cast(data)),
                           duckdb::data_ptr_cast(bytes.data()));
      builder_.add(Kind::Uuid, {bytes.data(), bytes.size()});
      return true;
    }
    case DATE:
      return std::abs(int64_t{load_little_endian<int32_t>(data)}) !=
                 std::numeric_limits<int32_t>::max() &&
             as_is(Kind::Date);
    case TIME_MICROS: return ticks() < kMicrosPerDay && as_is(Kind::Time);
    case TIME_NANOS:
      return ticks() % 1000 == 0 && ticks() / 1000 < kMicrosPerDay &&
             integer(Kind::Time, ticks() / 1000);
    case TIMESTAMP_SEC: return add_time(Kind::Timestamp, ticks(), 1'000'000);
    case TIMESTAMP_MILIS: return add_time(Kind::Timestamp, ticks(), 1000);
    case TIMESTAMP_MICROS: return add_time(Kind::Timestamp, ticks(), 1);
    case TIMESTAMP_MICROS_TZ: return add_time(Kind::TimestampTz, ticks(), 1);
    case TIMESTAMP_NANOS: return add_time(marked_kind(data + 8, Kind::TimestampNs), ticks(), 1);
    default: return false;
  }
}

bool VariantVectorReader::add_wide_integer(Int128 value) {
  if (count_digits(value) > 38) return false;
  value == static_cast<int64_t>(value)
      ? builder_.add_integer(VariantKind::Int64, static_cast<int64_t>(value))
      : builder_.add_decimal(VariantKind::Decimal16, value, 0);
  return true;
}

bool VariantVectorReader::add_time(VariantKind kind, int64_t ticks, int64_t multiplier) {
  constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();
  if (ticks == kInfinity || ticks == -kInfinity ||
      __builtin_mul_overflow(ticks, multiplier, &ticks)) {
    return false;
  }
  builder_.add_integer(kind, ticks);
  return true;
}

void VariantVectorReader::add_decimal(uint32_t index) {
  const auto decimal = duckdb::VariantUtils::DecodeDecimalData(variants_, row_, index);
  const auto* data = reinterpret_cast<const char*>(decimal.value_ptr);
  const VariantKind kind = decimal_kind(static_cast<int>(decimal.width));
  const size_t width = decimal.width <= 4 ? 2 : width_of(kind);
  Int128 unscaled = (data[width - 1] & 0x80) != 0 ? -1 : 0;
  std::memcpy(&unscaled, data, width);
  builder_.add_decimal(marked_kind(data + width, kind), unscaled, static_cast<int>(decimal.scale));
}

VariantKind VariantVectorReader::marked_kind(const char* end, VariantKind usual) const {
  const duckdb::string_t& data = variants_.GetData(row_);
  const std::string_view rest(end, data.GetData() + data.GetSize());
  const std::string_view marker = kind_marker();
  if (rest.size() <= marker.size() || !rest.starts_with(marker)) return usual;
  return static_cast<VariantKind>(rest[marker.size()]);
}

duckdb::LogicalType encoded_variant_type() {
  using duckdb::LogicalType;
  return LogicalType::STRUCT({{"metadata", LogicalType::BLOB}, {"value", LogicalType::BLOB}});
}

duckdb::Vector encode_variants(duckdb::Vector& variants, duckdb::idx_t count) {
  duckdb::Vector out(encoded_variant_type(), std::max<duckdb::idx_t>(count, 1));
  const auto& parts = duckdb::StructVector::GetEntries(out);
  VariantVectorReader reader(variants, count, VariantVectorReader::Foreign::Refused);
  for (duckdb::idx_t row = 0; row < count; ++row) {
    EncodedVariant variant{"", ""};
    if (reader.is_null(row)) {
      duckdb::FlatVector::Validity(out).SetInvalid(row);
    } else {
      variant = reader.encode(row);
    }
    for (size_t place = 0; const std::string_view bytes : {variant.metadata, variant.value}) {
      duckdb::Vector& part = *parts[place++];
      duckdb::FlatVector::GetData<duckdb::string_t>(part)[row] =
          duckdb::StringVector::AddStringOrBlob(part, bytes.data(), bytes.size());
    }
  }
  return out;
}

}  // namespace serac::sql
