#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"
#include "serac/schema.h"

namespace serac {

inline constexpr std::string_view kNameMappingProperty = "schema.name-mapping.default";

/// Gives field ids to the columns of files that have none.
struct MappedField {
  std::vector<std::string> names;
  std::optional<int32_t> field_id{};
  std::vector<MappedField> fields{};

  bool operator==(const MappedField&) const = default;
};
using NameMapping = std::vector<MappedField>;

/// From the table property schema.name-mapping.default, if that is set.
std::optional<NameMapping> name_mapping_of(const Properties& table_properties);

const MappedField* find_mapped_field(const NameMapping& mapping, std::string_view name);

std::string mapping_to_json(const NameMapping& mapping);

/// Adds the columns and names that `after` brings. A name that is mapped keeps its field, where
/// Java would hand it on: the files that use it have not changed, and would be misread.
NameMapping extend_mapping(NameMapping mapping, const Schema& before, const Schema& after);

}  // namespace serac
