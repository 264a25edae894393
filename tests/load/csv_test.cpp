#include <format>

#include "base/compression.h"
#include "loading.h"

namespace serac::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using LoadCsv = Loading;

constexpr std::string_view kClean =
    "id,day,name,zip,amount\n"
    "1,2024-03-01,Zoë,01067,1120.5\n"
    "2,2024-03-25,\"Ruiz, Carmen\",10115,-3.25\n"
    "3,2024-04-02,,75001,\n";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  for (size_t at = 0; (at = result.find(from, at)) != std::string::npos; at += to.size()) {
    result.replace(at, from.size(), to);
  }
  return result;
}

std::string utf16(std::string_view latin1) {
  std::string bytes = "\xFF\xFE";
  for (const char byte : latin1) bytes += {byte, '\0'};
  return bytes;
}

TEST_F(LoadCsv, EveryWayOfSavingGivesTheSameTable) {
  const std::string clean(kClean);
  const std::string windows = replaced(clean, "ë", "\xEB");
  const std::string german =
      "id;day;name;zip;amount\n1;01.03.2024;Zoë;01067;1.120,50\n"
      "2;25.03.2024;Ruiz, Carmen;10115;-3,25\n3;02.04.2024;;75001;";
  const std::vector<std::string> forms = {
      clean,
      "\xEF\xBB\xBF" + clean,
      replaced(clean, "\n", "\r\n"),
      replaced(clean, "\n", "\r"),
      windows,
      utf16(replaced(windows, "\n", "\r\n")),
      compress(Compression::Gzip, clean, 1),
      compress(Compression::Zstd, clean, 1),
      german,
      "sep=;\n" + german,
      replaced(german, ";", "\t"),
      replaced(german, ";", "; "),
      replaced(replaced(replaced(clean, ",", ", "), ",  ", ", "), " \"", "\""),
      replaced(replaced(clean, "1120.5", "\"1,120.50\""), "2024-03-25", "3/25/2024"),
      replaced(clean, "\n", "\n\n,,,,\n \n"),
      replaced(clean, "\n", ",,\n"),
      "Orders of March,,,,\n\n" + clean,
      replaced(clean, "id,day,name", " ID,Day , NAME"),
      '"' + replaced(replaced(german, ";", "\";\""), "\n", "\"\n\"") + '"',
  };
  for (size_t form = 0; form < forms.size(); ++form) {
    SCOPED_TRACE(forms[form]);
    const std::string table = std::format("db.t{}", form);
    EXPECT_TRUE(load_text(forms[form], {.into = table}).created_table);
    EXPECT_EQ(columns(table), "id long, day date, name string, zip string, amount double");
    EXPECT_EQ(sql("FROM " + table), kClean);

    EXPECT_EQ(load_text(forms[form], {.into = table}).rows, 3);
    EXPECT_EQ(sql("SELECT DISTINCT * FROM " + table + " ORDER BY id"), kClean);
  }
  EXPECT_THAT(notices, Contains(HasSubstr("as Windows-1252")));
  EXPECT_THAT(notices, Contains(HasSubstr("Took line 3")));
}

TEST_F(LoadCsv, ARowOfTotalsIsPointedOut) {
  load_text("name,n\nTotal Energies,1\nShell,2\n");
  EXPECT_EQ(notices.size(), 1U);
  load_text("name,n\nShell,2\nTotal,2\n" + std::string(30, '\n'));
  EXPECT_THAT(notices, Contains(HasSubstr("Loaded line 3 of")));
}

TEST_F(LoadCsv, TextIsKeptAsWritten) {
  load_text("id,note\n1,\"\"\n2,\n3, a \n4,\"x\ny \"\"z\"\"\"\n5,5\" disk\n6,NULL\n7,a\\b\n");
  EXPECT_EQ(sql("SELECT list(note ORDER BY id) = "
                "['', NULL, ' a ', e'x\\ny \"z\"', '5\" disk', 'NULL', 'a\\b'] AS same FROM db.t"),
            "same\ntrue\n");
}

