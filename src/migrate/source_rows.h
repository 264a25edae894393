#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>

#include "migrate/intake.h"

namespace serac::hive {

using VisitRows = std::function<void(const std::shared_ptr<arrow::RecordBatch>&)>;

/// What reading text has shown of its delimiter.
struct DelimiterSigns {
  bool is_in_some_file = false;
  /// Of the first file in which no line has it.
  std::string complaint{};

  void add(const DelimiterSigns& later);
  /// Throws if these, from all the files of a run, show that it is wrong.
  void check(const HiveTable& source) const;
};

/// Reads the files' rows as all of the table's columns, each file by its own names and without the
/// table's manifests or name mapping. Several threads may call `visit` at once.
DelimiterSigns read_source_rows(const Intake& intake, const VisitRows& visit);

/// Reads no more of the file than it must to count its rows.
int64_t count_source_rows(const Intake& intake, const SurveyedFile& file);

}  // namespace serac::hive
