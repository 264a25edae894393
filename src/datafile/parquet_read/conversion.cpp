#include "datafile/parquet_read/conversion.h"

#include "base/error.h"
#include "datafile/parquet_read/encodings.h"
#include "spec/schema.h"

namespace serac::parquet_read {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kJulianDayOfEpoch = 2'440'588;

void rescale(Conversion& conversion, int64_t stored_ticks, int64_t wanted_ticks) {
  if (stored_ticks < wanted_ticks) conversion.multiplier = wanted_ticks / stored_ticks;
  if (stored_ticks > wanted_ticks) conversion.divisor = stored_ticks / wanted_ticks;
}

/// Sets the scale, too.
std::optional<Conversion::Kind> choose_time_kind(const StoredField& field, Conversion& conversion) {
  const TypeId id = conversion.type.id;
  const int64_t ticks = is_nanosecond(id) ? kNanosPerSecond : 1'000'000;
  if (field.physical == Physical::Int96 && is_timestamp(id)) {
    rescale(conversion, kNanosPerSecond, ticks);
    return Conversion::Kind::Int96;
  }
  if (field.physical != Physical::Int32 && field.physical != Physical::Int64) return {};
  if (field.logical == (id == TypeId::Time ? Logical::Time : Logical::Timestamp)) {
    rescale(conversion, field.ticks_per_second, ticks);
  } else if (field.logical == Logical::Date && is_timestamp(id) && !has_zone(id)) {
    conversion.multiplier = kSecondsPerDay * ticks;
  } else if (field.logical != Logical::None || field.physical != Physical::Int64) {
    return {};
  }
  return Conversion::Kind::Signed;
}

std::optional<Conversion::Kind> choose_kind(const StoredField& field, Conversion& conversion) {
  const auto when = [](bool holds, Conversion::Kind kind) {
    return holds ? std::optional(kind) : std::nullopt;
  };
  const Type& type = conversion.type;
  const Physical physical = field.physical;
  const Logical logical = field.logical;
  const bool is_integer = physical == Physical::Int32 || physical == Physical::Int64;
  const bool is_bytes = physical >= Physical::Bytes && logical == Logical::None;
  const bool is_number = logical == Logical::None || logical == Logical::Unsigned;
  const Conversion::Kind integer =
      logical == Logical::Unsigned ? Conversion::Kind::Unsigned : Conversion::Kind::Signed;
  switch (type.id) {
    case TypeId::Boolean: return when(physical == Physical::Boolean, Conversion::Kind::Copy);
    case TypeId::Int:
      return when(physical == Physical::Int32 && (is_number || logical == Logical::Date), integer);
    case TypeId::Long: return when(is_integer && logical != Logical::Decimal, integer);
    case TypeId::Date:
      return when(physical == Physical::Int32 && (is_number || logical == Logical::Date), integer);
    case TypeId::Float: return when(physical == Physical::Float, Conversion::Kind::Copy);
    case TypeId::Double:
      return physical == Physical::Float
                 ? Conversion::Kind::FloatToDouble
                 : when(physical == Physical::Double, Conversion::Kind::Copy);
    case TypeId::Decimal:
      if (logical != Logical::Decimal)
        return when(is_integer && is_number && type.scale == 0, integer);
      if (field.scale != type.scale) return {};
      return is_integer ? Conversion::Kind::Signed
                        : when(physical >= Physical::Bytes, Conversion::Kind::BigEndian);
    case TypeId::String:
    case TypeId::Geometry:
    case TypeId::Geography:
    case TypeId::Binary: return when(is_bytes, Conversion::Kind::View);
    case TypeId::Uuid:
    case TypeId::Fixed:
      return when(is_bytes && (conversion.from == 0 || conversion.from == conversion.to),
                  Conversion::Kind::Copy);
    default:
      if (type.id != TypeId::Time && !is_timestamp(type.id)) return {};
      return choose_time_kind(field, conversion);
  }
}

std::optional<Int128> load_big_endian_integer(std::string_view bytes) {
  if (bytes.empty()) return {};
  const auto sign_of = [](char byte) { return (byte & 0x80) != 0 ? '\xff' : '\0'; };
  while (bytes.size() > sizeof(Int128)) {
    if (bytes[0] != sign_of(bytes[1])) return {};
    bytes.remove_prefix(1);
  }
  return decimal_from_bytes(bytes);
}

bool fits(Int128 value, size_t width) {
  if (width >= sizeof(Int128)) return true;
  const Int128 above = value >> (width * 8 - 1);
  return above == 0 || above == -1;
}

/// The scaled integer, if it fits the target.
std::optional<Int128> load_integer(const Conversion& conversion, std::string_view bytes) {
  const char* in = bytes.data();
  Int128 value = 0;
  if (conversion.kind == Conversion::Kind::BigEndian) {
    const auto loaded = load_big_endian_integer(bytes);
    if (!loaded) return {};
    value = *loaded;
  } else if (conversion.kind == Conversion::Kind::Int96) {
    const Int128 days = load_little_endian<int32_t>(in + 8) - kJulianDayOfEpoch;
    value = days * kSecondsPerDay * kNanosPerSecond + load_little_endian<int64_t>(in);
  } else if (conversion.kind == Conversion::Kind::Unsigned) {
    value = bytes.size() == 4 ? load_little_endian<uint32_t>(in) : load_little_endian<uint64_t>(in);
  } else {
    value = bytes.size() == 4 ? load_little_endian<int32_t>(in) : load_little_endian<int64_t>(in);
  }
  value *= conversion.multiplier;
  if (const int64_t divisor = conversion.divisor; divisor != 1) {
    value = value / divisor - (value % divisor < 0 ? 1 : 0);
    // Spark's arithmetic wraps around when it writes the latest timestamps, and again when it
    // reads.
    if (conversion.kind == Conversion::Kind::Int96) value = static_cast<int64_t>(value);
  }
  return fits(value, conversion.to) ? std::optional(value) : std::nullopt;
}

template <typename To, typename Load>
void convert_each(const char* in, size_t width, size_t count, char* out, Load load) {
  auto* values = reinterpret_cast<To*>(out);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<To>(load(in + i * width));
}

template <typename Load>
void convert_integers(const Conversion& conversion, const char* in, size_t count, char* out,
                      Load load) {
  if (conversion.to == 4) return convert_each<int32_t>(in, conversion.from, count, out, load);
  if (conversion.to == 8) return convert_each<int64_t>(in, conversion.from, count, out, load);
  convert_each<Int128>(in, conversion.from, count, out, load);
}

/// Converts integers that cannot overflow. False for any others.
bool widen(const Conversion& conversion, const char* in, size_t count, char* out) {
  const size_t width = conversion.from;
  if (width > conversion.to || conversion.multiplier != conversion.divisor) return false;
  const auto with = [&](auto load) { convert_integers(conversion, in, count, out, load); };
  if (conversion.kind == Conversion::Kind::Signed && width == 4) {
    with([](const char* p) { return load_little_endian<int32_t>(p); });
  } else if (conversion.kind == Conversion::Kind::Signed) {
    with([](const char* p) { return load_little_endian<int64_t>(p); });
  } else if (conversion.kind == Conversion::Kind::BigEndian && width <= 8) {
    with([=](const char* p) { return load_big_endian<int64_t>(p) >> (64 - width * 8); });
  } else if (conversion.kind == Conversion::Kind::BigEndian) {
    with([=](const char* p) {
      const Int128 high = load_big_endian<int64_t>(p) >> (128 - width * 8);
      return (high << 64) | load_big_endian<uint64_t>(p + width - 8);
    });
  } else {
    return false;
  }
  return true;
}

}  // namespace

