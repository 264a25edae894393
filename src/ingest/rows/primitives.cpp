#include "ingest/rows/primitives.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <limits>
#include <utility>

#include "base/text.h"
#include "ingest/format/shape.h"
#include "spec/schema.h"
#include "spec/time_text.h"
#include "text/dates.h"
#include "text/source_file.h"

namespace serac::ingestion {
namespace {

constexpr size_t kSureDigits = std::numeric_limits<double>::digits10;

[[noreturn]] void ask_for(const FieldPlan& plan, std::string_view text, Type wider) {
  throw Misfit{Misfit::Kind::TooNarrow,
               std::format("column {}: {} needs the type {} in place of {}", plan.path,
                           text::excerpt(text), wider.to_string(), plan.field->type.to_string()),
               plan.field->id, std::move(wider)};
}

template <typename T>
bool read_whole(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

/// Whether it is a float's value, or how a float is printed.
bool suits_float(double value) {
  const auto narrow = static_cast<float>(value);
  return !std::isfinite(value) || narrow == value ||
         parse_double(std::format("{}", narrow)) == value;
}

/// Nothing unless it is digits with a point perhaps, which the type holds, and at most 18 of them.
std::optional<int64_t> plain_unscaled(std::string_view number, int32_t precision, int32_t scale) {
  const bool is_negative = number.starts_with('-');
  number.remove_prefix(is_negative ? 1 : 0);
  const auto whole = static_cast<int32_t>(std::ranges::find(number, '.') - number.begin());
  const int32_t fraction = std::max(static_cast<int32_t>(number.size()) - whole - 1, 0);
  if (fraction > scale || whole + scale > std::min(precision, 18)) return std::nullopt;
  int64_t unscaled = 0;
  for (const char byte : number) {
    if (byte == '.') continue;
    if (!is_digit(byte)) return std::nullopt;
    unscaled = unscaled * 10 + (byte - '0');
  }
  for (int32_t zeros = scale - fraction; zeros > 0; --zeros) unscaled *= 10;
  return is_negative ? -unscaled : unscaled;
}

/// What a fraction of a tick has beyond microseconds is the noise of a floating-point number.
std::optional<int64_t> read_ticks(TypeId type, std::string_view text, int64_t tick_nanos) {
  constexpr int32_t kDigits = 9;
  if (int64_t ticks = 0; read_whole(text, ticks)) return from_ticks(type, ticks, tick_nanos);
  const std::optional<text::Number> number = text::scan_number(text, text::NumberStyle::Plain);
  const std::optional<Int128> billionths =
      number ? text::to_unscaled(*number, kDigits) : std::nullopt;
  if (!billionths || std::ssize(number->digits) + number->exponent > 14) return std::nullopt;
  const Int128 micros = *billionths * tick_nanos / 1'000'000'000 / 1000;
  if (micros != static_cast<int64_t>(micros)) return std::nullopt;
  return from_ticks(type, static_cast<int64_t>(micros), 1000);
}

std::string without_nanos(std::string_view time) {
  std::string text(time);
  const size_t point = text.find('.');
  if (point == std::string::npos) return text;
  const size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
  return end > point + 7 ? text.erase(point + 7, end - point - 7) : text;
}

}  // namespace

void refuse(const FieldPlan& plan, std::string_view problem, Misfit::Kind kind) {
  throw Misfit{kind, std::format("column {}: {}", plan.path, problem)};
}

bool put_plain_number(const Type& type, std::string_view number, ColumnBuffer& out) {
  const auto put_as = [&]<typename T>(T value) {
    const bool fits = read_whole(number, value);
    if (fits) out.add_fixed(value);
    return fits;
  };
  switch (type.id) {
    case TypeId::Int: return put_as(int32_t());
    case TypeId::Long: return put_as(int64_t());
    case TypeId::Double:
      return (number.size() <= kSureDigits || number.contains('.')) && put_as(0.0);
    case TypeId::Decimal: {
      const std::optional<int64_t> unscaled = plain_unscaled(number, type.precision, type.scale);
      if (unscaled) out.add_fixed(Int128{*unscaled});
      return unscaled.has_value();
    }
    default: return false;
  }
}

void PrimitiveReader::parse(const FieldPlan& plan, std::string_view text, bool is_quoted) {
  const Type& type = plan.field->type;
  if (is_temporal(type.id)) {
    const bool is_day = is_bare_debezium && type.id == TypeId::Date && !is_quoted;
    const int64_t tick_nanos =
        is_day && plan.reading.tick_nanos == 0 ? kMicrosPerDay * 1000 : plan.reading.tick_nanos;
    std::optional<int64_t> time =
        tick_nanos != 0 ? read_ticks(type.id, text, tick_nanos) : std::nullopt;
    if (!time)
      time = parse_temporal(type.id,
                            plan.reading.cuts_nanos ? without_nanos(text) : std::string(text));
    if (time) {
      value_ = *time;
      return;
    }
  }
  std::string decoded;
  const bool is_bytes = type.id == TypeId::Binary || type.id == TypeId::Fixed;
  if (is_quoted && !declares && (plan.reading.is_base64 || (is_bare_debezium && is_bytes))) {
    const std::optional<std::string> bytes = from_base64(text);
    if (!bytes) refuse(plan, text::excerpt(text) + " is not base64");
    text = decoded = is_bytes ? to_hex(*bytes) : decimal_text(*bytes, type.scale);
    is_quoted = false;
  }
  const text::Spelling spelling = is_quoted && !declares ? plan.spelling : text::Spelling();
  const auto fits = [&](const Type& as) {
    return read_cell(as, spelling, false, text, value_) != text::Fit::No;
  };
  if (type.id == TypeId::Float && fits({TypeId::Double}) &&
      !suits_float(std::get<double>(value_))) {
    ask_for(plan, text, {TypeId::Double});
  }
  if (fits(type)) return;
  if (type.id == TypeId::Int && fits({TypeId::Long})) ask_for(plan, text, {TypeId::Long});
  for (const int32_t digits : {18, 38}) {
    if (type.id == TypeId::Decimal && digits > type.precision &&
        fits(decimal_type(digits, type.scale))) {
      ask_for(plan, text, decimal_type(digits, type.scale));
    }
  }
  refuse_value(plan, text);
}

void PrimitiveReader::check_is_exact(const FieldPlan& plan, std::string_view text) const {
  const TypeId type = plan.field->type.id;
  if (plan.is_partitioned_by_hour && !is_nanosecond(type) &&
      !std::in_range<int32_t>(floor_div(std::get<int64_t>(value_), kMicrosPerHour))) {
    refuse(plan, text::excerpt(text) + " is beyond the hours that a partition can have");
  }
  const bool is_number =
      type == TypeId::Int || type == TypeId::Long || type == TypeId::Decimal || is_floating(type);
  if (!is_number || plan.has_given_type || plan.reading.is_base64) return;
  if (text.size() > 1 && text[0] == '0' && is_digit(text[1])) {
    refuse(plan, std::format("{} would lose its leading zero; pass --type {}={} if it may",
                             text::excerpt(text), plan.path, plan.field->type.to_string()));
  }
  int64_t whole = 0;
  if (type == TypeId::Double && !declares && read_whole(text, whole) &&
      static_cast<Int128>(std::get<double>(value_)) != whole) {
    refuse(plan, std::format("a double would round {}; pass --type {}=double if it may", text,
                             plan.path));
  }
}

void PrimitiveReader::refuse_value(const FieldPlan& plan, std::string_view text) const {
  const Type& type = plan.field->type;
  const std::string misfit =
      std::format("{} is not of type {}", text::excerpt(text), type.to_string());
  if (is_temporal(type.id) && plan.reading.tick_nanos == 0 && parse_integer(text)) {
    refuse(plan, std::format("{}; pass --read-as {}=millis, or whichever unit it counts", misfit,
                             plan.path));
  }
  if (is_bare_debezium && type.id == TypeId::Decimal && !parse_double(text) && from_base64(text)) {
    refuse(plan, std::format("{}; pass --read-as {}=base64", misfit, plan.path));
  }
  if (type.id == TypeId::Long && parse_double(text)) {
    refuse(plan, std::format("{0}, which Iceberg cannot widen; pass --type {1}=double and, if the "
                             "table has the column already, rename that first",
                             misfit, plan.path));
  }
  if (is_timestamp(type.id) && !plan.reading.cuts_nanos &&
      parse_temporal(type.id, without_nanos(text))) {
    refuse(plan, std::format("{}; pass --read-as {}=cut-nanos to drop its nanoseconds", misfit,
                             plan.path));
  }
  const bool is_misspelt = !is_nested(type.id) && !text::flag_that_reads(type, text).empty();
  refuse(plan, is_misspelt || text::scan_moment(text) ? text::explain_misfit(type, text) : misfit,
         is_misspelt ? Misfit::Kind::Misspelt : Misfit::Kind::Bad);
}

}  // namespace serac::ingestion
