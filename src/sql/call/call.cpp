#include "sql/call/call.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "sql/call/execute.h"
#include "sql/call/procedure.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

/// Reads "CALL a.b.c", and gives no parts for anything else.
Name called_name(Tokens& tokens) {
  Name name;
  for (bool goes_on = tokens.accept("call"); goes_on; goes_on = tokens.accept(".")) {
    const Token::Kind kind = tokens.peek().kind;
    if (kind != Token::Kind::Word && kind != Token::Kind::QuotedName) return {};
    name.push_back(tokens.next().text);
  }
  return name;
}

const std::vector<Procedure>& procedures() {
  static const std::vector<Procedure> all = [] {
    std::vector<Procedure> found;
    for (const auto group : {history_procedures, maintenance_procedures, migration_procedures}) {
      std::ranges::move(group(), std::back_inserter(found));
    }
    std::ranges::sort(found, {}, &Procedure::name);
    return found;
  }();
  return all;
}

const Procedure& procedure_named(const std::string& name) {
  const auto found = std::ranges::find(procedures(), to_lower(name), &Procedure::name);
  if (found != procedures().end()) return *found;
  std::vector<std::string> names;
  for (const Procedure& procedure : procedures()) names.emplace_back(procedure.name);
  fail(ErrorKind::NotFound, "there is no procedure system.{}: there are {}", name,
       join(names, ", "));
}

}  // namespace

std::optional<Cursor> run_call(Engine& engine, const StatementText& statement) {
  if (const std::optional<std::string> call = execute_as_call(engine, statement)) {
    return run_call(engine, split_script(*call).at(0));
  }
  if (!statement.tokens[0].is("call")) return std::nullopt;
  Tokens tokens(statement.text);
  const Name name = called_name(tokens);
  if (name.size() == 1 &&
      std::ranges::contains(procedures(), to_lower(name[0]), &Procedure::name)) {
    fail(ErrorKind::NotFound, "there is no procedure {0}: write CALL system.{0}", name[0]);
  }
  if (name.size() < 2 || name.size() > 3 ||
      !equals_ignoring_case(name[name.size() - 2], "system")) {
    return std::nullopt;
  }
  if (name.size() == 3 && !equals_ignoring_case(name[0], kDatabaseName)) {
    fail(ErrorKind::NotFound, "there is no catalog {}: write CALL system.{}", name[0], name[2]);
  }
  const Procedure& procedure = procedure_named(name.back());
  const ResultRows rows =
      procedure.run(engine, Arguments(engine, procedure.name, procedure.parameters, tokens));
  Columns columns;
  for (const ResultColumn& column : procedure.columns) {
    columns.names.emplace_back(column.name);
    columns.types.emplace_back(column.type);
  }
  return Cursor(engine, columns, rows, Cursor::Kind::Rows);
}

}  // namespace serac::sql
