// ORC and Avro files without field ids, in forms that Hive and other tools write.

#include <arrow/util/compression.h>
#include <gtest/gtest.h>

#include <cmath>
#include <orc/OrcFile.hh>

#include "avro/container.h"
#include "datafile/arrow_status.h"
#include "datafile/avro/survey.h"
#include "datafile/orc/survey.h"
#include "datafile/reading.h"
#include "spec/schema.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac::test {
namespace {

using testing::ElementsAre;

class HiveFiles : public testing::Test {
 protected:
  /// Of one row, unless `fill` says otherwise.
  void write_orc(const std::string& type, const std::string& zone,
                 const std::function<void(orc::StructVectorBatch&)>& fill) {
    file = {.format = FileFormat::Orc, .path = folder / std::to_string(++files)};
    const auto schema = orc::Type::buildTypeFromString(type);
    const auto out = orc::writeLocalFile(file.path);
    const auto writer =
        orc::createWriter(*schema, out.get(), orc::WriterOptions().setTimezoneName(zone));
    if (fill) {
      const auto batch = writer->createRowBatch(8);
      batch->numElements = 1;
      fill(dynamic_cast<orc::StructVectorBatch&>(*batch));
      writer->add(*batch);
    }
    writer->close();
  }

  /// One block of one record, which is already compressed.
  void write_avro(const std::string& fields, const std::string& block,
                  const std::string& codec = "null") {
    file = {.format = FileFormat::Avro, .path = folder / std::to_string(++files)};
    const Properties header{
        {"avro.codec", codec},
        {"avro.schema", R"({"type": "record", "name": "h.row", "fields": [)" + fields + "]}"}};
    std::string bytes(avro::kMagic);
    avro::Encoder out(bytes);
    out.write_items(header, [&](const auto& entry) {
      out.write_bytes(entry.first);
      out.write_bytes(entry.second);
    });
    out.write_fixed("0123456789abcdef");
    out.write_long(1);
    out.write_bytes(block);
    out.write_fixed("0123456789abcdef");
    local_file_io()->write_file(file.path, bytes);
  }

  FileSurvey survey() const {
    const auto input = local_file_io()->open(file.path);
    return file.format == FileFormat::Orc ? survey_orc(*input) : survey_avro(*input);
  }

  std::vector<std::string> read(const std::vector<Field>& fields, int64_t rows = 1) {
    const NameMapping mapping = extend_mapping({}, {}, Schema{fields});
    file.record_count = rows;
    return read_lines(file, fields, {.name_mapping = &mapping});
  }

