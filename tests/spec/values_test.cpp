#include <chrono>
#include <cmath>

#include "spec/layout_text.h"
#include "spec/schema.h"
#include "spec/transform.h"
#include "spec/value_text.h"
#include "support/errors.h"

namespace serac {
namespace {

/// The transform's result, as text.
std::string transformed(std::string_view transform, std::string_view type_name,
                        std::string_view value) {
  const Type type = Type::parse(type_name);
  const Transform parsed = Transform::parse(transform);
  return format_value(parsed.result_type(type), parsed.apply(type, parse_value(type, value)));
}

TEST(Transform, HashesAsTheSpecificationDoes) {
  const std::tuple<const char*, const char*, int32_t> cases[] = {
      {"int", "34", 2017239379},
      {"long", "34", 2017239379},
      {"decimal(9,2)", "14.20", -500754589},
      {"date", "2017-11-16", -653330422},
      {"time", "22:31:08", -662762989},
      {"timestamp", "2017-11-16T22:31:08", -2047944441},
      {"timestamp", "2017-11-16T22:31:08.000001", -1207196810},
      {"timestamptz", "2017-11-16T14:31:08-08:00", -2047944441},
      {"timestamptz", "2017-11-16T14:31:08.000001-08:00", -1207196810},
      {"timestamp_ns", "2017-11-16T22:31:08", -2047944441},
      {"timestamp_ns", "2017-11-16T22:31:08.000001001", -1207196810},
      {"timestamptz_ns", "2017-11-16T14:31:08-08:00", -2047944441},
      {"timestamptz_ns", "2017-11-16T14:31:08.000001001-08:00", -1207196810},
      {"string", "iceberg", 1210000089},
      {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
      {"fixed[4]", "00010203", -188683207},
      {"binary", "00010203", -188683207}};
  for (const auto& [type, value, hash] : cases) {
    EXPECT_EQ(transformed("bucket[2147483647]", type, value), std::to_string(hash & INT32_MAX))
        << type;
  }
  EXPECT_EQ(hash_bytes(std::string("\0\1\2\3", 4)), -188683207);
}

TEST(Transform, HashesTheShortestBytesOfADecimal) {
  EXPECT_EQ(transformed("bucket[16]", "decimal(9,2)", "-1.28"), "13");
  EXPECT_EQ(decimal_to_bytes(-128), "\x80");
  EXPECT_EQ(decimal_to_bytes(128), std::string("\0\x80", 2));
  EXPECT_EQ(decimal_to_bytes(0), std::string(1, '\0'));
  EXPECT_EQ(decimal_width(38), 16);
  EXPECT_EQ(decimal_width(19), 9);
}

TEST(Transform, RoundsTimesBefore1970Down) {
  for (const char* type : {"timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns"}) {
    for (const char* transform : {"year", "month", "hour"}) {
      EXPECT_EQ(transformed(transform, type, "1969-12-31 23:59:59.999999"), "-1") << type;
    }
    EXPECT_EQ(transformed("day", type, "1969-12-31 23:59:59"), "1969-12-31");
  }
  EXPECT_EQ(transformed("month", "date", "1968-12-31"), "-13");
}

TEST(Transform, Truncates) {
  EXPECT_EQ(transformed("truncate[10]", "int", "-1"), "-10");
  EXPECT_EQ(transformed("truncate[10]", "long", "19"), "10");
  EXPECT_EQ(transformed("truncate[50]", "decimal(9,2)", "10.65"), "10.50");
  EXPECT_EQ(transformed("truncate[2]", "string", "é😀x"), "é😀");
  EXPECT_EQ(transformed("truncate[2]", "binary", "f0f1f2"), "f0f1");
  EXPECT_EQ(transformed("void", "int", "1"), "null");
}

TEST(Calendar, AgreesWithTheStandardLibrary) {
  for (int64_t days = -1'500'000; days < 1'500'000; days += 13) {
    const std::chrono::year_month_day expected{std::chrono::sys_days(std::chrono::days(days))};
    const CivilDate date{int{expected.year()}, static_cast<int>(unsigned{expected.month()}),
                         static_cast<int>(unsigned{expected.day()})};
    ASSERT_EQ(civil_date(days), date) << days;
    ASSERT_EQ(days_since_epoch(date), days);
  }
}

TEST(Value, TextJsonAndBoundsReadBack) {
  const std::pair<const char*, const char*> cases[] = {
      {"boolean", "true"},
      {"int", "-2147483648"},
      {"long", "9223372036854775807"},
      {"float", "0.1"},
      {"double", "-0.0"},
      {"decimal(4,4)", "-0.0050"},
      {"decimal(38,0)", "-99999999999999999999999999999999999999"},
      {"date", "-0001-02-28"},
      {"date", "+12345-01-01"},
      {"time", "23:59:59.000001"},
      {"timestamp", "1969-12-31T23:59:59.999999"},
      {"timestamptz_ns", "2262-04-11T23:47:16.854775807+00:00"},
      {"string", "a\"b"},
      {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
      {"fixed[2]", "00ff"},
      {"binary", ""}};
  for (const auto& [name, text] : cases) {
    const Type type = Type::parse(name);
    const Value value = parse_value(type, text);
    EXPECT_EQ(format_value(type, value), text);
    EXPECT_EQ(from_bound(type, to_bound(type, value)), value) << text;
    EXPECT_EQ(value_from_json(type, JsonDocument(value_to_json(type, value)).root()), value)
        << text;
  }
}

TEST(Value, RefusesWhatItsTypeCannotHold) {
  const std::pair<const char*, const char*> cases[] = {{"int", "2147483648"},
                                                       {"long", "1.5"},
                                                       {"float", "1e39"},
                                                       {"decimal(4,2)", "100"},
                                                       {"decimal(4,2)", "0.001"},
                                                       {"date", "2023-02-29"},
                                                       {"date", "2023-00-10"},
                                                       {"time", "24:00"},
                                                       {"timestamp", "2024-01-01 00:00:00+01"},
                                                       {"timestamp", "2024-01-01 00:00:00.0000001"},
                                                       {"timestamp_ns", "2263-01-01"},
                                                       {"fixed[2]", "00"},
                                                       {"uuid", "f79c"}};
  for (const auto& bad : cases) {
    EXPECT_FAILS(parse_value(Type::parse(bad.first), bad.second), Invalid, bad.second);
  }
}

TEST(Value, BoundsFromBeforeAPromotionDecode) {
  EXPECT_EQ(from_bound({TypeId::Long}, to_bound({TypeId::Int}, int64_t{-5})), Value(int64_t{-5}));
  EXPECT_EQ(from_bound({TypeId::Double}, to_bound({TypeId::Float}, 1.5)), Value(1.5));
  const std::string day = to_bound({TypeId::Date}, int64_t{-1});
  EXPECT_EQ(from_bound({TypeId::Timestamp}, day), Value(-kMicrosPerDay));
  EXPECT_EQ(from_bound({TypeId::TimestampNs}, day), Value(-kMicrosPerDay * 1000));
  EXPECT_EQ(from_bound({TypeId::Long}, "abc"), std::nullopt);
}

TEST(Value, OrdersBytesUnsignedAndNanLast) {
  EXPECT_TRUE(compare(std::string("\x7f"), std::string("\x80")) < 0);
  EXPECT_TRUE(compare(INFINITY * 1.0, std::nan("")) < 0);
  EXPECT_TRUE(compare(-std::nan(""), std::nan("")) == 0);
  EXPECT_TRUE(compare(-0.0, 0.0) == 0);
  EXPECT_TRUE(compare_total(-0.0, 0.0) < 0);
  EXPECT_EQ(partition_key({-std::nan("")}), partition_key({std::nan("")}));
  EXPECT_NE(partition_key({-0.0}), partition_key({0.0}));
}

TEST(Type, ReadsEverySpelling) {
  const std::string expected = "struct<a: list<long>, \"b c\": map<string, timestamptz> not null>";
  for (const std::string& text :
       {expected,
        std::string("STRUCT<a ARRAY<BIGINT>, `b c`: MAP<STRING, TIMESTAMP_LTZ> NOT NULL>"),
        std::string(
            "STRUCT(a BIGINT[], \"b c\" MAP(VARCHAR(9), TIMESTAMP WITH TIME ZONE) NOT NULL)")}) {
    EXPECT_EQ(Type::parse(text).to_string(), expected);
  }
  EXPECT_FAILS(Type::parse("decimal(39, 0)"), Invalid, "from 1 to 38");
  EXPECT_FAILS(Type::parse("interval"), Invalid, "expected an Iceberg type");
  std::string deep;
  for (int i = 0; i < 10'000; ++i) deep += "list<";
  EXPECT_FAILS(Type::parse(deep), Invalid, "nested more than 100");
}

Schema numbered(std::string_view columns) {
  int32_t last_id = 0;
  return with_fresh_ids(Schema::parse(columns), last_id);
}

TEST(Schema, ReplacingKeepsOnlyTheIdsOfCompatibleColumns) {
  const Schema old = numbered("a int, b string, s struct<x: int>");
  int32_t last_id = highest_field_id(old);
  const Schema fresh =
      with_fresh_ids(Schema::parse("s struct<y: int, x: long>, b int, a long"), last_id, &old);
  std::vector<int32_t> ids;
  for_each_field(fresh.fields, [&](auto path) { ids.push_back(path.back()->id); });
  EXPECT_THAT(ids, testing::ElementsAre(3, 6, 4, 5, 1));
}

TEST(Schema, ValidationNamesTheColumn) {
  EXPECT_FAILS(validate_schema(numbered("s struct<t: timestamp_ns>"), 2), Invalid,
               "column 's.t': the type timestamp_ns needs format version 3");
  EXPECT_FAILS(validate_schema(numbered("u unknown not null"), 3), Invalid, "cannot be required");
  EXPECT_FAILS(validate_schema(numbered("a int, a int"), 2), Invalid, "two columns named 'a'");
  EXPECT_FAILS(Schema::parse("a int default 'x'"), Invalid, "the default of 'a'");
}

TEST(Layout, ReadsAndWritesSparksSpelling) {
  const Schema schema = numbered("id long, ts timestamp, s struct<\"a b\": string>, f float");
  const PartitionSpec spec =
      parse_partition_spec("days(TS), bucket(id, 16) AS shard, truncate(2, s.`a b`)", schema);
  EXPECT_EQ(format_partition_spec(spec, schema),
            "day(ts), bucket(16, id) AS shard, truncate(2, s.\"a b\")");
  EXPECT_EQ(spec.fields.at(2).name, "s.a b_trunc");
  const std::string order = "id DESC, hour(ts) NULLS LAST, f DESC NULLS FIRST";
  EXPECT_EQ(format_sort_order(parse_sort_order(order, schema), schema), order);

  EXPECT_FAILS(parse_partition_spec("bucket(4, f)", schema), Invalid, "does not apply to f");
  EXPECT_FAILS(parse_partition_spec("bucket(0, id)", schema), Invalid, "from 1 to");
  EXPECT_FAILS(parse_partition_spec("day(ts), hour(ts)", schema), Invalid, "redundant");
  EXPECT_FAILS(parse_partition_spec("week(ts)", schema), Invalid, "not a transform");
  EXPECT_FAILS(parse_partition_spec("nope", schema), Invalid, "no column nope among id, ts");
}

}  // namespace
}  // namespace serac
