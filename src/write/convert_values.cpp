#include "write/convert_values.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"
#include "spec/schema.h"
#include "spec/value.h"
#include "write/convert_strings.h"

namespace serac {
namespace {

using ArrowId = arrow::Type;

/// From the integers of an Arrow array to those that a type stores.
struct Rescale {
  Int128 multiplier = 1;
  Int128 divisor = 1;
  Int128 min = std::numeric_limits<int64_t>::min();
  Int128 max = std::numeric_limits<int64_t>::max();
};

int digits_of(arrow::TimeUnit::type unit) { return 3 * static_cast<int>(unit); }

/// How many decimal places the given type's integers have fewer than the wanted type's. Nothing if
/// they measure different things.
std::optional<int> places_gained(const Type& type, const arrow::DataType& given) {
  const ArrowId::type id = given.id();
  if (type.id == TypeId::Time && (id == ArrowId::TIME32 || id == ArrowId::TIME64)) {
    return 6 - digits_of(static_cast<const arrow::TimeType&>(given).unit());
  }
  if (is_timestamp(type.id) && id == ArrowId::TIMESTAMP) {
    const auto& timestamp = static_cast<const arrow::TimestampType&>(given);
    if (timestamp.timezone().empty() == has_zone(type.id)) return std::nullopt;
    return (is_nanosecond(type.id) ? 9 : 6) - digits_of(timestamp.unit());
  }
  if (type.id == TypeId::Date && (id == ArrowId::DATE32 || id == ArrowId::DATE64)) return 0;
  if (type.id == TypeId::Int || type.id == TypeId::Long || type.id == TypeId::Decimal) {
    if (arrow::is_integer(id) || (arrow::is_floating(id) && type.scale == 0)) return type.scale;
    if (arrow::is_decimal(id)) {
      return type.scale - static_cast<const arrow::DecimalType&>(given).scale();
    }
  }
  return std::nullopt;
}

std::optional<Rescale> rescale_for(const Type& type, const arrow::DataType& given) {
  const std::optional<int> places = places_gained(type, given);
  if (!places || std::abs(*places) > kMaxDecimalDigits) return std::nullopt;
  Rescale rescale{power_of_ten(*places), power_of_ten(-*places)};
  if (given.id() == ArrowId::DATE64) rescale.divisor = kMicrosPerDay / 1000;
  if (type.id == TypeId::Int || type.id == TypeId::Date) {
    rescale.min = std::numeric_limits<int32_t>::min();
    rescale.max = std::numeric_limits<int32_t>::max();
  } else if (type.id == TypeId::Time) {
    rescale.min = 0;
    rescale.max = kMicrosPerDay - 1;
  } else if (type.id == TypeId::Decimal) {
    rescale.max = power_of_ten(type.precision) - 1;
    rescale.min = -rescale.max;
  }
  return rescale;
}

class Converter {
 public:
  Converter(const Type& type, std::string_view name, const arrow::ArrayData& array,
            const Positions& positions, ShreddedColumn& column)
      : type_(type), name_(name), array_(array), positions_(positions), column_(column) {}

  void convert() {
    switch (type_.id) {
      case TypeId::Boolean: return convert_booleans();
      case TypeId::Float: return convert_floats<float>(ArrowId::FLOAT);
      case TypeId::Double: return convert_floats<double>(ArrowId::DOUBLE);
      case TypeId::String:
      case TypeId::Binary:
      case TypeId::Geometry:
      case TypeId::Geography:
      case TypeId::Uuid:
      case TypeId::Fixed: return convert_bytes();
      default: return convert_integers();
    }
  }

 private:
  ArrowId::type given() const { return array_.type->id(); }
  [[noreturn]] void fail_mismatch() const { fail_type_mismatch(type_, name_, *array_.type); }
  [[noreturn]] void fail_inexact(std::string_view why) const {
    fail(ErrorKind::Invalid, "column '{}' is of type {}, and was given a value of {} that {}",
         name_, type_.to_string(), array_.type->ToString(), why);
  }

  template <typename T>
  T read(int64_t position) const {
    return load_little_endian<T>(array_.buffers[1]->data() +
                                 (array_.offset + position) * sizeof(T));
  }

