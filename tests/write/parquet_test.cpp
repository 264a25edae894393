#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/file_reader.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <format>
#include <numeric>

#include "write/test_table.h"

namespace serac::test {
namespace {

using testing::ElementsAre;

std::unique_ptr<parquet::ParquetFileReader> open(const DataFile& file) {
  return parquet::ParquetFileReader::OpenFile(local_path(file.path));
}

std::string all_columns(const std::string& suffix = "") {
  std::string columns;
  for (int index = 0; const std::string& type : primitive_types()) {
    columns += std::format("{}c{} {}{}", index == 0 ? "" : ", ", index, type, suffix);
    ++index;
  }
  return columns;
}

std::vector<Row> numbers(int64_t count, const std::function<Value(int64_t)>& value) {
  std::vector<Row> rows;
  for (int64_t row = 0; row < count; ++row) rows.push_back({value(row)});
  return rows;
}

TEST(Parquet, KeepsEveryTypeUnderEveryCodec) {
  for (const std::string codec : {"zstd", "snappy", "lz4", "GZIP", "brotli", "uncompressed"}) {
    SCOPED_TRACE(codec);
    const WriteTarget table(all_columns(codec == "zstd" ? " not null" : ""),
                            {.properties = {{"write.parquet.compression-codec", codec},
                                            {"write.parquet.page-row-limit", "301"},
                                            {"write.parquet.row-group-limit", "1000"}}});
    const std::vector<Row> rows = random_rows(table.fields(), 2100, 1);
    const BatchPtr batch = table.batch(rows);
    const DataFile file = table.write({batch->Slice(0, 7), batch->Slice(7)}).at(0);
    EXPECT_TRUE(same_rows(table.rows_of(file), rows));
    const auto metadata = open(file)->metadata();
    EXPECT_EQ(metadata->num_row_groups(), 3);
    EXPECT_EQ(
        metadata->RowGroup(0)->ColumnChunk(0)->compression() == arrow::Compression::UNCOMPRESSED,
        codec == "uncompressed");
  }
}

TEST(Parquet, KeepsDictionariesOfEverySizeAndRunsOfEveryLength) {
  std::mt19937_64 random(2);
  for (int bits = 0; bits <= 17; ++bits) {
    const WriteTarget table("c long");
    std::vector<int64_t> values(std::max(4000, 10 << bits));
    for (size_t row = 0; row < values.size();) {
      const size_t run = std::min(values.size() - row, random() % 64 == 0 ? random() % 100 : 1);
      // Spread out, so that the codec alone would do badly.
      std::fill_n(&values[row], run, random() % (uint64_t{1} << bits) * 0x9e3779b97f4a7c15);
      row += run;
    }
    const auto array =
        std::make_shared<arrow::Int64Array>(values.size(), arrow::Buffer::Wrap(values));
    const DataFile file = table.write({batch_of({{"c", array}})}).at(0);
    EXPECT_TRUE(same_values(read_back(file)->column(0), array)) << bits;
    EXPECT_TRUE(open(file)->metadata()->RowGroup(0)->ColumnChunk(0)->has_dictionary_page()) << bits;
  }
}

TEST(Parquet, UsesADictionaryOnlyWhileItPays) {
  const auto encodings = [](const std::vector<Row>& rows, Properties properties) {
    properties["write.parquet.page-row-limit"] = "100";
    const WriteTarget table("c string", {.properties = properties});
    const DataFile file = table.write({table.batch(rows)}).at(0);
    EXPECT_TRUE(same_rows(table.rows_of(file), rows));
    return open(file)->metadata()->RowGroup(0)->ColumnChunk(0)->encodings();
  };
  using enum parquet::Encoding::type;
  const auto repeating = numbers(10'000, [](int64_t row) { return std::to_string(row % 7); });
  EXPECT_THAT(encodings(repeating, {}), ElementsAre(RLE, PLAIN_DICTIONARY));
  EXPECT_THAT(encodings(repeating, {{"write.parquet.dict-encoding-enabled.column.c", "false"}}),
              ElementsAre(RLE, PLAIN));
  EXPECT_THAT(encodings(numbers(10'000, [](int64_t row) { return std::to_string(row); }), {}),
              ElementsAre(RLE, PLAIN));
  auto outgrowing = numbers(10'000, [](int64_t) { return "same"; });
  outgrowing[5000][0] = std::string(2000, 'x');
  EXPECT_THAT(encodings(outgrowing, {{"write.parquet.dict-size-bytes", "1000"}}),
              ElementsAre(RLE, PLAIN_DICTIONARY, PLAIN));
}

TEST(Parquet, LeavesToTheCodecWhatItDoesBetter) {
  const auto has_dictionary = [](const std::function<Value(int64_t)>& value) {
    const WriteTarget table("c long");
    const DataFile file = table.write({table.batch(numbers(40'000, value))}).at(0);
    return open(file)->metadata()->RowGroup(0)->ColumnChunk(0)->has_dictionary_page();
  };
  EXPECT_FALSE(has_dictionary([](int64_t row) { return row % 5000; }));
  EXPECT_TRUE(has_dictionary([](int64_t row) { return row % 5000 * 0x3779b97f4a7c1; }));
}

std::string random_json(const Type& type, bool required, std::mt19937_64& random) {
  if (!required && random() % 5 == 0) return "null";
  if (!is_nested(type.id)) {
    return std::format("{0}{1}{0}", type.id == TypeId::String ? "\"" : "", random() % 50);
  }
  const auto children = [&] {
    std::string text;
    for (const Field& field : type.fields) {
      text += (text.empty() ? "" : ",") + random_json(field.type, field.required, random);
    }
    return type.id == TypeId::List ? text : "[" + text + "]";
  };
  if (type.id == TypeId::Struct) return children();
  std::string items;
  for (size_t count = random() % 4; count > 0; --count) {
    items += (items.empty() ? "" : ",") + children();
  }
  return "[" + items + "]";
}

TEST(Parquet, KeepsNestedValuesThroughSortsAndSpills) {
  const WriteTarget table(
      "id int not null, l list<list<string>>, m map<string, struct<a: int not null, b: "
      "list<long>>>, "
      "s struct<t: struct<x: int, y: list<struct<z: string>> not null>>",
      {.sort_by = "id",
       .properties = {{"write.parquet.page-size-bytes", "300"}},
       .conf = {{"serac.memory-limit", "1MiB"}}});
  std::mt19937_64 random(3);
  std::vector<std::string> rows;
  for (int id = 0; id < 3000; ++id) {
    std::string row = std::format("[{}", id);
    for (const Field& field : std::span(table.fields()).subspan(1)) {
      row += "," + random_json(field.type, false, random);
    }
    rows.push_back(row + "]");
  }
  const auto batch = [&] {
    std::string json;
    for (const std::string& row : rows) json += (json.empty() ? "[" : ",") + row;
    return table.batch(json + "]");
  };
  const BatchPtr sorted = batch();
  std::ranges::shuffle(rows, random);
  EXPECT_TRUE(same_values(table.round_trip(batch()), sorted));
}

TEST(Parquet, FollowsTheSpecificationsTypeMappings) {
  const WriteTarget table(
      "a decimal(9,2), b decimal(10,2), c decimal(19,2), u uuid, t time, ts timestamp, "
      "tz timestamptz_ns not null, l list<string>, m map<int, date>");
  const DataFile file =
      table.write({table.batch("[[null,null,null,null,null,null,1,null,null]]")})[0];
  const auto metadata = open(file)->metadata();
  std::vector<std::string> found;
  for (int index = 0; index < metadata->num_columns(); ++index) {
    const parquet::ColumnDescriptor& column = *metadata->schema()->Column(index);
    const std::string logical = column.logical_type()->ToString();
    found.push_back(std::format("{} {} {} {}", column.schema_node()->field_id(),
                                column.path()->ToDotString(),
                                parquet::TypeToString(column.physical_type(), column.type_length()),
                                logical.substr(0, logical.find(", is_from"))));
  }
  EXPECT_THAT(found,
              ElementsAre("1 a INT32 Decimal(precision=9, scale=2)",
                          "2 b INT64 Decimal(precision=10, scale=2)",
                          "3 c FIXED_LEN_BYTE_ARRAY(9) Decimal(precision=19, scale=2)",
                          "4 u FIXED_LEN_BYTE_ARRAY(16) UUID",
                          "5 t INT64 Time(isAdjustedToUTC=false, timeUnit=microseconds)",
                          "6 ts INT64 Timestamp(isAdjustedToUTC=false, timeUnit=microseconds",
                          "7 tz INT64 Timestamp(isAdjustedToUTC=true, timeUnit=nanoseconds",
                          "10 l.list.element BYTE_ARRAY String", "11 m.key_value.key INT32 None",
                          "12 m.key_value.value INT32 Date"));
  EXPECT_EQ(metadata->schema()->group_node()->field(8)->field_id(), 9);
}

TEST(Parquet, IndexesItsPages) {
  const WriteTarget table("c long", {.properties = {{"write.parquet.page-row-limit", "100"}}});
  const auto rows =
      numbers(250, [](int64_t row) { return row / 100 == 1 ? Value() : Value(-row); });
  const DataFile file = table.write({table.batch(rows)}).at(0);
  const auto reader = open(file);
  const auto indexes = reader->GetPageIndexReader()->RowGroup(0);
  const auto bounds =
      std::static_pointer_cast<parquet::Int64ColumnIndex>(indexes->GetColumnIndex(0));
  EXPECT_THAT(bounds->null_pages(), ElementsAre(false, true, false));
  EXPECT_THAT(bounds->null_counts(), ElementsAre(0, 100, 0));
  EXPECT_THAT(bounds->min_values(), ElementsAre(-99, testing::_, -249));
  EXPECT_THAT(bounds->max_values(), ElementsAre(0, testing::_, -200));
  EXPECT_EQ(bounds->boundary_order(), parquet::BoundaryOrder::Descending);

  const auto chunk = reader->metadata()->RowGroup(0)->ColumnChunk(0);
  int64_t offset = chunk->data_page_offset();
  const auto offsets = indexes->GetOffsetIndex(0);
  for (int64_t first_row = 0; const parquet::PageLocation& page : offsets->page_locations()) {
    EXPECT_EQ(page.first_row_index, std::exchange(first_row, first_row + 100));
    EXPECT_EQ(page.offset, std::exchange(offset, offset + page.compressed_page_size));
  }
  EXPECT_EQ(offset, file.split_offsets.at(0) + chunk->total_compressed_size());
}

TEST(Parquet, GivesNoBoundsThatHideANan) {
  const WriteTarget table("x double, y double");
  const auto reader = open(table.write({table.batch("[[3, 0], [NaN, 0]]")}).at(0));
  const auto group = reader->metadata()->RowGroup(0);
  EXPECT_FALSE(group->ColumnChunk(0)->statistics()->HasMinMax());
  EXPECT_FALSE(group->ColumnChunk(0)->GetColumnIndexLocation());
  EXPECT_EQ(group->ColumnChunk(1)->statistics()->EncodeMin(), to_bound({TypeId::Double}, -0.0));
  EXPECT_EQ(group->ColumnChunk(1)->statistics()->EncodeMax(), to_bound({TypeId::Double}, 0.0));
}

TEST(Parquet, WritesBloomFiltersWhereAsked) {
  const WriteTarget table(
      "n int, s string, other int",
      {.properties = {{"write.parquet.bloom-filter-enabled.column.n", "true"},
                      {"write.parquet.bloom-filter-enabled.column.s", "true"}}});
  std::vector<Row> rows;
  for (int64_t row = 0; row < 2000; ++row) rows.push_back({row, std::to_string(row), row});
  const auto reader = open(table.write({table.batch(rows)}).at(0));
  const auto filters = reader->GetBloomFilterReader().RowGroup(0);
  const auto of_numbers = filters->GetColumnBloomFilter(0);
  const auto of_strings = filters->GetColumnBloomFilter(1);
  EXPECT_EQ(filters->GetColumnBloomFilter(2), nullptr);
  int false_positives = 0;
  for (int32_t value = 0; value < 2000; ++value) {
    const std::string text = std::to_string(value);
    const parquet::ByteArray bytes(text);
    EXPECT_TRUE(of_numbers->FindHash(of_numbers->Hash(value)));
    EXPECT_TRUE(of_strings->FindHash(of_strings->Hash(&bytes)));
    false_positives += of_numbers->FindHash(of_numbers->Hash(-1 - value));
  }
  EXPECT_LE(false_positives, 20);
}

TEST(Parquet, ChecksumsItsPages) {
  const WriteTarget table("c string",
                          {.properties = {{"write.parquet.compression-codec", "none"}}});
  const DataFile file = table.write({table.batch(R"([["needle"]])")}).at(0);
  std::string bytes = read_file(local_path(file.path));
  bytes[bytes.find("needle")] = 'N';
  overwrite_file(local_path(file.path), bytes);
  EXPECT_THAT([&] { read_back(file); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("checksum")));
}

}  // namespace
}  // namespace serac::test
