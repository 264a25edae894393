#pragma once

#include "base/json.h"
#include "serac/schema.h"

namespace serac {

Schema schema_from_json(const Json& json);
void write_schema(JsonWriter& out, const Schema& schema);

}  // namespace serac
