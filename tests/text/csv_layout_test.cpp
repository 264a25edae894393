#include "text/csv_layout.h"

#include <gtest/gtest.h>

#include <format>

#include "base/text.h"
#include "support/errors.h"
#include "text_files.h"

namespace serac::text {
namespace {

/// "LINE: NAME|NAME".
std::string header_of(std::string_view bytes, const TextOptions& options = {}) {
  const test::TempFolder folder;
  const CsvLayout layout = test::text_file(folder, bytes, options).csv.value();
  return std::format("{}: {}", layout.header_line, join(layout.names, "|"));
}

TEST(CsvLayout, FindsTheDelimiter) {
  EXPECT_EQ(header_of("a;b\n1,5;2,5\n3,5;4,5\n"), "1: a|b");
  EXPECT_EQ(header_of("a;b, net\n1;2,5\n"), "1: a|b, net");
  EXPECT_EQ(header_of("a\tb\nx, y\tz, w\n"), "1: a|b");
  EXPECT_EQ(header_of("a,b\n1,x|y|z\n2,x;y;z\n"), "1: a|b");
  EXPECT_EQ(header_of("sep=:\na:b\n1:2\n"), "2: a|b");
  EXPECT_EQ(header_of("a, \"b, c\"\n1, 2\n"), "1: a|b, c");
}

TEST(CsvLayout, KnowsASingleColumn) {
  EXPECT_EQ(header_of("name\nAda\nRuiz, Carmen\nMei\n"), "1: name");
  EXPECT_EQ(header_of("amount\n1,5\n2,25\n"), "1: amount");
}

TEST(CsvLayout, SkipsWhatStandsAboveTheHeader) {
  const std::string table = "id,name,city\n1,Ada,Lagos\n2,Mei,Kobe\n";
  EXPECT_EQ(header_of("Orders\n" + table), "2: id|name|city");
  EXPECT_EQ(header_of("2024\n\n" + table), "3: id|name|city");
  EXPECT_EQ(header_of("Orders,,\n,,\n" + table), "3: id|name|city");
  EXPECT_EQ(header_of("\"Orders\" of March\n" + table), "2: id|name|city");
  EXPECT_EQ(header_of("Orders, March\n\n" + table), "3: id|name|city");
  EXPECT_EQ(header_of("Orders, March\n" + table), "2: id|name|city");
  EXPECT_EQ(header_of("By,Ada\nOn,2024-01-31\n\n" + table), "4: id|name|city");
  EXPECT_EQ(header_of("On,2024-01-31\n\nid,name\n1,Ada\n"), "3: id|name");
  EXPECT_EQ(header_of("Orders, March\n\nid;amount\n1;2,5\n"), "3: id|amount");
  EXPECT_EQ(header_of("Orders\nid,name\n"), "2: id|name");
}

TEST(CsvLayout, TakesNoHeaderForATitle) {
  EXPECT_EQ(header_of("a,b\n\nx,y\n"), "1: a|b");
  EXPECT_EQ(header_of(",value\nx,y\n"), "1: |value");
  EXPECT_EQ(header_of("a,,c\nx,y,z\n"), "1: a||c");
  EXPECT_EQ(header_of("a,b\n1,5,2,5\n3,5,4,5\n"), "1: a|b");
  EXPECT_EQ(header_of("a,b\nx,y\nu,v\nw,x,y,z\n"), "1: a|b");
  EXPECT_EQ(header_of("a,b\nx,y\n\nw,x,y\nu,v\n"), "1: a|b");
}

TEST(CsvLayout, TidiesNames) {
  EXPECT_EQ(header_of(" ID ,\"Unit\nPrice\",GRÖSSE,,\n1,2,3,,\n"), "1: id|unit price|grösse");
  EXPECT_FAILS(header_of("id,ID\n1,2\n"), Invalid,
               "line 1: the header names the column 'id' twice");
}

TEST(CsvLayout, AsksWhenTheFirstRowLooksLikeValues) {
  EXPECT_FAILS(header_of("1,Ada\n2,Mei\n"), Invalid, "--header-line 0");
  EXPECT_EQ(header_of("1,Ada\n2,Mei\n", {.header_line = 0}), "0: |");
  EXPECT_EQ(header_of("x\ncountry,2023\nDE,5\n", {.header_line = 2}), "2: country|2023");
  EXPECT_EQ(header_of("id,2023\n1,5\n"), "1: id|2023");
  EXPECT_FAILS(header_of("a,b\n", {.header_line = 5}), Invalid, "line 5: there is no header");
  EXPECT_FAILS(header_of("\n \n"), Invalid, "is empty");
}

}  // namespace
}  // namespace serac::text
