#include "sql/call/file_filter.h"

#include <duckdb/main/connection.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/wording.h"
#include "sql/errors.h"
#include "sql/lookup.h"
#include "sql/scan/scan_function.h"
#include "sql/syntax/dialect.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

std::string with_plain_strings(std::string_view condition, const Schema& schema) {
  const std::vector<Token> tokens = tokenize(condition);
  std::string text;
  size_t copied = 0;
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind != Token::Kind::QuotedName || condition[token.begin] != '"' ||
        tokens[i - 1].is(".") || tokens[i + 1].is(".") ||
        find_field_named(schema.fields, token.text) != nullptr) {
      continue;
    }
    text.append(condition.substr(copied, token.begin - copied)).append(sql_string(token.text));
    copied = token.end;
  }
  return text.append(condition.substr(copied));
}

}  // namespace

Expr file_filter(Engine& engine, const TableState& table, std::string_view condition) {
  using Kind = duckdb::LogicalOperatorType;
  if (trim(condition).empty()) return always(true);
  const std::string select = std::format(
      "SELECT 1 FROM {}.{}.{} WHERE ({}\n)", kDatabaseName, sql_name(join(table.id.space, ".")),
      sql_name(table.id.name), with_plain_strings(condition, table.metadata->schema()));
  const std::vector<StatementText> statements = split_script(select);
  if (statements.size() != 1) fail(ErrorKind::Invalid, "'{}' is not a condition", condition);
  const auto plan = engine.connection().ExtractPlan(to_duckdb_dialect(
      statements[0], [&](const Name& name) { return Lookup(engine).duckdb_name(name); }));

  duckdb::LogicalOperator* step = plan.get();
  bool has_more_tests = false;
  for (; step->type == Kind::LOGICAL_PROJECTION || step->type == Kind::LOGICAL_FILTER;
       step = step->children[0].get()) {
    has_more_tests |= step->type == Kind::LOGICAL_FILTER;
  }
  if (step->type == Kind::LOGICAL_EMPTY_RESULT) return always(false);
  if (step->type == Kind::LOGICAL_GET) {
    const auto& get = step->Cast<duckdb::LogicalGet>();
    const Expr& filter = get.bind_data->Cast<ScanData>().filter;
    if (filter.op != Op::True || (!has_more_tests && get.table_filters.filters.empty())) {
      return filter;
    }
  }
  fail(ErrorKind::Invalid,
       "cannot choose files by '{}': compare columns with values that do not depend on the row",
       condition);
}

}  // namespace serac::sql
