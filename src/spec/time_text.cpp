#include "spec/time_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <utility>

#include "spec/calendar.h"
#include "spec/schema.h"

namespace serac {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kNanosPerDay = kMicrosPerDay * 1000;

/// Reads parts in turn, and remembers whether any was malformed.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : text_(text) {}

  bool at_end() const { return text_.empty(); }
  bool read_all() const { return valid_ && at_end(); }

  bool accept(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  int64_t days() {
    const int sign = read_sign() < 0 ? -1 : 1;
    CivilDate date{.year = sign * number(4, 7, 9'999'999)};
    valid_ &= accept('-');
    date.month = static_cast<int>(number(2, 2, 12));
    valid_ &= accept('-');
    date.day = static_cast<int>(number(2, 2, 31));
    // Every month has 28 days.
    valid_ &= date.month >= 1 && date.day >= 1 &&
              (date.day <= 28 || civil_date(days_since_epoch(date)) == date);
    return days_since_epoch(date);
  }

  int64_t nanos_of_day() {
    int64_t seconds = number(2, 2, 23) * 3600;
    valid_ &= accept(':');
    seconds += number(2, 2, 59) * 60;
    int64_t fraction = 0;
    if (accept(':')) {
      seconds += number(2, 2, 59);
      if (accept('.')) {
        const size_t before = text_.size();
        fraction = number(1, 9, kNanosPerSecond);
        for (size_t digits = before - text_.size(); digits < 9; ++digits) fraction *= 10;
      }
    }
    return seconds * kNanosPerSecond + fraction;
  }

  int64_t offset_nanos() {
    if (accept('Z')) return 0;
    const int sign = read_sign();
    if (sign == 0) return 0;
    int64_t minutes = number(2, 2, 18) * 60;
    if (accept(':') || !at_end()) minutes += number(2, 2, 59);
    return sign * minutes * 60 * kNanosPerSecond;
  }

 private:
  int read_sign() { return accept('-') ? -1 : accept('+') ? 1 : 0; }

  int64_t number(size_t min_digits, size_t max_digits, int64_t maximum) {
    int64_t value = 0;
    size_t digits = 0;
    for (const size_t most = std::min(max_digits, text_.size()); digits < most; ++digits) {
      const auto digit = static_cast<uint8_t>(text_[digits] - '0');
      if (digit > 9) break;
      value = value * 10 + digit;
    }
    text_.remove_prefix(digits);
    valid_ &= digits >= min_digits && value <= maximum;
    return value;
  }

  std::string_view text_;
  bool valid_ = true;
};

/// As std::format("{:0{}}"), which is several times slower.
void append_padded(std::string& out, int64_t number, size_t width) {
  std::array<char, 20> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
  const auto length = static_cast<size_t>(end - digits.data());
  for (size_t filled = length; filled < width; ++filled) out += '0';
  out.append(digits.data(), length);
}

void append_date(std::string& out, int64_t days) {
  const CivilDate date = civil_date(days);
  if (date.year < 0 || date.year > 9999) out += date.year < 0 ? '-' : '+';
  append_padded(out, std::abs(date.year), 4);
  append_padded(out += '-', date.month, 2);
  append_padded(out += '-', date.day, 2);
}

void append_time(std::string& out, int64_t units, size_t fraction_digits) {
  const int64_t per_second = fraction_digits == 9 ? kNanosPerSecond : 1'000'000;
  const int64_t seconds = units / per_second;
  append_padded(out, seconds / 3600, 2);
  append_padded(out += ':', seconds / 60 % 60, 2);
  append_padded(out += ':', seconds % 60, 2);
  if (units % per_second != 0) append_padded(out += '.', units % per_second, fraction_digits);
}

}  // namespace

std::optional<int64_t> parse_temporal(TypeId type, std::string_view text) {
  TimeReader reader(text);
  Int128 nanos = 0;
  if (type == TypeId::Time) {
    nanos = reader.nanos_of_day();
  } else {
    nanos = Int128{reader.days()} * kNanosPerDay;
    if (is_timestamp(type) && (reader.accept('T') || reader.accept(' '))) {
      nanos += reader.nanos_of_day();
      if (has_zone(type)) nanos -= reader.offset_nanos();
    }
  }
  const int64_t unit = type == TypeId::Date ? kNanosPerDay : is_nanosecond(type) ? 1 : 1000;
  // A division of 128 bits is slow, and only far dates need it.
  const auto near = static_cast<int64_t>(nanos);
  const auto value =
      near == nanos && unit == 1000 ? near / 1000 : static_cast<int64_t>(nanos / unit);
  if (!reader.read_all() || Int128{value} * unit != nanos) return std::nullopt;
  if (type == TypeId::Date && !std::in_range<int32_t>(value)) return std::nullopt;
  return value;
}

std::string format_temporal(TypeId type, int64_t value) {
  constexpr size_t kLongestTimestamp = 35;
  std::string text;
  if (type == TypeId::Date) {
    append_date(text, value);
  } else if (type == TypeId::Time) {
    append_time(text, value, 6);
  } else {
    const int64_t per_day = is_nanosecond(type) ? kNanosPerDay : kMicrosPerDay;
    text.reserve(kLongestTimestamp);
    append_date(text, floor_div(value, per_day));
    append_time(text += 'T', (value % per_day + per_day) % per_day, is_nanosecond(type) ? 9 : 6);
    if (has_zone(type)) text += "+00:00";
  }
  return text;
}

std::string format_ms(int64_t timestamp_ms) {
  constexpr int64_t kLimit = int64_t{1} << 53;
  return format_temporal(TypeId::TimestampTz, std::clamp(timestamp_ms, -kLimit, kLimit) * 1000);
}

}  // namespace serac
