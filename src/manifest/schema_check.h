#pragma once

#include <initializer_list>

#include "avro/schema.h"
#include "serac/schema.h"

namespace serac {

/// Checks once, for a whole file, that each field of `written` which `expected` knows by id is
/// encoded as its type demands, and that the `required` ids are there. The decoders rely on it.
/// Partition values are not looked at.
void check_written_schema(const avro::Node& written, const Type& expected,
                          std::initializer_list<int32_t> required);

}  // namespace serac
