#pragma once

#include <string>
#include <string_view>

#include "spec/table_metadata.h"

namespace serac {

/// Where a new data or delete file goes. With write.object-storage.enabled, a hash of its name
/// comes first, which spreads requests over a store's prefixes. `partition_path` may be empty.
std::string data_location(const TableMetadata& metadata, std::string_view partition_path,
                          std::string_view file_name);

/// Throws for a bad value of write.object-storage.*.
void check_location_properties(const Properties& properties);

}  // namespace serac
