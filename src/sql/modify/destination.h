#pragma once

#include <functional>
#include <string>

#include "commit/snapshot_edit.h"
#include "sql/scan/scan_data.h"
#include "sql/settings.h"

namespace serac {
class TableTransaction;
}

namespace serac::sql {

/// Where a statement's rows go, by the table's name and the session's settings.
struct Destination {
  TableState table;
  WriteTarget target{};
  /// The setting of write-audit-publish that the table does not allow, if any.
  std::string_view ignored_setting{};

  /// "db.t", or "branch audit of db.t"
  std::string name() const;
  /// What a notice ends with.
  std::string remark(bool has_changed) const;
};

/// Throws if the relation can only be read.
Destination destination_of(const Relation& relation, const SparkSettings& settings);

/// The branch that a table's bare name reads: main, unless spark.wap.branch applies and exists.
std::string_view branch_to_read(const TableMetadata& metadata, const SparkSettings& settings);

/// The rows that an INSERT OVERWRITE replaces.
struct Overwrite {
  /// Those of the partitions that get rows, and else those that pass the filter.
  bool is_dynamic = false;
  Expr filter{};
};

/// What DuckDB's part of a statement has written. The engine stages it once that has succeeded, and
/// until then destruction removes its files.
struct Written {
  struct Outcome {
    int64_t rows = 0;
    std::string notice{};
  };

  TableId table;
  std::function<Outcome(TableTransaction&)> stage;
};

}  // namespace serac::sql
