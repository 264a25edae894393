#include "support/parquet_files.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/util.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "datafile/compact_arrays.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac::test {
namespace {

using Encoding = ParquetLayout::Encoding;

template <typename T>
T one_of(std::mt19937& chance, std::initializer_list<T> choices) {
  return choices.begin()[chance() % choices.size()];
}

parquet::Encoding::type encoding_for(Encoding wanted, parquet::Type::type type) {
  if (wanted == Encoding::Plain || type == parquet::Type::INT96) return parquet::Encoding::PLAIN;
  if (type == parquet::Type::BOOLEAN) return parquet::Encoding::RLE;
  if (type == parquet::Type::BYTE_ARRAY) {
    return wanted == Encoding::Delta ? parquet::Encoding::DELTA_BYTE_ARRAY
                                     : parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY;
  }
  if (wanted == Encoding::Split || type == parquet::Type::FLOAT || type == parquet::Type::DOUBLE) {
    return parquet::Encoding::BYTE_STREAM_SPLIT;
  }
  return type == parquet::Type::FIXED_LEN_BYTE_ARRAY ? parquet::Encoding::DELTA_BYTE_ARRAY
                                                     : parquet::Encoding::DELTA_BINARY_PACKED;
}

std::shared_ptr<parquet::WriterProperties> properties_of(
    const ParquetLayout& layout, const arrow::Schema& schema,
    const parquet::ArrowWriterProperties& arrow_properties) {
  parquet::WriterProperties::Builder builder;
  builder.compression(layout.codec)
      ->max_row_group_length(layout.group_rows)
      ->max_rows_per_page(layout.page_rows)
      ->dictionary_pagesize_limit(layout.dictionary_bytes)
      ->data_page_version(layout.version_2_pages ? parquet::ParquetDataPageVersion::V2
                                                 : parquet::ParquetDataPageVersion::V1);
  if (layout.codec == arrow::Compression::BROTLI) builder.compression_level(1);
  if (layout.dictionary_bytes == 0) builder.disable_dictionary();
  if (!layout.page_index) builder.disable_write_page_index();
  if (!layout.statistics) builder.disable_statistics();
  if (layout.checksums) builder.enable_page_checksum();
  if (layout.decimals_as_integers) builder.enable_store_decimal_as_integer();

  std::shared_ptr<parquet::SchemaDescriptor> columns;
  check(parquet::arrow::ToParquetSchema(&schema, *builder.build(), arrow_properties, &columns));
  for (int i = 0; i < columns->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *columns->Column(i);
    builder.encoding(column.path(), encoding_for(layout.encoding, column.physical_type()));
    if (layout.bloom_filters && column.physical_type() != parquet::Type::BOOLEAN) {
      builder.enable_bloom_filter(column.path(), {.ndv = 1000, .fpp = 0.001});
    }
  }
  return builder.build();
}

Int128 random_integer(Int128 highest, std::mt19937& chance) {
  if (chance() % 8 == 0) return one_of<Int128>(chance, {highest, -highest, 0});
  if (chance() % 4 != 0) return static_cast<int>(chance() % 41) - 20;
  Int128 wide = 0;
  for (int i = 0; i < 4; ++i) wide = wide << 31 | chance() >> 1;
  return (chance() % 2 == 0 ? wide : -wide) % highest;
}

void append_random(const Field& field, unsigned nulls_in_8, std::mt19937& chance,
                   arrow::ArrayBuilder& builder) {
  const std::vector<Field>& children = field.type.fields;
  if (!field.required && chance() % 8 < nulls_in_8) return check(builder.AppendNull());
  if (field.type.id == TypeId::Struct) {
    check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int i = 0; const Field& child : children) {
      append_random(child, nulls_in_8, chance, *builder.child(i++));
    }
  } else if (field.type.id == TypeId::List) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    for (auto n = chance() % 4; n > 0; --n) {
      append_random(children[0], nulls_in_8, chance, *list.value_builder());
    }
  } else if (field.type.id == TypeId::Map) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    check(map.Append());
    for (auto n = chance() % 3; n > 0; --n) {
      append_random(children[0], 0, chance, *map.key_builder());
      append_random(children[1], nulls_in_8, chance, *map.item_builder());
    }
  } else {
    append_value(field.type, random_value(field.type, chance), builder);
  }
}

std::string text_of(const Type& type, const arrow::Array& array, int64_t row) {
  if (type.id == TypeId::Unknown || array.IsNull(row)) return "null";
  std::string text;
  const auto add = [&](const Type& part, const arrow::Array& values, int64_t index) {
    text += (text.empty() ? "" : " ") + text_of(part, values, index);
  };
  if (type.id == TypeId::Struct) {
    for (int i = 0; const Field& field : type.fields) {
      add(field.type, *static_cast<const arrow::StructArray&>(array).field(i++), row);
    }
    return "{" + text + "}";
  }
  if (is_nested(type.id)) {
    const auto& list = static_cast<const arrow::ListArray&>(array);
    const Type element = type.id == TypeId::List
                             ? type.fields[0].type
                             : Type{.id = TypeId::Struct, .fields = type.fields};
    for (int32_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
      add(element, *list.values(), i);
    }
    return "[" + text + "]";
  }
  text = format_value(type, value_at(type, array, row));
  return type.id == TypeId::String ? '"' + text + '"' : text;
}

}  // namespace

