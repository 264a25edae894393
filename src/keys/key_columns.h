#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
#include <vector>

#include "spec/schema.h"

namespace serac {

/// The columns that are, or hold, one of these fields.
std::vector<Field> columns_holding(const Schema& schema, std::span<const int32_t> field_ids);

/// Where a column is among those given, by its name. Throws if it is missing.
int place_of_column(const arrow::Schema& given, const Field& column);

/// Throws unless the field can be part of a key: a primitive that is not floating, outside lists
/// and maps.
void check_is_key(const Schema& schema, int32_t field_id);

}  // namespace serac
