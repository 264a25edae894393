#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "serac/properties.h"
#include "serac/session.h"
#include "serac/text_options.h"

namespace serac {

struct LoadOptions {
  /// Parquet, CSV or JSON lines. Names are taken literally, but "-" is standard input.
  std::vector<std::string> files;
  /// The table: "shop.orders".
  std::string into;
  /// These three are as in TableOptions. A table that exists must agree with those that are given.
  std::string partition_by{};
  std::string sort_by{};
  Properties properties{};
  /// Types by column, in place of detected ones: {"amount", "decimal(12,2)"}.
  Properties types{};
  TextOptions text{};
  /// Adds the columns and members that the table lacks, as optional ones, and widens a column whose
  /// type is wider in a Parquet file.
  bool merge_schema = false;
};

struct LoadResult {
  int64_t rows = 0;
  bool created_table = false;
};

/// Appends the files' rows to a table in one commit, creating it and its namespace if need be. A
/// failure leaves nothing behind, and its message names options as `serac load` spells them.
/// Session::cancel() stops it.
LoadResult load(Session& session, const LoadOptions& options);

}  // namespace serac
