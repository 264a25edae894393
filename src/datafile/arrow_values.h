#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>

#include "spec/value.h"

// Between single values and Arrow arrays of the types that to_arrow() gives. Not for hot loops.

namespace serac {

Value value_at(const Type& type, const arrow::Array& array, int64_t row);
void append_value(const Type& type, const Value& value, arrow::ArrayBuilder& builder);

std::shared_ptr<arrow::Array> repeat_value(const Type& type, const Value& value, int64_t rows);

/// A field's default, of any type, repeated. `which` is &Field::initial_default or
/// &Field::write_default. NULL where the field has none.
std::shared_ptr<arrow::Array> repeat_default(const Field& field,
                                             std::optional<std::string> Field::* which,
                                             int64_t rows);

}  // namespace serac
