#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace serac::sql {

/// Holds the JSON functions that would overflow the stack, or fill memory with indentation, to a
/// variant's limit on nesting. The JSON extension must be loaded.
void guard_json_functions(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
