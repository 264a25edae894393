#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "serac/alteration.h"
#include "spec/table_update.h"

namespace serac {

/// The updates that make the alterations on `base`, in order: at most one new schema, spec and sort
/// order, and the properties that name columns. Throws, with the reason, at one that is unsafe.
/// `seen` is the version that their author looked at. A name that meant another column or partition
/// field there is an ErrorKind::Conflict.
std::vector<TableUpdate> evolve(const TableMetadata& base, std::span<const Alteration> alterations,
                                const TableMetadata& seen);

/// Whether a new column at the top would hide a metadata column of that name.
bool is_reserved_column(std::string_view name);

/// Whether every engine reads the old files and bounds of a primitive type as the other one.
bool is_widening(const Type& from, const Type& to);

/// The full name of a column that is required now, and that rows written for `then` may lack.
std::optional<std::string> newly_required_column(const Schema& then, const Schema& now);

}  // namespace serac
