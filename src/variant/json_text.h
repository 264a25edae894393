#pragma once

#include <string>

#include "variant/view.h"

namespace serac {

/// Appends compact JSON. What JSON has no type for is a string: dates and times in ISO 8601, UUIDs,
/// binary in hexadecimal, "NaN" and "Infinity".
void append_variant_json(std::string& out, const VariantView& value);

/// The same, but a value that is a string in JSON comes without quotes and escapes.
std::string variant_text(const VariantView& value);

}  // namespace serac
