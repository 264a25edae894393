#include <random>

#include "expr/filter_parser.h"
#include "scan/delete_index.h"
#include "scan/scan_summary.h"
#include "support/errors.h"
#include "support/metadata_fixtures.h"
#include "support/tables.h"

namespace serac {
namespace {

using test::file_name;
using testing::ElementsAre;
using testing::IsEmpty;

class Planning : public testing::Test {
 protected:
  /// Ten rows in partition `p`, with ids from `first_id`.
  DataFile data(const std::string& name, int64_t p, int64_t first_id = 0) const {
    DataFile file = test::placeholder_file(table, name, 10, {p});
    file.partition.resize(table.metadata->spec().fields.size());
    file.metrics = {test::long_metrics(1, 10, first_id, first_id + 9)};
    return file;
  }

  DataFile deletes(const std::string& name, FileContent content, int64_t p) const {
    DataFile file = data(name, p);
    file.content = content;
    if (content == FileContent::EqualityDeletes) file.equality_ids = {1};
    return file;
  }

  void commit(std::vector<DataFile> files) { table = warehouse.append(table, std::move(files)); }

  void update(const std::vector<TableUpdate>& updates) {
    table = warehouse.catalog->commit(std::vector{TableCommit{table.id, {}, updates}}).at(0);
  }

  ScanSource source(std::string_view filter = "") const {
    return {table, current_version(*table.metadata),
            parse_filter(filter, table.metadata->schema())};
  }

  /// "name", with "?" if rows must be tested and "-name" for each delete file.
  static std::vector<std::string> plan(const ScanSource& source) {
    std::vector<std::string> tasks;
    ScanPlan plan(source);
    while (const auto task = plan.next()) {
      std::string text = file_name(task->file.path) + (task->residual.op == Op::True ? "" : "?");
      for (const auto& deletes : task->position_deletes)
        text += '-' + file_name(deletes->file.path);
      for (const auto& list : task->equality_deletes) {
        for (const auto& deletes : *list) {
          if (deletes->sequence_number > task->sequence_number)
            text += '-' + file_name(deletes->file.path);
        }
      }
      tasks.push_back(text);
    }
    return tasks;
  }

