#include "serac/tasks.h"

#include <arrow/record_batch.h>

#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "serac/maintenance.h"
#include "serac/version.h"
#include "support/errors.h"
#include "support/tables.h"
#include "tasks/envelope.h"

namespace serac {
namespace {

class Tasks : public testing::Test {
 protected:
  Tasks() {
    for (const char* json : {"[[1], [2]]", "[[2], [3]]", "[[4]]"}) table.append(rows(json));
    table.delete_keys(rows("[[2]]"));
    table.append(rows("[[2]]"));
  }

  Rows rows(std::string_view json) const {
    return export_rows(unwrap(
        arrow::RecordBatchReader::Make({test::batch_from_json(table.schema().fields, json)})));
  }

  static int64_t count(Rows rows) {
    int64_t total = 0;
    const auto reader = import_rows(std::move(rows));
    while (const auto batch = next_batch(*reader)) total += batch->num_rows();
    return total;
  }

  test::Warehouse warehouse;
  Catalog catalog = Catalog::open(warehouse.folder.path());
  Table table = catalog.create_table("db.t", Schema::parse("id long not null"));
};

TEST_F(Tasks, CarryEqualityDeletes) {
  std::vector<int64_t> counts;
  for (const Task& task : split_scan(table.scan(), 1))
    counts.push_back(count(read_task(table, task)));
  EXPECT_THAT(counts, testing::ElementsAre(1, 1, 1, 1));
  EXPECT_EQ(count(read_task(table, split_scan(table.scan()).at(0), std::vector<std::string>())), 4);

  const auto run = [&](const std::vector<Task>& tasks) {
    EXPECT_THAT([&] { read_task(table, tasks.at(0)); },
                test::fails(ErrorKind::Invalid, "run_task"));
    return std::vector{run_task(catalog, tasks.at(0))};
  };
  const RewriteResult result =
      rewrite_data_files(table, {.options = {{"rewrite-all", "true"}}, .workers = Workers{run}});
  EXPECT_EQ(result.removed_delete_files, 1);
  EXPECT_EQ(table.scan().files().at(0).rows, 4);
}

TEST_F(Tasks, RefuseEveryCutAndEveryFlippedByte) {
  const std::string bytes = split_scan(table.scan({.filter = "id > 1"})).at(0).bytes;
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] ^= 4;
    EXPECT_THROW(read_task(table, {flipped}), Error) << at;
    EXPECT_THROW(read_task(table, {bytes.substr(0, at)}), Error) << at;
  }
}

TEST_F(Tasks, NameWhatElseIsWrong) {
  Task task = split_scan(table.scan()).at(0);
  EXPECT_THAT([&] { run_task(catalog, task); }, test::fails(ErrorKind::Invalid, "read_task"));
  EXPECT_THAT([&] { commit_files(table, std::vector{WrittenFiles{task.bytes}}); },
              test::fails(ErrorKind::Invalid, "not a list of written files"));
  EXPECT_THAT([&] { split_scan(table.scan({.limit = 1})); },
              test::fails(ErrorKind::Invalid, "limit"));
  task.bytes.replace(task.bytes.find(version()), version().size(), "99.0.0");
  EXPECT_THAT([&] { read_task(table, task); }, test::fails(ErrorKind::Unsupported, "Serac 99.0.0"));
}

TEST(TaskSizes, RunsAreAsLongAsFit) {
  EXPECT_THAT(ends_of_runs(std::vector<int64_t>{4, 6, 1, 30, 0, 9, 1}, 10),
              testing::ElementsAre(2, 3, 4, 6, 7));
  EXPECT_THAT(ends_of_runs({}, 10), testing::IsEmpty());
}

}  // namespace
}  // namespace serac