  TempFolder folder;
  int files = 0;
  DataFile file;
};

template <typename Batch>
Batch& column(orc::StructVectorBatch& batch, size_t index) {
  return dynamic_cast<Batch&>(*batch.fields[index]);
}

TEST_F(HiveFiles, OrcHasSmallIntegersPaddedTextAndPositionalNames) {
  std::string text = "ab";
  write_orc("struct<_col0:tinyint,_col1:smallint,_col2:char(5),_col3:varchar(5)>", "GMT",
            [&](orc::StructVectorBatch& batch) {
              column<orc::LongVectorBatch>(batch, 0).data[0] = -128;
              column<orc::LongVectorBatch>(batch, 1).data[0] = -300;
              for (const size_t index : {2, 3}) {
                column<orc::StringVectorBatch>(batch, index).data[0] = text.data();
                column<orc::StringVectorBatch>(batch, index).length[0] = 2;
              }
            });
  const FileSurvey found = survey();
  EXPECT_EQ(found.fields, numbered_fields("_col0 int, _col1 int, _col2 string, _col3 string"));
  EXPECT_FALSE(found.has_field_ids);
  EXPECT_THAT(found.split_offsets, ElementsAre(3));
  EXPECT_EQ(found.metrics[2], (ColumnMetrics{.field_id = 3, .values = 1, .nulls = 0}));
  EXPECT_EQ(found.metrics[3].upper, "ab");
  EXPECT_THAT(read(found.fields), ElementsAre(R"(-128 -300 "ab" "ab")"));

  const NameMapping mapping{{{"name", "_col3"}, 1}, {{"n", "_col0"}, 2}};
  EXPECT_THAT(read_lines(file, numbered_fields("name string, n long"), {.name_mapping = &mapping}),
              ElementsAre(R"("ab" -128)"));
}

TEST_F(HiveFiles, OrcTimestampsAreTheWritersWallClock) {
  for (const std::string zone : {"UTC", "America/Los_Angeles"}) {
    write_orc("struct<t:timestamp>", zone, [](orc::StructVectorBatch& batch) {
      column<orc::TimestampVectorBatch>(batch, 0).data[0] = 1'720'008'000;  // Noon, UTC, in July.
      column<orc::TimestampVectorBatch>(batch, 0).nanoseconds[0] = 123'456'789;
    });
    const std::string time = zone == "UTC" ? "2024-07-03T12:00:00" : "2024-07-03T05:00:00";
    EXPECT_THAT(read(survey().fields), ElementsAre(time + ".123456"));
    EXPECT_THAT(read(numbered_fields("t timestamp_ns")), ElementsAre(time + ".123456789"));
    EXPECT_EQ(survey().metrics[0].lower.has_value(), zone == "UTC");
  }
}

TEST_F(HiveFiles, OrcBoundsBesideANanAreLeftOut) {
  write_orc("struct<d:double>", "GMT", [](orc::StructVectorBatch& batch) {
    batch.numElements = 2;
    column<orc::DoubleVectorBatch>(batch, 0).data[0] = 3;
    column<orc::DoubleVectorBatch>(batch, 0).data[1] = std::nan("");
  });
  EXPECT_THAT(survey().metrics, ElementsAre(ColumnMetrics{.field_id = 1, .values = 2, .nulls = 0}));
}

TEST_F(HiveFiles, OrcMayBeEmptyButNotAUnionOrTransactional) {
  write_orc("struct<>", "GMT", nullptr);
  EXPECT_EQ(survey().rows, 0);
  EXPECT_THAT(read(numbered_fields("a int"), 0), ElementsAre());
  write_orc("struct<s:struct<u:uniontype<int,string>>>", "GMT", nullptr);
  EXPECT_FAILS(survey(), Unsupported, "column 's.u' is of the ORC type uniontype<int,string>");
  write_orc(
      "struct<operation:int,originalTransaction:bigint,bucket:int,rowId:bigint,"
      "currentTransaction:bigint,row:struct<a:int>>",
      "GMT", nullptr);
  EXPECT_FAILS(survey(), Unsupported, "transactional");
}

TEST_F(HiveFiles, AvroHasManyFormsOfIcebergsTypes) {
  struct Case {
    std::string avro;
    std::string bytes;
    std::string type;
    std::string line;
  };
  using namespace std::string_literals;
  const std::vector<Case> cases{
      {R"(["int", "null"])", "\0\x03"s, "int", "-2"},
      {R"(["int", "null"])", "\x02", "int", "null"},
      {R"("null")", "", "unknown", "null"},
      {R"({"type": "enum", "name": "e", "symbols": ["A", "B"]})", "\x02", "string", R"("B")"},
      {R"({"type": "string", "logicalType": "varchar"})", "\x02z", "string", R"("z")"},
      {R"({"type": "map", "values": "long"})", "\x01\x06\x02k\x04\0"s, "map<string, long>",
       R"([{"k" 2}])"},
      {R"({"type": "bytes", "logicalType": "decimal", "precision": "20", "scale": "2"})",
       "\x02\x80", "decimal(20,2)", "-1.28"},
      {R"({"type": "fixed", "name": "f", "size": 2, "logicalType": "decimal", "precision": 4})",
       "\x01\0"s, "decimal(4,0)", "256"},
      {R"({"type": "int", "logicalType": "date"})", "\x01", "date", "1969-12-31"},
      {R"({"type": "int", "logicalType": "time-millis"})", "\x02", "time", "00:00:00.001000"},
      {R"({"type": "long", "logicalType": "timestamp-millis"})", "\x01", "timestamptz",
       "1969-12-31T23:59:59.999000+00:00"},
      {R"({"type": "long", "logicalType": "local-timestamp-micros"})", "\x02", "timestamp",
       "1970-01-01T00:00:00.000001"},
      {R"({"type": "record", "name": "p", "fields": [
            {"name": "a", "type": {"type": "fixed", "name": "x", "size": 1}},
            {"name": "b", "type": {"type": "fixed", "name": "x", "namespace": "o", "size": 2}},
            {"name": "c", "type": "x"}]})",
       "\x01\x02\x03\x04", "struct<a: fixed(1), b: fixed(2), c: fixed(1)>", "{01 0203 04}"},
  };
  for (const Case& form : cases) {
    SCOPED_TRACE(form.avro);
    write_avro(R"({"name": "c", "type": )" + form.avro + "}", form.bytes);
    const FileSurvey found = survey();
    EXPECT_EQ(found.fields, numbered_fields("c " + form.type));
    EXPECT_EQ(found.rows, 1);
    EXPECT_THAT(read(found.fields), ElementsAre(form.line));
  }
}

