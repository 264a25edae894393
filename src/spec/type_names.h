#pragma once

#include <array>
#include <string_view>

#include "serac/schema.h"

namespace serac {

struct TypeName {
  std::string_view name;
  TypeId id;
};

/// The specification's names for the types that need no parameters.
inline constexpr auto kTypeNames = std::to_array<TypeName>({
    {"unknown", TypeId::Unknown},
    {"boolean", TypeId::Boolean},
    {"int", TypeId::Int},
    {"long", TypeId::Long},
    {"float", TypeId::Float},
    {"double", TypeId::Double},
    {"date", TypeId::Date},
    {"time", TypeId::Time},
    {"timestamp", TypeId::Timestamp},
    {"timestamptz", TypeId::TimestampTz},
    {"timestamp_ns", TypeId::TimestampNs},
    {"timestamptz_ns", TypeId::TimestampTzNs},
    {"string", TypeId::String},
    {"uuid", TypeId::Uuid},
    {"binary", TypeId::Binary},
    {"variant", TypeId::Variant},
    {"geometry", TypeId::Geometry},
    {"geography", TypeId::Geography},
});

}  // namespace serac
