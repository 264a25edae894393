#include "sql/load/parquet_files.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <duckdb/common/types/data_chunk.hpp>

#include "base/bytes.h"
#include "base/cancellation.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/parquet_read/page_header.h"
#include "datafile/parquet_read/thrift_reader.h"
#include "spec/schema.h"
#include "spec/value.h"
#include "sql/load/lent_inputs.h"
#include "sql/load/parquet_types.h"
#include "sql/types.h"
#include "text/text_plan.h"
#include "write/table_writer.h"

namespace serac::sql {
namespace {

constexpr std::string_view kWhat = "Parquet file";
constexpr int64_t kReadBufferBytes = int64_t{1} << 20;

std::unique_ptr<parquet::arrow::FileReader> open_reader(const text::SourceFile& file) {
  parquet::ReaderProperties stream;
  stream.enable_buffered_stream();
  stream.set_buffer_size(kReadBufferBytes);
  stream.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrays;
  arrays.set_pre_buffer(false);
  arrays.set_arrow_extensions_enabled(true);
  // In nanoseconds, the year 9999 would wrap around.
  arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(file.open(), stream));
  return unwrap(builder.properties(arrays)->Build());
}

/// Arrow and DuckDB both walk a schema by recursion, without a limit.
void refuse_deep_schema(const text::SourceFile& file) {
  constexpr int64_t kTrailerBytes = 8;
  // A list or a map takes two groups.
  constexpr size_t kMaxGroups = 2 * kMaxTypeDepth + 2;
  const auto input = file.open();
  const auto read = [&](int64_t from_end) {
    return unwrap(input->ReadAt(file.size() - from_end, from_end));
  };
  if (file.size() < kTrailerBytes) return;
  const auto trailer = read(kTrailerBytes);
  const std::string_view ending(*trailer);
  if (ending.size() != kTrailerBytes || !ending.ends_with("PAR1")) return;
  const int64_t length = kTrailerBytes + load_little_endian<uint32_t>(ending.data());
  if (length > file.size()) return;
  const auto footer = read(length);
  parquet_read::ThriftReader in{std::string_view(*footer)};
  std::vector<int32_t> children_left;
  const auto read_element = [&] {
    while (!children_left.empty() && children_left.back() == 0) children_left.pop_back();
    if (!children_left.empty()) --children_left.back();
    int32_t children = 0;
    in.fields([&](int id) { children = id == 5 ? in.int32() : children; });
    if (children > 0) children_left.push_back(children);
    if (children_left.size() > kMaxGroups) {
      fail(ErrorKind::Unsupported, "its schema nests more than {} deep", kMaxTypeDepth);
    }
  };
  in.fields([&](int id) {
    if (id == 2) in.items(read_element);
  });
}

template <typename Action>
decltype(auto) naming(const text::SourceFile& file, const Action& action) {
  try {
    return action();
  } catch (...) {
    rethrow_in(kWhat, file.name(), ErrorKind::Corrupt);
  }
}

void write_batch(TableWriter& writer, const std::shared_ptr<arrow::RecordBatch>& batch,
                 std::span<const Field> fields) {
  try {
    writer.write(batch);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const bool blames_nanoseconds = std::ranges::any_of(fields, [&](const Field& field) {
      return is_nanosecond(field.type.id) && message.contains("'" + field.name + "'");
    });
    if (!blames_nanoseconds) throw;
    fail(error.kind(), "{}; a new table keeps nanoseconds with --property format-version=3",
         message);
  }
}

/// Stops at the first page without a checksum, so that a file with none costs one small read.
void verify_checksums(const text::SourceFile& file, const std::stop_token& stop) {
  const auto metadata = open_reader(file)->parquet_reader()->metadata();
  const auto input = file.open();
  std::string bytes;
  const auto read = [&](int64_t offset, int64_t size) {
    bytes.resize(std::max<size_t>(bytes.size(), size));
    return std::string_view(bytes.data(), unwrap(input->ReadAt(offset, size, bytes.data())));
  };
  for (int group = 0; group < metadata->num_row_groups(); ++group) {
    const auto chunks = metadata->RowGroup(group);
    for (int column = 0; column < chunks->num_columns(); ++column) {
      throw_if_stopped(stop);
      const auto chunk = chunks->ColumnChunk(column);
      int64_t at = chunk->data_page_offset();
      if (chunk->dictionary_page_offset() > 0) at = std::min(at, chunk->dictionary_page_offset());
      for (int64_t entries = 0; entries < chunk->num_values();) {
        const parquet_read::PageHeader page = parquet_read::read_page_header(
            file.size() - at, [&](int64_t size) { return read(at, size); });
        if (!page.crc) return;
        if (page.size() > file.size() - at ||
            crc32(read(at + page.header_size, page.body_size)) != *page.crc) {
          fail(ErrorKind::Corrupt, "a page of column '{}' fails its checksum",
               chunk->path_in_schema()->ToDotString());
        }
        at += page.size();
        if (page.is_data()) entries += page.entries;
      }
    }
  }
}

/// Whether a column's Iceberg type is narrower than the file's, so that each value needs a check.
bool has_narrowed_column(const parquet::SchemaDescriptor& schema) {
  for (int column = 0; column < schema.num_columns(); ++column) {
    const parquet::LogicalType& type = *schema.Column(column)->logical_type();
    if (type.is_decimal() && schema.Column(column)->type_precision() > kMaxDecimalDigits)
      return true;
    if (type.is_time() && static_cast<const parquet::TimeLogicalType&>(type).time_unit() ==
                              parquet::LogicalType::TimeUnit::NANOS) {
      return true;
    }
  }
  return false;
}

std::string select_from(std::span<const std::string> paths) {
  return std::format("SELECT * FROM read_parquet(['{}'], hive_partitioning = false)",
                     join(paths, "', '"));
}

void check_known(const text::SourceFile& file, std::span<const Field> fields,
                 std::span<const Field> columns, const std::string& prefix) {
  for (const Field& field : fields) {
    const std::string path = prefix + field.name;
    if (const Field* column = find_field_named(columns, field.name)) {
      if (is_spatial(field.type.id) && is_spatial(column->type.id) &&
          to_duckdb(field.type) != to_duckdb(column->type)) {
        fail(ErrorKind::Invalid, "{}: column '{}' is a {}, but the table's is a {}", file.name(),
             path, field.type.to_string(), column->type.to_string());
      }
      if (column->type.id != field.type.id) continue;
      check_known(file, field.type.fields, column->type.fields, path + '.');
    } else if (const Field* alike = text::match_field(columns, field.name)) {
      fail(ErrorKind::Invalid,
           "{}: the table has no column '{}', but has '{}{}'; rename one of them", file.name(),
           path, prefix, alike->name);
    } else {
      fail(ErrorKind::Invalid, "{}: {}", file.name(), text::no_such_column_message(path, columns));
    }
  }
}

std::vector<Field> by_name(std::vector<Field> fields) {
  std::ranges::sort(fields, {}, &Field::name);
  return fields;
}

}  // namespace

