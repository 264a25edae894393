#include "text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "spec/value.h"

namespace serac::text {
namespace {

constexpr std::string_view kMinusSign = "\u2212";
constexpr size_t kShortestPhoneNumber = 7;
constexpr size_t kMaxNumberBytes = 1000;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// The separator of thousands at the start of the text, or an empty one.
std::string_view group_separator(std::string_view text, NumberStyle style) {
  if (text.empty()) return {};
  if (text[0] == ',') return style == NumberStyle::Point ? "," : "";
  if (text[0] == '.') return style == NumberStyle::Comma ? "." : "";
  for (const std::string_view separator : {" ", "\u00A0", "\u202F", "\u2009", "'", "\u2019"}) {
    if (text.starts_with(separator)) return separator;
  }
  return {};
}

/// Reads the groups after the first. They have three digits, but in India all but the last two.
bool take_groups(std::string_view& text, std::string_view separator, Number& number) {
  if (number.digits.empty() || number.digits.size() > 3 || number.digits[0] == '0') return false;
  bool octets = number.digits.size() < 3 || number.digits <= "255";
  size_t groups = 1;
  std::string_view group;
  for (; take(text, separator); ++groups) {
    const size_t previous = group.size();
    group = take_digits(text);
    if (group.size() != 3 && (group.size() != 2 || separator != "," || previous == 3)) return false;
    octets = octets && group <= "255";
    number.digits += group;
  }
  if (separator == " " || (separator == "." && groups == 4 && octets)) number.doubtful = true;
  return group.size() == 3;
}

bool take_exponent(std::string_view& text, Number& number) {
  if (!take(text, "e") && !take(text, "E")) return true;
  const bool negative = take(text, "-");
  if (!negative) take(text, "+");
  const std::string_view digits = take_digits(text);
  if (digits.empty() || digits.size() > 4) return false;
  const int exponent = static_cast<int>(*parse_integer(digits));
  number.exponent += negative ? -exponent : exponent;
  number.has_exponent = true;
  return true;
}

std::optional<Number> scan_special(std::string_view text, Number number) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (equals_ignoring_case(text, "nan")) {
    number.special = std::numeric_limits<double>::quiet_NaN();
  } else if (equals_ignoring_case(text, "inf") || equals_ignoring_case(text, "infinity")) {
    number.special = number.negative ? -kInfinity : kInfinity;
  } else {
    return std::nullopt;
  }
  return number;
}

template <typename Floating>
std::optional<Floating> to_floating(const Number& number) {
  if (number.special) return static_cast<Floating>(*number.special);
  Floating value = 0;
  if (!number.digits.empty()) {
    const std::string text = number.digits + 'e' + std::to_string(number.exponent);
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return {};
  }
  return number.negative ? -value : value;
}

}  // namespace

std::optional<Number> scan_number(std::string_view text, NumberStyle style) {
  if (text.empty() || text.size() > kMaxNumberBytes) return std::nullopt;
  Number number;
  const bool plus = take(text, "+");
  number.negative = !plus && (take(text, "-") || take(text, kMinusSign));
  if (!plus && !number.negative) {
    const bool brackets = text.starts_with('(') && text.ends_with(')');
    if (brackets || text.ends_with('-')) {
      text = text.substr(brackets ? 1 : 0, text.size() - (brackets ? 2 : 1));
      number.negative = number.doubtful = true;
    }
  }
  if (!text.empty() && text[0] > '9') return scan_special(text, number);

  number.digits = take_digits(text);
  number.code = number.digits.size() > 1 && number.digits[0] == '0';
  const std::string_view separator = group_separator(text, style);
  if (!separator.empty() && !take_groups(text, separator, number)) return std::nullopt;
  if (style != NumberStyle::Whole && take(text, style == NumberStyle::Comma ? "," : ".")) {
    const std::string_view fraction = take_digits(text);
    number.digits += fraction;
    number.exponent = -static_cast<int>(fraction.size());
    number.has_mark = true;
    number.doubtful = fraction.empty();
  }
  if (number.digits.empty() || !take_exponent(text, number) || !text.empty()) return std::nullopt;
  if (plus && number.is_written_whole() && number.digits.size() >= kShortestPhoneNumber) {
    number.code = true;
  }
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  return number;
}

std::optional<Int128> to_unscaled(const Number& number, int scale) {
  if (number.special) return std::nullopt;
  if (number.digits.empty()) return 0;
  std::string_view digits = number.digits;
  int zeros = number.exponent + scale;
  for (; zeros < 0 && digits.ends_with('0'); ++zeros) digits.remove_suffix(1);
  if (zeros < 0 || std::ssize(digits) + zeros > kMaxDecimalDigits) return std::nullopt;
  Int128 value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  for (; zeros > 0; --zeros) value *= 10;
  return number.negative ? -value : value;
}

std::optional<int64_t> to_long(const Number& number) {
  const std::optional<Int128> value = to_unscaled(number, 0);
  if (!value || *value != static_cast<int64_t>(*value)) return std::nullopt;
  return static_cast<int64_t>(*value);
}

std::optional<double> to_double(const Number& number) { return to_floating<double>(number); }

std::optional<float> to_float(const Number& number) { return to_floating<float>(number); }

bool survives_as_double(const Number& number) {
  constexpr size_t kAlwaysKept = std::numeric_limits<double>::digits10;
  constexpr size_t kEverPrinted = std::numeric_limits<double>::max_digits10;
  constexpr int kPlacesOfAMeasure = 7;
  const size_t significant = number.digits.find_last_not_of('0') + 1;
  if (significant <= kAlwaysKept && !number.has_exponent && number.digits.size() < 100 &&
      number.exponent > -100) {
    return true;
  }
  const std::optional<double> value = to_double(number);
  if (!value) return false;
  // This is a double as some program printed it, and programs differ in the last digit.
  const bool measure = number.has_exponent || number.exponent <= -kPlacesOfAMeasure;
  if (significant <= kAlwaysKept || (significant <= kEverPrinted && measure)) return true;

  std::array<char, kMaxNumberBytes + 16> printed{};
  std::to_chars(printed.begin(), printed.end(), std::abs(*value), std::chars_format::scientific,
                static_cast<int>(significant) - 1);
  printed[1] = printed[0];  // over the point
  return std::string_view(&printed[1], significant) ==
         std::string_view(number.digits).substr(0, significant);
}

}  // namespace serac::text
