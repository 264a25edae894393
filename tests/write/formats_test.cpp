#include <format>
#include <fstream>
#include <orc/OrcFile.hh>

#include "datafile/arrow_values.h"
#include "datafile/avro/survey.h"
#include "datafile/orc/library.h"
#include "datafile/orc/survey.h"
#include "datafile/reading.h"
#include "expr/evaluator.h"
#include "support/seeded.h"
#include "write/test_table.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using Lines = std::vector<std::string>;

const std::string kAllColumns = std::string(kPrimitiveColumns) + ", nothing unknown, " +
                                kNestedColumns + ", keyed map<struct<k: int>, list<uuid>>";

/// Without the times that ORC cannot hold.
BatchPtr storable_batch(const std::vector<Field>& fields, int64_t rows, uint64_t seed) {
  std::mt19937 chance(seed);
  const BatchPtr batch = random_batch(fields, rows, chance);
  for (const auto& column : batch->column_data()) {
    if (column->type->id() != arrow::Type::TIMESTAMP) continue;
    for (int64_t& ticks : std::span(column->GetMutableValues<int64_t>(1), rows)) {
      if (ticks < 0 && ticks > -1'000'000'000) ticks -= 1'000'000'000;
    }
  }
  return batch;
}

Lines lines_in(const std::vector<DataFile>& files, const std::vector<Field>& fields) {
  Lines lines;
  for (const DataFile& file : files) {
    for (std::string& line : read_lines(file, fields)) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<ColumnMetrics> without_sizes(std::vector<ColumnMetrics> metrics) {
  std::erase_if(metrics, [](const ColumnMetrics& column) { return !column.values; });
  for (ColumnMetrics& column : metrics) column.size.reset();
  return metrics;
}

std::string bytes_in(const DataFile& file) { return local_file_io()->open(file.path)->read_all(); }

void replace_bytes(const DataFile& file, const std::string& bytes) {
  std::ofstream(local_path(file.path), std::ios::binary | std::ios::trunc) << bytes;
}

class Formats : public testing::TestWithParam<std::string> {
 protected:
  bool is_orc() const { return GetParam() == "orc"; }
  Lines codecs() const {
    return is_orc() ? Lines{"zlib", "ZSTD", "snappy", "lz4", "none"}
                    : Lines{"gzip", "ZSTD", "snappy", "uncompressed"};
  }
  Layout layout(Properties properties = {}, const std::string& codec = "") const {
    properties["write.format.default"] = GetParam();
    if (!codec.empty()) properties["write." + GetParam() + ".compression-codec"] = codec;
    return {.properties = properties};
  }
};
INSTANTIATE_TEST_SUITE_P(Both, Formats, testing::Values("orc", "avro"),
                         [](const auto& info) { return info.param; });

TEST_P(Formats, KeepEveryTypeWithTheMetricsThatParquetHas) {
  for_each_seed(10, [&](uint64_t seed) {
    const WriteTarget table(kAllColumns, layout({{"write.orc.stripe-size-bytes", "60000"},
                                                 {"write.orc.bloom.filter.columns", "*"}},
                                                codecs()[seed % codecs().size()]));
    const BatchPtr batch = storable_batch(table.fields(), seed % 3 == 0 ? 12 : 500, seed);
    const DataFile file = table.write({batch->Slice(0, 7), batch->Slice(7)}).at(0);
    EXPECT_TRUE(file.path.ends_with("." + GetParam()));
    EXPECT_EQ(file.format, parse_file_format(GetParam()));
    EXPECT_EQ(file.file_size, std::ssize(bytes_in(file)));
    EXPECT_EQ(read_lines(file, table.fields()), lines_of(*batch, table.fields()));
    EXPECT_EQ(without_sizes(file.metrics),
              without_sizes(WriteTarget(kAllColumns).write({batch}).at(0).metrics));
  });
}

TEST_P(Formats, KeepExtremeValues) {
  std::string columns = "id int not null";
  for (const std::string& type : primitive_types()) {
    columns += std::format(", c{} {} not null", columns.size(), type);
  }
  const WriteTarget table(columns, layout());
  std::vector<Row> rows = random_rows(table.fields(), 300, 5);
  for (Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (!table.fields()[i].type.to_string().starts_with("timestamp")) continue;
      auto& ticks = std::get<int64_t>(row[i]);
      if (ticks < 0 && ticks > -100) ticks = -ticks;
    }
  }
  const BatchPtr batch = table.batch(rows);
  EXPECT_EQ(lines_in(table.write({batch}), table.fields()), lines_of(*batch, table.fields()));
}

TEST_P(Formats, GiveSelectedRowsAcrossWindowsAndBlocks) {
  const WriteTarget table(std::string("s string, ") + kNestedColumns, layout());
  const std::vector<Field>& fields = table.fields();
  const BatchPtr batch = storable_batch(fields, 12'000, 4);
  const Lines all = lines_of(*batch, fields);
  FileRequest request{.schema = fields};
  for (const Field& field : fields) request.columns.push_back({&field});
  const auto reader = open_data_file(table.state.context, table.write({batch}).at(0), request);
  size_t seen = 0;
  while (const auto cursor = reader->next_part(always(true))) {
    while (const auto window = cursor->next()) {
      ASSERT_EQ(window->position, seen);
      std::vector<uint32_t> offsets;
      Lines expected;
      for (uint32_t row = 0; row < window->rows; row += 1 + row % 37) {
        offsets.push_back(row);
        expected.push_back(all[seen + row]);
      }
      std::vector<std::pair<std::string, ArrayPtr>> columns;
      for (size_t i = 0; i < fields.size(); ++i) {
        columns.emplace_back("",
                             arrow::MakeArray(cursor->read(i, {offsets.size(), offsets.data()})));
      }
      ASSERT_EQ(lines_of(*batch_of(columns), fields), expected);
      seen += window->rows;
    }
  }
  EXPECT_EQ(seen, all.size());
}

TEST_P(Formats, AreReadByFieldIdAfterEvolution) {
  const WriteTarget table(
      "i int, f float, d decimal(9,2), day date, gone string, s struct<m: map<int, int>>",
      layout());
  const DataFile file = table
                            .write({table.batch(R"([[1, 0.5, "-1.28", 1, "x", [[[1, 2]]]],
                                                     [null, null, null, null, null, null]])")})
                            .at(0);
  std::vector<Field> fields = numbered_fields(
      "renamed long, f double, d decimal(30,2), day timestamp, gone string, s struct<n: int>");
  fields[4].id = 100;
  fields[5].type.fields[0].id = 101;
  fields[5].type.fields[0].initial_default = "7";
  std::swap(fields[0], fields[1]);
  EXPECT_THAT(
      read_lines(file, fields, {.constants = {{100, "p"}}}),
      ElementsAre(R"(0.5 1 -1.28 1970-01-02T00:00:00 "p" {7})", R"(null null null null "p" null)"));
  fields[0].type = Type{TypeId::String};
  EXPECT_FAILS(read_lines(file, fields), Corrupt, "column 'f' is not stored in a form");
  fields[0].id = 102;
  fields[0].required = true;
  EXPECT_FAILS(read_lines(file, fields), Corrupt, "lacks the required field 'f'");
}

TEST_P(Formats, RollAtTheTargetSizeAndKeepTheOrder) {
  const WriteTarget table("n long", layout({{"write.target-file-size-bytes", "50000"},
                                            {"write.orc.stripe-size-bytes", "10000"}}));
  std::mt19937_64 random(1);
  std::vector<Row> rows(40'000);
  for (Row& row : rows) row = {static_cast<int64_t>(random() >> 16)};
  const BatchPtr batch = table.batch(rows);
  const std::vector<DataFile> files = table.write({batch});
  EXPECT_EQ(lines_in(files, table.fields()), lines_of(*batch, table.fields()));
  ASSERT_GT(files.size(), 3);
  for (const DataFile& file : std::span(files).first(files.size() - 1)) {
    EXPECT_NEAR(file.file_size, 50'000, is_orc() ? 5000 : 25'000);
    if (!is_orc()) continue;
    EXPECT_GT(file.split_offsets.size(), 3);
    EXPECT_EQ(file.split_offsets, survey_orc(*local_file_io()->open(file.path)).split_offsets);
  }
}

TEST_P(Formats, AreWrittenForMorePartitionsThanMayBeOpen) {
  Layout spread = layout({{"write.target-file-size-bytes", "100"}});
  spread.partition_by = "p";
  const WriteTarget table("p int, n long", spread);
  std::vector<Row> rows;
  for (int64_t n = 0; n < 2600; ++n) rows.push_back({n / 20, n});
  const BatchPtr batch = table.batch(rows);
  EXPECT_EQ(lines_in(table.write({batch}), table.fields()), lines_of(*batch, table.fields()));
}

TEST_P(Formats, FollowTheLayoutAndTheSettingsForDeleteFiles) {
  const WriteTarget table("k int", {.properties = {{"write.delete.format.default", GetParam()},
                                                   {"write.avro.compression-codec", "zstd"},
                                                   {"write.avro.compression-level", "19"},
                                                   {"write.delete.avro.compression-codec", "gzip"},
                                                   {"write.delete.orc.compression-codec", "lz4"}}});
  const auto write = [&](FileContent content, const Properties& properties) {
    TableWriter writer(
        table.state, {.content = content, .fields = table.fields(), .properties = properties}, {});
    writer.write(table.batch("[[1]]"));
    return writer.finish().at(0);
  };
  const auto has_codec = [&](const DataFile& file) {
    if (!is_orc()) return bytes_in(file).contains("deflate");
    const auto input = local_file_io()->open(file.path);
    return open_orc_reader(*input)->getCompression() == orc::CompressionKind_LZ4;
  };
  EXPECT_EQ(write(FileContent::Data, {}).format, FileFormat::Parquet);
  const DataFile keys = write(FileContent::EqualityDeletes, {});
  EXPECT_THAT(keys.equality_ids, ElementsAre(1));
  EXPECT_TRUE(has_codec(keys));
  EXPECT_TRUE(
      has_codec(write(FileContent::Data, layout({}, is_orc() ? "lz4" : "gzip").properties)));
}

TEST_P(Formats, RefuseAnUnknownThatStandsAlone) {
  EXPECT_FAILS(WriteTarget("l list<unknown>", layout()).write({}), Unsupported, "'l.element'");
}

TEST_P(Formats, AreSurveyedWithTheirOwnIds) {
  const WriteTarget table(
      "a long, u uuid, s struct<t: timestamp, z: timestamptz_ns, x: fixed(2)>, "
      "m map<time, list<decimal(20,3)>>",
      layout());
  const auto input =
      local_file_io()->open(table.write({table.batch("[[5, null, null, null]]")}).at(0).path);
  const FileSurvey survey = is_orc() ? survey_orc(*input) : survey_avro(*input);
  EXPECT_EQ(survey.fields, table.fields());
  EXPECT_TRUE(survey.has_field_ids);
  EXPECT_EQ(survey.rows, 1);
}

TEST_P(Formats, AreCorruptIfCutShortOrMiscounted) {
  const WriteTarget table(kAllColumns, layout());
  DataFile file = table.write({storable_batch(table.fields(), 20, 1)}).at(0);
  const std::string bytes = bytes_in(file);
  for (size_t cut = 1; cut <= bytes.size(); cut += cut < 40 ? 1 : 53) {
    replace_bytes(file, bytes.substr(0, bytes.size() - cut));
    EXPECT_FAILS(read_lines(file, table.fields()), Corrupt, file.path) << cut;
  }
  replace_bytes(file, bytes);
  ++file.record_count;
  EXPECT_FAILS(read_lines(file, table.fields()), Corrupt, "has 20 rows, but its manifest says 21");
}

// Neither format has checksums, so a changed value can pass for another.
TEST_P(Formats, GiveAnErrorOrWellFormedRowsWhateverByteChanges) {
  int refused = 0;
  for_each_seed(4, [&](uint64_t seed) {
    const WriteTarget table(kAllColumns,
                            layout({}, seed % 4 == 0 ? codecs()[seed / 4 % 4] : codecs().back()));
    const DataFile file = table.write({storable_batch(table.fields(), 20, seed)}).at(0);
    const std::string bytes = bytes_in(file);
    FileRequest request{.schema = table.fields(),
                        .filter = predicate(Op::NotIn, 2, Type{TypeId::Int}, {int64_t{123'456}})};
    for (const Field& field : table.fields()) request.columns.push_back({&field});
    Dice dice(seed);
    for (int trial = 0; trial < 150; ++trial) {
      std::string damaged = bytes;
      damaged[dice.between(0, std::ssize(bytes) - 1)] ^= static_cast<char>(dice.between(1, 255));
      replace_bytes(file, damaged);
      try {
        for_each_window(table.state.context, file, request,
                        [](std::span<const ArrayDataPtr> columns) {
                          for (const ArrayDataPtr& column : columns) {
                            EXPECT_TRUE(arrow::MakeArray(column)->Validate().ok());
                          }
                        });
      } catch (const Error& error) {
        EXPECT_THAT(error.kind(), testing::AnyOf(ErrorKind::Corrupt, ErrorKind::Unsupported))
            << error.what();
        ++refused;
      }
    }
  });
  EXPECT_GT(refused, 50);
}

const Layout kSmallStripes{
    .properties = {{"write.format.default", "orc"}, {"write.orc.stripe-size-bytes", "3000"}}};

TEST(Orc, SkipsOnlyStripesWithoutAMatch) {
  int64_t skipped = 0;
  for_each_seed(4, [&](uint64_t seed) {
    const WriteTarget table(kPrimitiveColumns, kSmallStripes);
    const BatchPtr batch = storable_batch(table.fields(), 200, seed);
    const DataFile file = table.write({batch}).at(0);
    const FileSurvey survey = survey_orc(*local_file_io()->open(file.path));
    Dice dice(seed);
    for (int trial = 0; trial < 108; ++trial) {
      const int column = trial % batch->num_columns();
      const Field& field = table.fields()[column];
      const auto value = [&](int64_t row) {
        return value_at(field.type, *batch->column(column), row);
      };
      const Value some = value(dice.between(0, 199));
      const Expr test = is_null(some)
                            ? predicate(dice.pick({Op::IsNull, Op::NotNull}), field.id, field.type)
                            : predicate(dice.pick({Op::In, Op::NotIn, Op::Less, Op::GreaterEqual}),
                                        field.id, field.type, {some});
      const auto reader = open_data_file(
          table.state.context, file,
          {.schema = table.fields(), .filter = test, .report = [&](const ReadProgress& progress) {
             skipped += progress.row_groups.skipped;
           }});
      std::vector<Op> verdicts(200, Op::False);
      while (const auto cursor = reader->next_part(always(true))) {
        while (const auto window = cursor->next()) {
          std::fill_n(&verdicts[window->position], window->rows, window->filter->op);
        }
      }
      const Match whole =
          evaluate_predicate(test, ColumnRange::of(survey.metrics[column], field.type));
      for (int row = 0; row < 200; ++row) {
        const bool matches = passes(test, value(row));
        ASSERT_NE(verdicts[row], matches ? Op::False : Op::True) << field.name << " " << row;
        ASSERT_NE(whole, matches ? Match::None : Match::All) << field.name;
      }
    }
  });
  EXPECT_GT(skipped, 500);
}

TEST(Orc, HasTheStatisticsOfAllStripesInItsFooter) {
  Layout full = kSmallStripes;
  full.properties["write.metadata.metrics.default"] = "full";
  const WriteTarget table(
      "b boolean, i int, d decimal(38,10), day date, t time, ts timestamp, "
      "ns timestamptz_ns, s struct<text: string>",
      full);
  const DataFile file = table.write({storable_batch(table.fields(), 400, 2)}).at(0);
  ASSERT_GT(file.split_offsets.size(), 3);
  EXPECT_EQ(survey_orc(*local_file_io()->open(file.path)).metrics, without_sizes(file.metrics));
  for (const ColumnMetrics& column : file.metrics) EXPECT_GT(column.size, 0);
}

TEST(Orc, HasBloomFiltersForTheNamedColumns) {
  const WriteTarget table("a int, b int, s struct<x: int>",
                          {.properties = {{"write.format.default", "orc"},
                                          {"write.orc.bloom.filter.columns", "b, s, dropped"}}});
  const auto input = local_file_io()->open(table.write({table.batch("[[1, 2, [3]]]")}).at(0).path);
  EXPECT_THAT(open_orc_reader(*input)->getBloomFilters(0, {}),
              ElementsAre(testing::Key(2), testing::Key(4)));
}

TEST(Orc, RefusesADamagedScale) {
  for (const std::string codec : {"none", "zlib"}) {
    const WriteTarget table(
        "d decimal(38,10)",
        {.properties = {{"write.format.default", "orc"}, {"write.orc.compression-codec", codec}}});
    const DataFile file = table.write({table.batch(std::vector<Row>(5, {Int128{1}}))}).at(0);
    std::string bytes = bytes_in(file);
    // Five values, and then a run of five scales, which becomes one of -1.
    const size_t values = bytes.find("\x02\x02\x02\x02\x02");
    const size_t scales = bytes.find("\x02\x14", values + 5);
    ASSERT_LT(scales - values, 10);
    bytes[scales + 1] = 1;
    replace_bytes(file, bytes);
    EXPECT_FAILS(read_lines(file, table.fields()), Corrupt, "impossible scale");
  }
}

TEST(Orc, RefusesTheTimesThatItWouldChange) {
  const WriteTarget table("t timestamp", kSmallStripes);
  const BatchPtr edges = table.batch("[[-1000001], [-1000000], [-999001], [0]]");
  EXPECT_EQ(lines_in(table.write({edges}), table.fields()), lines_of(*edges, table.fields()));
  for (const std::string rows : {"[[-999000]]", "[[-1]]"}) {
    EXPECT_FAILS(table.write({table.batch(rows)}), Invalid, "'t' was given 1969-12-31T23:59:59.");
  }
  EXPECT_EQ(table.files_on_disk(), 1);
}

TEST(WriteProperties, OfOrcAndAvroAreRefusedByName) {
  const Properties bad{
      {"write.avro.compression-codec", "xz"},  {"write.avro.compression-level", "10"},
      {"write.orc.compression-codec", "gzip"}, {"write.orc.compression-strategy", "best"},
      {"write.orc.stripe-size-bytes", "0"},    {"write.orc.bloom.filter.fpp", "1"}};
  for (const auto& [key, value] : bad) {
    const auto validate = [&](const std::string& name) {
      validate_write_properties(*WriteTarget("c int", {.properties = {{name, value}}}).metadata);
    };
    EXPECT_FAILS(validate(key), Invalid, key);
    EXPECT_FAILS(validate("write.delete." + key.substr(6)), Invalid, "write.delete.*");
  }
}

}  // namespace
}  // namespace serac::test
