#pragma once

#include <optional>
#include <span>
#include <vector>

#include "expr/evaluator.h"
#include "scan/scan_plan.h"

// What metadata alone says about a scan's rows.

namespace serac {

struct ColumnSummary {
  /// Encloses all the scan's rows.
  ColumnRange range;
  /// Whether range.lower and range.upper are the true minimum and maximum in SQL's order, and
  /// absent only if every value is NULL. Never for strings and binary, whose bounds may be cut.
  bool is_exact = false;
  /// Exact, where known.
  std::optional<int64_t> nulls{};
};

struct ScanSummary {
  int64_t files = 0;
  /// At least the number of rows that pass.
  int64_t rows = 0;
  /// Whether `rows` is that number: the filter takes whole files, and no deletes apply.
  bool is_exact = true;
  /// One for each field asked for.
  std::vector<ColumnSummary> columns{};
};

/// Plans the whole scan. The fields are primitive, and outside lists and maps.
ScanSummary summarize_scan(const ScanSource& source, std::span<const int32_t> field_ids = {});

struct SnapshotSize {
  int64_t manifests = 0;
  /// Before deletes. Nothing where an old manifest list lacks its counts.
  std::optional<int64_t> files = 0;
  std::optional<int64_t> rows = 0;
  bool has_deletes = false;
};

/// Reads only the manifest list.
SnapshotSize snapshot_size(const TableState& table, const SnapshotPtr& snapshot);

}  // namespace serac
