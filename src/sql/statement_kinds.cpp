#include "sql/statement_kinds.h"

#include <algorithm>
#include <duckdb/main/query_result.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/prepare_statement.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <ranges>

#include "base/error.h"

namespace serac::sql {

using duckdb::StatementType;

duckdb::unique_ptr<duckdb::SelectStatement> as_select(
    std::unique_ptr<duckdb::SQLStatement> statement) {
  if (statement->type != StatementType::SELECT_STATEMENT) {
    fail(ErrorKind::Invalid, "expected a query, such as SELECT");
  }
  return duckdb::unique_ptr<duckdb::SelectStatement>(
      &statement.release()->Cast<duckdb::SelectStatement>());
}

std::unique_ptr<duckdb::SQLStatement> prepared_as(const std::string& name,
                                                  std::unique_ptr<duckdb::SQLStatement> statement) {
  auto prepare = std::make_unique<duckdb::PrepareStatement>();
  prepare->name = name;
  prepare->query = statement->query;
  prepare->statement.reset(statement.release());
  return prepare;
}

bool repays_optimizing(const duckdb::SQLStatement& statement) {
  if (statement.type != StatementType::INSERT_STATEMENT) return true;
  const auto list = statement.Cast<duckdb::InsertStatement>().GetValuesList();
  return !list || std::ranges::any_of(list->values | std::views::join,
                                      [](const auto& value) { return value->HasSubquery(); });
}

bool may_write(const duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case StatementType::INSERT_STATEMENT:
    case StatementType::COPY_STATEMENT:
    case StatementType::EXTENSION_STATEMENT:
    case StatementType::EXECUTE_STATEMENT:
    case StatementType::EXPLAIN_STATEMENT:
    case StatementType::COPY_DATABASE_STATEMENT: return true;
    default: return false;
  }
}

void refuse_explained_transaction(const duckdb::SQLStatement& statement) {
  if (statement.type != StatementType::EXPLAIN_STATEMENT) return;
  if (statement.Cast<duckdb::ExplainStatement>().stmt->type ==
      StatementType::TRANSACTION_STATEMENT) {
    fail(ErrorKind::Unsupported, "BEGIN, COMMIT and ROLLBACK cannot be explained");
  }
}

bool returns_rows(const duckdb::QueryResult& result) {
  // Pragmas and calls that only act have one empty column of this name.
  const bool only_acts = result.statement_type != StatementType::SELECT_STATEMENT &&
                         result.names.size() == 1 && result.names[0] == "Success";
  return result.properties.return_type == duckdb::StatementReturnType::QUERY_RESULT && !only_acts;
}

}  // namespace serac::sql
