#include <algorithm>
#include <format>
#include <map>

#include "write/test_table.h"

namespace serac::test {
namespace {

/// "bucket(5, c)" and so on, for each transform that applies to the type.
std::vector<std::string> transforms_of(const std::string& type) {
  const std::map<std::string, std::string> spellings{
      {"identity", "c"},   {"bucket[5]", "bucket(5, c)"}, {"truncate[3]", "truncate(3, c)"},
      {"year", "year(c)"}, {"month", "month(c)"},         {"day", "day(c)"},
      {"hour", "hour(c)"}};
  std::vector<std::string> found;
  for (const auto& [name, spelling] : spellings) {
    if (Transform::parse(name).applies_to(Type::parse(type))) found.push_back(spelling);
  }
  return found;
}

Value transformed(const WriteTarget& table, const Transform& transform, int32_t id,
                  const Row& row) {
  return transform.apply(table.fields()[id - 1].type, row[id - 1]);
}

/// Checks against Transform::apply() and a stable sort: one file for each partition, in order.
void expect_layout(const WriteTarget& table, std::vector<Row> rows, int64_t batch_rows) {
  const BatchPtr all = table.batch(rows);
  std::vector<BatchPtr> batches;
  for (int64_t row = 0; row < all->num_rows(); row += batch_rows) {
    batches.push_back(all->Slice(row, batch_rows));
  }
  const std::vector<DataFile> files = table.write(batches);

  std::ranges::stable_sort(rows, [&](const Row& left, const Row& right) {
    for (const SortField& field : table.metadata->sort_order().fields) {
      const Value a = transformed(table, field.transform, field.source_id, left);
      const Value b = transformed(table, field.transform, field.source_id, right);
      if (is_null(a) != is_null(b)) return is_null(a) == field.nulls_first;
      const auto order = compare_total(a, b);
      if (order != 0) return (order < 0) != field.descending;
    }
    return false;
  });
  std::map<std::string, std::vector<Row>> expected;
  for (const Row& row : rows) {
    Partition partition;
    for (const PartitionField& field : table.metadata->spec().fields) {
      partition.push_back(transformed(table, field.transform, field.source_id, row));
    }
    expected[partition_key(partition)].push_back(row);
  }
  ASSERT_EQ(files.size(), expected.size());
  for (const DataFile& file : files) {
    EXPECT_TRUE(same_rows(table.rows_of(file), expected[partition_key(file.partition)]))
        << file.path;
    EXPECT_EQ(file.sort_order_id, table.metadata->default_sort_order_id);
  }
}

TEST(Partitioning, EqualsTransformApplyForEveryTypeAndTransform) {
  for (const std::string& type : primitive_types()) {
    for (const std::string& transform : transforms_of(type)) {
      SCOPED_TRACE(type + " " + transform);
      const WriteTarget table("other int, c " + type, {.partition_by = transform});
      std::vector<Row> rows = random_rows(table.fields(), 60, 4);
      for (Row& row : rows) {
        // The hours of the most distant timestamps are refused.
        if (transform == "hour(c)" && !is_null(row[1])) std::get<int64_t>(row[1]) /= 2;
      }
      expect_layout(table, rows, 25);
    }
  }
}

TEST(Partitioning, RefusesHoursThatWouldWrapAround) {
  constexpr int64_t kEnd = kMicrosPerHour << 31;
  for (const std::string type : {"timestamp", "timestamptz"}) {
    const WriteTarget table("c " + type, {.partition_by = "hour(c)"});
    expect_layout(table, {{-kEnd}, {Value()}, {kEnd - 1}}, 3);
    for (const int64_t at : {-kEnd - 1, kEnd}) {
      EXPECT_FAILS(table.write({table.batch(std::vector<Row>{{int64_t{0}}, {at}})}), Invalid,
                   "column 'c' was given a value whose hour is out of range for int");
    }
  }
}

TEST(Partitioning, RefusesDecimalsThatTruncationTakesBeyondTheirPrecision) {
  Int128 limit = 1;
  for (int precision = 1; precision <= 38; ++precision) {
    SCOPED_TRACE(precision);
    limit *= 10;
    const WriteTarget table(std::format("c decimal({},0)", precision),
                            {.partition_by = "truncate(1000, c)"});
    const Int128 least = precision <= 3 ? 0 : 1000 - limit;
    expect_layout(table, {{least}, {Value()}, {limit - 1}}, 3);
    EXPECT_FAILS(table.write({table.batch(std::vector<Row>{{Int128{0}}, {least - 1}})}), Invalid,
                 "whose truncate[1000] is out of range for decimal");
  }
}

TEST(Partitioning, HasSeveralLevelsAndVoidFields) {
  const WriteTarget table("a boolean, b string, c long, d int",
                          {.partition_by = "a, truncate(1, b), d, bucket(3, c)"});
  table.metadata->specs[0].fields[2].transform = {Transform::Kind::Void};
  expect_layout(table, random_rows(table.fields(), 1000, 5), 1);
}

TEST(Partitioning, ReadsSourcesInsideStructsAndNamesFolders) {
  const WriteTarget table("s struct<at: timestamp, key: string>",
                          {.partition_by = "day(s.at) AS d, s.key"});
  const auto files = table.write({table.batch(R"([[[-1, "a/b"]], [null], [[null, null]]])")});
  ASSERT_EQ(files.size(), 2);
  const auto [nulls, values] = std::ranges::minmax(files, std::greater(), &DataFile::record_count);
  EXPECT_EQ(nulls.partition, Partition(2));
  EXPECT_EQ(values.partition, (Partition{int64_t{-1}, "a/b"}));
  EXPECT_THAT(values.path,
              testing::StartsWith(table.metadata->data_folder() + "/d=1969-12-31/s.key=a%2Fb/"));
}

TEST(Partitioning, PutsAllNansTogetherButNotBothZeros) {
  const WriteTarget table("c double", {.partition_by = "c"});
  expect_layout(table, {{std::nan("1")}, {-std::nan("")}, {0.0}, {-0.0}}, 4);
}

TEST(Partitioning, SpillsRatherThanScatterSmallFiles) {
  const WriteTarget table(
      "id long not null, text string",
      {.partition_by = "bucket(1000, id)", .conf = {{"serac.memory-limit", "1MiB"}}});
  std::vector<Row> rows = random_rows(table.fields(), 20'000, 6);
  for (int64_t id = 0; Row& row : rows) row[0] = id++;
  expect_layout(table, rows, 999);
}

TEST(Sorting, OrdersEveryTypeAndTransformBothWays) {
  for (uint64_t seed = 0; const std::string& type : primitive_types()) {
    for (const std::string& transform : transforms_of(type)) {
      for (const std::string direction : {"ASC", "DESC"}) {
        const std::string order = std::format("{} {} NULLS {}, tie DESC", transform, direction,
                                              ++seed % 3 == 0 ? "FIRST" : "LAST");
        SCOPED_TRACE(type + " " + order);
        const WriteTarget table("c " + type + ", tie boolean, other int", {.sort_by = order});
        expect_layout(table, random_rows(table.fields(), transform == "c" ? 700 : 80, seed), 300);
      }
    }
  }
}

TEST(Sorting, PutsNegativeNanFirst) {
  const WriteTarget table("c double, id int", {.sort_by = "c"});
  const std::vector<Row> sorted{{-std::nan(""), int64_t{0}},
                                {-INFINITY, int64_t{1}},
                                {-0.0, int64_t{2}},
                                {0.0, int64_t{3}},
                                {std::nan(""), int64_t{4}}};
  const auto files = table.write({table.batch(std::vector(sorted.rbegin(), sorted.rend()))});
  EXPECT_TRUE(same_rows(table.rows_of(files.at(0)), sorted));
}

TEST(Sorting, StaysStableThroughSpills) {
  for (const std::string partition_by : {"", "bucket(40, other)"}) {
    for (const std::string threads : {"1", "3"}) {
      const WriteTarget table(
          "text string, number int, other long",
          {.partition_by = partition_by,
           .sort_by = "text DESC, number",
           .conf = {{"serac.memory-limit", "1MiB"}, {"serac.threads", threads}}});
      expect_layout(table, random_rows(table.fields(), 10'000, 7), 777);
    }
  }
}

}  // namespace
}  // namespace serac::test
