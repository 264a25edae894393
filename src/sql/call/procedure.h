#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/call/arguments.h"

namespace serac::sql {

using ResultRows = std::vector<duckdb::vector<duckdb::Value>>;

struct ResultColumn {
  std::string_view name;
  duckdb::LogicalTypeId type = duckdb::LogicalTypeId::BIGINT;
};

/// What CALL system.NAME runs. Names, parameters and columns are Spark's.
struct Procedure {
  std::string_view name;
  std::vector<Parameter> parameters;
  std::vector<ResultColumn> columns;
  ResultRows (*run)(Engine& engine, const Arguments& arguments);
};

inline duckdb::Value long_value(std::optional<int64_t> number) {
  return number ? duckdb::Value::BIGINT(*number) : duckdb::Value(duckdb::LogicalType::BIGINT);
}

std::vector<Procedure> history_procedures();
std::vector<Procedure> maintenance_procedures();
std::vector<Procedure> migration_procedures();

}  // namespace serac::sql
