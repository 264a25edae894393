#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "expr/expression.h"
#include "serac/tasks.h"
#include "spec/data_file.h"
#include "spec/write_order.h"

namespace serac {

/// What a rewrite of data or position delete files is asked to do.
struct RewriteRequest {
  Expr filter{};
  /// The default is the table's.
  std::optional<WriteOrder> order{};
  std::string branch{kMainBranch};
  Properties options{};
  Workers workers{};
};

/// A rewrite's options, checked, with Spark's defaults.
struct RewriteSettings {
  /// `content` is Data or PositionDeletes.
  RewriteSettings(const Properties& options, const TableMetadata& metadata, FileContent content);

  bool is_of_wrong_size(int64_t bytes) const { return bytes < min_bytes || bytes > max_bytes; }
  /// Whether so many files of the wrong size are worth a rewrite.
  bool is_enough(int64_t files, int64_t bytes) const {
    return (files > 1 && (files >= min_input_files || bytes > target_bytes)) || bytes > max_bytes;
  }

  int64_t target_bytes;
  int64_t min_bytes;
  int64_t max_bytes;
  int64_t min_input_files;
  int64_t max_group_bytes;
  int64_t max_group_files;
  int64_t max_files;
  int64_t max_at_once;
  int64_t delete_files;
  double delete_ratio;
  bool rewrites_all;
  bool makes_partial_progress;
  int64_t max_commits;
  int64_t max_failed_commits;
  bool keeps_sequence_number;
  int32_t spec_id;
  /// "none", "bytes-asc", "bytes-desc", "files-asc" or "files-desc".
  std::string job_order;
  /// If given, files of another format are rewritten whatever their size.
  std::optional<FileFormat> format{};
  /// Table properties for the new files.
  Properties file_properties{};
};

}  // namespace serac
