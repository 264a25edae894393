#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "text/dates.h"
#include "text/numbers.h"

namespace serac::text {

/// How often something was seen, and where first.
struct Tally {
  int64_t count = 0;
  int64_t line = 0;
  std::string excerpt{};

  void add(std::string_view text, int64_t at_line);
  explicit operator bool() const { return count > 0; }
};

/// What a column's numbers need, under one decimal mark.
struct NumberRange {
  bool has_fraction = false;
  bool has_doubtful = false;
  bool has_special = false;
  bool has_digits = false;
  bool exceeds_long = false;
  bool exceeds_double = false;
  int whole_digits = 0;
  int scale = 0;

  void add(const Number& number);
  void add(const NumberRange& other);
};

/// What the values of one column of one file look like.
struct Evidence {
  enum class Kind : uint8_t { Text, Boolean, Number, Moment, Object, Array };
  static constexpr size_t kKinds = 6;

  std::array<Tally, kKinds> kinds{};
  /// Of the texts, those such as N/A and NULL.
  int64_t placeholders = 0;
  /// Whether any number is not a quantity: 007, or "12" in JSON.
  bool has_code = false;

  /// Numbers that only one decimal mark explains, and those that both do: 1.234 and 1,234.
  Tally point_only{}, comma_only{}, unclear_point{}, unclear_comma{};
  NumberRange under_point{}, under_comma{};

  /// Dates that each DateOrder cannot explain, and those that need one.
  std::array<Tally, kDateOrders.size()> against_order{};
  Tally needs_order{};
  bool all_dotted = true;
  Tally with_zone{}, without_zone{}, with_nanos{};
  bool has_time = false;

  const Tally& of(Kind kind) const { return kinds[std::to_underlying(kind)]; }
  void add(Kind kind, std::string_view text, int64_t line);
  /// A CSV cell or a JSON string, with no spaces around it.
  void add_text(std::string_view text, int64_t line, bool in_json);
  void add_json_number(std::string_view text, int64_t line);

 private:
  bool add_if_number(std::string_view text, int64_t line);
  void add_moment(const Moment& moment, std::string_view text, int64_t line);
};

}  // namespace serac::text
