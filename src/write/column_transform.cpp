#include "write/column_transform.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"
#include "write/convert_values.h"

namespace serac {
namespace {

using Kind = Transform::Kind;

/// The levels of `source`, with no values yet.
ShreddedColumn with_levels_of(const ShreddedColumn& source, int32_t width) {
  return {.rows = source.rows,
          .width = width,
          .max_definition = source.max_definition,
          .definitions = source.definitions,
          .levels_owner = source.levels_owner};
}

/// Maps every entry, present or not, so that the loop has no branch.
template <typename Out, typename Map>
ShreddedColumn map_integers(const ShreddedColumn& source, Map map) {
  ShreddedColumn result = with_levels_of(source, sizeof(Out));
  Out* out = ValueSpace(result, source.rows).values_as<Out>();
  if (source.width == 4) {
    std::transform(source.values_as<int32_t>(), source.values_as<int32_t>() + source.rows, out,
                   map);
  } else {
    std::transform(source.values_as<int64_t>(), source.values_as<int64_t>() + source.rows, out,
                   map);
  }
  return result;
}

/// The unit is a constant so that dividing by it is a multiplication.
template <int64_t kPerDay>
ShreddedColumn count_periods(Kind kind, const ShreddedColumn& source) {
  if constexpr (kPerDay > 1) {
    if (kind == Kind::Hour) {
      return map_integers<int32_t>(source, [](int64_t at) { return floor_div(at, kPerDay / 24); });
    }
  }
  if (kind == Kind::Day) {
    return map_integers<int32_t>(source, [](int64_t at) { return floor_div(at, kPerDay); });
  }
  return map_integers<int32_t>(source, [kind](int64_t at) {
    const int64_t days = floor_div(at, kPerDay);
    return kind == Kind::Month ? months_of_days(days) : years_of_days(days);
  });
}

}  // namespace

ColumnTransform::ColumnTransform(Transform transform, int32_t source_id,
                                 std::span<const StoredColumn> columns, std::string_view role)
    : transform_(std::move(transform)) {
  if (transform_.kind == Kind::Unknown) {
    fail(ErrorKind::Unsupported, "cannot write with the unknown {} transform '{}'", role,
         transform_.to_string());
  }
  const auto source = std::ranges::find(columns, source_id, &StoredColumn::field_id);
  if (source == columns.end() || source->max_repetition > 0) {
    fail(ErrorKind::Invalid,
         "the {} source with id {} is not a primitive column outside lists and maps", role,
         source_id);
  }
  if (!transform_.applies_to(source->type)) {
    fail(ErrorKind::Invalid, "the {} transform {} does not apply to column '{}' of type {}", role,
         transform_.to_string(), join(source->path, "."), source->type.to_string());
  }
  source_index_ = source - columns.begin();
  source_ = *source;
  result_ = stored_as(transform_.result_type(source_.type));
  result_.max_definition = source_.max_definition;
}

ShreddedColumn ColumnTransform::apply(const ShreddedRows& rows) const {
  const ShreddedColumn& source = rows.columns[source_index_];
  switch (transform_.kind) {
    case Kind::Identity: return source;
    case Kind::Bucket: return bucket(source);
    case Kind::Truncate: return truncate(source);
    default: return count_time(source);
  }
}

void ColumnTransform::check_results_fit(const ShreddedRows& rows) const {
  Int128 least = 0;
  Int128 greatest = 0;
  if (transform_.kind == Kind::Hour && !is_nanosecond(source_.type.id)) {
    least = Int128{std::numeric_limits<int32_t>::min()} * kMicrosPerHour;
    greatest = -least - 1;
  } else if (transform_.kind == Kind::Truncate && source_.type.id == TypeId::Decimal) {
    greatest = power_of_ten(source_.type.precision) - 1;
    least = -truncate_integer(greatest, transform_.parameter);
  } else {
    return;
  }
  const ShreddedColumn& source = rows.columns[source_index_];
  for (int32_t row = 0; row < source.rows; ++row) {
    const Int128 value = source.width == 8   ? source.values_as<int64_t>()[row]
                         : source.width == 4 ? source.values_as<int32_t>()[row]
                                             : decimal_from_bytes(source.value(row));
    if ((value < least || value > greatest) && source.is_present(row)) {
      fail(ErrorKind::Invalid, "column '{}' was given a value whose {} is out of range for {}",
           join(source_.path, "."), transform_.to_string(), result_.type.to_string());
    }
  }
}

ShreddedColumn ColumnTransform::bucket(const ShreddedColumn& source) const {
  const int32_t buckets = transform_.parameter;
  const bool is_decimal = source_.type.id == TypeId::Decimal;
  if (source_.storage == StorageType::Int32 || source_.storage == StorageType::Int64) {
    if (is_decimal) {
      return map_integers<int32_t>(
          source, [=](int64_t value) { return bucket_of(hash_decimal(value), buckets); });
    }
    // The specification hashes nanoseconds as microseconds.
    return map_integers<int32_t>(
        source, [=, nanos = is_nanosecond(source_.type.id)](int64_t value) {
          return bucket_of(hash_long(nanos ? floor_div(value, 1000) : value), buckets);
        });
  }
  ShreddedColumn result = with_levels_of(source, sizeof(int32_t));
  auto* out = ValueSpace(result, source.rows).values_as<int32_t>();
  for (int32_t row = 0; row < source.rows; ++row) {
    const std::string_view value = source.value(row);
    out[row] = bucket_of(is_decimal ? hash_decimal(decimal_from_bytes(value)) : hash_bytes(value),
                         buckets);
  }
  return result;
}

ShreddedColumn ColumnTransform::truncate(const ShreddedColumn& source) const {
  const int32_t width = transform_.parameter;
  const auto truncated = [=](auto value) { return truncate_integer(value, width); };
  if (source_.storage == StorageType::Int32) return map_integers<int32_t>(source, truncated);
  if (source_.storage == StorageType::Int64) return map_integers<int64_t>(source, truncated);

  ShreddedColumn result = with_levels_of(source, source.width);
  if (source_.type.id == TypeId::Decimal) {
    char* out = ValueSpace(result, source.rows).values;
    for (int32_t row = 0; row < source.rows; ++row) {
      Int128 value = truncated(decimal_from_bytes(source.value(row)));
      for (int32_t byte = source.width; byte-- > 0; value >>= 8) {
        out[source.offset(row) + byte] = static_cast<char>(value);
      }
    }
    return result;
  }
  const ValueSpace space(result, source.rows, source.offset(source.rows) - source.offset(0));
  const bool is_text = source_.type.id == TypeId::String;
  char* out = space.values;
  space.offsets[0] = 0;
  for (int32_t row = 0; row < source.rows; ++row) {
    if (source.is_present(row)) {
      const std::string_view value = source.value(row);
      out = copy_padded(is_text ? first_code_points(value, width) : value.substr(0, width), out);
    }
    space.offsets[row + 1] = static_cast<int32_t>(out - space.values);
  }
  return result;
}

ShreddedColumn ColumnTransform::count_time(const ShreddedColumn& source) const {
  if (source_.type.id == TypeId::Date) return count_periods<1>(transform_.kind, source);
  if (is_nanosecond(source_.type.id)) {
    return count_periods<1000 * kMicrosPerDay>(transform_.kind, source);
  }
  return count_periods<kMicrosPerDay>(transform_.kind, source);
}

bool is_always_null(const Transform& transform, int32_t source_id, const Schema& schema) {
  if (transform.kind == Kind::Unknown) return false;
  const Field* source = find_field(schema.fields, source_id);
  return transform.kind == Kind::Void || (source && source->type.id == TypeId::Unknown);
}

}  // namespace serac
