#include "serac/session.h"

#include <duckdb/common/types/data_chunk.hpp>

#include "base/lexer.h"
#include "sql/commands.h"
#include "sql/completions.h"
#include "sql/errors.h"
#include "sql/output/arrow_rows.h"
#include "sql/output/printer.h"
#include "sql/session_state.h"
#include "sql/settings.h"
#include "table/internals.h"

namespace serac {
namespace {

std::optional<sql::Cursor> run_next(sql::Engine& engine, const sql::StatementText& statement) {
  engine.next_statement();
  if (sql::apply_spark_setting(engine.settings(), statement)) return std::nullopt;
  return sql::run_statement(engine, statement);
}

}  // namespace

Session::Session(const Catalog& catalog, SessionEvents events)
    : state_(std::make_unique<State>(Internals::backend(catalog), std::move(events))) {}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Rows Session::query(std::string_view sql) {
  state_->streaming.reset();
  state_->begin_work();
  std::optional<sql::Cursor> last;
  for (const sql::StatementText& statement : sql::split_script(sql)) {
    // Rows that nobody reads may still hold an error.
    while (last && last->next()) {
    }
    last = run_next(*state_, statement);
  }
  if (last) state_->streaming = std::make_shared<sql::Cursor>(*std::move(last));
  return sql::arrow_rows(state_->context(), state_->streaming);
}

void Session::run(std::string_view sql, std::ostream& out, OutputFormat format) {
  state_->streaming.reset();
  state_->begin_work();
  for (const sql::StatementText& statement : sql::split_script(sql)) {
    std::optional<sql::Cursor> cursor = run_next(*state_, statement);
    if (!cursor || cursor->kind() == sql::Cursor::Kind::Done) continue;
    sql::calling_duckdb([&] { sql::print(state_->context(), *cursor, format, out); });
  }
}

bool Session::in_transaction() const { return state_->in_transaction(); }

void Session::cancel() { state_->cancel(); }

bool Session::is_complete(std::string_view sql) {
  const std::vector<Token> tokens = tokenize(sql);
  return tokens.size() > 1 && tokens[tokens.size() - 2].is(";");
}

std::vector<std::string> Session::completions(std::string_view sql) {
  state_->streaming.reset();
  state_->begin_work();
  return sql::complete(*state_, sql);
}

}  // namespace serac
