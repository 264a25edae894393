#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "serac/text_options.h"

namespace serac::text {

inline constexpr std::array kDateOrders = {DateOrder::DayMonthYear, DateOrder::MonthDayYear,
                                           DateOrder::YearMonthDay};

/// A date, with or without a time, as it was written.
struct Moment {
  /// Days since 1970 under each DateOrder, where that gives a date. 2024-01-31 and 31 Jan 2024 are
  /// the same under all.
  std::array<std::optional<int32_t>, kDateOrders.size()> days_by_order{};
  /// Whether it is written 31.01.2024, as only those do who put the day first.
  bool dotted = false;
  std::optional<int64_t> nanos_of_day{};
  std::optional<int32_t> offset_seconds{};

  /// Without an order, only for a date that needs none.
  std::optional<int32_t> days(std::optional<DateOrder> order) const;
};

/// Reads 2024-01-31, 2024/1/31, 20240131, 31.01.2024, 1/31/24, 31-Jan-2024 or January 31, 2024,
/// then perhaps a time, then perhaps Z, UTC or an offset. A year of two digits is from 1969 to
/// 2068.
std::optional<Moment> scan_moment(std::string_view text);

/// Reads 9:05, 09:05:30.25 or 9:05 PM, as nanoseconds since midnight.
std::optional<int64_t> scan_time(std::string_view text);

}  // namespace serac::text
