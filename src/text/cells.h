#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "serac/text_options.h"
#include "spec/value.h"
#include "text/numbers.h"

namespace serac::text {

/// How one column of one file writes its values.
struct Spelling {
  NumberStyle numbers = NumberStyle::Plain;
  std::optional<DateOrder> dates{};

  bool operator==(const Spelling&) const = default;
};

/// As far as the options say.
Spelling given_spelling(const TextOptions& options);

enum class Fit : uint8_t {
  No,
  Yes,
  /// The type has a zone and the text has none.
  InUtc,
};

/// Reads text, with no spaces around it, as a primitive type. Only a float or a double rounds. If
/// the type was `inferred`, what would have led to another type does not fit: 007, 12.0, "yes".
Fit read_cell(const Type& type, Spelling spelling, bool inferred, std::string_view text,
              Value& value);

/// The flag under which text that does not fit would: "--decimal comma". Empty if there is none.
std::string flag_that_reads(const Type& type, std::string_view text);

/// Why the text does not fit, and what to do about it.
std::string explain_misfit(const Type& type, std::string_view text);

/// As a spreadsheet's row of sums does.
bool starts_with_total(std::string_view text);

/// What to do about an odd value, given as excerpt() shows it.
std::string advice_on(std::string_view quoted);

/// "dmy", as --date-order takes it.
std::string_view flag_value(DateOrder order);

}  // namespace serac::text