bool is_parquet(const text::SourceFile& file) {
  const auto input = file.open();
  const std::string start = unwrap(input->ReadAt(0, 4))->ToString();
  const std::string end =
      unwrap(input->ReadAt(std::max<int64_t>(file.size() - 4, 0), 4))->ToString();
  const std::string extension = file.extension();
  if (start == "PAR1" && (end == start || (extension != "csv" && extension != "tsv"))) return true;
  if (start == "PARE" && end == start) {
    fail(ErrorKind::Unsupported, "{} '{}' is encrypted", kWhat, file.name());
  }
  if (extension != "parquet") return false;
  fail(ErrorKind::Corrupt, "'{}' is not a Parquet file: it is {}", file.name(),
       file.size() == 0 ? "empty" : "damaged, compressed as a whole, or of another format");
}

ParquetFiles::ParquetFiles(Engine& engine, std::vector<text::SourceFile> files)
    : engine_(engine), files_(std::move(files)) {
  for (const text::SourceFile& file : files_) {
    throw_if_stopped(engine.stop_token());
    std::shared_ptr<arrow::Schema> schema;
    std::shared_ptr<parquet::FileMetaData> metadata;
    decoding(kWhat, file.name(), [&] {
      refuse_deep_schema(file);
      const auto reader = open_reader(file);
      check(reader->GetSchema(&schema));
      metadata = reader->parquet_reader()->metadata();
      rows_ += metadata->num_rows();
      narrows_ |= has_narrowed_column(*metadata->schema());
    });
    fields_.push_back(naming(file, [&] { return fields_of(*schema, *metadata->schema()); }));
  }
}

