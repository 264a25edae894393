#include "text/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <limits>
#include <utility>

#include "base/text.h"
#include "serac/error.h"
#include "spatial/wkt.h"
#include "spec/schema.h"
#include "spec/value_text.h"
#include "text/dates.h"
#include "text/source_file.h"

namespace serac::text {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kSecondsPerDay = 86'400;

template <typename T>
Fit keep(const std::optional<T>& found, Value& value) {
  if (!found) return Fit::No;
  value = *found;
  return Fit::Yes;
}

/// Reads the commonest spelling of a number directly: one that starts as no code does.
template <typename T>
bool read_ordinary(std::string_view text, T& number) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || !is_digit(digits[0])) return false;
  if (digits[0] == '0' && digits.size() > 1 && is_digit(digits[1])) return false;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

std::optional<int64_t> read_long(std::string_view text, NumberStyle style, bool inferred) {
  if (int64_t ordinary = 0; read_ordinary(text, ordinary)) return ordinary;
  const std::optional<Number> number = scan_number(text, style);
  if (!number) return std::nullopt;
  if (inferred && (number->code || number->doubtful || !number->is_written_whole())) return {};
  return to_long(*number);
}

std::optional<double> read_double(std::string_view text, NumberStyle style, bool inferred) {
  const bool point = style == NumberStyle::Plain || style == NumberStyle::Point;
  const bool loses_nothing = !inferred || text.size() <= std::numeric_limits<double>::digits10;
  if (double ordinary = 0; point && loses_nothing && read_ordinary(text, ordinary)) return ordinary;
  const std::optional<Number> number = scan_number(text, style);
  if (!number || (inferred && (number->code || !survives_as_double(*number)))) return {};
  return to_double(*number);
}

std::optional<Int128> read_decimal(const Type& type, std::string_view text, NumberStyle style,
                                   bool inferred) {
  const std::optional<Number> number = scan_number(text, style);
  if (!number || (inferred && number->code)) return std::nullopt;
  const auto length = std::ssize(number->digits) + number->exponent + type.scale;
  if (!number->digits.empty() && length > type.precision) return std::nullopt;
  return to_unscaled(*number, type.scale);
}

std::optional<int64_t> read_boolean(std::string_view text, bool inferred) {
  constexpr std::array<std::string_view, 10> kWords = {"false", "true", "f", "t", "no",
                                                       "yes",   "n",    "y", "0", "1"};
  for (size_t index = 0; index < (inferred ? 2 : kWords.size()); ++index) {
    if (equals_ignoring_case(text, kWords[index])) return index % 2;
  }
  return std::nullopt;
}

Fit read_moment(const Type& type, Spelling spelling, bool inferred, std::string_view text,
                Value& value) {
  const std::optional<Moment> moment = scan_moment(text);
  const std::optional<int32_t> days = moment ? moment->days(spelling.dates) : std::nullopt;
  if (!days || (moment->offset_seconds && !has_zone(type.id))) return Fit::No;
  const int64_t nanos = moment->nanos_of_day.value_or(0);
  if (type.id == TypeId::Date) {
    value = int64_t{*days};
    return nanos != 0 || (inferred && moment->nanos_of_day) ? Fit::No : Fit::Yes;
  }
  const int64_t seconds = *days * kSecondsPerDay - moment->offset_seconds.value_or(0);
  if (is_nanosecond(type.id)) {
    const Int128 total = Int128{seconds} * kNanosPerSecond + nanos;
    if (total != static_cast<int64_t>(total)) return Fit::No;
    value = static_cast<int64_t>(total);
  } else {
    if (nanos % 1000 != 0) return Fit::No;
    value = seconds * 1'000'000 + nanos / 1000;
  }
  if (moment->offset_seconds || !has_zone(type.id)) return Fit::Yes;
  return inferred ? Fit::No : Fit::InUtc;
}

Fit read_bytes(const Type& type, std::string_view text, Value& value) {
  try {
    value = parse_value(type, text);
    return Fit::Yes;
  } catch (const Error&) {
    return Fit::No;
  }
}

std::string_view what_would_be_lost(const Type& type, const Moment& moment) {
  if (moment.offset_seconds && !has_zone(type.id)) return "time zone";
  if (type.id == TypeId::Date) return "time of day";
  return is_nanosecond(type.id) ? "year" : "nanoseconds";
}

bool is_a_number(std::string_view text) {
  return std::ranges::any_of(std::array{NumberStyle::Point, NumberStyle::Comma}, [&](auto style) {
    const std::optional<Number> number = scan_number(text, style);
    return number && !number->special;
  });
}

}  // namespace

