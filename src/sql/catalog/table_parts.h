#pragma once

#include <string>
#include <string_view>

#include "sql/scan/scan_data.h"

// The names that may follow a table's: those of metadata tables, branch_NAME, tag_NAME,
// snapshot_id_ID and at_timestamp_MILLISECONDS.

namespace serac::sql {

bool is_metadata_table(std::string_view name);
bool names_part(std::string_view name);
/// For a name that names_part(). Throws if the table has no such version.
Relation part_of(const TableState& table, std::string_view name);

}  // namespace serac::sql
