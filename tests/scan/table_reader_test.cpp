#include "scan/table_reader.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <numeric>

#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_types.h"
#include "scan/hand_made_table.h"
#include "support/context.h"
#include "support/errors.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

constexpr const char* kCounting = "id long, even long";

/// `id` counts from `first`, and `even` is a shuffle of even numbers below 2,000.
BatchPtr counting(const HandMadeTable& table, int64_t first, int64_t rows) {
  std::vector<int64_t> values(rows);
  std::iota(values.begin(), values.end(), first);
  arrow::Int64Builder ids;
  arrow::Int64Builder evens;
  check(ids.AppendValues(values));
  for (int64_t& value : values) value = value * 617 % 1000 * 2;
  check(evens.AppendValues(values));
  return arrow::RecordBatch::Make(to_arrow(table.fields()), rows,
                                  {unwrap(ids.Finish()), unwrap(evens.Finish())});
}

std::pair<int64_t, int64_t> counts(const ScanCounters::Level& level) {
  return {level.read, level.skipped};
}

/// Checks that the ids count from 0, and returns how many there are.
int64_t count_ids(arrow::RecordBatchReader& reader) {
  int64_t rows = 0;
  while (const BatchPtr batch = next_batch(reader)) {
    std::vector<int64_t> expected(batch->num_rows());
    std::iota(expected.begin(), expected.end(), rows);
    EXPECT_TRUE(
        std::equal(expected.begin(), expected.end(), batch->column_data(0)->GetValues<int64_t>(1)));
    rows += batch->num_rows();
  }
  return rows;
}

class TableReading : public testing::Test {
 protected:
  /// Four row groups of ten pages.
  void add_thousand_rows(ParquetLayout layout = {}) {
    layout.page_rows = 25;
    layout.group_rows = 250;
    file = table.file(*counting(table, 0, 1000), layout);
    table.commit({file});
  }

  std::vector<std::string> scan(const std::string& filter, const std::vector<std::string>& names,
                                const std::string& hint = "") {
    const ScanSource source = table.source(filter);
    counters = source.counters;
    return read_splits(source, {.columns = table.fields(names)}, table.source(hint).filter);
  }

  HandMadeTable table{kCounting};
  DataFile file;
  std::shared_ptr<ScanCounters> counters;
};

TEST_F(TableReading, AnEmptyTableHasNoSplits) { EXPECT_THAT(table.read(), IsEmpty()); }

TEST_F(TableReading, PositionsCountFromTheStartOfTheFileWhateverIsSkipped) {
  add_thousand_rows();
  EXPECT_THAT(scan("id = 612", {"_pos", "even", "_file"}),
              ElementsAre("612 1208 \"" + file.path + '"'));
  EXPECT_THAT(counts(counters->row_groups), Pair(1, 3));
  EXPECT_THAT(counts(counters->pages), Pair(2, 18));
  EXPECT_GT(counters->bytes.skipped, 0);
}

TEST_F(TableReading, WithoutAPageIndexPagesAreSkippedByTheirHeaders) {
  add_thousand_rows({.page_index = false});
  EXPECT_THAT(scan("id = 612", {"_pos", "even"}), ElementsAre("612 1208"));
  EXPECT_THAT(counts(counters->pages), Pair(2, 18));
}

TEST_F(TableReading, LookUpsShareDictionaries) {
  add_thousand_rows();
  EXPECT_THAT(scan("id = 612", {"even"}), ElementsAre("1208"));
  EXPECT_THAT(scan("id = 700", {"even"}), ElementsAre("1800"));
  EXPECT_LT(counters->bytes.read, 250 * sizeof(int64_t));
  table.change_schema([](std::vector<Field>& fields) { fields[1].type = decimal_type(30, 0); });
  EXPECT_THAT(scan("id = 700", {"even"}), ElementsAre("1800"));
}

TEST_F(TableReading, DamageToIndexesAndBloomFiltersNeverCrashes) {
  std::mt19937 chance(3);
  int errors = 0;
  for (const bool page_index : {true, false}) {
    HandMadeTable damaged("id long, tags list<string>, s string");
    const DataFile data =
        damaged.file(*random_batch(damaged.fields(), 60, chance),
                     {.page_rows = 7, .page_index = page_index, .bloom_filters = true});
    damaged.commit({data});
    const std::string bytes = read_file(data.path);
    for (int flip = 0; flip < 1000; ++flip) {
      std::string flipped = bytes;
      flipped[chance() % bytes.size()] ^= static_cast<char>(1 << chance() % 8);
      overwrite_file(data.path, flipped);
      ScanSource source = damaged.source("id > 3 or s = 'a'");
      source.table.context = local_context();
      try {
        EXPECT_LE(read_splits(source, {.columns = damaged.fields()}).size(), 60);
      } catch (const Error& error) {
        ++errors;
        ASSERT_THAT(error.what(), testing::HasSubstr(data.path));
      }
    }
  }
  EXPECT_GT(errors, 200);
}