  test::Warehouse warehouse;
  TableState table = warehouse.create(
      "t", "id long, p int", {.partition_by = "p", .properties = {{"format-version", "3"}}});
};

TEST_F(Planning, SkipsManifestsByPartitionAndFilesByMetrics) {
  commit({data("a", 1, 0), data("b", 1, 10), data("c", 2, 10)});
  commit({data("d", 7, 10)});
  const ScanSource scan = source("p = 1 and id >= 12");
  EXPECT_THAT(plan(scan), ElementsAre("b?"));
  EXPECT_EQ(scan.counters->manifests.skipped, 1);
  EXPECT_EQ(scan.counters->files.skipped, 3);
  EXPECT_EQ(scan.counters->files.read, 1);
  EXPECT_THAT(plan(source("(p = 1 and id < 10) or (p = 2 and id > 50) or p > 5")),
              ElementsAre("a", "d"));
  EXPECT_THAT(plan(source("p is null")), IsEmpty());
}

TEST_F(Planning, TrustsTheUuidBoundsOfOneRowGroupOnly) {
  table = warehouse.create("uuids", "u uuid");
  std::vector files{data("one", 0), data("two", 0)};
  for (DataFile& file : files) {
    file.metrics = {{.field_id = 1, .lower = std::string(16, 0), .upper = std::string(16, 0x70)}};
  }
  files[0].split_offsets = {4};
  files[1].split_offsets = {4, 1000};
  commit(files);
  EXPECT_THAT(plan(source("u = 'f0000000-0000-0000-0000-000000000000'")), ElementsAre("two?"));
}

TEST_F(Planning, ReadsNoMoreManifestsThanItMust) {
  for (int i = 0; i < 20; ++i) commit({data(std::to_string(i), 1)});
  const ScanSource scan = source();
  EXPECT_EQ(file_name(ScanPlan(scan).next()->file.path), "0");
  EXPECT_EQ(scan.counters->manifests.read, 1);
}

TEST_F(Planning, PruningAFileDoesNotShiftTheRowIdsOfTheNext) {
  commit({data("a", 1, 0), data("b", 1, 10)});
  EXPECT_EQ(ScanPlan(source("id = 15")).next()->file.first_row_id, 10);
}

TEST_F(Planning, ScopesDeletesBySequenceNumberAndPartition) {
  commit({data("a", 1), data("b", 2)});
  commit({data("c", 1), deletes("eq", FileContent::EqualityDeletes, 1),
          deletes("pos", FileContent::PositionDeletes, 1)});
  commit({data("d", 1)});
  EXPECT_THAT(plan(source()), ElementsAre("a-pos-eq", "b", "c-pos", "d"));

  update({update::AddSpec{}, update::SetDefaultSpec{}});
  commit({data("e", 0), deletes("all", FileContent::EqualityDeletes, 0),
          deletes("pos2", FileContent::PositionDeletes, 0)});
  EXPECT_THAT(plan(source()), ElementsAre("a-pos-all-eq", "b-all", "c-pos-all", "d-all", "e-pos2"));
  EXPECT_THAT(plan(source("p = 2")), ElementsAre("b-all", "e?-pos2"));
}

TEST_F(Planning, AVectorTakesThePlaceOfPositionDeletes) {
  const DataFile a = data("a", 1);
  commit({a, data("b", 1), deletes("pos", FileContent::PositionDeletes, 1)});
  DataFile vector = deletes("dv", FileContent::PositionDeletes, 1);
  vector.format = FileFormat::Puffin;
  vector.referenced_data_file = a.path;
  commit({vector});
  EXPECT_THAT(plan(source()), ElementsAre("a-dv", "b-pos"));
  commit({vector});
  EXPECT_FAILS(plan(source()), Corrupt, "several deletion vectors");
}

TEST_F(Planning, PrunesEqualityDeletesOnlyByTheirKeys) {
  commit({data("a", 1, 50)});
  DataFile by_other_column = deletes("by_p", FileContent::EqualityDeletes, 1);
  by_other_column.equality_ids = {2};
  commit({deletes("by_id", FileContent::EqualityDeletes, 1), by_other_column});
  EXPECT_THAT(plan(source("id >= 50")), ElementsAre("a-by_p"));
}

TEST_F(Planning, ReadsATableWhosePartitionColumnWasDropped) {
  commit({data("a", 1)});
  Schema schema = table.metadata->schema();
  schema.fields.pop_back();
  update({update::AddSpec{}, update::SetDefaultSpec{}, update::AddSchema{schema},
          update::SetCurrentSchema{}});
  commit({data("b", 0, 10)});
  EXPECT_THAT(plan(source("id < 15")), ElementsAre("a", "b?"));
}

TEST_F(Planning, SummaryIsExactOnlyForWholeFilesWithoutDeletes) {
  commit({data("a", 1, 5), data("b", 2, 20)});
  const std::vector ids{1};
  const ScanSummary whole = summarize_scan(source(), ids);
  EXPECT_TRUE(whole.is_exact && whole.columns[0].is_exact);
  EXPECT_EQ(whole.rows, 20);
  EXPECT_EQ(whole.columns[0].range.lower, Value(int64_t{5}));
  EXPECT_EQ(whole.columns[0].range.upper, Value(int64_t{29}));
  EXPECT_EQ(whole.columns[0].nulls, 0);
  EXPECT_FALSE(summarize_scan(source(), std::vector{2}).columns[0].is_exact);
  EXPECT_FALSE(summarize_scan(source("id > 6"), ids).is_exact);

  commit({deletes("pos", FileContent::PositionDeletes, 1)});
  EXPECT_FALSE(summarize_scan(source(), ids).columns[0].is_exact);
  EXPECT_TRUE(summarize_scan(source("p = 2"), ids).columns[0].is_exact);
}

TEST_F(Planning, MatchesManyDeleteFilesByTheirRangesOfPaths) {
  const auto path = [](size_t number) { return std::to_string(100'000 + number); };
  std::mt19937 random(3);
  std::vector<DeleteFile> files;
  std::vector<size_t> expected(20'000);
  for (int i = 0; i < 5000; ++i) {
    const size_t first = i == 0 ? 0 : random() % 19'990;
    const size_t last = i == 0 ? 19'999 : first + random() % 10;
    for (size_t covered = first; covered <= last; ++covered) ++expected[covered];
    files.push_back({DataFile{
        .content = FileContent::PositionDeletes,
        .metrics = {{.field_id = kDeleteFilePathId, .lower = path(first), .upper = path(last)}}}});
  }
  const DeleteIndex index(*table.metadata, std::move(files));
  for (size_t number = 0; number < expected.size(); ++number) {
    ScanTask task{.file = DataFile{.path = path(number)}};
    index.match(task);
    ASSERT_EQ(task.position_deletes.size(), expected[number]) << number;
  }
}

}  // namespace
}  // namespace serac
