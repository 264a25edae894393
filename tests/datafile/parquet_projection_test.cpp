#include <arrow/io/file.h>
#include <arrow/util/key_value_metadata.h>
#include <gmock/gmock.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "datafile/arrow_status.h"
#include "datafile/reading.h"
#include "spec/schema.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac::test {
namespace {

using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::PrimitiveNode;
using testing::ElementsAre;

Field field(int32_t id, std::string name, const std::string& type) {
  return {.name = std::move(name), .type = Type::parse(type), .id = id};
}

Field with_default(Field field, std::string json) {
  field.initial_default = std::move(json);
  return field;
}

Field group(int32_t id, TypeId kind, std::vector<Field> children) {
  return {.name = "f" + std::to_string(id),
          .type = Type{.id = kind, .fields = std::move(children)},
          .id = id};
}

class ParquetProjection : public testing::Test {
 protected:
  DataFile write(const std::vector<Field>& fields, const std::string& rows,
                 const ParquetLayout& layout = {}) {
    return write_with_arrow(folder / "rows.parquet", *batch_of_json(fields, rows), layout);
  }

  DataFile write_without_ids(const arrow::FieldVector& fields, const std::string& rows,
                             const ParquetLayout& layout = {}) {
    return write_with_arrow(folder / "rows.parquet", *batch_of_json(arrow::schema(fields), rows),
                            layout);
  }

  /// Stores one column, with and without a dictionary, and reads it as another type.
  std::vector<std::string> convert(const std::shared_ptr<arrow::DataType>& stored,
                                   const std::string& rows, const std::string& type,
                                   ParquetLayout layout = {}) {
    const auto read = [&] {
      return read_lines(write_without_ids({arrow::field("c", stored)}, rows, layout),
                        {field(1, "c", type)});
    };
    const std::vector<std::string> lines = read();
    layout.dictionary_bytes = 0;
    EXPECT_EQ(read(), lines);
    return lines;
  }

  /// For layouts that Arrow's own conversion never makes. The node has one column.
  template <typename Writer>
  DataFile write_levels(const NodePtr& node, const std::vector<int16_t>& definitions,
                        const std::vector<int16_t>& repetitions,
                        const std::vector<typename Writer::T>& values) {
    const std::string path = folder / "levels.parquet";
    const auto root =
        std::static_pointer_cast<GroupNode>(GroupNode::Make("root", Repetition::REQUIRED, {node}));
    // These make a page of every two entries, wherever rows begin.
    parquet::WriterProperties::Builder properties;
    properties.disable_dictionary()->disable_write_page_index()->data_pagesize(1)->write_batch_size(
        2);
    const auto out = unwrap(arrow::io::FileOutputStream::Open(path));
    const auto writer = parquet::ParquetFileWriter::Open(out, root, properties.build());
    static_cast<Writer*>(writer->AppendRowGroup()->NextColumn())
        ->WriteBatch(std::ssize(definitions), definitions.data(), repetitions.data(),
                     values.data());
    writer->Close();
    check(out->Close());
    return {.path = path, .record_count = std::ranges::count(repetitions, 0)};
  }