TEST_F(TableReading, AFullScanSkipsNothingAndParsesTheFooterOnce) {
  add_thousand_rows();
  EXPECT_THAT(scan("", {"id", "even"}), SizeIs(1000));
  EXPECT_THAT(counts(counters->files), Pair(1, 0));
  EXPECT_THAT(counts(counters->row_groups), Pair(4, 0));
  EXPECT_THAT(counts(counters->pages), Pair(80, 0));
  EXPECT_EQ(counters->bytes.skipped, 0);
  const int64_t with_footer = counters->bytes.read;
  scan("", {"id", "even"});
  EXPECT_LT(counters->bytes.read, std::min(with_footer, file.file_size));
}

TEST_F(TableReading, OnlyPagesWithSurvivorsAreReadOfOtherColumns) {
  for (const bool page_index : {true, false}) {
    HandMadeTable other(kCounting);
    other.commit({other.file(*counting(other, 0, 1000),
                             {.page_rows = 25, .page_index = page_index, .statistics = false})});
    const ScanSource source = other.source("even = 1208");
    EXPECT_THAT(read_splits(source, {.columns = other.fields({"id"})}), ElementsAre("612"));
    EXPECT_THAT(counts(source.counters->pages), Pair(41, 39));
  }
}

TEST_F(TableReading, AColumnIsNotReadWhereStatisticsPassEveryRow) {
  add_thousand_rows();
  EXPECT_THAT(scan("id >= 510", {"_pos"}), SizeIs(490));
  EXPECT_EQ(counters->pages.read, 1);
}

TEST_F(TableReading, BloomFiltersSkipRowGroups) {
  add_thousand_rows({.bloom_filters = true});
  EXPECT_THAT(scan("even in (1001, 1208)", {"id"}), ElementsAre("612"));
  EXPECT_THAT(counts(counters->row_groups), Pair(1, 3));
}

TEST_F(TableReading, AHintSkipsPagesButTestsNoRows) {
  add_thousand_rows();
  EXPECT_THAT(scan("", {"even"}, "id = 612"), SizeIs(25));
}

TEST_F(TableReading, AllRowsAreCoveredAtTheEnd) {
  add_thousand_rows();
  TableReader reader(table.source("id between 300 and 620"), {});
  int64_t rows = 0;
  while (const auto split = reader.next_split()) {
    while (const BatchPtr batch = split->next()) rows += batch->num_rows();
  }
  EXPECT_EQ(rows, 321);
  EXPECT_EQ(reader.rows_covered(), 1000);
}

