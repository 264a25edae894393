#include "sql/engine.h"

#include <algorithm>
#include <chrono>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/transaction_statement.hpp>
#include <duckdb/planner/binder.hpp>
#include <format>
#include <thread>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "sql/database.h"
#include "sql/errors.h"
#include "sql/modify/change_statement.h"
#include "sql/scan/scan_function.h"
#include "sql/single_use_inputs.h"
#include "sql/statement_kinds.h"
#include "sql/syntax/prepared_merge.h"
#include "sql/transactions.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::PendingExecutionResult;
using duckdb::StatementType;
using Row = duckdb::vector<duckdb::Value>;
using namespace std::chrono_literals;

constexpr double kProgressStep = 0.002;

std::string scan_report(const Warehouse::Scanned& scan) {
  std::string text = std::format("Scan of {}\n", scan.table);
  const auto add = [&](std::string_view what, const ScanCounters::Level& level) {
    text +=
        std::format("  {}: {} read, {} skipped\n", what, level.read.load(), level.skipped.load());
  };
  const ScanCounters& counters = *scan.counters;
  add("manifests", counters.manifests);
  add("files", counters.files);
  add("row groups", counters.row_groups);
  add("pages", counters.pages);
  add("bytes", counters.bytes);
  if (counters.delete_files > 0) {
    text += std::format("  delete files: {} read\n", counters.delete_files.load());
  }
  return scan.from_metadata ? text + "  answered from metadata\n" : text;
}

/// Forgets a statement when it ends, and so removes any files that it wrote and did not commit.
class StatementScope {
 public:
  explicit StatementScope(Warehouse& warehouse) : warehouse_(warehouse) {
    const std::lock_guard lock(warehouse_.scans_mutex);
    warehouse_.statement.scans.clear();
  }
  StatementScope(const StatementScope&) = delete;
  ~StatementScope() {
    warehouse_.staged = nullptr;
    warehouse_.statement.target.reset();
    warehouse_.statement.overwrite.reset();
    warehouse_.statement.written.reset();
    warehouse_.statement.serialized_scans.clear();
  }

 private:
  Warehouse& warehouse_;
};

}  // namespace

Engine::Engine(std::shared_ptr<CatalogBackend> catalog, SessionEvents events)
    : events_(std::move(events)), warehouse_(std::make_shared<Warehouse>(std::move(catalog))) {
  warehouse_->stop = stop_.get_token();
  warehouse_->settings = spark_settings_of(warehouse_->catalog->context().runtime->conf);
  calling_duckdb([&] {
    database_ = open_database(warehouse_);
    connection_ = std::make_unique<duckdb::Connection>(*database_);
    connection_->context->config.enable_progress_bar = static_cast<bool>(events_.progress);
    connection_->context->config.print_progress_bar = false;
  });
}

Engine::~Engine() {
  if (!in_transaction()) return;
  try {
    context().CancelTransaction();
    const std::string notice =
        control_transaction(context(), duckdb::TransactionInfo(duckdb::TransactionType::ROLLBACK));
    if (!notice.empty()) notify(notice + ", as the session ended before COMMIT");
  } catch (...) {  // NOLINT(bugprone-empty-catch): destruction rolls it back all the same
  }
}

const std::shared_ptr<CatalogBackend>& Engine::catalog() const { return warehouse_->catalog; }

duckdb::ClientContext& Engine::context() { return *connection_->context; }

SessionTables& Engine::tables() { return warehouse_->tables; }

SparkSettings& Engine::settings() { return warehouse_->settings; }

void Engine::next_statement() {
  // Ends a stream that was left unfinished, whose tasks may still be running.
  calling_duckdb([&] { context().CancelTransaction(); });
  warehouse_->tables.next_statement();
  warehouse_->single_use_input.clear();
}

void Engine::begin_work() {
  next_statement();
  const std::lock_guard lock(stop_mutex_);
  if (!stop_.stop_requested()) return;
  stop_ = {};
  warehouse_->stop = stop_.get_token();
}

std::stop_token Engine::stop_token() const { return warehouse_->stop; }

void Engine::cancel() {
  const std::lock_guard lock(stop_mutex_);
  stop_.request_stop();
  connection_->Interrupt();
}

void Engine::change(const std::function<void(MultiTableTransaction&)>& change) {
  bool has_run = false;
  warehouse_->tables.change(
      [&](MultiTableTransaction& transaction) {
        if (std::exchange(has_run, true) && !warehouse_->single_use_input.empty()) {
          fail(ErrorKind::Conflict,
               "another writer changed the table meanwhile, and '{}' cannot be read a second time: "
               "nothing was changed, so run the statement again",
               warehouse_->single_use_input);
        }
        change(transaction);
      },
      stop_token());
}

