#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/properties.h"
#include "base/text.h"

namespace serac {

/// The folders that a table has adopted files from, one on each line, with links resolved. Nothing
/// in such a folder shows that a table needs it.
inline constexpr std::string_view kAdoptedFoldersProperty = "serac.migration.adopted-folders";

inline std::vector<std::string> adopted_folders(const Properties& table_properties) {
  const auto lines = find_property(table_properties, kAdoptedFoldersProperty);
  return lines && !lines->empty() ? split(*lines, '\n') : std::vector<std::string>();
}

}  // namespace serac
