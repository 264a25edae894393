#include "sql/load/text_files.h"

#include <algorithm>
#include <atomic>
#include <duckdb/parser/keyword_helper.hpp>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"
#include "sql/load/lent_inputs.h"
#include "sql/load/row_converter.h"
#include "sql/types.h"
#include "text/inference.h"
#include "text/row_stream.h"

namespace serac::sql {
namespace {

constexpr int64_t kSampleRows = 20'000;
constexpr int64_t kMinSampleRowsPerFile = 100;
constexpr int64_t kAllRows = std::numeric_limits<int64_t>::max();

bool holds_values(const Field& field) { return field.type.id != TypeId::Unknown; }

}  // namespace

TextFiles::TextFiles(Engine& engine, std::span<const text::SourceFile> sources,
                     text::Expectations expected)
    : engine_(engine), expected_(std::move(expected)) {
  for (const text::SourceFile& source : sources) {
    files_.push_back(
        open_text_file(source, expected_.options, expected_.fields, engine.stop_token()));
    bytes_ += source.size();
  }
  const int64_t rows_per_file =
      std::max(kMinSampleRowsPerFile, kSampleRows / std::max<int64_t>(std::ssize(files_), 1));
  plan_ = plan_from_rows(rows_per_file);
}

text::TextPlan TextFiles::plan_from_rows(int64_t rows_per_file) {
  std::vector<text::Survey> surveys(files_.size());
  std::atomic<int64_t> bytes_read = 0;
  engine_.catalog()->context().runtime->pool.for_each(files_.size(), [&](size_t index) {
    int64_t reported = 0;
    const auto advance = [&](int64_t bytes) {
      const int64_t total = bytes_read += bytes - std::exchange(reported, bytes);
      if (engine_.events().progress && rows_per_file == kAllRows) {
        engine_.events().progress(static_cast<double>(total) / static_cast<double>(bytes_));
      }
    };
    surveys[index] =
        survey_file(files_[index], expected_, rows_per_file, engine_.stop_token(), advance);
  });
  saw_all_rows_ = std::ranges::all_of(surveys, &text::Survey::complete);
  try {
    text::TextPlan plan = plan_text(files_, surveys, expected_);
    if (saw_all_rows_ || !plan.row.children.empty()) return plan;
  } catch (const text::OpenQuestion&) {
    if (saw_all_rows_) throw;
  }
  return plan_from_rows(kAllRows);
}

std::string TextFiles::select(const std::string& path, size_t width) const {
  std::vector<std::string> declared;
  for (size_t cell = 0; cell <= width; ++cell) {
    declared.push_back(std::format("c{}: 'VARCHAR'", cell));
  }
  std::vector<std::string> columns;
  const duckdb::vector<std::string> names = duckdb_names(fields());
  for (size_t at = 0; at < names.size(); ++at) {
    if (!holds_values(fields()[at])) continue;
    columns.push_back(
        std::format("r.c{} AS {}", at, duckdb::KeywordHelper::WriteQuoted(names[at], '"')));
  }
  return std::format(
      "SELECT {0} FROM {1}((FROM read_csv('{2}', columns = {{{3}}}, delim = '{4}', "
      "new_line = '\\n', quote = '', escape = '', header = false, auto_detect = false, "
      "hive_partitioning = false, compression = 'none', max_line_size = {5}, buffer_size = {5}))) "
      "r",
      join(columns, ", "), LentInputs::kConvertFunction, path, join(declared, ", "),
      text::RowStream::kDelimiter, text::RowStream::kMaxRowBytes);
}

std::optional<int64_t> TextFiles::write(const Sink& sink) {
  if (files_.empty()) return 0;
  text::RowStream rows(files_, expected_.options.encoding, engine_.stop_token());
  RowConverter converter(files_, plan_, expected_);
  int64_t count = 0;
  try {
    const LentInputs lent(engine_, {.rows = &rows, .rows_bytes = bytes_, .converter = &converter});
    std::vector<Field> columns;
    std::ranges::copy_if(fields(), std::back_inserter(columns), holds_values);
    count = sink(select(lent.rows_path(), rows.width()), columns);
  } catch (const Error& error) {
    const std::optional<Misfit>& misfit = converter.misfit();
    if (!misfit || error.kind() == ErrorKind::Cancelled) throw;
    if (misfit->plan_may_change && !saw_all_rows_) {
      const text::TextPlan sampled = std::exchange(plan_, plan_from_rows(kAllRows));
      if (plan_ != sampled) return std::nullopt;
    }
    const auto [file_index, line] = misfit->origin;
    fail(ErrorKind::Invalid, "{}: {}",
         text::place(files_[file_index].source.name(), line, misfit->column), misfit->problem);
  }

  notices_ = rows.notices();
  for (const std::string& column : converter.read_as_utc()) {
    notices_.push_back(std::format("Read the times without a zone in column {} as UTC", column));
  }
  return count;
}

}  // namespace serac::sql
