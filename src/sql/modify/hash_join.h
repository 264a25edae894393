#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace serac::sql {

/// DuckDB runs an outer join as nested loops if ON tests a side whose rows it must keep, as in
/// "t.id = s.id AND s.is_valid". This makes such tests keys of a hash join, in the first join at
/// or below `op`.
void prefer_hash_join(duckdb::unique_ptr<duckdb::LogicalOperator>& op);

}  // namespace serac::sql