  /// Uses the array's own fixed-width values, if they lie side by side and are aligned.
  bool share_values(size_t alignment, size_t padding) {
    const auto& buffer = array_.buffers[1];
    const int64_t start = (array_.offset + positions_.shift) * column_.width;
    const int64_t end = start + int64_t{positions_.count} * column_.width;
    if (positions_.listed || buffer->address() % alignment != 0 ||
        end + static_cast<int64_t>(padding) > buffer->size()) {
      return false;
    }
    column_.values = buffer->data_as<char>() + start;
    column_.values_owner = buffer;
    return true;
  }

  /// Calls `store` with the position and place of each present value, and zeroes the others.
  template <typename Store>
  void fill(Store store) {
    char* out = ValueSpace(column_, positions_.count).values;
    const size_t width = column_.width;
    if (column_.definitions) std::memset(out, 0, positions_.count * width);
    for (int32_t entry = 0; entry < positions_.count; ++entry, out += width) {
      if (column_.is_present(entry)) store(positions_[entry], out);
    }
  }

  void convert_booleans() {
    if (given() != ArrowId::BOOL) fail_mismatch();
    fill([bits = array_.buffers[1]->data(), offset = array_.offset](int64_t position, char* out) {
      *out = static_cast<char>(arrow::bit_util::GetBit(bits, offset + position));
    });
  }

  /// A long double holds every integer of 64 bits.
  long double read_number(int64_t position) const {
    switch (given()) {
      case ArrowId::HALF_FLOAT:
        return arrow::util::Float16::FromBits(read<uint16_t>(position)).ToDouble();
      case ArrowId::FLOAT: return read<float>(position);
      case ArrowId::DOUBLE: return read<double>(position);
      case ArrowId::UINT64: return read<uint64_t>(position);
      default: return static_cast<int64_t>(read_integer(position));
    }
  }

  Int128 read_integer(int64_t position) const {
    switch (given()) {
      case ArrowId::INT8: return read<int8_t>(position);
      case ArrowId::INT16: return read<int16_t>(position);
      case ArrowId::UINT8: return read<uint8_t>(position);
      case ArrowId::UINT16: return read<uint16_t>(position);
      case ArrowId::UINT32: return read<uint32_t>(position);
      case ArrowId::UINT64: return read<uint64_t>(position);
      case ArrowId::INT32:
      case ArrowId::DATE32:
      case ArrowId::TIME32:
      case ArrowId::DECIMAL32: return read<int32_t>(position);
      case ArrowId::DECIMAL128: return read<Int128>(position);
      case ArrowId::DECIMAL256: {
        const auto [low, high] = read<std::array<Int128, 2>>(position);
        if (high != low >> 127) fail_inexact("is out of range");
        return low;
      }
      case ArrowId::HALF_FLOAT:
      case ArrowId::FLOAT:
      case ArrowId::DOUBLE: {
        const long double number = read_number(position);
        if (!(std::fabs(number) < 1e38L)) fail_inexact("is out of range");
        if (number != std::trunc(number)) fail_inexact("would be rounded");
        // As when pandas has made doubles of integers with a NULL among them.
        if (type_.id == TypeId::Long && std::fabs(number) >= 0x1p53L) {
          fail_inexact("is a floating-point number too large to tell which integer it stands for");
        }
        return static_cast<Int128>(number);
      }
      default: return read<int64_t>(position);
    }
  }

  template <typename T>
  void convert_floats(ArrowId::type same) {
    if (given() == same) {
      if (share_values(sizeof(T), 0)) return;
      return fill([&](int64_t position, char* out) { store(read<T>(position), out); });
    }
    if (!arrow::is_floating(given()) && !arrow::is_integer(given())) fail_mismatch();
    fill([&](int64_t position, char* out) {
      const long double number = read_number(position);
      const auto narrowed = static_cast<T>(number);
      if (narrowed != number && !std::isnan(number)) fail_inexact("would be rounded");
      store(narrowed, out);
    });
  }

  template <typename T>
  static void store(T value, char* out) {
    std::memcpy(out, &value, sizeof value);
  }

