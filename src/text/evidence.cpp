#include "text/evidence.h"

#include <algorithm>

#include "base/text.h"
#include "text/source_file.h"

namespace serac::text {
namespace {

bool is_placeholder(std::string_view text) {
  constexpr std::array<std::string_view, 14> kPlaceholders = {
      "null", "\\N", "na",   "n/a",     "n.a.",    "none",  "nil",
      "-",    "?",   "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"};
  return text.size() <= 7 && std::ranges::any_of(kPlaceholders, [&](std::string_view word) {
           return word.size() == text.size() && equals_ignoring_case(text, word);
         });
}

}  // namespace

void Tally::add(std::string_view text, int64_t at_line) {
  if (count++ > 0) return;
  line = at_line;
  excerpt = text::excerpt(text);
}

void NumberRange::add(const Number& number) {
  constexpr int kAlwaysInLong = 18;
  const int length = static_cast<int>(number.digits.size());
  const bool whole = number.is_written_whole();
  add({.has_fraction = !whole && !number.doubtful,
       .has_doubtful = number.doubtful,
       .has_special = number.special.has_value(),
       .has_digits = !number.special,
       .exceeds_long = whole && length > kAlwaysInLong && !to_long(number),
       .exceeds_double = !exceeds_double && !survives_as_double(number),
       .whole_digits = length + number.exponent,
       .scale = -number.exponent});
}

void NumberRange::add(const NumberRange& other) {
  has_fraction |= other.has_fraction;
  has_doubtful |= other.has_doubtful;
  has_special |= other.has_special;
  has_digits |= other.has_digits;
  exceeds_long |= other.exceeds_long;
  exceeds_double |= other.exceeds_double;
  whole_digits = std::max(whole_digits, other.whole_digits);
  scale = std::max(scale, other.scale);
}

void Evidence::add(Kind kind, std::string_view text, int64_t line) {
  kinds[std::to_underlying(kind)].add(text, line);
}

void Evidence::add_text(std::string_view text, int64_t line, bool in_json) {
  if (add_if_number(text, line)) {
    has_code |= in_json;
    add(Kind::Number, text, line);
  } else if (const std::optional<Moment> moment = scan_moment(text)) {
    add_moment(*moment, text, line);
  } else if (!in_json &&
             (equals_ignoring_case(text, "true") || equals_ignoring_case(text, "false"))) {
    add(Kind::Boolean, text, line);
  } else {
    placeholders += is_placeholder(text) ? 1 : 0;
    add(Kind::Text, text, line);
  }
}

void Evidence::add_json_number(std::string_view text, int64_t line) {
  const std::optional<Number> number = scan_number(text, NumberStyle::Plain);
  add(number ? Kind::Number : Kind::Text, text, line);
  if (!number) return;
  under_point.add(*number);
  under_comma.add(*number);
}

bool Evidence::add_if_number(std::string_view text, int64_t line) {
  const bool marked = std::ranges::any_of(text, [](char c) { return c == '.' || c == ','; });
  const std::optional<Number> point = scan_number(text, NumberStyle::Point);
  const std::optional<Number> comma = marked ? scan_number(text, NumberStyle::Comma) : point;
  if (!point && !comma) return false;
  has_code |= point ? point->code : comma->code;
  // Programs write 1.2E4 or 1E+04, so 12E3 is more likely a part's or a seat's number.
  has_code |= text.contains('E') && text.find_first_not_of("0123456789E") == text.npos;
  if (point) under_point.add(*point);
  if (comma) under_comma.add(*comma);
  if (!comma) point_only.add(text, line);
  if (!point) comma_only.add(text, line);
  if (marked && point && comma)
    (text.contains('.') ? unclear_point : unclear_comma).add(text, line);
  return true;
}

void Evidence::add_moment(const Moment& moment, std::string_view text, int64_t line) {
  add(Kind::Moment, text, line);
  (moment.offset_seconds ? with_zone : without_zone).add(text, line);
  has_time |= moment.nanos_of_day.has_value();
  if (moment.nanos_of_day.value_or(0) % 1000 != 0) with_nanos.add(text, line);
  for (const DateOrder order : kDateOrders) {
    if (!moment.days(order)) against_order[std::to_underlying(order)].add(text, line);
  }
  if (moment.days(std::nullopt)) return;
  needs_order.add(text, line);
  all_dotted &= moment.dotted;
}

}  // namespace serac::text
