#pragma once

#include <memory>

namespace duckdb {
class DuckDB;
class SQLStatement;
}  // namespace duckdb

namespace serac::sql {

struct Warehouse;

/// A DuckDB with the warehouse as its main database, and with Serac's functions and types.
std::unique_ptr<duckdb::DuckDB> open_database(const std::shared_ptr<Warehouse>& warehouse);

/// Makes RESET go back to the defaults that open_database() chose.
std::unique_ptr<duckdb::SQLStatement> with_fixed_defaults(
    std::unique_ptr<duckdb::SQLStatement> statement);

}  // namespace serac::sql