TEST_F(LoadCsv, ALateValueChangesTheTypeAndNotTheValue) {
  struct Case {
    std::string usual, late, type, read;
  };
  const std::vector<Case> cases = {
      {"10115", "01067", "string", "01067"},
      {"1", "1.5", "double", "1.5"},
      {"1", "123456789012345678901234567890", "string", "123456789012345678901234567890"},
      {"0.5", "9007199254740993", Type::parse("decimal(38,1)").to_string(), "9007199254740993.0"},
      {"2024-01-31", "2024-01-31 10:00:00", "timestamp", "2024-01-31 10:00:00"},
      {"", "7", "long", "7"},
      {"plain", "caf\xE9", "string", "café"},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(test.late);
    const std::string padding(20, 'x');
    load_text(with_late_row("v,w", test.usual + "," + padding, test.late + ",last"));
    EXPECT_EQ(columns(), "v " + test.type + ", w string");
    EXPECT_EQ(sql("SELECT v::varchar AS v FROM db.t WHERE w = 'last'"), "v\n" + test.read + "\n");
    EXPECT_EQ(sql("SELECT count(*) AS n FROM db.t"), "n\n30001\n");
    EXPECT_EQ(snapshots(), 1U);
    sql("DROP TABLE db.t PURGE");
    EXPECT_EQ(table_files(), 0U);
  }
}

TEST_F(LoadCsv, ALateValueSettlesTheSpelling) {
  load_text(with_late_row("day;n", "01/02/2024;1.234", "13/02/2024;1.234.567"));
  EXPECT_EQ(sql("SELECT min(day) AS d, min(n) AS n FROM db.t"), "d,n\n2024-02-01,1234\n");
  load_text(with_late_row("day,n", "2024-01-01,5", "02/13/2025,\"7,000.0\""));
  EXPECT_EQ(sql("SELECT day, n FROM db.t WHERE n = 7000"), "day,n\n2025-02-13,7000\n");
}

TEST_F(LoadCsv, ALateBadValueStopsUntilAFlagSettlesIt) {
  const std::string bytes = with_late_row("id,amount", "1,2.5", "2,oops");
  EXPECT_FAILS(load_text(bytes), Invalid, "in, line 30002, column amount: 'oops' is not a number");
  EXPECT_FAILS(load_text(bytes), Invalid,
               "--null 'oops' if it means no value, or pass --type amount=string");
  expect_nothing_left();

  load_text(bytes, {.into = "db.text", .types = {{"Amount", "string"}}});
  EXPECT_EQ(columns("db.text"), "id long, amount string");
  load_text(bytes, {.text = {.nulls = {"oops"}}});
  EXPECT_EQ(sql("SELECT count(*) - count(amount) AS n FROM db.t"), "n\n1\n");

  const size_t files = table_files();
  EXPECT_FAILS(load_text(bytes), Invalid,
               "line 30002, column amount: 'oops' is not of type double");
  EXPECT_EQ(snapshots(), 1U);
  EXPECT_EQ(table_files(), files);
}

TEST_F(LoadCsv, AnAmbiguityStopsUntilAFlagSettlesIt) {
  const std::string bytes = "day;n\n01/02/2024;1.234\n";
  EXPECT_FAILS(load_text(bytes), Invalid, "in, line 2, column day");
  EXPECT_FAILS(load_text(bytes, {.text = {.date_order = DateOrder::MonthDayYear}}), Invalid,
               "line 2, column n: '1.234' is ambiguous");
  expect_nothing_left();
  load_text(bytes,
            {.text = {.decimal = DecimalMark::Point, .date_order = DateOrder::MonthDayYear}});
  load_text(bytes,
            {.text = {.decimal = DecimalMark::Comma, .date_order = DateOrder::DayMonthYear}});
  EXPECT_EQ(sql("FROM db.t ORDER BY day"), "day,n\n2024-01-02,1.234\n2024-02-01,1234.0\n");
  EXPECT_FAILS(load_text(bytes), Invalid, "--date-order");
  EXPECT_FAILS(load_text("day\n13/02/2024\n", {.text = {.date_order = DateOrder::MonthDayYear}}),
               Invalid, "only under --date-order dmy");
}

TEST_F(LoadCsv, ValuesTakeTheTablesTypes) {
  create(
      "b boolean, i int, f float, d decimal(4,1), w decimal(30,2), t time, ns timestamp_ns, "
      "z timestamptz_ns, u uuid, x binary, l list<int>, s string, k unknown");
  load_text(
      "S,l,x,u,z,ns,t,w,d,f,i,b\n"
      "1.50,\"[1,null]\",00ff,f79c3e09-677c-4bbd-a479-3f349cb785e7,2024-01-31 "
      "10:00:00.000000001+01,"
      "2024-01-31 10:00:00.000000002,9:05,-1234567890123456789012.5,-12.5,0.25,007,yes\n");
  EXPECT_EQ(sql("SELECT b, i, f, d, w, t::varchar t, nanosecond(ns) ns, u, hex(x) x, l[1] l, s "
                "FROM db.t"),
            "b,i,f,d,w,t,ns,u,x,l,s\ntrue,7,0.25,-12.5,-1234567890123456789012.50,09:05:00,2,"
            "f79c3e09-677c-4bbd-a479-3f349cb785e7,00FF,1,1.50\n");
  EXPECT_EQ(
      catalog.load_table("db.t").scan({.filter = "z = '2024-01-31T09:00:00.000000001Z'"}).count(),
      1);
}

