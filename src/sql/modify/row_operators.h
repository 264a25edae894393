#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include "sql/modify/destination.h"
#include "sql/modify/row_plan.h"

namespace serac::sql {

/// The top of the plan of a DELETE, UPDATE or MERGE. It leaves its work in the statement's
/// `written`.
duckdb::unique_ptr<duckdb::LogicalOperator> change_rows(
    Destination destination, RowPlan plan,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> expressions,
    duckdb::unique_ptr<duckdb::LogicalOperator> rows);

}  // namespace serac::sql
