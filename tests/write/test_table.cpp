#include "write/test_table.h"

#include <arrow/array/builder_base.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <parquet/arrow/reader.h>

#include <cmath>
#include <filesystem>
#include <limits>

#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "spec/layout_text.h"
#include "support/context.h"

namespace serac::test {
namespace {

int64_t random_integer(int64_t min, int64_t max, std::mt19937_64& random) {
  switch (random() % 8) {
    case 0: return min;
    case 1: return max;
    case 2:
    case 3: return std::uniform_int_distribution<int64_t>(min, max)(random);
    default: return std::max(min, static_cast<int64_t>(random() % 41) - 20);
  }
}

std::string random_bytes(const Type& type, std::mt19937_64& random) {
  using namespace std::string_literals;
  static const std::vector<std::string> kText{"a", "b", "\0"s, "é", "€", "\U0010ffff"};
  static const std::vector<std::string> kBinary{"\0"s, "\x01", "\x7f", "\x80", "\xff"};
  const auto& alphabet = type.id == TypeId::String ? kText : kBinary;
  size_t length = type.id == TypeId::Uuid ? 16 : type.length;
  std::string bytes;
  if (length == 0) {
    length = random() % 4;
    if (random() % 3 == 0) bytes.assign(random() % 2 == 0 ? 15 : 40, 'p');
  }
  for (size_t i = 0; i < length; ++i) bytes += alphabet[random() % alphabet.size()];
  return bytes;
}

}  // namespace

WriteTarget::WriteTarget(const std::string& columns, const Layout& layout)
    : metadata(std::make_shared<TableMetadata>()) {
  const Schema schema = with_fresh_ids(Schema::parse(columns), metadata->last_column_id);
  metadata->format_version = 3;
  metadata->location = absolute_location(folder.path());
  metadata->schemas = {std::make_shared<Schema>(schema)};
  metadata->current_schema_id = schema.id;
  metadata->specs = {parse_partition_spec(layout.partition_by, schema)};
  metadata->default_spec_id = metadata->specs[0].id;
  metadata->sort_orders = {parse_sort_order(layout.sort_by, schema)};
  metadata->default_sort_order_id = metadata->sort_orders[0].id = layout.sort_by.empty() ? 0 : 1;
  metadata->properties = layout.properties;
  state = {.id = {{"db"}, "t"}, .metadata = metadata, .context = local_context(layout.conf)};
}

std::vector<DataFile> WriteTarget::write(const std::vector<BatchPtr>& batches) const {
  TableWriter writer(state);
  for (const BatchPtr& batch : batches) writer.write(batch);
  return writer.finish();
}

BatchPtr WriteTarget::round_trip(const BatchPtr& batch) const {
  const std::vector<DataFile> files = write({batch});
  EXPECT_EQ(files.size(), 1);
  return read_back(files.at(0));
}

size_t WriteTarget::files_on_disk() const {
  return std::ranges::count_if(std::filesystem::recursive_directory_iterator(folder.path()),
                               [](const auto& entry) { return entry.is_regular_file(); });
}

BatchPtr WriteTarget::batch(const std::string& json) const {
  return unwrap(arrow::RecordBatch::FromStructArray(
      array_of(arrow::struct_(to_arrow(fields())->fields()), json)));
}

BatchPtr WriteTarget::batch(const std::vector<Row>& rows) const {
  std::vector<ArrayPtr> columns;
  for (const Field& field : fields()) {
    const auto builder = unwrap(arrow::MakeBuilder(to_arrow(field.type)));
    for (const Row& row : rows) append_value(field.type, row[columns.size()], *builder);
    columns.push_back(unwrap(builder->Finish()));
  }
  return arrow::RecordBatch::Make(to_arrow(fields()), std::ssize(rows), columns);
}

std::vector<Row> WriteTarget::rows_of(const DataFile& file) const {
  const BatchPtr batch = read_back(file);
  std::vector<Row> rows(batch->num_rows());
  for (int column = 0; column < batch->num_columns(); ++column) {
    ArrayPtr array = batch->column(column);
    if (array->type_id() == arrow::Type::EXTENSION) {
      array = static_cast<const arrow::ExtensionArray&>(*array).storage();
    }
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      rows[row].push_back(value_at(fields()[column].type, *array, row));
    }
  }
  return rows;
}

