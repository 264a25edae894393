#include "text/text_plan.h"

#include <gtest/gtest.h>

#include "support/errors.h"
#include "text_files.h"

namespace serac::text {
namespace {

ColumnPlan first_column(std::string_view bytes) {
  const test::TempFolder folder;
  const TextFile file = test::text_file(folder, bytes);
  const Expectations expected = {.new_table = true};
  const Survey survey = survey_file(file, expected, 1000, {});
  return plan_text({&file, 1}, {&survey, 1}, expected).row.children.at(0);
}

std::string column_of(const std::vector<std::string>& values, char delimiter = ',') {
  std::string bytes = std::string{'v', delimiter, 'w', '\n'};
  for (const std::string& value : values) bytes += '"' + value + '"' + delimiter + "x\n";
  return bytes;
}

std::string type_of(const std::vector<std::string>& values, char delimiter = ',') {
  return first_column(column_of(values, delimiter)).field.type.to_string();
}

TEST(TextPlan, PicksTypesThatLoseNothing) {
  EXPECT_EQ(type_of({"1", "", "-2"}), "long");
  EXPECT_EQ(type_of({"1", "2.5", "NaN"}), "double");
  EXPECT_EQ(type_of({"10115", "01067"}), "string");
  EXPECT_EQ(type_of({"1", "+4930123456"}), "string");
  EXPECT_EQ(type_of({"1", "9223372036854775808"}), "string");
  EXPECT_EQ(type_of({"0.5", "9007199254740993"}), Type::parse("decimal(38,1)").to_string());
  EXPECT_EQ(type_of({"0.5", std::string(40, '7')}), "string");
  EXPECT_EQ(type_of({"192.168.100.200"}, ';'), "string");
  EXPECT_EQ(type_of({"Nan", "Inf"}), "string");
  EXPECT_EQ(type_of({"1.2.24", "1.3.25"}), "string");
  EXPECT_EQ(type_of({"true", "FALSE"}), "boolean");
  EXPECT_EQ(type_of({"2024-01-31"}), "date");
  EXPECT_EQ(type_of({"2024-01-31", "2024-01-31 10:00"}), "timestamp");
  EXPECT_EQ(type_of({"2024-01-31T10:00:00Z"}), "timestamptz");
  EXPECT_EQ(type_of({"", ""}), "string");
  EXPECT_EQ(type_of({"12", "12a", "7b", "3"}), "string");
}

TEST(TextPlan, StopsAtAFewOddValues) {
  EXPECT_FAILS(type_of({"1", "2", "3", "x"}), Invalid, "line 5, column v: 'x' is not a number");
  EXPECT_FAILS(type_of({"1", "N/A", "N/A"}), Invalid, "--null 'N/A'");
  EXPECT_FAILS(type_of({"2024-01-31 10:00", "2024-01-31 10:00Z"}), Invalid, "--type v=timestamptz");
  EXPECT_FAILS(type_of({"2024-01-31 10:00:00.123456789"}), Invalid, "format-version=3");
}

TEST(TextPlan, SettlesTheDecimalMarkOrAsks) {
  EXPECT_EQ(type_of({"1.234"}), "double");
  EXPECT_EQ(type_of({"1.234", "0.5"}, ';'), "double");
  EXPECT_EQ(type_of({"1.234", "1.234.567"}, ';'), "long");
  EXPECT_EQ(first_column("v;w\n1.234;2,5\n").field.type.to_string(), "long");
  EXPECT_FAILS(type_of({"7", "1.234"}, ';'), Invalid, "line 3, column v: '1.234' is ambiguous");
  EXPECT_FAILS(type_of({"1,234"}), Invalid, "--decimal point or --decimal comma");
  EXPECT_FAILS(first_column("v,w\n1.234,\"2,5\"\n"), Invalid, "--decimal");
  EXPECT_FAILS(type_of({"1,5", "2,5", "3.5"}, ';'), Invalid, "line 4, column v: '3.5' has another");
}

TEST(TextPlan, SettlesTheDateOrderOrAsks) {
  const auto order_of = [](std::string_view bytes) {
    return first_column(bytes).spellings[0].dates;
  };
  EXPECT_EQ(order_of(column_of({"01/02/2024", "13/02/2024"})), DateOrder::DayMonthYear);
  EXPECT_EQ(order_of(column_of({"1/2/24", "1/31/24"})), DateOrder::MonthDayYear);
  EXPECT_EQ(order_of(column_of({"01.02.2024"})), DateOrder::DayMonthYear);
  EXPECT_EQ(order_of("v,w\n01/02/2024,02/13/2024\n"), DateOrder::MonthDayYear);
  EXPECT_FAILS(type_of({"01/01/2024", "01/02/2024"}), Invalid,
               "line 3, column v: the order of day and month in '01/02/2024' is ambiguous; pass "
               "--date-order dmy or --date-order mdy");
  EXPECT_FAILS(type_of({"31/01/24"}), Invalid, "--date-order dmy or --date-order ymd");
  EXPECT_FAILS(type_of({"13/01/2024", "14/01/2024", "01/15/2024"}), Invalid, "line 4, column v");
}

TEST(TextPlan, TypesJson) {
  const auto json_type = [](std::string_view bytes) {
    return first_column(bytes).field.type.to_string();
  };
  EXPECT_EQ(json_type(R"({"v":{"a":[1]}} {"V":{"b":"2024-01-31","a":[0.5]}})"),
            Type::parse("struct<a: list<double>, b: date>").to_string());
  EXPECT_EQ(json_type(R"({"v":1.234})"), "double");
  EXPECT_EQ(json_type(R"({"v":"12"})"), "string");
  EXPECT_EQ(json_type(R"({"v":"true"})"), "string");
  EXPECT_EQ(json_type(R"({"v":{}})"), "string");
  EXPECT_EQ(json_type(R"({"v":[]})"), Type::parse("list<string>").to_string());
  EXPECT_EQ(json_type(R"({"v":[1]} {"v":"x"})"), "string");
}

}  // namespace
}  // namespace serac::text
