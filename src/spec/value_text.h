#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "base/lexer.h"
#include "spec/value.h"

namespace serac {

/// Reads a number, true or false, ISO date or time, UUID, hexadecimal bytes or plain text, exactly:
/// what the type cannot hold is an error. A timestamptz without an offset is in UTC; a timestamp
/// with one is refused.
Value parse_value(const Type& type, std::string_view text);
/// The reverse of parse_value(). NULL gives "null".
std::string format_value(const Type& type, const Value& value);

/// Reads a SQL literal of this type: NULL, -1.5, 'text', DATE '2024-01-31', X'00ff'.
Value parse_literal(Tokens& tokens, const Type& type);

/// The specification's JSON form of a single value of a primitive type.
Value value_from_json(const Type& type, const Json& json);
std::string value_to_json(const Type& type, const Value& value);

}  // namespace serac