  template <typename T>
  void check_shared_range(const Rescale& rescale) const {
    if (rescale.max == std::numeric_limits<T>::max()) return;
    const T* values = column_.values_as<T>();
    const auto min = static_cast<T>(rescale.min);
    const auto max = static_cast<T>(rescale.max);
    for (int32_t entry = 0; entry < positions_.count; ++entry) {
      if ((values[entry] < min || values[entry] > max) && column_.is_present(entry)) {
        fail_inexact("is out of range");
      }
    }
  }

  void convert_integers() {
    const std::optional<Rescale> found = rescale_for(type_, *array_.type);
    if (!found) fail_mismatch();
    const Rescale rescale = *found;
    const bool scales = rescale.multiplier != 1 || rescale.divisor != 1;
    const int32_t width = column_.width;
    if (!scales && width <= 8 && array_.type->byte_width() == width &&
        !arrow::is_unsigned_integer(given()) && !arrow::is_floating(given()) &&
        share_values(width, 0)) {
      return width == 4 ? check_shared_range<int32_t>(rescale)
                        : check_shared_range<int64_t>(rescale);
    }
    const bool is_wide = given() == ArrowId::DECIMAL128;
    fill([&](int64_t position, char* out) {
      Int128 value = is_wide ? read<Int128>(position) : read_integer(position);
      if (scales) value = scale(value, rescale);
      if (value < rescale.min || value > rescale.max) fail_inexact("is out of range");
      if (width == 4) return store(static_cast<int32_t>(value), out);
      if (width == 8) return store(static_cast<int64_t>(value), out);
      // Big-endian and wider than eight bytes, as two words that overlap.
      store(std::byteswap(static_cast<uint64_t>(value >> (8 * (width - 8)))), out);
      store(std::byteswap(static_cast<uint64_t>(value)), out + width - 8);
    });
  }

  Int128 scale(Int128 value, const Rescale& rescale) const {
    if (rescale.divisor != 1) {
      if (value % rescale.divisor != 0) fail_inexact("would be rounded");
      return value / rescale.divisor;
    }
    if (__builtin_mul_overflow(value, rescale.multiplier, &value)) fail_inexact("is out of range");
    return value;
  }

  void convert_bytes() {
    const ArrowId::type id = given();
    const bool is_text = arrow::is_string(id) || id == ArrowId::STRING_VIEW;
    const bool is_binary =
        arrow::is_binary(id) || id == ArrowId::BINARY_VIEW || id == ArrowId::FIXED_SIZE_BINARY;
    if (!is_binary && !(is_text && column_.width == 0 && !is_spatial(type_.id))) fail_mismatch();
    if (column_.width > 0) return convert_fixed();
    convert_strings(type_, name_, array_, positions_, column_);
  }

  void convert_fixed() {
    if (given() == ArrowId::FIXED_SIZE_BINARY && array_.type->byte_width() == column_.width &&
        share_values(1, kValuePadding)) {
      return;
    }
    fill([&](int64_t position, char* out) {
      const std::string_view value = bytes_at(array_, position);
      if (std::ssize(value) != column_.width) {
        fail_inexact(std::format("has {} bytes", value.size()));
      }
      std::ranges::copy(value, out);
    });
  }

  const Type& type_;
  std::string_view name_;
  const arrow::ArrayData& array_;
  const Positions& positions_;
  ShreddedColumn& column_;
};

}  // namespace

Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

void convert_values(const Type& type, std::string_view name, const arrow::ArrayData* array,
                    const Positions& positions, ShreddedColumn& column) {
  if (array) return Converter(type, name, *array, positions, column).convert();
  const ValueSpace space(column, positions.count);
  if (space.offsets) std::fill_n(space.offsets, positions.count + 1, 0);
  std::memset(space.values, 0, static_cast<size_t>(positions.count) * column.width);
}

void fail_type_mismatch(const Type& type, std::string_view name, const arrow::DataType& given) {
  const bool zones_differ = is_timestamp(type.id) && given.id() == ArrowId::TIMESTAMP;
  fail(ErrorKind::Invalid, "column '{}' is of type {}, and cannot take values of {}{}", name,
       type.to_string(), given.ToString(),
       std::string_view(zones_differ ? ": only one of the two has a time zone" : ""));
}

}  // namespace serac
