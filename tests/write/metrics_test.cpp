#include <algorithm>

#include "write/test_table.h"

namespace serac::test {
namespace {

ColumnMetrics metrics_of(const std::string& type, const std::string& mode,
                         const std::vector<Row>& rows) {
  const WriteTarget table("c " + type, {.properties = {{"write.metadata.metrics.default", mode},
                                                       {"write.parquet.page-row-limit", "50"},
                                                       {"write.parquet.row-group-limit", "120"}}});
  return table.write({table.batch(rows)}).at(0).metrics.at(0);
}

std::vector<int32_t> ids_with_bounds(const WriteTarget& table, const std::string& json) {
  std::vector<int32_t> ids;
  const std::vector<DataFile> files = table.write({table.batch(json)});
  for (const ColumnMetrics& metrics : files.at(0).metrics) {
    if (metrics.lower) ids.push_back(metrics.field_id);
  }
  return ids;
}

TEST(Metrics, AreExactForEveryType) {
  for (const std::string& name : primitive_types()) {
    for (const size_t count : {1, 3, 10, 400}) {
      SCOPED_TRACE(name);
      const Type type = Type::parse(name);
      const std::vector<Row> distinct = random_rows({{"c", type}}, count, count);
      std::vector<Row> rows;
      std::vector<Value> ordered;
      int64_t nulls = 0;
      int64_t nans = 0;
      for (size_t row = 0; row < 400; ++row) {
        const Value& value = rows.emplace_back(distinct[row % count])[0];
        nulls += is_null(value);
        nans += is_nan(value);
        if (!is_null(value) && !is_nan(value)) ordered.push_back(value);
      }
      std::ranges::sort(ordered, [](auto& a, auto& b) { return compare_total(a, b) < 0; });
      const ColumnMetrics found = metrics_of(name, "full", rows);
      ColumnMetrics expected{.field_id = 1, .size = found.size, .values = 400, .nulls = nulls};
      if (is_floating(type.id)) expected.nans = nans;
      if (!ordered.empty()) {
        expected.lower = to_bound(type, ordered.front());
        expected.upper = to_bound(type, ordered.back());
      }
      EXPECT_EQ(found, expected);
      EXPECT_GT(found.size, 0);
    }
  }
}

TEST(Metrics, KeepTheSignOfZeroAndLeaveOutNan) {
  for (const std::string name : {"float", "double"}) {
    const Type type = Type::parse(name);
    EXPECT_EQ(metrics_of(name, "full", {{0.0}, {1.0}}).lower, to_bound(type, 0.0));
    EXPECT_EQ(metrics_of(name, "full", {{-1.0}, {-0.0}}).upper, to_bound(type, -0.0));
    const ColumnMetrics nans = metrics_of(name, "full", {{std::nan("")}, {-std::nan("")}});
    EXPECT_EQ(nans.nans, 2);
    EXPECT_FALSE(nans.lower || nans.upper);
  }
}

TEST(Metrics, CutBoundsBetweenCodePoints) {
  const auto bounds = [](const std::string& type, const std::string& value) {
    const ColumnMetrics metrics = metrics_of(type, "truncate(2)", {{value}});
    return std::pair(metrics.lower.value(), metrics.upper.value_or("(none)"));
  };
  using Pair = std::pair<std::string, std::string>;
  EXPECT_EQ(bounds("string", "é€"), Pair("é€", "é€"));
  EXPECT_EQ(bounds("string", "é€x"), Pair("é€", "é₭"));
  EXPECT_EQ(bounds("string", "a\x7fx"), Pair("a\x7f", "a\u0080"));
  EXPECT_EQ(bounds("string", "a\ud7ffx"), Pair("a\ud7ff", "a\ue000"));
  EXPECT_EQ(bounds("string", "a\uffffx"), Pair("a\uffff", "a\U00010000"));
  EXPECT_EQ(bounds("string", "a\U0010ffffx"), Pair("a\U0010ffff", "b"));
  EXPECT_EQ(bounds("string", "\U0010ffff\U0010ffffx"), Pair("\U0010ffff\U0010ffff", "(none)"));
  EXPECT_EQ(bounds("binary", "\x7f\xff\x01"), Pair("\x7f\xff", "\x80"));
  EXPECT_EQ(bounds("binary", "\xff\xff\x01"), Pair("\xff\xff", "(none)"));
  EXPECT_EQ(bounds("fixed[3]", "abc"), Pair("abc", "abc"));
}

TEST(Metrics, FollowTheModeOfEachColumn) {
  const WriteTarget table("a int, b int, s struct<c: int>, sorted int, bucketed int",
                          {.sort_by = "sorted, bucket(2, bucketed)",
                           .properties = {{"write.metadata.metrics.default", "counts"},
                                          {"write.metadata.metrics.column.b", "none"},
                                          {"write.metadata.metrics.column.s.c", "Full"}}});
  const std::string json = "[[1, 2, [3], 4, 5], [1, 2, null, 4, 5]]";
  EXPECT_THAT(ids_with_bounds(table, json), testing::ElementsAre(6, 4));
  const DataFile file = table.write({table.batch(json)}).at(0);
  EXPECT_EQ(file.find_metrics(1)->values, 2);
  EXPECT_EQ(file.find_metrics(2), nullptr);
  EXPECT_EQ(file.find_metrics(6)->nulls, 1);
}

TEST(Metrics, AreInferredForTheFirstColumnsOnly) {
  Layout layout{.properties = {{"write.metadata.metrics.max-inferred-column-defaults", "3"}}};
  const std::string columns = "s struct<a: int, b: int>, c int, d int";
  EXPECT_THAT(ids_with_bounds(WriteTarget(columns, layout), "[[[1, 2], 3, 4]]"),
              testing::ElementsAre(4, 2, 3));
  layout.properties["write.metadata.metrics.default"] = "truncate(16)";
  EXPECT_EQ(ids_with_bounds(WriteTarget(columns, layout), "[[[1, 2], 3, 4]]").size(), 4);
}

TEST(Metrics, HoldOnlySizesInsideListsAndMaps) {
  const WriteTarget table("l list<int>, m map<int, struct<x: double>>");
  const DataFile file = table.write({table.batch("[[[1], [[2, [3]]]]]")}).at(0);
  ASSERT_EQ(file.metrics.size(), 3);
  for (const ColumnMetrics& metrics : file.metrics) {
    EXPECT_GT(metrics.size, 0);
    EXPECT_EQ(metrics, (ColumnMetrics{metrics.field_id, metrics.size}));
  }
}

TEST(WriteProperties, AreRefusedByName) {
  const Properties bad{{"write.format.default", "csv"},
                       {"write.target-file-size-bytes", "0"},
                       {"write.parquet.compression-codec", "zip"},
                       {"write.parquet.compression-level", "23"},
                       {"write.parquet.page-row-limit", "many"},
                       {"write.parquet.row-group-limit", "-1"},
                       {"write.parquet.bloom-filter-enabled.column.c", "maybe"},
                       {"write.parquet.bloom-filter-fpp.column.c", "1"},
                       {"write.parquet.bloom-filter-ndv.column.c", "0"},
                       {"write.metadata.metrics.default", "truncate(0)"},
                       {"write.metadata.metrics.column.c", "some"}};
  for (const auto& property : bad) {
    const WriteTarget table("c int", {.properties = {property}});
    EXPECT_FAILS(validate_write_properties(*table.metadata), Invalid, property.first);
    EXPECT_FAILS(table.write({}), Invalid, property.first);
  }
}

}  // namespace
}  // namespace serac::test