TEST_F(TableReading, OneLargeRowGroupMakesSeveralSplits) {
  table.commit({table.file(*counting(table, 0, 800'000))});
  TableReader reader(table.source(), {.columns = table.fields()});
  int splits = 0;
  while (reader.next_split()) ++splits;
  EXPECT_EQ(splits, 3);
  const ScanSource source = table.source();
  EXPECT_EQ(count_ids(*read_in_order(source, table.fields())), 800'000);
  EXPECT_THAT(counts(source.counters->row_groups), Pair(1, 0));
  EXPECT_EQ(source.counters->pages.skipped, 0);
}

TEST_F(TableReading, StopsWhenAsked) {
  table.commit({table.file(*counting(table, 0, 20'000))});
  const std::stop_source stop;
  ScanSource source = table.source();
  source.stop = stop.get_token();
  TableReader reader(source, {.columns = table.fields()});
  const auto split = reader.next_split();
  EXPECT_TRUE(split->next());
  stop.request_stop();
  EXPECT_FAILS(split->next(), Cancelled, "");
  EXPECT_FAILS(reader.next_split(), Cancelled, "");
}

TEST(ReadInOrder, KeepsTheOrderAndTheLimitOnAnyNumberOfThreads) {
  for (const char* threads : {"1", "2", "5"}) {
    HandMadeTable table(kCounting, {}, {{"serac.threads", threads}});
    std::vector<DataFile> files;
    for (int i = 0; i < 30; ++i) files.push_back(table.file(*counting(table, i * 5000, 5000)));
    table.commit(files);
    EXPECT_EQ(count_ids(*read_in_order(table.source(), table.fields())), 150'000);
    for (const int64_t limit : {0, 7, 100'001}) {
      const ScanSource source = table.source();
      EXPECT_EQ(count_ids(*read_in_order(source, table.fields(), limit)), limit);
      EXPECT_TRUE(limit > 7 || source.counters->row_groups.read <= 1);
    }
    EXPECT_TRUE(next_batch(*read_in_order(table.source(), table.fields())));
    EXPECT_EQ(table.state().context.runtime->memory.used(), 0);

    std::filesystem::resize_file(files[20].path, 100);
    EXPECT_FAILS(count_ids(*read_in_order(table.source(), table.fields())), Corrupt,
                 files[20].path);
    std::filesystem::remove(files[10].path);
    EXPECT_FAILS(count_ids(*read_in_order(table.source(), table.fields())), NotFound,
                 files[10].path);
  }
}

TEST(MissingColumns, TakeTheirIdentityPartitionValue) {
  HandMadeTable table("id int, region string", {.partition_by = "region"});
  std::vector<DataFile> files;
  for (const Value& region : {Value("eu"), Value(), Value("us")}) {
    files.push_back(table.file(*batch_of_json(table.fields({"id"}), "[[1], [2]]")));
    files.back().partition = {region};
  }
  table.commit(files);
  EXPECT_THAT(table.read("id = 1"), ElementsAre(R"(1 "eu")", "1 null", R"(1 "us")"));
  EXPECT_THAT(table.read("region = 'us' or id = 2", {"id"}), ElementsAre("2", "2", "1", "2"));
  const ScanSource source = table.source();
  EXPECT_THAT(
      read_splits(source, {.columns = table.fields()}, table.source("region = 'us'").filter),
      SizeIs(2));
  EXPECT_THAT(counts(source.counters->files), Pair(1, 2));
}

TEST(MissingColumns, AreFilteredByTheirInitialDefault) {
  HandMadeTable table("id int, s struct<a: int>", {.properties = {{"format-version", "3"}}});
  table.commit({table.file("[[1, [5]], [2, null]]")});
  table.change_schema([](std::vector<Field>& fields) {
    const Field country{
        .name = "c", .type = {TypeId::String}, .initial_default = R"("US")", .id = 10};
    fields[1].type.fields.push_back(country);
    fields.push_back(country);
    fields.back().id = 11;
    fields.push_back(
        {.name = "n", .type = struct_type({country}), .initial_default = "{}", .id = 12});
    fields.back().type.fields[0].id = 13;
  });
  EXPECT_THAT(table.read("c = 'US'"),
              ElementsAre(R"(1 {5 "US"} "US" {"US"})", R"(2 null "US" {"US"})"));
  EXPECT_THAT(table.read("c is null or c != 'US'"), IsEmpty());
  EXPECT_THAT(table.read("s.c = 'US'", {"id"}), ElementsAre("1"));
  EXPECT_THAT(table.read("s.c is null", {"id"}), ElementsAre("2"));
  EXPECT_THAT(table.read("n.c = 'US'", {"id"}), ElementsAre("1", "2"));
}

TEST(Skipping, KeepsNanAndBothZeros) {
  HandMadeTable table("x double");
  table.commit({table.file(*batch_of_json(table.fields(), "[[3], [NaN], [-0.0], [-0.0]]"),
                           {.page_rows = 2, .group_rows = 2, .bloom_filters = true})});
  EXPECT_THAT(table.read("x != 3", {"_pos"}), ElementsAre("1", "2", "3"));
  EXPECT_THAT(table.read("x > 4", {"_pos"}), ElementsAre("1"));
  EXPECT_THAT(table.read("x is nan", {"_pos"}), ElementsAre("1"));
  EXPECT_THAT(table.read("x = 0", {"_pos"}), ElementsAre("2", "3"));
  EXPECT_THAT(table.read("x < 0", {"_pos"}), IsEmpty());
}

TEST(Skipping, UsesUpperBoundsOfFloatsWhereTheManifestRulesOutNan) {
  HandMadeTable table("x double");
  DataFile file =
      table.file(*batch_of_json(table.fields(), "[[1], [2], [3], [4]]"), {.group_rows = 2});
  file.metrics = {{.field_id = 1, .nans = 0}};
  table.commit({file});
  const ScanSource source = table.source("x > 3");
  EXPECT_THAT(read_splits(source, {.columns = table.fields({"_pos"})}), ElementsAre("3"));
  EXPECT_THAT(counts(source.counters->row_groups), Pair(1, 1));
}

TEST(Skipping, OrdersUnsignedColumnsAsUnsigned) {
  HandMadeTable table("x long");
  const auto stored = arrow::schema({to_arrow(table.fields()[0])->WithType(arrow::uint32())});
  table.commit(
      {table.file(*batch_of_json(stored, "[[1], [4000000000]]"), {.bloom_filters = true})});
  EXPECT_THAT(table.read("x = 4000000000"), ElementsAre("4000000000"));
  EXPECT_THAT(table.read("x > 5"), ElementsAre("4000000000"));
  EXPECT_THAT(table.read("x < 0"), IsEmpty());
}

}  // namespace
}  // namespace serac::test
