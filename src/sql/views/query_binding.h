#pragma once

#include <functional>

namespace duckdb {
class CatalogEntry;
class QueryNode;
struct BoundStatement;
}  // namespace duckdb

namespace serac::sql {

class Engine;

/// Binds a query without running it. Plans and entries are valid only during the calls.
void inspect_query(Engine& engine, const duckdb::QueryNode& query,
                   const std::function<void(duckdb::BoundStatement&)>& on_plan,
                   const std::function<void(duckdb::CatalogEntry&)>& on_lookup = {});

}  // namespace serac::sql