TEST_F(HiveFiles, AvroUnionsOfSeveralTypesCanOnlyBePassedOver) {
  write_avro(R"({"name": "u", "type": ["int", "string"]}, {"name": "n", "type": "int"})",
             "\x02\x02z\x08");
  EXPECT_FAILS(survey(), Unsupported, "column 'u' is a union");
  EXPECT_THAT(read(numbered_fields("n int")), ElementsAre("4"));
  EXPECT_FAILS(read(numbered_fields("u string")), Corrupt, "column 'u'");
}

TEST_F(HiveFiles, AvroValuesAreChecked) {
  for (const auto& [type, bytes] : std::vector<std::pair<std::string, std::string>>{
           {R"({"type": "enum", "name": "e", "symbols": ["A"]})", "\x02"},
           {R"("string")", "\x02\xff"},
           {R"("string")", "\x02zz"},
           {R"(["null", "string"])", "\x04"}}) {
    write_avro(R"({"name": "c", "type": )" + type + "}", bytes);
    EXPECT_FAILS(read(numbered_fields("c string")), Corrupt, file.path) << type;
  }
}

TEST_F(HiveFiles, AvroMayBeInBzip2ButNotXz) {
  const std::string text(50'000, 'z');
  std::string record;
  avro::Encoder(record).write_bytes(text);
  const auto compressor =
      unwrap(unwrap(arrow::util::Codec::Create(arrow::Compression::BZ2))->MakeCompressor());
  std::vector<uint8_t> room(1000);
  int64_t size = unwrap(compressor->Compress(std::ssize(record),
                                             reinterpret_cast<const uint8_t*>(record.data()), 1000,
                                             room.data()))
                     .bytes_written;
  size += unwrap(compressor->End(1000 - size, room.data() + size)).bytes_written;
  const std::string block(room.begin(), room.begin() + size);
  const std::string field = R"({"name": "c", "type": "string"})";

  write_avro(field, block, "bzip2");
  EXPECT_THAT(read(survey().fields), ElementsAre('"' + text + '"'));
  write_avro(field, block.substr(0, size - 5), "bzip2");
  EXPECT_FAILS(read(survey().fields), Corrupt, "truncated or damaged");
  write_avro(field, block, "xz");
  EXPECT_FAILS(survey(), Unsupported, "the Avro codec 'xz' is not supported");
}

}  // namespace
}  // namespace serac::test
