#pragma once

#include "base/json.h"
#include "spec/table_update.h"

// Updates and requirements as the REST protocol spells them. An unknown one is ErrorKind::Invalid.

namespace serac {

void write_update(JsonWriter& out, const TableUpdate& update);
TableUpdate update_from_json(const Json& json);

void write_requirement(JsonWriter& out, const TableRequirement& requirement);
TableRequirement requirement_from_json(const Json& json);

}  // namespace serac
