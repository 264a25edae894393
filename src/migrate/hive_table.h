#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "serac/properties.h"
#include "spec/data_file.h"

namespace serac::hive {

/// How Hive spells NULL in a folder's name.
inline constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";

/// Locations here are as real_location() gives them.
struct SourceFile {
  std::string location;
  int64_t size = 0;
  int64_t modified_ms = 0;
  /// Its place among the table's.
  size_t partition = 0;
  /// The link that leads to it, if that is what its folder holds.
  std::string link{};
};

struct HivePartition {
  /// "day=2026-03-01/region=eu"
  std::string name;
  /// One for each partition column, unescaped.
  std::vector<std::optional<std::string>> values{};
  std::string folder{};
};

/// A table to migrate, wherever its description came from. One without partition columns has one
/// partition, if it has any files.
struct HiveTable {
  std::string folder;
  std::vector<std::string> partition_columns{};
  std::vector<HivePartition> partitions{};
  /// Each comes once. None is empty or hidden.
  std::vector<SourceFile> files{};
  /// The rest is what was declared, if anything. The columns may include partition columns.
  std::vector<Field> columns{};
  Properties serde{};
  std::optional<FileFormat> format{};
  /// A metastore records neither the letter case of names nor which timestamps are instants, so
  /// there the files decide.
  bool is_from_metastore = false;
  /// For a new table.
  Properties properties{};
};

/// As in HiveFolder.
struct FileChoice {
  Properties partition_filter{};
  bool again = false;
  bool ignore_changes = false;
};

}  // namespace serac::hive
