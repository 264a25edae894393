#include "sql/load/parquet_files.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <duckdb/common/types/data_chunk.hpp>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "spec/schema.h"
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

std::string select_from(std::span<const std::string> paths) {
  return std::format("SELECT * FROM read_parquet(['{}'], hive_partitioning = false)",
                     join(paths, "', '"));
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
    decoding(kWhat, file.name(), [&] {
      const auto reader = open_reader(file);
      check(reader->GetSchema(&schema));
      rows_ += reader->parquet_reader()->metadata()->num_rows();
    });
    fields_.push_back(naming(file, [&] { return fields_of(*schema); }));
  }
}

std::vector<Field> ParquetFiles::merged_fields() const {
  std::vector<Field> fields;
  for (size_t index = 0; index < files_.size(); ++index) {
    naming(files_[index], [&] { merge_fields(fields, fields_[index]); });
  }
  return fields;
}

void ParquetFiles::check_columns(const Schema& schema) const {
  for (size_t index = 0; index < files_.size(); ++index) {
    for (const Field& field : fields_[index]) {
      if (find_field_named(schema.fields, field.name) != nullptr) continue;
      fail(ErrorKind::Invalid, "{}: {}", files_[index].name(),
           text::no_such_column_message(field.name, schema.fields));
    }
  }
}

/// DuckDB rounds when it casts, to the table's types or to the first file's, and reads some types
/// as others: nanoseconds with a zone as microseconds, long decimals as doubles.
bool ParquetFiles::engine_reads_exactly(const Schema& schema) const {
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
    if (at >= columns.types.size() || columns.types[at] != to_duckdb(first[at].type) ||
        columns.types[at] != to_duckdb(column.type) ||
        !equals_ignoring_case(columns.names[at], names[&column - schema.fields.data()])) {
      return false;
    }
  }
  return true;
}

int64_t ParquetFiles::write_with_engine(TableTransaction& transaction) const {
  const LentInputs lent(engine_, {.files = files_});
  std::vector<std::string> paths;
  for (size_t index = 0; index < files_.size(); ++index) paths.push_back(lent.file_path(index));
  try {
    return engine_.write(select_from(paths), transaction);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Io) throw;
    // DuckDB does not say which file it was reading.
    for (size_t index = 0; index < files_.size(); ++index) {
      decoding(kWhat, files_[index].name(), [&] {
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
