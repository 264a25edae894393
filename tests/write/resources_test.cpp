#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

#include "support/forwarding_io.h"
#include "write/test_table.h"

namespace serac::test {
namespace {

/// Counts open files, and fails its `failing_step`th creation, write or close.
class WatchedIO final : public ForwardingIO {
 public:
  std::unique_ptr<OutputFile> create(std::string_view at) override {
    step();
    return std::make_unique<File>(*this, ForwardingIO::create(at));
  }

  int failing_step = -1;
  std::atomic<int> steps = 0;
  std::atomic<int> most_open = 0;

 private:
  struct File final : OutputFile {
    File(WatchedIO& owner, std::unique_ptr<OutputFile> file) : io(owner), real(std::move(file)) {
      io.most_open = std::max<int>(io.most_open, ++io.open_);
    }
    ~File() override { --io.open_; }
    void write(std::string_view bytes) override {
      io.step();
      real->write(bytes);
    }
    void close() override {
      io.step();
      real->close();
    }
    WatchedIO& io;
    std::unique_ptr<OutputFile> real;
  };

  void step() {
    if (steps++ == failing_step) throw Error(ErrorKind::Io, "disk full");
  }
  std::atomic<int> open_ = 0;
};

BatchPtr ids(const std::vector<int64_t>& values) {
  const auto buffer = arrow::Buffer::FromVector(values);
  return batch_of({{"id", std::make_shared<arrow::Int64Array>(values.size(), buffer)}});
}

std::vector<int64_t> counting(int64_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::vector<int64_t> ids_in(const std::vector<DataFile>& files) {
  std::vector<int64_t> values;
  for (const DataFile& file : files) {
    const auto array = std::static_pointer_cast<arrow::Int64Array>(read_back(file)->column(0));
    values.insert(values.end(), array->raw_values(), array->raw_values() + array->length());
  }
  return values;
}

const Properties kSmallFiles{{"write.target-file-size-bytes", "100000"},
                             {"write.parquet.row-group-limit", "5000"}};

TEST(Writer, WritesNothingForNoRows) {
  const WriteTarget table("id long", {.sort_by = "id"});
  EXPECT_TRUE(table.write({ids({})}).empty());
  EXPECT_EQ(table.files_on_disk(), 0);
}

TEST(Writer, RollsFilesAtTheTargetSizeInOrder) {
  const WriteTarget table("id long", {.properties = kSmallFiles, .conf = {{"serac.threads", "4"}}});
  const std::vector<DataFile> files = table.write({ids(counting(500'000))});
  EXPECT_EQ(ids_in(files), counting(500'000));
  ASSERT_GT(files.size(), 2);
  for (const DataFile& file : std::span(files).first(files.size() - 1)) {
    EXPECT_NEAR(file.file_size, 100'000, 10'000);
    EXPECT_EQ(std::ssize(file.split_offsets), file.record_count / 5000);
  }
}

TEST(Writer, KeepsTheOrderOfLargeAndSmallBatches) {
  const WriteTarget table("id long");
  const BatchPtr all = ids(counting(200'000));
  TableWriter writer(table.state);
  PreparedRows third = writer.prepare(*all->Slice(100'010, 99'000));
  writer.write(all->Slice(0, 10));
  writer.write(all->Slice(10, 100'000));
  writer.write(std::move(third));
  writer.write(all->Slice(199'010));
  EXPECT_EQ(ids_in(writer.finish()), counting(200'000));
}

TEST(Writer, KeepsTheOrderOfRowsThatScatterOverManyPartitions) {
  const WriteTarget table("id long", {.partition_by = "bucket(1200, id)"});
  const BatchPtr all = ids(counting(400'000));
  TableWriter writer(table.state);
  // Enough to partition alone before the writer has seen them scatter, and too few afterwards.
  PreparedRows early = writer.prepare(*all->Slice(70'000, 35'000));
  writer.write(all->Slice(0, 35'000));
  writer.write(all->Slice(35'000, 35'000));
  writer.write(std::move(early));
  for (int64_t first = 105'000; first < 400'000; first += 35'000)
    writer.write(all->Slice(first, 35'000));
  const std::vector<DataFile> files = writer.finish();
  EXPECT_EQ(files.size(), 1200);
  std::vector<int64_t> found;
  for (const DataFile& file : files) {
    const std::vector<int64_t> own = ids_in({file});
    EXPECT_TRUE(std::ranges::is_sorted(own));
    found.insert(found.end(), own.begin(), own.end());
  }
  std::ranges::sort(found);
  EXPECT_EQ(found, counting(400'000));
}

TEST(Writer, TakesRowsFromManyThreads) {
  const WriteTarget table("id long", {.partition_by = "bucket(3, id)", .properties = kSmallFiles});
  const BatchPtr all = ids(counting(400'000));
  TableWriter writer(table.state);
  std::vector<std::jthread> threads;
  for (int64_t first = 0; first < 400'000; first += 100'000) {
    threads.emplace_back([&, first] {
      writer.write(all->Slice(first, 500));
      writer.write(all->Slice(first + 500, 99'500));
    });
  }
  threads.clear();
  std::vector<int64_t> found = ids_in(writer.finish());
  std::ranges::sort(found);
  EXPECT_EQ(found, counting(400'000));
}

TEST(Writer, LetsGoOfPartitionsThatGetNoMoreRows) {
  const WriteTarget table("id long",
                          {.partition_by = "truncate(150000, id)",
                           .conf = {{"serac.threads", "1"}, {"serac.memory-limit", "192MiB"}}});
  const BatchPtr all = ids(counting(4'200'000));
  TableWriter writer(table.state);
  writer.write(all);
  // Some are written although memory never ran short, and none was cut in two.
  EXPECT_GE(table.files_on_disk(), 5);
  for (const DataFile& file : writer.finish()) EXPECT_EQ(file.split_offsets.size(), 1);
}

TEST(Writer, HoldsFewFilesOpen) {
  WriteTarget table("id long",
                    {.partition_by = "bucket(300, id)",
                     .properties = {{"write.parquet.row-group-limit", "20"},
                                    {"write.parquet.bloom-filter-enabled.column.id", "true"}}});
  const auto io = std::make_shared<WatchedIO>();
  table.state.context.io = io;
  const std::vector<DataFile> files = table.write({ids(counting(30'000))});
  EXPECT_EQ(files.size(), 300);
  EXPECT_LT(io->most_open, 128);
  for (const DataFile& file : files) EXPECT_TRUE(std::ranges::is_sorted(ids_in({file})));
  EXPECT_EQ(ids_in(files).size(), 30'000);
}

TEST(Writer, SortsFarMoreThanItsMemory) {
  const WriteTarget table("id long", {.sort_by = "id", .conf = {{"serac.memory-limit", "1MiB"}}});
  const MemoryBudget& memory = table.state.context.runtime->memory;
  std::vector<int64_t> values = counting(700'000);
  std::ranges::shuffle(values, std::mt19937_64(8));
  const BatchPtr all = ids(values);
  TableWriter writer(table.state);
  for (int64_t row = 0; row < all->num_rows(); row += 1000) {
    writer.write(all->Slice(row, 1000));
    ASSERT_FALSE(memory.exceeded());
  }
  EXPECT_EQ(ids_in(writer.finish()), counting(700'000));
  EXPECT_EQ(memory.used(), 0);
}

TEST(Writer, NamesATemporaryFolderThatItCannotUse) {
  const TempFolder folder;
  overwrite_file(folder / "file", "");
  const WriteTarget table("id long", {.sort_by = "id",
                                      .conf = {{"serac.memory-limit", "1MiB"},
                                               {"serac.temp-directory", folder / "file"}}});
  EXPECT_FAILS(table.write({ids(counting(100'000))}), Io, folder / "file");
}

TEST(Writer, LeavesNothingAfterAFailureAtAnyStep) {
  WriteTarget table("id long", {.partition_by = "bucket(2, id)", .properties = kSmallFiles});
  const BatchPtr batch = ids(counting(200'000));
  const auto dry_run = std::make_shared<WatchedIO>();
  table.state.context.io = dry_run;
  for (const DataFile& file : table.write({batch})) dry_run->remove(file.path);
  ASSERT_GE(dry_run->steps, 12);
  for (int step = 0; step < dry_run->steps; ++step) {
    const auto io = std::make_shared<WatchedIO>();
    io->failing_step = step;
    table.state.context.io = io;
    EXPECT_FAILS(table.write({batch}), Io, "disk full");
    EXPECT_EQ(table.files_on_disk(), 0);
  }
  EXPECT_EQ(table.state.context.runtime->memory.used(), 0);
}

TEST(Writer, DoesNotFinishAfterRowsWereRefused) {
  const WriteTarget table("id long not null");
  TableWriter writer(table.state);
  writer.write(ids({1}));
  EXPECT_FAILS(writer.write(batch_of({{"id", array_of(arrow::int64(), "[null]")}})), Invalid, "id");
  EXPECT_FAILS(writer.finish(), Invalid, "id");
}

TEST(Writer, LeavesNothingWhenStoppedOrAbandoned) {
  const WriteTarget table("id long",
                          {.properties = kSmallFiles,
                           .conf = {{"serac.threads", "1"}, {"serac.memory-limit", "1MiB"}}});
  for (const bool stops : {true, false}) {
    {
      std::stop_source stop;
      TableWriter writer(table.state, stop.get_token());
      writer.write(ids(counting(300'000)));
      ASSERT_GT(table.files_on_disk(), 1);
      if (stops) {
        stop.request_stop();
        EXPECT_FAILS(writer.write(ids({1})), Cancelled, "cancelled");
        EXPECT_FAILS(writer.finish(), Cancelled, "cancelled");
      }
    }
    EXPECT_EQ(table.files_on_disk(), 0);
  }
}

}  // namespace
}  // namespace serac::test