std::vector<Field> ParquetFiles::merged_fields(std::vector<Field> fields) const {
  for (size_t index = 0; index < files_.size(); ++index) {
    naming(files_[index], [&] { merge_fields(fields, fields_[index]); });
  }
  return fields;
}

void ParquetFiles::check_columns(const Schema& schema) const {
  for (size_t index = 0; index < files_.size(); ++index) {
    for (const std::string& name : files_[index].folder_columns()) {
      if (find_field_named(schema.fields, name) != nullptr &&
          find_field_named(fields_[index], name) == nullptr) {
        fail(ErrorKind::Invalid, "{}",
             text::only_in_folder_message(files_[index].name(), name, "read_parquet"));
      }
    }
    check_known(files_[index], fields_[index], schema.fields, "");
  }
}

/// DuckDB rounds when it casts, to the table's types or to the first file's, and reads some types
/// as others: nanoseconds with a zone as microseconds, long decimals as doubles, a variant's
/// null as NULL.
bool ParquetFiles::engine_reads_exactly(const Schema& schema) const {
  if (narrows_) return false;
  const std::vector<Field>& first = fields_.front();
  const std::vector<Field> sorted = by_name(first);
  if (!std::ranges::all_of(fields_, [&](auto& fields) { return by_name(fields) == sorted; })) {
    return false;
  }
  const LentInputs lent(engine_, {.files = files_});
  const std::string path = lent.file_path(0);
  Columns columns;
  try {
    columns = engine_.describe(select_from({&path, 1}));
  } catch (const Error&) {
    return false;
  }
  const duckdb::vector<std::string> names = duckdb_names(schema.fields);
  for (size_t at = 0; at < first.size(); ++at) {
    const Field& column = *find_field_named(schema.fields, first[at].name);
    if (at >= columns.types.size() || holds_unordered(column.type) ||
        columns.types[at] != to_duckdb(first[at].type) ||
        columns.types[at] != to_duckdb(column.type) ||
        !equals_ignoring_case(columns.names[at], names[&column - schema.fields.data()])) {
      return false;
    }
  }
  return true;
}

int64_t ParquetFiles::write_with_engine(TableTransaction& transaction,
                                        const WriteTarget& target) const {
  // DuckDB does not look at them.
  engine_.catalog()->context().runtime->pool.for_each(files_.size(), [&](size_t index) {
    decoding(kWhat, files_[index].name(),
             [&] { verify_checksums(files_[index], engine_.stop_token()); });
  });
  const LentInputs lent(engine_, {.files = files_});
  std::vector<std::string> paths;
  for (size_t index = 0; index < files_.size(); ++index) paths.push_back(lent.file_path(index));
  try {
    return engine_.write(select_from(paths), transaction, target);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Io) throw;
    // DuckDB does not say which file it was reading.
    for (size_t index = 0; index < files_.size(); ++index) {
      decoding("cannot decode the Parquet file", files_[index].name(), [&] {
        for (Cursor rows = engine_.query(select_from({&paths[index], 1})); rows.next();) {
        }
      });
    }
    throw;
  }
}

int64_t ParquetFiles::write_with_arrow(TableWriter& writer) const {
  int64_t rows = 0;
  for (const text::SourceFile& file : files_) {
    const auto reader = decoding(kWhat, file.name(), [&] { return open_reader(file); });
    const auto batches =
        decoding(kWhat, file.name(), [&] { return unwrap(reader->GetRecordBatchReader()); });
    while (const auto batch = decoding(kWhat, file.name(), [&] { return next_batch(*batches); })) {
      throw_if_stopped(engine_.stop_token());
      naming(file, [&] { write_batch(writer, batch, fields_[&file - files_.data()]); });
      rows += batch->num_rows();
      if (const auto& progress = engine_.events().progress) {
        progress(static_cast<double>(rows) / static_cast<double>(std::max(rows, rows_)));
      }
    }
  }
  return rows;
}

}  // namespace serac::sql
