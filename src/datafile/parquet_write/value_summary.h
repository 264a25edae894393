#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spatial/extent.h"
#include "spec/value.h"

namespace serac {

struct ShreddedColumn;

/// The exact statistics of a page, a column chunk or a file's column.
struct ValueSummary {
  /// NULLs and NaNs included.
  int64_t entries = 0;
  int64_t nulls = 0;
  int64_t nans = 0;
  /// By compare_total(), leaving out NaN. NULL where there are no other values, and for a type
  /// that is_unordered().
  Value min{};
  Value max{};
  /// Of a spatial type.
  Extent extent{};

  void add(const ValueSummary& other);
  /// Adds the present values from `begin` to `end` to the extent.
  void add_shapes(const ShreddedColumn& shapes, int32_t begin, int32_t end);
};

/// A bound of at most `length` code points of text, or bytes of binary, at or below the value.
std::string_view shorten_lower_bound(std::string_view value, size_t length, bool is_text);
/// The same, at or above the value. Nothing where there is no such bound.
std::optional<std::string> shorten_upper_bound(std::string_view value, size_t length, bool is_text);

}  // namespace serac
