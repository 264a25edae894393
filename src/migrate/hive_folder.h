#pragma once

#include <string>
#include <string_view>

#include "migrate/hive_table.h"
#include "storage/file_io.h"

namespace serac::hive {

/// Finds the partitions and files under a folder, sorted by name, following links. Refuses a table
/// whose files are not simply its rows: Hive ACID, Delta Lake, Hudi or Iceberg.
HiveTable read_hive_folder(FileIO& io, std::string_view path);

/// The same for the files of one partition, at any depth. None if the folder is missing.
std::vector<SourceFile> files_under(FileIO& io, const std::string& real_folder);

/// The one spelling of a location: absolute, with links resolved as far as it exists.
std::string real_location(std::string_view location);

/// Whether a location is the folder or lies under it. Both are real.
bool lies_in(std::string_view location, std::string_view folder);

}  // namespace serac::hive
