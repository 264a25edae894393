#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <format>

#include "crypto/encrypted_table.h"
#include "serac/health.h"
#include "support/errors.h"
#include "support/parquet_files.h"
#include "support/seeded.h"

namespace serac::test {
namespace {

using testing::ElementsAre;

struct Protection {
  const char* name;
  Properties properties;
};

class EncryptedFiles : public EncryptedTable, public testing::WithParamInterface<Protection> {
 protected:
  void create_with(const Properties& more) {
    create("id long, s string", {.properties = overlaid(GetParam().properties, more)});
  }

  /// All that is encrypted: with encrypted columns, the data files only.
  std::vector<std::string> protected_files() const {
    std::vector<std::string> paths;
    const bool is_whole = GetParam().properties.contains("encryption.key-id");
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(local_path(table().location()))) {
      const std::string path = entry.path();
      if (!entry.is_regular_file() || path.ends_with(".json")) continue;
      if (is_whole || path.ends_with(".parquet")) paths.push_back(path);
    }
    return paths;
  }

  /// Nothing if the table is refused.
  std::optional<Lines> try_to_read(const ScanOptions& options = {}) {
    try {
      return sorted_lines_of(anew(), options);
    } catch (const Error&) {
      return std::nullopt;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(
    Of, EncryptedFiles,
    testing::Values(Protection{"Parquet", whole_table()},
                    Protection{"Avro", overlaid(whole_table(), {{"write.format.default", "avro"}})},
                    Protection{"Columns", one_column()}),
    [](const auto& info) { return info.param.name; });

TEST_P(EncryptedFiles, NoChangedByteChangesAResult) {
  create_with({{"write.parquet.bloom-filter-enabled.column.s", "true"}});
  append(R"([[1, "one"], [2, "two"]])");
  const ScanOptions options{.filter = "s = 'two'", .columns = {"s"}};
  const Lines expected = sorted_lines_of(table(), options);
  for (const std::string& path : protected_files()) {
    const std::string original = read_file(path);
    size_t refused = 0;
    size_t tried = 0;
    for (size_t at = 0; at < original.size(); at += 1 + original.size() / 150, ++tried) {
      std::string changed = original;
      changed[at] ^= 1;
      overwrite_file(path, changed);
      const std::optional<Lines> found = try_to_read(options);
      // Bytes that the read does not need may change unnoticed.
      EXPECT_EQ(found.value_or(expected), expected) << path << " at " << at;
      refused += found ? 0 : 1;
    }
    EXPECT_GT(refused, tried / 2) << path;
    overwrite_file(path, original);
  }
}

TEST_P(EncryptedFiles, ATruncatedOrSwappedFileIsAnError) {
  create_with({{"format-version", "3"}, {"write.delete.mode", "merge-on-read"}});
  append(R"([[1, "one"], [2, "two"]])");
  append(R"([[3, "six"], [4, "ten"]])");
  table().delete_where("id = 1");
  table().delete_where("id = 3");
  const std::vector<std::string> paths = protected_files();
  const auto is_refused = [&] { return !verify(anew(), {.deep = true}).problems.empty(); };
  ASSERT_FALSE(is_refused());
  for (const std::string& path : paths) {
    const std::string original = read_file(path);
    overwrite_file(path, original.substr(0, original.size() - 1));
    EXPECT_TRUE(is_refused()) << path;
    for (const std::string& other : paths) {
      if (other == path || other.substr(other.rfind('.')) != path.substr(path.rfind('.'))) continue;
      overwrite_file(path, read_file(other));
      EXPECT_TRUE(is_refused()) << other << " for " << path;
    }
    overwrite_file(path, original);
  }
}

TEST_P(EncryptedFiles, APlainFileCannotTakeTheirPlace) {
  create_with({});
  append(R"([[1, "one"]])");
  Table plain = catalog_.create_table("db.plain", table().schema());
  plain.append(rows(R"([[1, "two"]])"));
  overwrite_file(local_path(live_files(table())[0].path),
                 read_file(local_path(live_files(plain)[0].path)));
  EXPECT_FAILS(lines_of(anew()), Corrupt, "data file");
}

TEST_P(EncryptedFiles, AJobAsksTheKeyServiceOnce) {
  create_with({{"write.target-file-size-bytes", "1"}});
  for (int i = 0; i < 20; ++i) append(std::format(R"([[{}, "a"], [100, "b"]])", i));
  EXPECT_EQ(calls_.exchange(0), 1) << "to wrap the new table's key";

  Table job = anew();
  EXPECT_EQ(lines_of(job).size(), 40);
  job.update_where("id < 10", {{"s", "'c'"}});
  job.append(rows(R"([[200, "d"]])"));
  EXPECT_EQ(job.scan({.filter = "s = 'c'"}).count(), 10);
  EXPECT_EQ(calls_, 1);
}

/// Each column has dictionaries, several pages and row groups, indexes and a bloom filter.
TEST_F(EncryptedTable, ReadsAsAPlainTableDoes) {
  const std::string columns = std::format("{}, {}", kPrimitiveColumns, kNestedColumns);
  const std::vector<Field> fields = numbered_fields(columns);
  for_each_seed(6, [&](uint64_t seed) {
    std::mt19937 chance(seed);
    Properties layout{{"format-version", "3"},
                      {"write.parquet.page-row-limit", "37"},
                      {"write.parquet.row-group-limit", "400"},
                      {"write.parquet.compression-codec", seed % 3 == 0 ? "none" : "zstd"},
                      {"write.parquet.bloom-filter-enabled.column.s", "true"},
                      {"write.parquet.bloom-filter-enabled.column.l", "true"}};
    const Properties protection =
        seed % 2 == 0 ? overlaid(whole_table(), {{"encryption.data-key-length", "32"}})
                      : overlaid(one_column(), {{"serac.encryption.columns", "b,l,s,st,m,firm"}});
    const BatchPtr batch = random_batch(fields, 1000, chance);
    std::vector<Table> tables;
    for (const Properties& properties : {layout, overlaid(layout, protection)}) {
      Table& one = tables.emplace_back(
          catalog_.create_table(std::format("db.t{}_{}", seed, tables.size()),
                                Schema::parse(columns), {.properties = properties}));
      Rows stream;
      ASSERT_TRUE(
          arrow::ExportRecordBatchReader(*arrow::RecordBatchReader::Make({batch}), stream.get())
              .ok());
      one.append(std::move(stream));
    }
    for (const char* filter :
         {"", "l > 0", "l = 0 OR l = 1", "s = ''", "s IS NULL AND b", "st.a < 0"}) {
      EXPECT_EQ(lines_of(tables[1], {.filter = filter}), lines_of(tables[0], {.filter = filter}))
          << seed << ' ' << filter;
    }
  });
}

TEST_F(EncryptedTable, WithoutTheKeyOnlyTheOtherColumnsRead) {
  create("id long, s string", {.properties = one_column()});
  append(R"([[1, "one"], [2, null]])");
  calls_ = 0;
  EXPECT_THAT(lines_of(anew(), {.filter = "id > 1", .columns = {"id"}}), ElementsAre("2"));
  EXPECT_EQ(calls_, 0);

  Table locked = anew(false);
  EXPECT_THAT(lines_of(locked, {.columns = {"id"}}), ElementsAre("1", "2"));
  EXPECT_FAILS(lines_of(locked), NoKey, "the column s is encrypted: no key service");
  for (const char* filter : {"s IS NULL", "s IS NOT NULL", "s = 'zzz'"}) {
    EXPECT_FAILS(locked.scan({.filter = filter}).count(), NoKey, "the column s is encrypted");
  }
  EXPECT_FAILS(locked.append(rows(R"([[3, "x"]])")), NoKey, "db.t has encrypted columns");
}

}  // namespace
}  // namespace serac::test