  TempFolder folder;
};

TEST_F(ParquetProjection, FindsFieldsByIdAtAnyDepth) {
  const Field item = group(5, TypeId::Struct, {field(6, "p", "int"), field(7, "q", "string")});
  const DataFile file =
      write({field(1, "a", "int"), field(2, "b", "string"), group(4, TypeId::List, {item})},
            R"([[1, "x", [[1, "p"], null, [2, null]]], [2, null, null]])");
  const Field changed = group(
      5, TypeId::Struct, {field(7, "p", "string"), field(9, "new", "int"), field(6, "q", "long")});
  EXPECT_THAT(read_lines(file, {group(4, TypeId::List, {changed}), field(2, "a", "string"),
                                field(8, "b", "string")}),
              ElementsAre(R"([{"p" null 1} null {null null 2}] "x" null)", "null null null"));
}

TEST_F(ParquetProjection, ADroppedAndAddedColumnIsNull) {
  EXPECT_THAT(read_lines(write({field(1, "a", "int")}, "[[1]]"), {field(2, "a", "int")}),
              ElementsAre("null"));
}

TEST_F(ParquetProjection, AStructKeepsItsNullsWhenOnlyNewFieldsAreRead) {
  const Field old_list = group(2, TypeId::List, {field(3, "element", "int")});
  const DataFile file =
      write({group(1, TypeId::Struct, {old_list})}, "[[[[1, 2]]], [null], [[null]], [[[]]]]");
  EXPECT_THAT(read_lines(file, {group(1, TypeId::Struct,
                                      {with_default(field(4, "c", "string"), R"("US")")})}),
              ElementsAre(R"({"US"})", "null", R"({"US"})", R"({"US"})"));
}

TEST_F(ParquetProjection, MissingFieldsTakeConstantsAndThenDefaults) {
  const DataFile file = write({field(1, "a", "int")}, "[[1]]");
  const Field point =
      group(4, TypeId::Struct, {with_default(field(5, "x", "int"), "0"), field(6, "y", "int")});
  const Field place = group(7, TypeId::Struct, {field(8, "zone", "string"), field(9, "n", "int")});
  EXPECT_THAT(
      read_lines(file,
                 {field(1, "a", "int"), with_default(field(2, "b", "decimal(9,2)"), R"("1.50")"),
                  with_default(field(3, "c", "int"), "7"), with_default(point, "{}"), point, place},
                 {.constants = {{1, int64_t{5}}, {3, int64_t{8}}, {8, "eu"}}}),
      ElementsAre(R"(1 1.50 8 {0 null} null {"eu" null})"));
}

TEST_F(ParquetProjection, AMissingRequiredFieldIsAnError) {
  Field required = field(2, "b", "int");
  required.required = true;
  EXPECT_FAILS(read_lines(write({field(1, "a", "int")}, "[[1]]"), {required}), Corrupt,
               "required field 'b'");
}

TEST_F(ParquetProjection, UnknownReadsAsNullBothWays) {
  EXPECT_THAT(convert(arrow::int32(), "[[1]]", "unknown"), ElementsAre("null"));
  EXPECT_THAT(convert(arrow::null(), "[[null]]", "string"), ElementsAre("null"));
  EXPECT_THAT(convert(arrow::null(), "[[null]]", "list<int>"), ElementsAre("null"));
}

TEST_F(ParquetProjection, AppliesANameMappingToNestedFields) {
  const auto item =
      arrow::struct_({arrow::field("old", arrow::int32()), arrow::field("lost", arrow::int32())});
  const DataFile file =
      write_without_ids({arrow::field("m", arrow::map(arrow::utf8(), arrow::list(item))),
                         arrow::field("unmapped", arrow::int32())},
                        R"([[[["k", [[1, 2]]]], 3]])");
  const MappedField element{{"element"}, 5, {{{"new", "old"}, 6}}};
  const NameMapping mapping{{{"m"}, 1, {{{"key"}, 3}, {{"value"}, 4, {element}}}}};
  Field key = field(3, "key", "string");
  key.required = true;
  const Field value =
      group(4, TypeId::List,
            {group(5, TypeId::Struct, {field(7, "lost", "int"), field(6, "new", "int")})});
  EXPECT_THAT(read_lines(file, {group(1, TypeId::Map, {key, value}), field(2, "unmapped", "int")},
                         {.name_mapping = &mapping}),
              ElementsAre(R"([{"k" [{null 1}]}] null)"));
}

TEST_F(ParquetProjection, WithNeitherIdsNorMappingColumnsCountFromOne) {
  const DataFile file =
      write_without_ids({arrow::field("a", arrow::int32()),
                         arrow::field("b", arrow::struct_({arrow::field("c", arrow::utf8())}))},
                        R"([[1, ["x"]]])");
  EXPECT_THAT(read_lines(file, {group(2, TypeId::Struct, {field(4, "z", "string")}),
                                field(1, "b", "int"), field(3, "a", "int")}),
              ElementsAre(R"({"x"} 1 null)"));
}

TEST_F(ParquetProjection, ReadsOldListLayoutsWhoseRowsSpanPages) {
  const auto ints = [](const std::string& name, Repetition::type repetition) {
    return PrimitiveNode::Make(name, repetition, parquet::Type::INT32);
  };
  const auto list_of = [](const NodePtr& repeated) {
    return GroupNode::Make("c", Repetition::OPTIONAL, {repeated}, parquet::ConvertedType::LIST);
  };
  const NameMapping mapping{{{"c"}, 1, {{{"element"}, 2, {{{"n"}, 3}}}}}};
  const auto read = [&](const NodePtr& node, const std::vector<int16_t>& definitions,
                        const std::string& type) {
    return read_lines(
        write_levels<parquet::Int32Writer>(node, definitions, {0, 1, 1, 0, 0}, {1, 2, 3}),
        numbered_fields("c " + type), {.name_mapping = &mapping});
  };
  EXPECT_THAT(read(list_of(ints("array", Repetition::REPEATED)), {2, 2, 2, 1, 0}, "list<int>"),
              ElementsAre("[1 2 3]", "[]", "null"));
  for (const char* name : {"array", "c_tuple"}) {
    const auto element =
        GroupNode::Make(name, Repetition::REPEATED, {ints("n", Repetition::REQUIRED)});
    EXPECT_THAT(read(list_of(element), {2, 2, 2, 1, 0}, "list<struct<n: int>>"),
                ElementsAre("[{1} {2} {3}]", "[]", "null"));
  }
  EXPECT_THAT(read(ints("c", Repetition::REPEATED), {1, 1, 1, 0, 0}, "list<int>"),
              ElementsAre("[1 2 3]", "[]", "[]"));
}

TEST_F(ParquetProjection, PromotesTypes) {
  EXPECT_THAT(convert(arrow::int32(), "[[-2147483648], [null]]", "long"),
              ElementsAre("-2147483648", "null"));
  EXPECT_THAT(convert(arrow::float32(), "[[1.5], [null]]", "double"), ElementsAre("1.5", "null"));
  EXPECT_THAT(convert(arrow::date32(), "[[-1]]", "timestamp"),
              ElementsAre(testing::StartsWith("1969-12-31T00:00:00")));
  EXPECT_THAT(convert(arrow::date32(), "[[1]]", "timestamp_ns"),
              ElementsAre(testing::StartsWith("1970-01-02T00:00:00")));
  EXPECT_FAILS(convert(arrow::date32(), "[[200000]]", "timestamp_ns"), Corrupt,
               "out of range for timestamp_ns");
}

TEST_F(ParquetProjection, WidensEveryFormOfDecimal) {
  for (int stored = 3; stored <= 38; ++stored) {
    const std::string most = std::string(stored - 2, '9') + ".99";
    for (const int wanted : {stored, std::max(stored, 18), 38}) {
      for (const bool as_integers : {false, true}) {
        EXPECT_THAT(
            convert(arrow::decimal128(stored, 2),
                    std::format(R"([["{0}"], ["-{0}"], ["-1.28"]])", most),
                    std::format("decimal({},2)", wanted), {.decimals_as_integers = as_integers}),
            ElementsAre(most, "-" + most, "-1.28"));
      }
    }
  }
  const auto node = PrimitiveNode::Make(
      "c", Repetition::OPTIONAL, parquet::LogicalType::Decimal(9, 2), parquet::Type::BYTE_ARRAY);
  const std::string padded = std::string(19, '\xff') + "\x7f";
  const DataFile file = write_levels<parquet::ByteArrayWriter>(
      node, {1, 0, 1, 1}, {0, 0, 0, 0},
      {std::string_view("\x80"), std::string_view("\x01\x01"), std::string_view(padded)});
  EXPECT_THAT(read_lines(file, {field(1, "c", "decimal(9,2)")}),
              ElementsAre("-1.28", "null", "2.57", "-1.29"));
}

TEST_F(ParquetProjection, ReadsTypesThatIcebergDoesNotWrite) {
  using arrow::TimeUnit;
  EXPECT_THAT(convert(arrow::int8(), "[[-128]]", "int"), ElementsAre("-128"));
  EXPECT_THAT(convert(arrow::uint16(), "[[65535]]", "int"), ElementsAre("65535"));
  EXPECT_THAT(convert(arrow::uint32(), "[[4294967295]]", "long"), ElementsAre("4294967295"));
  EXPECT_THAT(convert(arrow::uint64(), "[[18446744073709551615]]", "decimal(20,0)"),
              ElementsAre("18446744073709551615"));
  EXPECT_FAILS(convert(arrow::uint64(), "[[18446744073709551615]]", "long"), Corrupt,
               "out of range");
  EXPECT_THAT(convert(arrow::time32(TimeUnit::MILLI), "[[1001]]", "time"),
              ElementsAre(testing::StartsWith("00:00:01.001")));
  EXPECT_THAT(convert(arrow::timestamp(TimeUnit::MILLI), "[[-1]]", "timestamp"),
              ElementsAre("1969-12-31T23:59:59.999000"));
  const auto nanos = arrow::timestamp(TimeUnit::NANO);
  for (const bool int96 : {false, true}) {
    EXPECT_THAT(convert(nanos, "[[-1]]", "timestamp", {.int96 = int96}),
                ElementsAre("1969-12-31T23:59:59.999999"));
    EXPECT_THAT(convert(nanos, "[[-1]]", "timestamp_ns", {.int96 = int96}),
                ElementsAre("1969-12-31T23:59:59.999999999"));
  }
}

TEST_F(ParquetProjection, RefusesAColumnOfAnotherType) {
  EXPECT_FAILS(convert(arrow::utf8(), R"([["1"]])", "int"), Corrupt, "column 'c'");
  EXPECT_FAILS(convert(arrow::int32(), "[[1]]", "list<int>"), Corrupt, "column 'c'");
  EXPECT_FAILS(convert(arrow::decimal128(9, 2), R"([["1.00"]])", "decimal(9,3)"), Corrupt,
               "decimal");
}

}  // namespace
}  // namespace serac::test
