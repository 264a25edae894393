#include <arrow/array/array_nested.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <format>

#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/variant_arrays.h"
#include "serac/alteration.h"
#include "serac/maintenance.h"
#include "spatial/box.h"
#include "spatial/wkt.h"
#include "support/changing_table.h"
#include "types/samples.h"

namespace serac::test {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using testing::ElementsAre;

/// NULL for an empty one.
ArrayPtr binary_array(const std::vector<std::string>& values) {
  arrow::BinaryBuilder builder;
  for (const std::string& value : values)
    check(value.empty() ? builder.AppendNull() : builder.Append(value));
  return unwrap(builder.Finish());
}

ArrayPtr variant_array(const std::vector<OwnedVariant>& variants) {
  std::vector<std::string> metadata;
  std::vector<std::string> values;
  for (const OwnedVariant& variant : variants) {
    metadata.push_back(variant.metadata);
    values.push_back(variant.value);
  }
  const ArrayPtr first = binary_array(metadata);
  return unwrap(arrow::StructArray::Make({first, binary_array(values)},
                                         std::vector<std::string>{"metadata", "value"},
                                         first->null_bitmap()));
}

Rows column_of(const std::string& name, const ArrayPtr& values) {
  const auto batch =
      arrow::RecordBatch::Make(arrow::schema({{name, values->type()}}), values->length(), {values});
  return export_rows(unwrap(arrow::RecordBatchReader::Make({batch})));
}

/// Through the C interface, where the type may have become an extension.
std::vector<OwnedVariant> variants_in(Rows rows) {
  std::vector<OwnedVariant> variants;
  const auto reader = import_rows(std::move(rows));
  while (const auto batch = next_batch(*reader)) {
    const arrow::ArrayData& column = *batch->column_data(0);
    for (int64_t row = 0; row < column.length; ++row) {
      variants.emplace_back(is_valid_at(column, row) ? VariantValues(column)[row]
                                                     : EncodedVariant());
    }
  }
  return variants;
}

class EachFormat : public ChangingTable, public testing::WithParamInterface<const char*> {
 protected:
  void create_with(std::string_view columns, std::string partition_by = "") {
    create(columns, {.partition_by = std::move(partition_by),
                     .properties = {{"format-version", "3"},
                                    {"write.format.default", GetParam()},
                                    {"serac.allow-date-promotion", "true"}}});
  }
  size_t files_for(const std::string& filter) const {
    return table().scan({.filter = filter}).files().size();
  }
};
INSTANTIATE_TEST_SUITE_P(In, EachFormat, testing::Values("parquet", "orc", "avro"),
                         [](const auto& info) { return std::string(info.param); });

TEST_P(EachFormat, VariantsKeepTheirBytesThroughRewrites) {
  create_with("v variant, n int");
  Dice dice(1);
  std::vector<OwnedVariant> variants;
  while (variants.size() < 5000) {
    variants.push_back(dice.one_in(9) ? OwnedVariant({}) : random_variant(dice));
  }
  table().append(column_of("v", variant_array(variants)));
  const ColumnMetrics metrics = *live_files(table()).at(0).find_metrics(1);
  EXPECT_EQ(metrics, (ColumnMetrics{.field_id = 1,
                                    .values = 5000,
                                    .nulls = std::ranges::count(variants, OwnedVariant({}))}));
  Table changed = table();
  changed.update_where("n is null", {{"n", "1"}});
  rewrite_data_files(changed, {.options = {{"rewrite-all", "true"}}});
  EXPECT_TRUE(variants_in(table().scan().read()) == variants);
}

TEST_P(EachFormat, BadVariantsAndShapesAreNotWritten) {
  create_with("v variant, g geometry");
  OwnedVariant cut = variant_of_json("[1, 2]");
  cut.value.pop_back();
  EXPECT_FAILS(table().append(column_of("v", variant_array({cut}))), Invalid,
               "column 'v': a variant is malformed");
  EXPECT_FAILS(table().append(column_of("v", binary_array({"{}"}))), Invalid, "cannot take");
  EXPECT_FAILS(table().append(column_of("g", binary_array({"POINT (1 2)"}))), Invalid,
               "column 'g': a shape");
  EXPECT_FALSE(table().current_snapshot());
}

TEST_P(EachFormat, BoxesSkipFilesButNoRows) {
  create_with("geometry geometry, geography geography");
  Dice dice(2);
  size_t skipped = 0;
  for (const Field& column : table().schema().fields) {
    std::vector<std::string> all;
    for (int file = 0; file < 12; ++file) {
      std::vector<std::string> shapes{""};
      for (int row = 0; row < 2; ++row)
        all.push_back(shapes.emplace_back(*parse_shape(random_wkt(dice, file > 3))));
      table().append(column_of(column.name, binary_array(shapes)));
    }
    for (int trial = 0; trial < 60; ++trial) {
      const auto edge = [&](int64_t limit) {
        return static_cast<double>(dice.between(-limit, limit) * 10);
      };
      Box box{edge(18), edge(9), edge(18), edge(9)};
      if (box.ymin > box.ymax) std::swap(box.ymin, box.ymax);
      if (box.xmin > box.xmax && column.type.id == TypeId::Geometry) std::swap(box.xmin, box.xmax);
      const std::string filter = std::format("bbox_intersects({}, {}, {}, {}, {})", column.name,
                                             box.xmin, box.ymin, box.xmax, box.ymax);
      const int64_t meeting = std::ranges::count_if(
          all, [&](const std::string& wkb) { return shape_meets(column.type.id, wkb, box); });
      EXPECT_EQ(table().scan({.filter = filter}).count(), meeting) << filter;
      EXPECT_EQ(table().scan({.filter = "not " + filter}).count(), std::ssize(all) - meeting)
          << filter;
      skipped += 12 - files_for(filter);
    }
    EXPECT_EQ(table().scan({.filter = column.name + " is not null"}).count(), std::ssize(all));
  }
  EXPECT_GT(skipped, 400U);
  EXPECT_FAILS(files_for("bbox_intersects(geometry, 2, 0, 1, 1)"), Invalid, "no minimum above");
  EXPECT_FAILS(files_for("bbox_intersects(geography, 0, 0, 181, 1)"), Invalid, "from -180 to 180");
  EXPECT_FAILS(files_for("geometry = X'00'"), Invalid, "cannot test the type");
}

TEST_P(EachFormat, DatesBecomeTimestampsAndTheirBoundsStillPrune) {
  create_with("id int, a date, b date", "month(a)");
  append(R"([[1, -1, -1]])");
  append(R"([[2, 100, 100], [3, 101, 200000]])");
  table().alter(
      {WidenColumn{"a", Type::parse("timestamp")}, WidenColumn{"b", Type::parse("timestamp_ns")}});
  const auto ids = [&](const std::string& filter) {
    return sorted_lines_of(table(), {.filter = filter, .columns = {"id"}});
  };
  EXPECT_THAT(ids("a = '1970-04-11T00:00:00'"), ElementsAre("2"));
  EXPECT_THAT(ids("a > '1970-04-11T00:00:00.000001'"), ElementsAre("3"));
  EXPECT_THAT(ids("b <= '1969-12-31T00:00:00'"), ElementsAre("1"));
  EXPECT_EQ(files_for("a > '1970-04-12T00:00:00'"), 0U);
  EXPECT_EQ(files_for("b < '1969-12-31T00:00:00'"), 0U);
  EXPECT_FAILS(ids("b > '1970-06-01T00:00:00'"), Corrupt, "out of range for timestamp_ns");
}

TEST_P(EachFormat, UnknownBecomesAnyType) {
  create_with("id int, v unknown, g unknown, s struct<a: int, d: unknown>");
  append(R"([[1, null, null, [1, null]]])");
  table().alter({WidenColumn{"v", Type::parse("variant")},
                 WidenColumn{"g", Type::parse("geography")},
                 WidenColumn{"s.d", Type::parse("decimal(9,2)")}});
  table().append(column_of("v", variant_array({variant_of_json("1")})));
  EXPECT_THAT(variants_in(table().scan({.columns = {"v"}}).read()),
              testing::UnorderedElementsAre(OwnedVariant({}), variant_of_json("1")));
  EXPECT_EQ(table().scan({.filter = "g is null and s.d is null"}).count(), 2);
  EXPECT_EQ(table().scan({.filter = "bbox_intersects(g, 0, 0, 1, 1) or s.d > 0"}).count(), 0);
}

using VariantTable = ChangingTable;

TEST_F(VariantTable, AChangelogComparesValuesAndNotTheirSpelling) {
  create("v variant", {.properties = {{"format-version", "3"}}});
  table().append(column_of("v", variant_array({variant_of_json(R"("x")"), variant_of_json("1")})));
  const int64_t first = table().current_snapshot()->id;
  const OwnedVariant long_form({{"\1\0\0", 3}, {"\x40\1\0\0\0x", 6}});
  table().overwrite(column_of("v", variant_array({long_form, variant_of_json("1.0")})));
  EXPECT_THAT(variants_in(table().changes({.after = first, .net = true})),
              testing::UnorderedElementsAre(variant_of_json("1"), variant_of_json("1.0")));
}

}  // namespace
}  // namespace serac::test
