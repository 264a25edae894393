#pragma once

#include "serac/schema.h"

namespace duckdb {
class ClientContext;
struct DBConfig;
class LogicalInsert;
struct LogicalType;
class PhysicalOperator;
class PhysicalPlanGenerator;
}  // namespace duckdb

namespace serac::sql {

/// An operator that writes the rows and counts them. It leaves them in the statement's `written`.
duckdb::PhysicalOperator& plan_insert(duckdb::ClientContext& context,
                                      duckdb::PhysicalPlanGenerator& planner,
                                      duckdb::LogicalInsert& insert,
                                      duckdb::PhysicalOperator& rows);

/// Throws if DuckDB's cast to the column's type would assume a time zone, or drop a struct's
/// member.
void check_conversion(const duckdb::LogicalType& source, const Field& column);

/// Refuses, once it is bound, an INSERT that cannot be done or would silently change a value.
void register_insert_checks(duckdb::DBConfig& config);

}  // namespace serac::sql
