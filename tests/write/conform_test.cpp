#include <arrow/extension/uuid.h>

#include <format>

#include "datafile/arrow_types.h"
#include "write/test_table.h"

namespace serac::test {
namespace {

using arrow::TimeUnit;
using TypePtr = std::shared_ptr<arrow::DataType>;

void expect_stored(const std::string& type, const ArrayPtr& given, const std::string& json) {
  SCOPED_TRACE(given->type()->ToString() + " as " + type);
  const WriteTarget table("c " + type);
  const ArrayPtr expected = array_of(to_arrow(table.fields()[0].type), json);
  for (const int64_t skipped : {0, 1}) {
    EXPECT_TRUE(same_values(table.round_trip(batch_of({{"c", given->Slice(skipped)}}))->column(0),
                            expected->Slice(skipped)));
  }
}

void expect_refused(const std::string& type, const ArrayPtr& given, const std::string& why) {
  SCOPED_TRACE(given->type()->ToString() + " as " + type);
  const WriteTarget table("c " + type);
  EXPECT_FAILS(table.write({batch_of({{"c", given}})}), Invalid, why);
  EXPECT_FAILS(table.write({batch_of({{"c", given}})}), Invalid, "column 'c");
}

TEST(Conform, TakesEveryKindOfNumberThatFits) {
  const std::string json = "[1, null, 100, 0]";
  for (const TypePtr& type :
       {arrow::int8(), arrow::int16(), arrow::int32(), arrow::int64(), arrow::uint8(),
        arrow::uint16(), arrow::uint32(), arrow::uint64(), arrow::float32(), arrow::float64()}) {
    for (const std::string column : {"int", "long", "float", "double"}) {
      expect_stored(column, array_of(type, json), json);
    }
    if (!arrow::is_integer(type->id())) continue;
    expect_stored("decimal(5,2)", array_of(type, json), R"(["1.00", null, "100.00", "0.00"])");
  }
}

TEST(Conform, RescalesDecimalsOfEveryWidth) {
  for (const TypePtr& type : {arrow::decimal32(9, 2), arrow::decimal64(18, 2),
                              arrow::decimal128(20, 2), arrow::decimal256(50, 2)}) {
    const ArrayPtr given = array_of(type, R"(["-1.50", null, "99.90"])");
    for (const int precision : {4, 18, 19, 38}) {
      expect_stored(std::format("decimal({},2)", precision), given, R"(["-1.50", null, "99.90"])");
    }
    expect_stored("decimal(3,1)", given, R"(["-1.5", null, "99.9"])");
    expect_stored("decimal(30,3)", given, R"(["-1.500", null, "99.900"])");
    expect_refused("decimal(9,0)", given, "would be rounded");
    expect_refused("decimal(3,2)", given, "out of range");
    expect_refused("decimal(38,37)", given, "out of range");
    expect_refused("double", given, "cannot take");
  }
}

TEST(Conform, RefusesNumbersThatWouldChange) {
  expect_refused("int", array_of(arrow::int64(), "[2147483648]"), "out of range");
  expect_refused("int", array_of(arrow::uint32(), "[2147483648]"), "out of range");
  expect_refused("long", array_of(arrow::uint64(), "[9223372036854775808]"), "out of range");
  expect_refused("long", array_of(arrow::float64(), "[1.5]"), "would be rounded");
  expect_refused("long", array_of(arrow::float64(), "[NaN]"), "out of range");
  expect_refused("float", array_of(arrow::float64(), "[0.1]"), "would be rounded");
  expect_refused("double", array_of(arrow::int64(), "[9007199254740993]"), "would be rounded");
  expect_refused("int", array_of(arrow::utf8(), R"(["1"])"), "cannot take");
  expect_refused("boolean", array_of(arrow::int8(), "[1]"), "cannot take");
}

TEST(Conform, ConvertsTimeUnitsExactly) {
  const std::string json = "[-2, null, 3]";
  expect_stored("timestamp", array_of(arrow::timestamp(TimeUnit::SECOND), json),
                "[-2000000, null, 3000000]");
  expect_stored("timestamptz_ns", array_of(arrow::timestamp(TimeUnit::MICRO, "Asia/Tokyo"), json),
                "[-2000, null, 3000]");
  expect_stored("timestamp", array_of(arrow::timestamp(TimeUnit::NANO), "[-2000, null, 3000]"),
                json);
  expect_stored("time", array_of(arrow::time32(TimeUnit::MILLI), "[0, 5]"), "[0, 5000]");
  expect_stored("date", array_of(arrow::date64(), "[0, -86400000]"), "[0, -1]");
  expect_refused("timestamp", array_of(arrow::timestamp(TimeUnit::NANO), json), "be rounded");
  expect_refused("timestamp_ns", array_of(arrow::timestamp(TimeUnit::SECOND), "[10000000000]"),
                 "out of range");
  expect_refused("time", array_of(arrow::time64(TimeUnit::MICRO), "[86400000000]"), "out of range");
}

TEST(Conform, NeverMixesTimestampsWithAndWithoutZone) {
  for (const std::string suffix : {"", "_ns"}) {
    expect_refused("timestamp" + suffix, array_of(arrow::timestamp(TimeUnit::MICRO, "UTC"), "[1]"),
                   "time zone");
    expect_refused("timestamptz" + suffix, array_of(arrow::timestamp(TimeUnit::MICRO), "[1]"),
                   "time zone");
  }
}

TEST(Conform, TakesEveryLayoutOfStrings) {
  const std::string json = R"(["a", null, "", "longer than twelve bytes, é", "a"])";
  for (const TypePtr& type : {arrow::utf8(), arrow::large_utf8(), arrow::utf8_view(),
                              arrow::binary(), arrow::large_binary(), arrow::binary_view(),
                              arrow::dictionary(arrow::int8(), arrow::utf8()),
                              arrow::dictionary(arrow::uint32(), arrow::large_utf8())}) {
    expect_stored("string", array_of(type, json), json);
    expect_stored("binary", array_of(type, json), json);
  }
  const ArrayPtr values = array_of(arrow::utf8(), R"(["x", null])");
  expect_stored(
      "string",
      unwrap(arrow::DictionaryArray::FromArrays(array_of(arrow::int8(), "[1, 0, null]"), values)),
      R"([null, "x", null])");
  expect_stored(
      "string",
      unwrap(arrow::RunEndEncodedArray::Make(3, array_of(arrow::int32(), "[2, 3]"), values)),
      R"(["x", "x", null])");
}

TEST(Conform, RefusesInvalidUtf8) {
  const WriteTarget bytes("c binary");
  const auto array = [&](const std::vector<Row>& rows) { return bytes.batch(rows)->column(0); };
  expect_refused("string", array({{"ok"}, {"\xff"}}), "UTF-8");
  expect_refused("string", array({{"\xed\xa0\x80"}}), "UTF-8");
  expect_refused("string", array({{"\xc3"}, {""}, {"\xa9"}}), "UTF-8");
}

TEST(Conform, ChecksFixedLengths) {
  expect_stored("fixed[2]", array_of(arrow::binary(), R"(["ab", null])"), R"(["ab", null])");
  expect_refused("fixed[2]", array_of(arrow::binary(), R"(["abc"])"), "has 3 bytes");
  expect_refused("uuid", array_of(arrow::fixed_size_binary(2), R"(["ab"])"), "has 2 bytes");
  expect_refused("uuid", array_of(arrow::utf8(), R"(["0123456789abcdef"])"), "cannot take");

  const WriteTarget table("c uuid");
  const ArrayPtr uuids = arrow::ExtensionType::WrapArray(
      arrow::extension::uuid(), array_of(arrow::fixed_size_binary(16), R"(["0123456789abcdef"])"));
  EXPECT_TRUE(
      same_rows(table.rows_of(table.write({batch_of({{"c", uuids}})})[0]), {{"0123456789abcdef"}}));
}

TEST(Conform, TakesEveryLayoutOfLists) {
  const std::string json = "[[1, 2], null, [null, 4], [5, 6]]";
  for (const TypePtr& type :
       {arrow::list(arrow::int8()), arrow::large_list(arrow::int8()),
        arrow::list_view(arrow::int8()), arrow::large_list_view(arrow::int8()),
        arrow::fixed_size_list(arrow::int8(), 2)}) {
    expect_stored("list<long>", array_of(type, json), json);
  }
  expect_refused("list<long>", array_of(arrow::int8(), "[1]"), "cannot take");
  expect_stored("list<struct<a: int>>", array_of(arrow::null(), "[null, null]"), "[null, null]");
}

TEST(Conform, MatchesNamesAtAnyDepth) {
  const WriteTarget table("id int, s list<struct<a: int, A: int, name: string>>");
  const TypePtr given = arrow::list(
      arrow::struct_({{"NAME", arrow::utf8()}, {"A", arrow::int32()}, {"a", arrow::int32()}}));
  EXPECT_TRUE(same_values(table.round_trip(batch_of({{"S", array_of(given, R"([[["x", 1, 2]]])")},
                                                     {"id", array_of(arrow::int32(), "[7]")}})),
                          table.batch(R"([[7, [[2, 1, "x"]]]])")));

  const ArrayPtr one = array_of(arrow::int32(), "[1]");
  EXPECT_FAILS(table.write({batch_of({{"other", one}})}), Invalid, "no column 'other'");
  EXPECT_FAILS(table.write({batch_of({{"id", one}, {"ID", one}})}), Invalid,
               "'id' was given twice");
  const TypePtr extra = arrow::list(arrow::struct_({{"b", arrow::int32()}}));
  EXPECT_FAILS(table.write({batch_of({{"s", array_of(extra, "[[[1]]]")}})}), Invalid,
               "no column 's.element.b'");
}

TEST(Conform, FillsInWriteDefaults) {
  const WriteTarget table(
      "id int, country string not null default 'US', note string, "
      "point struct<x: int default 0, y: int default 5>");
  const TypePtr only_x = arrow::struct_({{"x", arrow::int32()}});
  EXPECT_TRUE(
      same_values(table.round_trip(batch_of({{"point", array_of(only_x, "[[3], null]")}})),
                  table.batch(R"([[null, "US", null, [3, 5]], [null, "US", null, null]])")));

  Schema schema = table.metadata->schema();
  schema.fields[3].write_default = "{}";
  table.metadata->schemas = {std::make_shared<Schema>(schema)};
  EXPECT_TRUE(same_values(table.round_trip(batch_of({{"id", array_of(arrow::int32(), "[1]")}})),
                          table.batch(R"([[1, "US", null, [0, 5]]])")));
}

TEST(Conform, EnforcesRequiredFieldsAtAnyDepth) {
  const TypePtr has_a = arrow::struct_({{"a", arrow::int32()}});
  expect_refused("int not null", array_of(arrow::int32(), "[1, null]"), "'c' is required");
  expect_refused("int not null", array_of(arrow::null(), "[null]"), "'c' is required");
  expect_refused("struct<a: int not null>", array_of(has_a, "[[null]]"), "'c.a' is required");
  expect_refused("struct<a: int, b: int not null>", array_of(has_a, "[[1]]"), "was not given");
  expect_refused("list<struct<a: int not null>>", array_of(arrow::list(has_a), "[[[1], [null]]]"),
                 "'c.element.a' is required");
  expect_stored("struct<a: int not null>", array_of(has_a, "[[1], null]"), "[[1], null]");
}

TEST(Conform, IgnoresWhatLiesUnderANull) {
  auto data = array_of(arrow::struct_({{"a", arrow::int64()}}), "[[1], [9999999999]]")->data();
  data->buffers[0] = array_of(arrow::int8(), "[1, null]")->null_bitmap();
  data->null_count = 1;
  expect_stored("struct<a: int>", arrow::MakeArray(data), "[[1], null]");
}

TEST(Conform, DoesNotStoreUnknownColumns) {
  const WriteTarget table("u unknown, id int, s struct<v: unknown, n: int>");
  EXPECT_TRUE(same_values(table.round_trip(table.batch("[[null, 1, [null, 2]]]")),
                          WriteTarget("id int, s struct<n: int>").batch("[[1, [2]]]")));
  expect_refused("unknown", array_of(arrow::int32(), "[1]"), "cannot take");
  expect_stored("list<unknown>", array_of(arrow::list(arrow::null()), "[[null], [], null]"),
                "[[null], [], null]");
  expect_stored("struct<u: unknown>",
                array_of(arrow::struct_({{"u", arrow::null()}}), "[[null], null]"),
                "[[null], null]");
}

TEST(Conform, RefusesTablesThatItCannotWrite) {
  const WriteTarget table("id int", {.partition_by = "id"});
  table.metadata->specs[0].fields[0].transform = Transform::parse("zorder");
  EXPECT_FAILS(table.write({}), Unsupported, "zorder");
}

}  // namespace
}  // namespace serac::test