ArrayPtr array_of(const std::shared_ptr<arrow::DataType>& type, const std::string& json) {
  return unwrap(arrow::json::ArrayFromJSONString(type, json));
}

BatchPtr batch_of(const std::vector<std::pair<std::string, ArrayPtr>>& columns) {
  arrow::FieldVector fields;
  std::vector<ArrayPtr> arrays;
  for (const auto& [name, array] : columns) {
    fields.push_back(arrow::field(name, array->type()));
    arrays.push_back(array);
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), arrays[0]->length(), arrays);
}

BatchPtr read_back(const DataFile& file) {
  const auto input = unwrap(arrow::io::ReadableFile::Open(local_path(file.path)));
  EXPECT_EQ(unwrap(input->GetSize()), file.file_size);
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(input, properties));
  const auto table = unwrap(unwrap(builder.Build())->ReadTable());
  check(table->ValidateFull());
  EXPECT_EQ(table->num_rows(), file.record_count);
  return unwrap(table->CombineChunksToBatch());
}

testing::AssertionResult same_values(const ArrayPtr& found, const ArrayPtr& expected) {
  if (found->Equals(expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << expected->Diff(*found);
}

testing::AssertionResult same_values(const BatchPtr& found, const BatchPtr& expected) {
  return same_values(ArrayPtr(unwrap(found->ToStructArray())),
                     ArrayPtr(unwrap(expected->ToStructArray())));
}

testing::AssertionResult same_rows(const std::vector<Row>& found,
                                   const std::vector<Row>& expected) {
  if (found.size() != expected.size()) {
    return testing::AssertionFailure() << found.size() << " rows, not " << expected.size();
  }
  for (size_t row = 0; row < found.size(); ++row) {
    if (partition_key(found[row]) != partition_key(expected[row])) {
      return testing::AssertionFailure() << "row " << row << " differs";
    }
  }
  return testing::AssertionSuccess();
}

const std::vector<std::string>& primitive_types() {
  static const std::vector<std::string> kTypes{
      "boolean",      "int",           "long",          "float",          "double",
      "decimal(9,2)", "decimal(18,4)", "decimal(19,0)", "decimal(38,10)", "date",
      "time",         "timestamp",     "timestamptz",   "timestamp_ns",   "timestamptz_ns",
      "string",       "uuid",          "fixed[4]",      "fixed[35]",      "binary"};
  return kTypes;
}

Value random_value(const Type& type, std::mt19937_64& random) {
  using Double = std::numeric_limits<double>;
  if (random() % 10 == 0) return {};
  switch (type.id) {
    case TypeId::Boolean: return static_cast<int64_t>(random() % 2);
    case TypeId::Int:
    case TypeId::Date: return random_integer(INT32_MIN, INT32_MAX, random);
    case TypeId::Time: return random_integer(0, kMicrosPerDay - 1, random);
    case TypeId::Float:
    case TypeId::Double: {
      static const std::vector<double> kOdd{0.0, -0.0, Double::quiet_NaN(), Double::infinity(),
                                            -Double::infinity()};
      if (random() % 4 == 0) return kOdd[random() % kOdd.size()];
      return static_cast<double>(random_integer(-100'000, 100'000, random)) / 8;
    }
    case TypeId::Decimal: {
      Int128 value = 0;
      for (size_t digits = random() % 2 == 0 ? type.precision : 3; digits > 0; --digits) {
        value = value * 10 + random() % 10;
      }
      return random() % 2 == 0 ? value : -value;
    }
    case TypeId::String:
    case TypeId::Uuid:
    case TypeId::Fixed:
    case TypeId::Binary: return random_bytes(type, random);
    default: return random_integer(INT64_MIN, INT64_MAX, random);
  }
}

std::vector<Row> random_rows(const std::vector<Field>& fields, size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Row> rows(count);
  for (Row& row : rows) {
    for (const Field& field : fields) {
      Value value = random_value(field.type, random);
      while (field.required && is_null(value)) value = random_value(field.type, random);
      row.push_back(std::move(value));
    }
  }
  return rows;
}

}  // namespace serac::test