ParquetLayout ParquetLayout::random(std::mt19937& chance) {
  using arrow::Compression;
  return {
      .codec = one_of(chance, {Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::ZSTD}),
      .encoding = static_cast<Encoding>(chance() % 4),
      .dictionary_bytes = one_of<int64_t>(chance, {0, 60, 1 << 20}),
      .page_rows = one_of<int64_t>(chance, {3, 17, 64, 1000}),
      .group_rows = one_of<int64_t>(chance, {50, 130, 1000}),
      .version_2_pages = chance() % 2 == 0,
      .page_index = chance() % 4 != 0,
      .statistics = chance() % 8 != 0,
      .bloom_filters = chance() % 2 == 0,
      .checksums = chance() % 2 == 0,
      .decimals_as_integers = chance() % 2 == 0};
}

DataFile write_with_arrow(const std::string& path, const arrow::RecordBatch& rows,
                          const ParquetLayout& layout) {
  parquet::ArrowWriterProperties::Builder builder;
  if (layout.int96) builder.enable_deprecated_int96_timestamps();
  const auto arrow_properties = builder.build();
  const auto out = unwrap(arrow::io::FileOutputStream::Open(path));
  check(parquet::arrow::WriteTable(*arrow::Table::Make(rows.schema(), rows.columns()),
                                   arrow::default_memory_pool(), out, layout.group_rows,
                                   properties_of(layout, *rows.schema(), *arrow_properties),
                                   arrow_properties));
  check(out->Close());
  return {.path = path,
          .record_count = rows.num_rows(),
          .file_size = static_cast<int64_t>(std::filesystem::file_size(path))};
}

BatchPtr batch_of_json(const std::shared_ptr<arrow::Schema>& schema, const std::string& rows) {
  const auto array =
      unwrap(arrow::json::ArrayFromJSONString(arrow::struct_(schema->fields()), rows));
  return arrow::RecordBatch::Make(schema, array->length(), array->data()->child_data);
}

BatchPtr batch_of_json(std::span<const Field> fields, const std::string& rows) {
  return batch_of_json(to_arrow(fields), rows);
}

Value random_value(const Type& type, std::mt19937& chance) {
  const auto integer = [&](int64_t highest) {
    return static_cast<int64_t>(random_integer(highest, chance));
  };
  const auto bytes = [&](size_t size) {
    std::string text(size, 'k');
    for (size_t i = 0; i < size; i += 7)
      text[i] = one_of(chance, {'\0', 'a', '\x7f', '\x80', '\xff'});
    return text;
  };
  switch (type.id) {
    case TypeId::Boolean: return static_cast<int64_t>(chance() % 2);
    case TypeId::Int: return integer(std::numeric_limits<int32_t>::max());
    case TypeId::Long: return integer(std::numeric_limits<int64_t>::max());
    case TypeId::Date: return integer(100'000);
    case TypeId::Time: return std::abs(integer(kMicrosPerDay - 1));
    case TypeId::Float:
    case TypeId::Double: {
      constexpr double kInfinity = std::numeric_limits<double>::infinity();
      if (chance() % 6 != 0) return static_cast<double>(integer(1 << 20)) / 4;
      return one_of(chance,
                    {0.0, -0.0, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()});
    }
    case TypeId::Decimal: {
      Int128 limit = 1;
      for (int digit = 0; digit < type.precision; ++digit) limit *= 10;
      return random_integer(limit - 1, chance);
    }
    case TypeId::String: {
      std::string text;
      for (auto n = chance() % 4; n > 0; --n)
        text += one_of(chance, {"a", "b", "é", "😀", "twelve bytes"});
      return text;
    }
    case TypeId::Binary: return bytes(one_of<size_t>(chance, {0, 1, 12, 13, 200}));
    case TypeId::Uuid: return bytes(16);
    case TypeId::Fixed: return bytes(type.length);
    default: return integer(int64_t{1} << 56);
  }
}

BatchPtr random_batch(std::span<const Field> fields, int64_t rows, std::mt19937& chance) {
  arrow::ArrayVector columns;
  for (const Field& field : fields) {
    const auto builder = unwrap(arrow::MakeBuilder(to_arrow(field.type)));
    const unsigned nulls_in_8 = field.required ? 0 : one_of(chance, {0, 0, 0, 1, 1, 2, 7, 8});
    if (is_nested(field.type.id)) {
      for (int64_t row = 0; row < rows; ++row) append_random(field, nulls_in_8, chance, *builder);
    } else {
      std::vector<Value> values(rows);
      for (Value& value : values) {
        if (chance() % 8 >= nulls_in_8) value = random_value(field.type, chance);
      }
      if (chance() % 2 == 0) {
        std::ranges::sort(values, [](const Value& a, const Value& b) { return compare(a, b) < 0; });
      }
      for (const Value& value : values) append_value(field.type, value, *builder);
    }
    columns.push_back(unwrap(unwrap(builder->Finish())->View(to_arrow(field.type))));
  }
  return arrow::RecordBatch::Make(to_arrow(fields), rows, columns);
}

std::vector<std::string> lines_of(const arrow::RecordBatch& rows, std::span<const Field> fields) {
  check(rows.ValidateFull());
  std::vector<std::string> lines(rows.num_rows());
  for (int i = 0; const Field& field : fields) {
    const auto column = arrow::MakeArray(to_plain(rows.column_data(i), to_arrow(field.type)));
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      lines[row] += (i == 0 ? "" : " ") + text_of(field.type, *column, row);
    }
    ++i;
  }
  return lines;
}

std::vector<Field> numbered_fields(const std::string& columns) {
  int32_t last_id = 0;
  return with_fresh_ids(Schema::parse(columns), last_id).fields;
}

}  // namespace serac::test
