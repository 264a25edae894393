#include <arrow/memory_pool.h>
#include <gmock/gmock.h>

#include "datafile/parquet_read/bit_packing.h"
#include "datafile/parquet_read/encodings.h"
#include "datafile/reading.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac::test {
namespace {

using arrow::Compression;
using Encoding = ParquetLayout::Encoding;

class ParquetDecoding : public testing::Test {
 protected:
  void expect_round_trip(int64_t rows, const ParquetLayout& layout) {
    const BatchPtr batch = random_batch(fields, rows, chance);
    const DataFile file = write_with_arrow(folder / "rows.parquet", *batch, layout);
    ASSERT_EQ(read_lines(file, fields), lines_of(*batch, fields));
  }

  TempFolder folder;
  std::mt19937 chance{1};
  std::vector<Field> fields =
      numbered_fields(std::string(kPrimitiveColumns) + ", " + kNestedColumns);
};

TEST_F(ParquetDecoding, ReadsEveryEncodingInBothPageVersions) {
  for (const auto encoding :
       {Encoding::Plain, Encoding::Delta, Encoding::DeltaLengths, Encoding::Split}) {
    for (const int64_t dictionary_bytes : {0, 100, 1 << 20}) {
      for (const bool version_2 : {false, true}) {
        expect_round_trip(400, {.encoding = encoding,
                                .dictionary_bytes = dictionary_bytes,
                                .page_rows = dictionary_bytes == 0 ? 300 : 37,
                                .version_2_pages = version_2,
                                .decimals_as_integers = chance() % 2 == 0});
      }
    }
  }
}

TEST_F(ParquetDecoding, ReadsEveryCodec) {
  for (const auto codec : {Compression::SNAPPY, Compression::GZIP, Compression::BROTLI,
                           Compression::ZSTD, Compression::LZ4, Compression::LZ4_HADOOP}) {
    for (const bool version_2 : {false, true}) {
      expect_round_trip(100, {.codec = codec, .version_2_pages = version_2, .checksums = true});
    }
  }
}

TEST_F(ParquetDecoding, ReadsWindowsThatEndInsidePages) {
  expect_round_trip(9000,
                    {.codec = Compression::ZSTD, .dictionary_bytes = 9000, .page_rows = 1500});
}

TEST_F(ParquetDecoding, ReadsAFileWithNoRows) { expect_round_trip(0, {}); }

TEST(BitPacking, UnpacksEveryWidthFromEveryStart) {
  std::mt19937 chance(2);
  std::string packed(400 + kBufferPadding, '\0');
  for (char& byte : packed) byte = static_cast<char>(chance());
  for (int width = 0; width <= 32; ++width) {
    for (size_t first = 0; first < 10; ++first) {
      std::vector<uint32_t> expected(83);
      for (size_t bit = 0; bit < expected.size() * width; ++bit) {
        const size_t at = first * width + bit;
        expected[bit / width] |= static_cast<uint32_t>((packed[at / 8] >> (at % 8)) & 1)
                                 << (bit % width);
      }
      std::vector<uint32_t> values(expected.size() + parquet_read::kUnpackSlack);
      parquet_read::unpack_bits(packed.data(), width, first, expected.size(), values.data());
      values.resize(expected.size());
      ASSERT_EQ(values, expected) << width;
    }
  }
}

TEST_F(ParquetDecoding, RefusesAFormatWithoutRowsByName) {
  EXPECT_FAILS(read_lines({.format = FileFormat::Puffin, .path = "a"}, fields), Unsupported,
               "PUFFIN");
}

TEST_F(ParquetDecoding, RefusesARowCountThatDiffersFromTheManifests) {
  DataFile file = write_with_arrow(folder / "rows.parquet", *random_batch(fields, 5, chance));
  file.record_count = 6;
  EXPECT_FAILS(read_lines(file, fields), Corrupt, "it has 5 rows, but its manifest says 6");
}

TEST_F(ParquetDecoding, RefusesTextThatIsNotUtf8) {
  const auto stored = numbered_fields("s binary");
  DataFile file = write_with_arrow(folder / "rows.parquet", *batch_of_json(stored, R"([["é"]])"));
  std::string bytes = read_file(file.path);
  bytes[bytes.find("é") + 1] = 'x';
  overwrite_file(file.path, bytes);
  EXPECT_FAILS(read_lines(file, numbered_fields("s string")), Corrupt, "not UTF-8");
}

TEST_F(ParquetDecoding, RefusesTruncatedFiles) {
  const DataFile file =
      write_with_arrow(folder / "rows.parquet", *random_batch(fields, 50, chance));
  const std::string bytes = read_file(file.path);
  for (size_t size = 0; size < bytes.size(); size += size < 16 ? 1 : 1 + chance() % 200) {
    overwrite_file(file.path, bytes.substr(0, size));
    EXPECT_FAILS(read_lines(file, fields), Corrupt, file.path);
  }
}

// Without a checksum, a flipped byte can be another valid value. It must never be another number of
// rows, or an array that is not valid.
TEST_F(ParquetDecoding, FlippedBytesGiveAnErrorOrWholeRows) {
  fields = numbered_fields(
      "b boolean, i int, d double, ts timestamp, s string, x fixed(3), "
      "m map<string, struct<v: long, w: list<boolean>>>, tags list<list<string>>");
  int errors = 0;
  for (int round = 0; round < 30; ++round) {
    ParquetLayout layout = ParquetLayout::random(chance);
    layout.checksums = layout.bloom_filters = layout.page_index = false;
    const DataFile file =
        write_with_arrow(folder / "rows.parquet", *random_batch(fields, 30, chance), layout);
    const std::string bytes = read_file(file.path);
    for (int flip = 0; flip < 100; ++flip) {
      std::string damaged = bytes;
      damaged[chance() % bytes.size()] ^=
          static_cast<char>(flip % 2 == 0 ? 1 << chance() % 8 : chance());
      overwrite_file(file.path, damaged);
      try {
        ASSERT_EQ(read_lines(file, fields).size(), 30);
      } catch (const Error& error) {
        ++errors;
        ASSERT_THAT(error.what(), testing::HasSubstr(file.path));
        if (!std::string_view(error.what()).contains("LZO")) {
          ASSERT_EQ(error.kind(), ErrorKind::Corrupt) << error.what();
        }
      }
    }
  }
  EXPECT_GT(errors, 500);
}

TEST_F(ParquetDecoding, ReadsTheDensestPagesAndRefusesASizeBeyondThem) {
  fields = numbered_fields("s string not null");
  const std::string text(2 << 20, 'q');
  const BatchPtr row = batch_of_json(fields, "[[\"" + text + "\"]]");
  using enum arrow::Compression::type;
  for (const auto codec : {SNAPPY, GZIP, ZSTD, LZ4}) {
    const DataFile file =
        write_with_arrow(folder / "rows.parquet", *row,
                         {.codec = codec, .dictionary_bytes = 0, .statistics = false});
    EXPECT_TRUE(read_lines(file, fields) == std::vector{'"' + text + '"'});
    // After the magic and the page's kind: the tag of its size, and that in four bytes.
    std::string bytes = read_file(file.path);
    ASSERT_EQ(bytes[6], '\x15');
    overwrite_file(file.path, bytes.replace(7, 4, "\xFE\xFF\xFF\x7F"));
    EXPECT_FAILS(read_lines(file, fields), Corrupt, "too short for the size that its header says");
  }
}

TEST_F(ParquetDecoding, RefusesADeltaLengthThatLiesBeforeItAllocates) {
  // Blocks of 128 in 4 parts, and one value, of 1 GiB.
  const std::string page = "\x80\x01\x04\x01\x80\x80\x80\x80\x08x";
  parquet_read::StoredField field;
  field.physical = decltype(field.physical)::Bytes;
  const int64_t before = arrow::default_memory_pool()->total_bytes_allocated();
  EXPECT_FAILS(parquet_read::decode_to_plain(parquet_read::Encoding::DeltaLengths, field,
                                             {nullptr, page}, 1),
               Corrupt, "impossible length");
  EXPECT_LT(arrow::default_memory_pool()->total_bytes_allocated() - before, 1 << 20);
}

TEST_F(ParquetDecoding, ChecksumsCatchEveryFlippedValue) {
  fields = numbered_fields("s string");
  const std::string text(100, 'q');
  for (const int64_t dictionary_bytes : {0, 1000}) {
    for (const bool version_2 : {false, true}) {
      const DataFile file =
          write_with_arrow(folder / "rows.parquet", *batch_of_json(fields, "[[\"" + text + "\"]]"),
                           {.dictionary_bytes = dictionary_bytes,
                            .version_2_pages = version_2,
                            .statistics = false,
                            .checksums = true});
      std::string bytes = read_file(file.path);
      bytes[bytes.find(text) + 50] = 'p';
      overwrite_file(file.path, bytes);
      EXPECT_FAILS(read_lines(file, fields), Corrupt, "fails its checksum");
    }
  }
}

}  // namespace
}  // namespace serac::test