Spelling given_spelling(const TextOptions& options) {
  if (!options.decimal) return {.dates = options.date_order};
  return {options.decimal == DecimalMark::Point ? NumberStyle::Point : NumberStyle::Comma,
          options.date_order};
}

Fit read_cell(const Type& type, Spelling spelling, bool inferred, std::string_view text,
              Value& value) {
  switch (type.id) {
    case TypeId::Boolean: return keep(read_boolean(text, inferred), value);
    case TypeId::Int:
    case TypeId::Long: {
      const std::optional<int64_t> number = read_long(text, spelling.numbers, inferred);
      if (type.id == TypeId::Int && number && !std::in_range<int32_t>(*number)) return Fit::No;
      return keep(number, value);
    }
    case TypeId::Float: {
      const std::optional<Number> number = scan_number(text, spelling.numbers);
      return number ? keep(std::optional<double>(to_float(*number)), value) : Fit::No;
    }
    case TypeId::Double: return keep(read_double(text, spelling.numbers, inferred), value);
    case TypeId::Decimal: return keep(read_decimal(type, text, spelling.numbers, inferred), value);
    case TypeId::Time: {
      const std::optional<int64_t> nanos = scan_time(text);
      return nanos && *nanos % 1000 == 0 ? keep(std::optional(*nanos / 1000), value) : Fit::No;
    }
    case TypeId::Date:
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
    case TypeId::TimestampNs:
    case TypeId::TimestampTzNs: return read_moment(type, spelling, inferred, text, value);
    case TypeId::String: value = std::string(text); return Fit::Yes;
    case TypeId::Uuid:
    case TypeId::Fixed:
    case TypeId::Binary: return read_bytes(type, text, value);
    case TypeId::Geometry:
    case TypeId::Geography: return keep(parse_shape(text), value);
    default: return Fit::No;
  }
}

std::string flag_that_reads(const Type& type, std::string_view text) {
  Value value;
  const auto fits = [&](Spelling spelling) {
    return read_cell(type, spelling, false, text, value) != Fit::No;
  };
  if (type.id == TypeId::Date || is_timestamp(type.id)) {
    for (const DateOrder order : kDateOrders) {
      if (fits({.dates = order})) return std::format("--date-order {}", flag_value(order));
    }
  }
  if (fits({NumberStyle::Point})) return "--decimal point";
  return fits({NumberStyle::Comma}) ? "--decimal comma" : "";
}

std::string explain_misfit(const Type& type, std::string_view text) {
  const std::string value = excerpt(text);
  const std::string name = type.to_string();
  if (const std::string flag = flag_that_reads(type, text); !flag.empty()) {
    return std::format("{} is of type {} only under {}; mend it, or pass that flag", value, name,
                       flag);
  }
  const std::optional<Moment> moment = scan_moment(text);
  if (moment && (type.id == TypeId::Date || is_timestamp(type.id))) {
    return std::format(
        "type {} cannot hold the {} of {}; mend it, or load into a column of a type that can", name,
        what_would_be_lost(type, *moment), value);
  }
  const bool holds_numbers = type.id == TypeId::Int || type.id == TypeId::Long ||
                             type.id == TypeId::Float || type.id == TypeId::Decimal;
  if (holds_numbers && is_a_number(text)) {
    return std::format(
        "{} is not of type {}; mend it, or widen the column: with --type for a new table, or else "
        "add a wider one, fill it with UPDATE, drop the old one and take its name",
        value, name);
  }
  return std::format("{} is not of type {}; {}", value, name, advice_on(value));
}

bool starts_with_total(std::string_view text) {
  for (const std::string_view word : {"Total", "TOTAL", "Grand Total"}) {
    if (text.starts_with(word)) return true;
  }
  return false;
}

std::string advice_on(std::string_view quoted) {
  if (starts_with_total(quoted.substr(1))) return "remove that row if it is a row of totals";
  const std::string_view value = quoted.substr(1, quoted.size() - 2);
  if (is_a_number(value)) return "mend it";
  for (const std::string_view unit : {"$", "\u20AC", "\u00A3", "\u00A5", "%"}) {
    if (value.contains(unit) && value.find_first_of("0123456789") != std::string_view::npos) {
      return std::format("save the column as plain numbers, without {}", unit);
    }
  }
  return std::format("mend it, or pass --null {} if it means no value", quoted);
}

std::string_view flag_value(DateOrder order) {
  constexpr std::array<std::string_view, 3> kValues = {"dmy", "mdy", "ymd"};
  return kValues[std::to_underlying(order)];
}

}  // namespace serac::text
