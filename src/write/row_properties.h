#pragma once

#include <cstdint>
#include <string_view>

#include "serac/properties.h"

// The properties that say how rows are changed. Each throws for a bad value. `command` is "delete",
// "update" or "merge".

namespace serac {

inline constexpr const char* kKeyIsEnforced = "serac.primary-key.enforced";

bool merges_on_read(const Properties& properties, std::string_view command);
bool is_serializable(const Properties& properties, std::string_view command);

/// Whether a position delete file is for one data file, or else for a partition.
bool has_deletes_per_file(const Properties& properties);
int64_t delete_file_bytes(const Properties& properties);
/// The properties, with each write.delete.* setting of a file in place of that for data files.
Properties for_delete_files(const Properties& properties);

void check_row_properties(const Properties& properties);

}  // namespace serac
