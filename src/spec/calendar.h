#pragma once

#include <cstdint>

#include "spec/value.h"

namespace serac {

/// A day of the proleptic Gregorian calendar. std::chrono's stops at the year 32767, short of what
/// an Iceberg date holds.
struct CivilDate {
  int64_t year = 1970;
  int month = 1;
  int day = 1;

  bool operator==(const CivilDate&) const = default;
};

// Both count in years that start on 1 March, which puts the leap day last.
inline constexpr int64_t kDaysPer400Years = 146'097;
inline constexpr int64_t kDaysFromYearZeroToEpoch = 719'468;

constexpr int64_t days_since_epoch(CivilDate date) {
  const int64_t year = date.year - (date.month <= 2 ? 1 : 0);
  const int64_t month = (date.month + 9) % 12;
  const int64_t leap_days = floor_div(year, 4) - floor_div(year, 100) + floor_div(year, 400);
  return year * 365 + leap_days + (153 * month + 2) / 5 + date.day - 1 - kDaysFromYearZeroToEpoch;
}

constexpr CivilDate civil_date(int64_t days) {
  const int64_t quarter_days = 4 * (days + kDaysFromYearZeroToEpoch) + 3;
  const int64_t century = floor_div(quarter_days, kDaysPer400Years);
  const auto in_century = static_cast<uint32_t>(quarter_days - century * kDaysPer400Years) | 3U;
  const uint32_t day_of_year = in_century % 1461 / 4;
  const uint32_t month = (5 * day_of_year + 2) / 153;
  return {.year = century * 100 + in_century / 1461 + (month >= 10 ? 1 : 0),
          .month = static_cast<int>(month < 10 ? month + 3 : month - 9),
          .day = static_cast<int>(day_of_year - (153 * month + 2) / 5 + 1)};
}

}  // namespace serac