void Engine::transact(const std::function<void(MultiTableTransaction&)>& change) {
  calling_duckdb([&] { claim_warehouse(context()); });
  this->change(change);
}

bool Engine::in_transaction() const { return warehouse_->tables.has_begun(); }

void Engine::check_outside_transaction() const {
  if (!in_transaction()) return;
  fail(ErrorKind::Unsupported,
       "this takes effect at once, so it cannot run inside BEGIN: COMMIT or ROLLBACK first");
}

void Engine::notify(std::string_view message) const {
  if (events_.notice) events_.notice(message);
}

void Engine::report_progress() {
  if (!events_.progress) return;
  const double done = connection_->GetQueryProgress() / 100;
  if (done < reported_progress_ + kProgressStep) return;
  reported_progress_ = done;
  try {
    events_.progress(std::min(done, 1.0));
  } catch (...) {
    // The statement's tasks must not outlive it.
    context().CancelTransaction();
    throw;
  }
}

Engine::StatementPtr Engine::parse(const std::string& sql) {
  // DuckDB would read no further.
  if (sql.contains('\0')) fail(ErrorKind::Invalid, "SQL cannot hold a NUL byte: write chr(0)");
  auto statements = calling_duckdb([&] { return connection_->ExtractStatements(sql); });
  if (statements.empty()) fail(ErrorKind::Invalid, "expected a statement");
  // PIVOT and some pragmas expand to several, of which the last gives the rows.
  for (size_t i = 0; i + 1 < statements.size(); ++i) {
    const Again copy = [&]() -> StatementPtr { return with_stand_in(statements[i]->Copy(), {}); };
    run(copy(), copy);
  }
  return std::move(statements.back());
}

std::unique_ptr<duckdb::QueryResult> Engine::wait_for(duckdb::PendingQueryResult& pending) {
  const auto start = std::chrono::steady_clock::now();
  while (!pending.HasError()) {
    // DuckDB clears its own flag when a statement starts.
    if (warehouse_->stop.stop_requested()) connection_->Interrupt();
    const PendingExecutionResult state = pending.ExecuteTask();
    if (duckdb::PendingQueryResult::IsResultReady(state)) break;
    report_progress();
    // DuckDB's own loop spins while other threads work, which takes a core from them.
    if (state != PendingExecutionResult::RESULT_NOT_READY) {
      const auto pause =
          std::min<std::chrono::nanoseconds>((std::chrono::steady_clock::now() - start) / 50, 1ms);
      pause < 50us ? std::this_thread::yield() : std::this_thread::sleep_for(pause);
    }
  }
  if (pending.HasError()) throw_from_duckdb(pending.GetErrorObject());
  auto result = pending.Execute();
  if (result->HasError()) throw_from_duckdb(result->GetErrorObject());
  return result;
}

std::unique_ptr<duckdb::QueryResult> Engine::execute(StatementPtr statement) {
  throw_if_stopped(stop_token());
  reported_progress_ = 0;
  const bool streams = statement->type == StatementType::SELECT_STATEMENT;
  return calling_duckdb([&] {
    bool& optimizes = context().config.enable_optimizer;
    const bool suspends = optimizes && !repays_optimizing(*statement);
    if (suspends) optimizes = false;
    const auto pending = connection_->PendingQuery(
        duckdb::unique_ptr<duckdb::SQLStatement>(statement.release()), streams);
    if (suspends) optimizes = true;
    if (pending->HasError()) throw_from_duckdb(pending->GetErrorObject());
    try {
      return wait_for(*pending);
    } catch (...) {
      if (!streams) note_failure(context());
      throw;
    }
  });
}

Cursor Engine::rows_of(StatementPtr statement) {
  const bool is_explain = statement->type == StatementType::EXPLAIN_STATEMENT;
  std::unique_ptr<duckdb::QueryResult> result = execute(std::move(statement));
  const bool has_rows = returns_rows(*result);
  Cursor cursor(*this, std::move(result), has_rows ? Cursor::Kind::Rows : Cursor::Kind::Done);
  if (!is_explain) return cursor;

  std::vector<Row> rows;
  while (const auto chunk = cursor.next()) {
    for (duckdb::idx_t row = 0; row < chunk->size(); ++row) {
      rows.push_back({chunk->GetValue(0, row), chunk->GetValue(1, row)});
    }
  }
  const bool has_run = !rows.empty() && rows[0][0].ToString() == "analyzed_plan";
  for (const Warehouse::Scanned& scan : warehouse_->statement.scans) {
    if (has_run) rows.push_back({kScanFunctionName, scan_report(scan)});
  }
  return {*this, cursor.columns(), rows, Cursor::Kind::Report};
}