TEST_F(LoadCsv, NothingIsRoundedOrDropped) {
  create("id int not null, ts timestamp, tz timestamptz, country string default 'US'");
  EXPECT_FAILS(load_text("id\n1.5\n"), Invalid, "line 2, column id: '1.5' is not of type int");
  EXPECT_FAILS(load_text("id,ts\n1,2024-01-31T10:00:00+02:00\n"), Invalid, "the time zone of");
  EXPECT_FAILS(load_text("id,note\n1,x\n"), Invalid, "line 1: the table has no column 'note'");
  EXPECT_FAILS(load_text(with_late_row("id,,ts", "1,,", "2,x,")), Invalid, "line 30002, column 2");
  EXPECT_FAILS(load_text("id,country\n,DE\n"), Invalid, "column id: there is no value");
  EXPECT_FAILS(load_text("country\nDE\n"), Invalid, "lacks column 'id'");
  EXPECT_FAILS(load_text("id,ts\n1,x\ny,2024-01-31\n"), Invalid, "line 2, column ts");
  EXPECT_EQ(snapshots(), 0U);

  load_files({file("a.csv", "id,tz\n1,2024-01-31 10:00\n"), file("b.csv", "country,id\n,2\n")});
  EXPECT_EQ(sql("SELECT id, epoch(tz)::long AS s, country FROM db.t ORDER BY id"),
            "id,s,country\n1,1706695200,US\n2,,\n");
  EXPECT_THAT(notices, Contains(HasSubstr("column tz as UTC")));
}

TEST_F(LoadCsv, ColumnsWithoutNames) {
  create("id int, name string");
  load_text("1,Ada\n", {.text = {.header_line = 0}});
  EXPECT_EQ(sql("FROM db.t"), "id,name\n1,Ada\n");
  load_text(with_late_row(",a,,b", "0,1,,2", "0,1,late,2"), {.into = "db.gaps"});
  EXPECT_EQ(columns("db.gaps"), "column1 long, a long, column3 string, b long");
}

TEST_F(LoadCsv, ALargeFileKeepsItsRowsInOrder) {
  constexpr int kRows = 500'000;
  std::string bytes = "id,note\n";
  for (int row = 0; row < kRows; ++row) {
    bytes +=
        std::to_string(row) + (row % 3 == 0 ? ",\"1,x\n2,x\n3,x\"\n" : ",just some plain text\n");
  }
  EXPECT_EQ(load_text(bytes).rows, kRows);
  EXPECT_EQ(sql("SELECT count(*) AS n FROM (SELECT *, row_number() OVER () - 1 AS place FROM db.t) "
                "WHERE id = place AND length(note) = if(id % 3 = 0, 11, 20)"),
            "n\n500000\n");
}

TEST_F(LoadCsv, ThousandsOfColumns) {
  std::string header = "c0";
  std::string row = "0";
  for (int column = 1; column < 3000; ++column) {
    header += std::format(",c{}", column);
    row += std::format(",{}", column);
  }
  load_text(header + "\n" + row + "\n");
  EXPECT_EQ(sql("SELECT c1, c2999 FROM db.t"), "c1,c2999\n1,2999\n");
}

TEST_F(LoadCsv, ATruncatedFileLoadsNothing) {
  const std::string bytes = compress(Compression::Gzip, with_late_row("a,b", "1,2", "3,4"), 1);
  for (const size_t cut : {size_t{1}, size_t{9}, bytes.size() / 2}) {
    EXPECT_FAILS(load_text(bytes.substr(0, bytes.size() - cut)), Corrupt, "in' is truncated");
  }
  EXPECT_FAILS(load_text(with_late_row("a,b", "1,2", "3")), Invalid, "line 30002");
  expect_nothing_left();
}

}  // namespace
}  // namespace serac::test
