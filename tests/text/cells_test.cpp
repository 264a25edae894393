#include "text/cells.h"

#include <gtest/gtest.h>

#include <bit>
#include <format>
#include <random>

#include "spec/calendar.h"
#include "spec/value_text.h"

namespace serac::text {
namespace {

constexpr Spelling kPoint = {NumberStyle::Point};
constexpr Spelling kComma = {NumberStyle::Comma};
constexpr Spelling kDayFirst = {.dates = DateOrder::DayMonthYear};
constexpr Spelling kMonthFirst = {.dates = DateOrder::MonthDayYear};

struct Case {
  std::string_view type;
  std::string_view text;
  /// As parse_value() takes it. Empty if the text does not fit.
  std::string_view value{};
  Spelling spelling{};
};

void expect_cases(const std::vector<Case>& cases, bool inferred = false) {
  for (const Case& test : cases) {
    SCOPED_TRACE(std::format("{} as {}", test.text, test.type));
    const Type type = Type::parse(test.type);
    Value value;
    const bool fits = read_cell(type, test.spelling, inferred, test.text, value) != Fit::No;
    EXPECT_EQ(fits, !test.value.empty());
    if (!fits || test.value.empty()) continue;
    EXPECT_TRUE(value == parse_value(type, test.value));
  }
}

TEST(Cells, IntegersAreExactOrRefused) {
  expect_cases({{"long", "-9223372036854775808", "-9223372036854775808"},
                {"long", "9223372036854775808"},
                {"int", "2147483647", "2147483647"},
                {"int", "2147483648"},
                {"int", "1.5"},
                {"long", "1e-1"},
                {"long", "12.0", "12"},
                {"long", "1.2e3", "1200"},
                {"long", "007", "7"},
                {"long", "+7", "7"},
                {"long", "0x10"},
                {"long", "1_000"},
                {"long", "NaN"},
                {"long", "-"}});
}

TEST(Cells, NumbersAsPeopleWriteThem) {
  expect_cases({{"double", "1,234.5", "1234.5", kPoint},
                {"double", "12,34,567.5", "1234567.5", kPoint},
                {"double", "1'234.5", "1234.5"},
                {"double", "1.234,5", "1234.5", kComma},
                {"double", "1\u00A0234,5", "1234.5", kComma},
                {"double", "1 234 567,5", "1234567.5", kComma},
                {"double", "1.234", "1234", kComma},
                {"double", "1,234", "1.234", kComma},
                {"double", "\u22123.5", "-3.5"},
                {"double", "(3.50)", "-3.5"},
                {"double", "3,5-", "-3.5", kComma},
                {"double", ".5", "0.5"},
                {"double", "1,5E3", "1500", kComma},
                {"double", "1,5", "", kPoint},
                {"double", "1,2345", "", kPoint},
                {"double", "0,123", "", kPoint},
                {"double", "1.5", "", kComma},
                {"double", "1,234"},
                {"double", "1.234", "", {NumberStyle::Whole}},
                {"double", "1e999"},
                {"float", "1e39"},
                {"double", "3 kg"}});
}

TEST(Cells, DecimalsAreNeverRounded) {
  expect_cases({{"decimal(5,2)", "999.99", "999.99"},
                {"decimal(5,2)", "1.500", "1.50"},
                {"decimal(5,2)", "-1e2", "-100.00"},
                {"decimal(2,2)", "0.000", "0.00"},
                {"decimal(5,2)", "1000"},
                {"decimal(5,2)", "1.005"},
                {"decimal(38,0)", "99999999999999999999999999999999999999",
                 "99999999999999999999999999999999999999"},
                {"decimal(38,0)", "100000000000000000000000000000000000000"}});
}

TEST(Cells, AnInferredTypeRefusesWhatWouldHaveLedToAnother) {
  expect_cases({{"long", "007"},
                {"long", "12.0"},
                {"long", "+4930123456"},
                {"long", "123 456"},
                {"double", "01.5"},
                {"double", "9007199254740993"},
                {"double", "1234567890123456.78"},
                {"double", "0.30000000000000004", "0.30000000000000004"},
                {"double", "1.000000000000000056e-01", "0.1"},
                {"boolean", "TRUE", "true"},
                {"boolean", "yes"},
                {"date", "2024-01-31 00:00:00"},
                {"timestamptz", "2024-01-31 10:00:00"}},
               true);
}

TEST(Cells, Dates) {
  expect_cases({{"date", "2024/1/31", "2024-01-31"},
                {"date", "20240131", "2024-01-31"},
                {"date", "01022024"},
                {"date", "31-Jan-2024", "2024-01-31"},
                {"date", "September 5, 2024", "2024-09-05"},
                {"date", "01/01/2024", "2024-01-01"},
                {"date", "01/02/2024"},
                {"date", "01/02/2024", "2024-02-01", kDayFirst},
                {"date", "01/02/2024", "2024-01-02", kMonthFirst},
                {"date", "2024-01-02", "2024-01-02", kDayFirst},
                {"date", "1/2/69", "1969-01-02", kMonthFirst},
                {"date", "1/2/68", "2068-01-02", kMonthFirst},
                {"date", "13/02/2024", "", kMonthFirst},
                {"date", "2023-02-29"},
                {"date", "1900-02-29"},
                {"date", "0000-00-00"},
                {"date", "2024-01-31 00:00", "2024-01-31"},
                {"date", "2024-01-31 00:01"}});
}

TEST(Cells, TimesLoseNeitherZoneNorDigits) {
  expect_cases({{"timestamp", "1969-12-31 23:59:59.5", "1969-12-31T23:59:59.5"},
                {"timestamp", "1/31/2024 12:05 AM", "2024-01-31T00:05:00", kMonthFirst},
                {"timestamp", "1/31/2024 12:05:00 pm", "2024-01-31T12:05:00", kMonthFirst},
                {"timestamp", "2024-01-31T10:00:00Z"},
                {"timestamp", "2024-01-31 10:00:00+02:00"},
                {"timestamp", "2024-01-31 10:00:00 CET"},
                {"timestamp", "2024-01-31 10:00:00.000000001"},
                {"timestamp", "2024-01-31 24:00:00"},
                {"timestamp_ns", "2024-01-31 10:00:00.000000001", "2024-01-31T10:00:00.000000001"},
                {"timestamp_ns", "9999-01-31 10:00:00"},
                {"timestamptz", "2024-01-31 10:00:00-0330", "2024-01-31T13:30:00+00:00"},
                {"timestamptz", "2024-01-31 10:00:00 UTC", "2024-01-31T10:00:00+00:00"},
                {"time", "9:05 PM", "21:05:00"},
                {"time", "09:05:00+01"}});
}

TEST(Cells, PrintedDoublesAndDatesComeBack) {
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 5000; ++round) {
    Value value;
    const auto real = std::bit_cast<double>(random() & ~(uint64_t{1} << 62)) * 1e9;
    std::string text = std::format("{}", real);
    if (text.contains('.')) text[text.find('.')] = ',';
    ASSERT_EQ(read_cell({TypeId::Double}, kComma, true, text, value), Fit::Yes) << text;
    ASSERT_EQ(std::get<double>(value), real) << text;

    const auto days = static_cast<int64_t>(random() % 3'000'000) - 300'000;
    const auto [year, month, day] = civil_date(days);
    text = std::format("{}.{}.{:04}", day, month, year);
    ASSERT_EQ(read_cell({TypeId::Date}, kDayFirst, true, text, value), Fit::Yes) << text;
    ASSERT_EQ(std::get<int64_t>(value), days) << text;
  }
}

}  // namespace
}  // namespace serac::text
