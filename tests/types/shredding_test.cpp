#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "datafile/data_file_reader.h"
#include "datafile/variant_arrays.h"
#include "support/context.h"
#include "support/errors.h"
#include "support/folders.h"
#include "support/parquet_files.h"
#include "types/samples.h"

namespace serac::test {
namespace {

using ArrowType = std::shared_ptr<arrow::DataType>;
using testing::ElementsAre;

ArrowType shredded_as(const ArrowType& typed) {
  return arrow::struct_({{"value", arrow::binary()}, {"typed_value", typed}});
}

/// Each row is null or [typed_value, value]. The names in its metadata are "a" and "z".
std::vector<std::string> unshredded(const ArrowType& typed, const std::vector<std::string>& rows) {
  const auto stored = arrow::struct_(
      {{"typed_value", typed}, {"value", arrow::binary()}, {"metadata", arrow::binary()}});
  std::string json;
  for (const std::string& row : rows) {
    json += json.empty() ? "[[" : ", [";
    json += row == "null"
                ? row
                : row.substr(0, row.size() - 1) + R"(, "\u0001\u0002\u0000\u0001\u0002az"])";
    json += ']';
  }
  const TempFolder folder;
  const DataFile file = write_with_arrow(folder / "v.parquet",
                                         *batch_of_json(arrow::schema({{"v", stored}}), json + "]"),
                                         {.decimals_as_integers = true});
  const std::vector<Field> fields = numbered_fields("v variant");
  std::vector<std::string> lines;
  for_each_window(
      local_context(), file, {.columns = {{fields.data()}}, .schema = fields},
      [&](std::span<const ArrayDataPtr> columns) {
        const VariantValues variants(*columns[0]);
        for (int64_t row = 0; row < columns[0]->length; ++row) {
          lines.push_back(is_valid_at(*columns[0], row) ? with_kinds(variants[row]) : "NULL");
        }
      });
  return lines;
}

TEST(Shredding, EachTypeKeepsItsKind) {
  using arrow::TimeUnit;
  const std::vector<std::tuple<ArrowType, std::string, std::string>> cases{
      {arrow::boolean(), "false", "2:false"},
      {arrow::int8(), "-128", "3:-128"},
      {arrow::int16(), "1", "4:1"},
      {arrow::int32(), "1", "5:1"},
      {arrow::int64(), "1", "6:1"},
      {arrow::float64(), "0.1", "7:0.1"},
      {arrow::float32(), "0.1", "14:0.1"},
      {arrow::decimal128(9, 2), R"("-1.50")", "8:-1.50"},
      {arrow::decimal128(18, 2), R"("-1.50")", "9:-1.50"},
      {arrow::decimal128(19, 2), R"("-1.50")", "10:-1.50"},
      {arrow::date32(), "-1", R"(11:"1969-12-31")"},
      {arrow::time64(TimeUnit::MICRO), "1", R"(17:"00:00:00.000001")"},
      {arrow::timestamp(TimeUnit::MICRO, "UTC"), "1", R"(12:"1970-01-01T00:00:00.000001+00:00")"},
      {arrow::timestamp(TimeUnit::MICRO), "1", R"(13:"1970-01-01T00:00:00.000001")"},
      {arrow::timestamp(TimeUnit::NANO, "UTC"), "1", R"(18:"1970-01-01T00:00:00.000000001+00:00")"},
      {arrow::timestamp(TimeUnit::NANO), "1", R"(19:"1970-01-01T00:00:00.000000001")"},
      {arrow::binary(), R"("ab")", R"(15:"6162")"},
      {arrow::utf8(), R"("ab")", R"(16:"ab")"}};
  for (const auto& [type, stored, read] : cases) {
    EXPECT_THAT(unshredded(type, {"[" + stored + ", null]", R"([null, "\u0005x"])", "[null, null]",
                                  "null"}),
                ElementsAre(read, R"(16:"x")", "0:null", "NULL"));
  }
}

TEST(Shredding, ObjectsJoinTheirColumnsToTheRest) {
  const auto object = arrow::struct_({{"m", shredded_as(arrow::list(shredded_as(arrow::int8())))},
                                      {"a", arrow::struct_({{"typed_value", arrow::utf8()}})}});
  // {"a": true, "z": false}
  const std::string rest = R"("\u0002\u0002\u0000\u0001\u0000\u0001\u0002\u0004\u0008")";
  EXPECT_THAT(
      unshredded(object,
                 {R"([[[null, [[null, 1], ["\u0004", null], [null, null]]], ["x"]], null])",
                  "[[[null, []], [null]], " + rest + "]", R"([[["\u0000", null], [null]], null])",
                  "[[[null, null], [null]], null]", R"([null, "\u0004"])"}),
      ElementsAre(R"({"a":16:"x","m":[3:1,1:true,0:null]})", R"({"m":[],"z":2:false})",
                  R"({"m":0:null})", "{}", "1:true"));
}

TEST(Shredding, WhatTheSpecificationForbidsIsRefused) {
  EXPECT_FAILS(unshredded(arrow::int8(), {R"([1, "\u0004"])"}), Corrupt, "both a value and");
  EXPECT_FAILS(unshredded(arrow::struct_({{"a", shredded_as(arrow::int8())}}),
                          {R"([[[null, 1]], "\u0004"])"}),
               Corrupt, "is no object");
  for (const ArrowType& type : {arrow::uint8(), arrow::uint32(), arrow::fixed_size_binary(4),
                                arrow::timestamp(arrow::TimeUnit::MILLI)}) {
    EXPECT_FAILS(unshredded(type, {"null"}), Corrupt, "no variant is shredded to");
  }
  EXPECT_FAILS(unshredded(arrow::list(arrow::int8()), {"null"}), Corrupt, "is not a group");
}

}  // namespace
}  // namespace serac::test
