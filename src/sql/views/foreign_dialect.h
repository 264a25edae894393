#pragma once

#include <optional>
#include <string>

#include "spec/view_metadata.h"

namespace duckdb {
class QueryNode;
}

// Other engines' SQL often parses as DuckDB's and means something else: Spark's log() is natural,
// its lists count from 0, and its casts to integers do not round.

namespace serac::sql {

/// The text with Spark's "strings" as 'strings'.
std::string with_standard_quotes(const ViewSql& sql);

/// Something in the query that is not known to mean the same in its dialect as in DuckDB's.
std::optional<std::string> find_doubt(const ViewSql& sql, duckdb::QueryNode& parsed);

}  // namespace serac::sql