Cursor Engine::run_change(StatementPtr statement, const Again& again) {
  std::optional<Cursor> cursor;
  std::optional<Written::Outcome> outcome;
  change([&](MultiTableTransaction& transaction) {
    const StatementScope scope(*warehouse_);
    cursor = rows_of(statement ? std::move(statement) : again());
    if (const std::optional<Written>& written = warehouse_->statement.written) {
      TableTransaction& table = transaction.of(written->table);
      table.all_or_none([&] {
        outcome = written->stage(table);
        // Inside BEGIN, a failure to build the snapshot must be this statement's.
        if (in_transaction()) table.table();
      });
    }
  });
  if (!outcome) return *std::move(cursor);
  notify(outcome->notice);
  if (cursor->kind() == Cursor::Kind::Report) return *std::move(cursor);
  return {
      *this, cursor->columns(), {Row{duckdb::Value::BIGINT(outcome->rows)}}, Cursor::Kind::Done};
}

Cursor Engine::run(StatementPtr statement, const Again& again) {
  if (statement->type == StatementType::TRANSACTION_STATEMENT) {
    const std::string notice = calling_duckdb([&] {
      context().CancelTransaction();
      return control_transaction(context(), *statement->Cast<duckdb::TransactionStatement>().info);
    });
    if (!notice.empty()) notify(notice);
    return {*this, {{"Success"}, {duckdb::LogicalType::BOOLEAN}}, {}, Cursor::Kind::Done};
  }
  warehouse_->tables.check_not_aborted();
  refuse_explained_transaction(*statement);
  if (may_write(*statement)) return run_change(std::move(statement), again);
  const StatementScope scope(*warehouse_);
  return rows_of(std::move(statement));
}

Cursor Engine::query(const std::string& sql) {
  std::string plain = sql;
  const std::optional<InsertClause> clause = take_insert_clause(plain);
  const std::optional<std::string> name = take_prepared_merge(plain);
  const Again parsed = [&] {
    StatementPtr statement = with_fixed_defaults(parse(plain));
    return with_stand_in(name ? prepared_as(*name, std::move(statement)) : std::move(statement),
                         clause);
  };
  return run(parsed(), parsed);
}

Cursor Engine::select(std::unique_ptr<duckdb::SelectStatement> query) {
  return run(std::move(query), {});
}

Columns Engine::describe(const std::string& select) {
  const auto statement = as_select(parse(select));
  Columns columns;
  try {
    context().RunFunctionInTransaction([&] {
      duckdb::BoundStatement bound = duckdb::Binder::CreateBinder(context())->Bind(
          static_cast<duckdb::SQLStatement&>(*statement));
      called_by_duckdb([&] { refuse_pipes(*bound.plan); });
      columns = {std::move(bound.names), std::move(bound.types)};
    });
  } catch (const std::exception& exception) {
    duckdb::ErrorData error(exception);
    error.AddErrorLocation(select);
    throw_from_duckdb(error);
  }
  return columns;
}

int64_t Engine::write(const std::string& select, TableTransaction& transaction,
                      const WriteTarget& target) {
  auto insert = std::make_unique<duckdb::InsertStatement>();
  insert->query = select;
  insert->select_statement = as_select(parse(select));
  // DuckDB matches the columns of a bare VALUES only by position.
  if (!insert->GetValuesList()) insert->column_order = duckdb::InsertColumnOrder::INSERT_BY_NAME;
  return stage(std::move(insert), transaction, target);
}

int64_t Engine::overwrite(std::unique_ptr<duckdb::SelectStatement> query,
                          TableTransaction& transaction) {
  auto insert = std::make_unique<duckdb::InsertStatement>();
  insert->select_statement.reset(query.release());
  warehouse_->statement.overwrite.emplace();
  return stage(std::move(insert), transaction, {});
}

int64_t Engine::stage(std::unique_ptr<duckdb::InsertStatement> insert,
                      TableTransaction& transaction, const WriteTarget& target) {
  const StatementScope scope(*warehouse_);
  insert->catalog = kDatabaseName;
  insert->schema = kStagedSchema;
  insert->table = transaction.table().id.to_string();
  warehouse_->staged = &transaction;
  warehouse_->staged_target = target;
  execute(std::move(insert));
  return warehouse_->statement.written.value().stage(transaction).rows;
}

}  // namespace serac::sql
