#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"

namespace serac {

/// Gives field ids to the columns of files that have none.
struct MappedField {
  std::vector<std::string> names;
  std::optional<int32_t> field_id{};
  std::vector<MappedField> fields{};
};
using NameMapping = std::vector<MappedField>;

/// From the table property schema.name-mapping.default, if that is set.
std::optional<NameMapping> name_mapping_of(const Properties& table_properties);

const MappedField* find_mapped_field(const NameMapping& mapping, std::string_view name);

}  // namespace serac
