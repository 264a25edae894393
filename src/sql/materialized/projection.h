#pragma once

#include "sql/materialized/result_edit.h"
#include "sql/materialized/single_table.h"

namespace serac::sql {

/// Applies the changes to the result of a query that does not group. False if the result lacks a
/// row that it should lose, in which case the edit is of no use.
bool refresh_projection(Engine& engine, const SingleTableQuery& query, const SourceChanges& changes,
                        ResultEdit& edit);

}  // namespace serac::sql
