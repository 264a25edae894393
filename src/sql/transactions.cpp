#include "sql/transactions.h"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/parser/parsed_data/transaction_info.hpp>
#include <duckdb/transaction/duck_transaction.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <format>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::ClientContext;

std::string about_changes(std::string_view verb, const SessionTables& tables) {
  std::vector<std::string> names;
  for (const TableId& id : tables.changed()) names.push_back(id.to_string());
  return names.empty() ? "" : std::format("{} the changes to {}", verb, join(names, ", "));
}

std::string commit(ClientContext& context, Warehouse& warehouse) {
  std::string notice = about_changes("Committed", warehouse.tables);
  try {
    warehouse.tables.commit(warehouse.stop);
  } catch (const Error& error) {
    context.transaction.Rollback(nullptr);
    if (error.kind() == ErrorKind::CommitUnknown) throw;
    fail(error.kind(), "{}; the transaction was rolled back", error.what());
  } catch (...) {
    context.transaction.Rollback(nullptr);
    throw;
  }
  context.transaction.Commit();
  return notice;
}

bool has_changed_own_tables(duckdb::MetaTransaction& transaction) {
  for (duckdb::AttachedDatabase& database : transaction.OpenedTransactions()) {
    duckdb::Transaction& own = transaction.GetTransaction(database);
    if (own.IsDuckTransaction() && own.Cast<duckdb::DuckTransaction>().ChangesMade()) return true;
  }
  return false;
}

}  // namespace

std::string control_transaction(ClientContext& context, const duckdb::TransactionInfo& info) {
  Warehouse& warehouse = warehouse_of(context);
  SessionTables& tables = warehouse.tables;
  if (info.type == duckdb::TransactionType::BEGIN_TRANSACTION) {
    if (tables.has_begun()) {
      fail(ErrorKind::Invalid, "a transaction is open already: COMMIT or ROLLBACK it first");
    }
    tables.begin();
    context.transaction.SetAutoCommit(false);
    if (info.modifier == duckdb::TransactionModifierType::TRANSACTION_READ_ONLY) {
      context.transaction.SetReadOnly();
    }
    return {};
  }
  if (!tables.has_begun()) fail(ErrorKind::Invalid, "no transaction is open: BEGIN starts one");
  if (info.type == duckdb::TransactionType::COMMIT) return commit(context, warehouse);
  std::string notice = about_changes("Rolled back", tables);
  tables.roll_back();
  context.transaction.Rollback(nullptr);
  return notice;
}

void note_failure(ClientContext& context) {
  SessionTables& tables = warehouse_of(context).tables;
  if (tables.has_begun() && has_changed_own_tables(context.ActiveTransaction())) tables.abort();
}

void claim_warehouse(ClientContext& context) {
  if (context.transaction.IsAutoCommit()) return;
  context.ActiveTransaction().ModifyDatabase(
      *duckdb::DatabaseManager::Get(context).GetDatabase(context, kDatabaseName),
      duckdb::DatabaseModificationType::UPDATE_DATA);
}

}  // namespace serac::sql
