#pragma once

#include "text/json_tree.h"
#include "variant/builder.h"

namespace serac::text {

/// Encodes JSON as Spark does: a whole number in the narrowest integer, any other without an
/// exponent as a decimal if it has at most 38 digits, and the rest as doubles. The result is valid
/// until the builder's next use. Throws ErrorKind::Invalid for a repeated name, or a number beyond
/// a double's range.
EncodedVariant to_variant(const JsonNode& json, VariantBuilder& builder);

}  // namespace serac::text
