#include "sql/history/table_changes.h"

namespace serac::sql {

void register_table_changes(duckdb::DatabaseInstance&) {}

}  // namespace serac::sql
