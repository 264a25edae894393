#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/history/arguments.h"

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

/// Sorted by name.
std::span<const Procedure> procedures();

}  // namespace serac::sql
