#pragma once

#include <string>

namespace duckdb {
class ClientContext;
struct TransactionInfo;
}  // namespace duckdb

// BEGIN starts two transactions that end together: the warehouse's, and DuckDB's own for temporary
// and attached tables.

namespace serac::sql {

/// Runs BEGIN, COMMIT or ROLLBACK. Returns the notice, which is empty if no table is concerned.
std::string control_transaction(duckdb::ClientContext& context,
                                const duckdb::TransactionInfo& info);

/// For a statement that failed while DuckDB ran it. DuckDB cannot undo one statement, and
/// disable_database_invalidation lets its transaction go on. So if that holds changes, this aborts.
void note_failure(duckdb::ClientContext& context);

/// Throws if the transaction is read-only, or has changed an attached database.
void claim_warehouse(duckdb::ClientContext& context);

}  // namespace serac::sql
