#include "sql/transactions.h"

#include <algorithm>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/main/valid_checker.hpp>
#include <duckdb/parser/parsed_data/transaction_info.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <duckdb/transaction/transaction.hpp>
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

void begin_in_duckdb(ClientContext& context, bool read_only) {
  context.transaction.SetAutoCommit(false);
  if (read_only) context.transaction.SetReadOnly();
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
  return std::ranges::any_of(
      transaction.OpenedTransactions(), [&](duckdb::AttachedDatabase& database) {
        const auto opened = transaction.TryGetTransaction(database);
        return database.GetName() != kDatabaseName && opened &&
               !transaction.GetTransaction(database).IsReadOnly();
      });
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
    begin_in_duckdb(context,
                    info.modifier == duckdb::TransactionModifierType::TRANSACTION_READ_ONLY);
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
  if (!warehouse_of(context).tables.has_begun()) return;
  duckdb::ValidChecker::Invalidate(context.ActiveTransaction(), "a statement failed");
}

void recover_from_failure(ClientContext& context) {
  if (context.transaction.IsAutoCommit()) return;
  duckdb::MetaTransaction& transaction = context.ActiveTransaction();
  if (!duckdb::ValidChecker::IsInvalidated(transaction)) return;
  SessionTables& tables = warehouse_of(context).tables;
  if (has_changed_own_tables(transaction)) tables.abort();
  const bool read_only = transaction.IsReadOnly();
  context.transaction.Rollback(nullptr);
  begin_in_duckdb(context, read_only);
  if (!tables.changed().empty()) claim_warehouse(context);
}

void claim_warehouse(ClientContext& context) {
  if (context.transaction.IsAutoCommit()) return;
  context.ActiveTransaction().ModifyDatabase(
      *duckdb::DatabaseManager::Get(context).GetDatabase(context, kDatabaseName),
      duckdb::DatabaseModificationType::UPDATE_DATA);
}

}  // namespace serac::sql
