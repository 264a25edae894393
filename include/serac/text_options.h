#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace serac {

enum class Encoding : uint8_t { Utf8, Utf16Le, Utf16Be, Windows1252 };
enum class DecimalMark : uint8_t { Point, Comma };
enum class DateOrder : uint8_t { DayMonthYear, MonthDayYear, YearMonthDay };

/// How CSV and JSON files are written. What is not given is detected, file by file; a file that
/// leaves it open is an error.
struct TextOptions {
  std::optional<Encoding> encoding{};
  std::optional<char> delimiter{};
  /// The line that holds the columns' names, from 1. With 0 there is none, and columns go by place.
  std::optional<int64_t> header_line{};
  std::optional<DecimalMark> decimal{};
  std::optional<DateOrder> date_order{};
  /// Texts that mean NULL, beside the empty cell.
  std::vector<std::string> nulls{};
};

}  // namespace serac