Conversion find_conversion(const StoredField& field, const Type& type) {
  Conversion conversion{.type = type,
                        .from = plain_width(field),
                        .to = compact_width(type),
                        .column_name = field.name};
  const std::optional<Conversion::Kind> kind = choose_kind(field, conversion);
  if (!kind) {
    fail(ErrorKind::Corrupt, "column '{}' is not stored in a form that can be read as {}",
         field.name, type.to_string());
  }
  const bool is_unchanged = kind == Conversion::Kind::Signed && conversion.from == conversion.to &&
                            conversion.multiplier == conversion.divisor;
  conversion.kind = is_unchanged ? Conversion::Kind::Copy : *kind;
  return conversion;
}

void convert_values(const Conversion& conversion, const char* in, size_t count, char* out) {
  if (conversion.kind == Conversion::Kind::Copy) {
    std::memcpy(out, in, count * conversion.to);
  } else if (conversion.kind == Conversion::Kind::FloatToDouble) {
    convert_each<double>(in, 4, count, out,
                         [](const char* p) { return load_little_endian<float>(p); });
  } else if (!widen(conversion, in, count, out)) {
    for (size_t i = 0; i < count; ++i) {
      convert_value(conversion, {in + i * conversion.from, conversion.from},
                    out + i * conversion.to);
    }
  }
}

void convert_value(const Conversion& conversion, std::string_view in, char* out) {
  if (conversion.kind == Conversion::Kind::Copy) {
    if (in.size() == conversion.to) return void(in.copy(out, in.size()));
  } else if (const auto value = load_integer(conversion, in)) {
    return void(std::memcpy(out, &*value, conversion.to));
  }
  fail(ErrorKind::Corrupt, "column '{}' holds a value that is out of range for {}",
       conversion.column_name, conversion.type.to_string());
}

std::optional<Value> value_of_plain(const Conversion& conversion, std::string_view bytes) {
  const TypeId id = conversion.type.id;
  if (conversion.kind == Conversion::Kind::View) return std::string(bytes);
  if (id == TypeId::Uuid || id == TypeId::Fixed) {
    return bytes.size() == conversion.to ? std::optional<Value>(std::string(bytes)) : std::nullopt;
  }
  if (conversion.from != 0 && bytes.size() != conversion.from) return {};
  if (id == TypeId::Boolean) return int64_t{bytes[0] != 0};
  if (is_floating(id)) {
    return bytes.size() == 4 ? load_little_endian<float>(bytes.data())
                             : load_little_endian<double>(bytes.data());
  }
  const std::optional<Int128> value = load_integer(conversion, bytes);
  if (!value) return {};
  return id == TypeId::Decimal ? Value(*value) : Value(static_cast<int64_t>(*value));
}

std::optional<std::string> plain_of_value(const Conversion& conversion, const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (conversion.from == 0 || conversion.from > sizeof(Int128) || conversion.divisor != 1 ||
      conversion.kind == Conversion::Kind::Int96 || conversion.type.id == TypeId::Boolean ||
      is_nan(value)) {
    return {};
  }
  std::string bytes;
  if (const auto* number = std::get_if<double>(&value)) {
    conversion.from == 4 ? append_little_endian(bytes, static_cast<float>(*number))
                         : append_little_endian(bytes, *number);
  } else {
    const auto* decimal = std::get_if<Int128>(&value);
    const Int128 wanted = decimal != nullptr ? *decimal : std::get<int64_t>(value);
    append_little_endian(bytes, wanted / conversion.multiplier);
    bytes.resize(conversion.from);
    if (conversion.kind == Conversion::Kind::BigEndian) bytes = {bytes.rbegin(), bytes.rend()};
  }
  return value_of_plain(conversion, bytes) == value ? std::optional(bytes) : std::nullopt;
}

}  // namespace serac::parquet_read
