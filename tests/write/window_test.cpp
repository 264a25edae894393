#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/scalar.h>
#include <parquet/file_reader.h>
#include <parquet/size_statistics.h>

#include "datafile/arrow_values.h"
#include "datafile/data_file_reader.h"
#include "write/test_table.h"

// What takes next to no room in a file can take a lot in memory.

namespace serac::test {
namespace {

constexpr int64_t kRows = 256;
constexpr int64_t kRowBytes = 128 << 10;

/// Writes 32 MiB, and expects the reader to hand them out in windows of about 8.
void expect_small_windows(const WriteTarget& table, const ArrayPtr& column) {
  const DataFile file = table.write({batch_of({{"c", column}})}).at(0);
  ASSERT_LT(file.file_size, 2 * kRowBytes);
  int64_t rows = 0;
  for_each_window(table.state.context, file,
                  {.columns = {FieldPath{table.fields().data()}}, .schema = table.fields()},
                  [&](std::span<const ArrayDataPtr> columns) {
                    EXPECT_LE(columns[0]->length, kRows / 4);
                    rows += columns[0]->length;
                  });
  EXPECT_EQ(rows, kRows);
}

TEST(Windows, AreSmallWhereADictionaryHoldsLongValues) {
  for (const std::string type : {"string", "binary", "fixed[131072]"}) {
    SCOPED_TRACE(type);
    const WriteTarget table("c " + type,
                            {.properties = {{"write.parquet.stats-enabled.column.c", "false"}}});
    expect_small_windows(table,
                         repeat_value(table.fields()[0].type, std::string(kRowBytes, 'x'), kRows));
  }
}

TEST(Windows, AreSmallWhereListsHoldLongRuns) {
  const arrow::ListScalar list(repeat_value({TypeId::Long}, int64_t{7}, kRowBytes / 8));
  expect_small_windows(WriteTarget("c list<long>"),
                       unwrap(arrow::MakeArrayFromScalar(list, kRows)));
}

TEST(Windows, FooterCountsTheBytesOfValuesButNotOfNulls) {
  const WriteTarget table("c string");
  const auto data = array_of(arrow::utf8(), R"(["a", "hidden", "bc", "a"])")->data()->Copy();
  data->buffers[0] = arrow::Buffer::FromString("\x0d");
  data->null_count = 1;
  const DataFile file = table.write({batch_of({{"c", arrow::MakeArray(data)}})}).at(0);
  const auto footer = parquet::ParquetFileReader::OpenFile(local_path(file.path))->metadata();
  const auto sizes = footer->RowGroup(0)->ColumnChunk(0)->size_statistics();
  ASSERT_TRUE(sizes);
  EXPECT_EQ(sizes->unencoded_byte_array_data_bytes, 4);
}

}  // namespace
}  // namespace serac::test
