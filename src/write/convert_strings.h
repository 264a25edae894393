#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string_view>

#include "write/convert_values.h"

namespace serac {

/// A value of an array of strings or binary, in any layout.
std::string_view bytes_at(const arrow::ArrayData& array, int64_t position);

/// As convert_values(), for such an array and the type string or binary.
void convert_strings(const Type& type, std::string_view name, const arrow::ArrayData& array,
                     const Positions& positions, ShreddedColumn& column);

}  // namespace serac
