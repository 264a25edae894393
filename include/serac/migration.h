#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "serac/catalog.h"
#include "serac/tasks.h"

// Bringing Hive tables in. A run is one commit, takes only files that the table has not taken
// before, and never changes the source. Messages name options as `serac migrate` spells them.

namespace serac {

/// A table as Hive lays it out: files, perhaps in folders named COLUMN=VALUE.
struct HiveFolder {
  /// Or the name of a Hive table, "shop.orders", if it has no slash and its catalog is a Hive
  /// Metastore or Glue. That knows its columns and partitions, wherever they lie.
  std::string path;
  /// As Schema::parse() takes them. Text, and ORC whose names are _col0, _col1 and so on, go by
  /// their order. Partition columns may be among them, to give their types.
  std::string columns{};
  /// How text is laid out, by Hive's names: {{"field.delim", ","}}.
  Properties serde{};
  /// Takes only the partitions with these values.
  Properties partition_filter{};
  /// Also takes files that were taken before, but for those that the table refers to now.
  bool again = false;
  /// Goes on although files that were taken before have changed or gone.
  bool ignore_changes = false;
};

struct MigrationOptions {
  /// Copies the rows into new files. Otherwise the table refers to the source's, and gets
  /// gc.enabled=false unless that property is set.
  bool rewrite = false;
  /// Compares checksums of the rows as well as their number.
  bool deep = false;
  /// These three are as in TableOptions. A table that exists must agree with those that are given.
  /// The default partitioning is the source's, and any other needs `rewrite`.
  std::optional<std::string> partition_by{};
  std::string sort_by{};
  Properties properties{};
  /// For `rewrite`. Adopting reads only footers, and uses none.
  Workers workers{};
  std::stop_token stop{};
};

/// What one run took from one of the source's partitions.
struct MigratedPartition {
  /// "day=2026-03-01/region=eu"
  std::string name;
  int64_t files = 0;
  /// Counted in the source, and in the table.
  int64_t rows = 0;
};

struct MigrationResult {
  bool created_table = false;
  int64_t files = 0;
  int64_t rows = 0;
  /// Of the files that were taken, and of those that the table got for them.
  int64_t source_bytes = 0;
  int64_t table_bytes = 0;
  int64_t files_taken_before = 0;
  std::vector<MigratedPartition> partitions{};
  /// What the user should know: columns added or left out, files left for the next run.
  std::vector<std::string> notices{};
};

/// Creates the table and its namespace if need be, and adds or widens columns to fit the files.
/// Commits only if each partition has the same rows on both sides.
MigrationResult migrate(Catalog& catalog, const HiveFolder& source, std::string_view table,
                        const MigrationOptions& options = {});

/// Adopts Parquet, ORC and Avro files in place, and leaves the table's columns and gc.enabled as
/// they are: the files become the table's own.
MigrationResult add_files(Table& table, const HiveFolder& source, const std::stop_token& stop = {});

}  // namespace serac
