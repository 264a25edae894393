#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "datafile/file_survey.h"
#include "migrate/hive_table.h"
#include "storage/context.h"

namespace serac::hive {

/// The columns that some of the files share, as FileSurvey has them.
struct Shape {
  FileFormat format = FileFormat::Parquet;
  std::vector<Field> fields{};
  bool has_field_ids = false;
  std::map<int32_t, Quirk> quirks{};
  /// The first of those files, for messages.
  std::string example{};
};

struct SurveyedFile {
  SourceFile source;
  /// Its place among the survey's. Nothing for text, of which no more is known.
  std::optional<size_t> shape{};
  int64_t rows = 0;
  std::vector<int64_t> split_offsets{};
  std::vector<ColumnMetrics> metrics{};
};

struct SourceSurvey {
  /// In the order of their files. Those of files without rows count only if no file has any.
  std::vector<Shape> shapes{};
  /// Without those that are known to have no rows, or to be unfinished.
  std::vector<SurveyedFile> files{};
  bool has_text = false;
};

struct SurveyOptions {
  bool takes_text = false;
  bool skips_missing = false;
  std::stop_token stop{};
};

/// Reads the footers, in parallel.
SourceSurvey survey_source(const Context& context, const HiveTable& source,
                           std::vector<SourceFile> files, const SurveyOptions& options,
                           std::vector<std::string>& notices);

/// Throws unless the file still has the size that it was listed with.
std::shared_ptr<InputFile> open_unchanged(FileIO& io, const SourceFile& file);

}  // namespace serac::hive
