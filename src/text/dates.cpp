#include "text/dates.h"

#include <utility>

#include "base/text.h"
#include "spec/calendar.h"

namespace serac::text {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr int kFirstShortYear = 69;
constexpr int kNanosDigits = 9;

struct Digits {
  int value = 0;
  int count = 0;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool at_end() const { return at_ == end_; }
  char peek() const { return at_end() ? '\0' : *at_; }
  bool take(char byte) {
    if (at_end() || *at_ != byte) return false;
    ++at_;
    return true;
  }
  Digits digits(int most) {
    Digits digits;
    for (; digits.count < most && peek() >= '0' && peek() <= '9'; ++digits.count) {
      digits.value = digits.value * 10 + (*at_++ - '0');
    }
    return digits;
  }
  std::string_view word() {
    const char* start = at_;
    while ((peek() | 0x20) >= 'a' && (peek() | 0x20) <= 'z') ++at_;
    return {start, at_};
  }

 private:
  const char* at_;
  const char* end_;
};

/// 0 if it is none.
int month_named(std::string_view word) {
  if (word.size() < 3) return 0;
  for (int month = 0; month < std::ssize(kMonthNames); ++month) {
    const std::string_view name = kMonthNames[month];
    const bool abbreviated = word.size() == 3 || (word.size() == 4 && name == "september");
    if (equals_ignoring_case(word, abbreviated ? name.substr(0, word.size()) : name)) {
      return month + 1;
    }
  }
  return 0;
}

std::optional<int32_t> days_of(Digits year, Digits month, Digits day) {
  constexpr std::array kLongestMonths = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if ((year.count != 2 && year.count != 4) || month.count > 2 || day.count > 2) return {};
  if (year.count == 2) year.value += year.value < kFirstShortYear ? 2000 : 1900;
  if (month.value < 1 || month.value > 12) return {};
  if (day.value < 1 || day.value > kLongestMonths[month.value - 1]) return {};
  if (month.value == 2 && day.value == 29) {
    if (year.value % 4 != 0 || (year.value % 100 == 0 && year.value % 400 != 0)) return {};
  }
  return days_since_epoch({year.value, month.value, day.value});
}

void scan_date(Scanner& in, Moment& moment) {
  const Digits first = in.digits(4);
  if (first.count == 0) {
    const Digits month = {month_named(in.word())};
    in.take('.');
    if (month.value == 0 || !in.take(' ')) return;
    const Digits day = in.digits(2);
    in.take(',');
    if (!in.take(' ')) return;
    const Digits year = in.digits(4);
    if (year.count == 4) moment.days_by_order.fill(days_of(year, month, day));
    return;
  }

  const char separator = in.peek();
  if (first.count == 4 && separator >= '0' && separator <= '9') {
    const Digits month = in.digits(2);
    const Digits day = in.digits(2);
    if (day.count == 2) moment.days_by_order.fill(days_of(first, month, day));
    return;
  }
  if (separator != '-' && separator != '/' && separator != '.' && separator != ' ') return;
  in.take(separator);
  Digits second = in.digits(2);
  const bool named = second.count == 0;
  if (named) second.value = month_named(in.word());
  if ((separator == ' ' && !named) || !in.take(separator)) return;
  const Digits third = in.digits(4);

  if (first.count == 4) {
    moment.days_by_order.fill(days_of(first, second, third));
  } else if (named) {
    moment.days_by_order.fill(days_of(third, second, first));
  } else if (third.count == 4 || separator == '/' || (first.count == 2 && second.count == 2)) {
    // The test leaves out 1.2.24 and 1-2-24, which are likelier a version and a score.
    moment.days_by_order = {days_of(third, second, first), days_of(third, first, second),
                            days_of(first, second, third)};
    moment.dotted = separator == '.';
  }
}

std::optional<int64_t> scan_clock(Scanner& in) {
  Digits hour = in.digits(2);
  if (hour.count == 0 || !in.take(':')) return {};
  const Digits minute = in.digits(2);
  Digits second = {0, 2};
  Digits fraction;
  if (in.take(':')) {
    second = in.digits(2);
    if (in.take('.') || in.take(',')) {
      fraction = in.digits(kNanosDigits);
      if (fraction.count == 0) return {};
      for (; fraction.count < kNanosDigits; ++fraction.count) fraction.value *= 10;
    }
  }
  if (!in.at_end()) {
    Scanner ahead = in;
    ahead.take(' ');
    const std::string_view half = ahead.word();
    if (half.size() == 2 &&
        (equals_ignoring_case(half, "am") || equals_ignoring_case(half, "pm"))) {
      if (hour.value < 1 || hour.value > 12) return {};
      hour.value = hour.value % 12 + ((half[0] | 0x20) == 'p' ? 12 : 0);
      in = ahead;
    }
  }
  if (minute.count != 2 || second.count != 2) return {};
  if (hour.value > 23 || minute.value > 59 || second.value > 59) return {};
  return int64_t{(hour.value * 60 + minute.value) * 60 + second.value} * 1'000'000'000 +
         fraction.value;
}

std::optional<int32_t> scan_offset(Scanner& in) {
  in.take(' ');
  const std::string_view zone = in.word();
  if (!zone.empty()) {
    if (zone != "Z" && zone != "z" && zone != "UTC" && zone != "GMT") return {};
    if (in.at_end()) return 0;
  }
  const bool negative = in.take('-');
  if (!negative && !in.take('+')) return {};
  const Digits hours = in.digits(2);
  if (hours.count != 2 || hours.value > 18) return {};
  int32_t seconds = hours.value * 3600;
  for (int unit = 60; unit > 0 && !in.at_end(); unit /= 60) {
    in.take(':');
    const Digits part = in.digits(2);
    if (part.count != 2 || part.value > 59) return {};
    seconds += part.value * unit;
  }
  return negative ? -seconds : seconds;
}

}  // namespace

std::optional<int32_t> Moment::days(std::optional<DateOrder> order) const {
  if (order) return days_by_order[std::to_underlying(*order)];
  const auto& [day_first, month_first, year_first] = days_by_order;
  const bool agreed = day_first == month_first && (!year_first || year_first == day_first);
  return agreed ? day_first : std::nullopt;
}

std::optional<Moment> scan_moment(std::string_view text) {
  Scanner in(text);
  Moment moment;
  scan_date(in, moment);
  const auto& [day_first, month_first, year_first] = moment.days_by_order;
  if (!day_first && !month_first && !year_first) return {};
  if (in.at_end()) return moment;
  in.take(',');
  if (!in.take(' ') && !in.take('T') && !in.take('t')) return {};
  moment.nanos_of_day = scan_clock(in);
  if (!moment.nanos_of_day) return {};
  if (in.at_end()) return moment;
  moment.offset_seconds = scan_offset(in);
  if (!moment.offset_seconds || !in.at_end()) return {};
  return moment;
}

std::optional<int64_t> scan_time(std::string_view text) {
  Scanner in(text);
  const std::optional<int64_t> nanos = scan_clock(in);
  return in.at_end() ? nanos : std::nullopt;
}

}  // namespace serac::text
