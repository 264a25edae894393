#pragma once

#include <memory>

#include "commit/change.h"
#include "serac/catalog.h"

// Changes to what a table is, as opposed to what it holds.

namespace serac {

/// Creates the table or, if `table` has metadata, replaces it. `options.location` is absolute, and
/// is empty only to keep an existing table's. Without a UUID, a new table gets a random one.
std::unique_ptr<Change> define_table(const TableState& table, const Schema& schema,
                                     const TableOptions& options, const std::string& uuid);
/// What that would make of a table that does not exist, whose location may be empty.
TableMetadata draft_table(const TableState& table, const Schema& schema,
                          const TableOptions& options);

std::unique_ptr<Change> change_properties(Properties set, std::vector<std::string> unset);

}  // namespace serac
