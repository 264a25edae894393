#pragma once

#include <arrow/type_fwd.h>

#include <span>
#include <vector>

#include "serac/schema.h"

namespace parquet {
class SchemaDescriptor;
}

namespace serac::sql {

/// The narrowest types that hold a file's columns, all optional. Throws, naming the column, where
/// there is none.
std::vector<Field> fields_of(const arrow::Schema& schema, const parquet::SchemaDescriptor& stored);

/// Adds the fields that are new by name, and widens those that are not. Throws where one column has
/// types that none holds. A field with an id is a table's, which widens only as a table can.
void merge_fields(std::vector<Field>& fields, std::span<const Field> others);

/// Replaces types that a new column cannot have: that of a column of NULLs by string and, before
/// format version 3, nanoseconds by microseconds and shapes by binary.
void fit_new_columns(std::vector<Field>& fields, bool nanosecond_types);

}  // namespace serac::sql
