#include "sql/engine.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <duckdb/execution/executor.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/set_statement.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <duckdb/planner/binder.hpp>
#include <ranges>
#include <thread>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "commit/multi_table_transaction.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/errors.h"
#include "sql/history/table_changes.h"
#include "sql/insert/insert.h"
#include "sql/messages.h"
#include "sql/scan/scan_function.h"
#include "sql/timestamps.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::PendingExecutionResult;
using duckdb::StatementType;
using Row = duckdb::vector<duckdb::Value>;
using namespace std::chrono_literals;

constexpr double kProgressStep = 0.002;

/// DuckDB would take these from the machine's locale.
constexpr std::array<std::pair<const char*, const char*>, 2> kFixedDefaults{
    {{"TimeZone", "UTC"}, {"Calendar", "gregorian"}}};

/// Makes RESET go back to the fixed defaults too.
std::unique_ptr<duckdb::SQLStatement> with_fixed_defaults(
    std::unique_ptr<duckdb::SQLStatement> statement) {
  if (statement->type != StatementType::SET_STATEMENT) return statement;
  const auto& set = statement->Cast<duckdb::SetStatement>();
  if (set.set_type != duckdb::SetType::RESET || set.scope == duckdb::SetScope::VARIABLE)
    return statement;
  for (const auto& [name, value] : kFixedDefaults) {
    if (!equals_ignoring_case(set.name, name)) continue;
    return std::make_unique<duckdb::SetVariableStatement>(
        name, duckdb::make_uniq<duckdb::ConstantExpression>(value), set.scope);
  }
  return statement;
}

std::unique_ptr<duckdb::DuckDB> open_database(const std::shared_ptr<Warehouse>& warehouse) {
  const Runtime& runtime = *warehouse->catalog->context().runtime;
  duckdb::DBConfig config;
  config.options.maximum_threads = runtime.pool.size();
  config.options.maximum_memory = runtime.memory_limit / 2;
  // DuckDB creates the folder at the first spill, and removes it at the end.
  config.options.temporary_directory = runtime.temp_directory + "/serac-sql-" + runtime.new_uuid();
  config.SetOptionByName("autoload_known_extensions", false);
  config.SetOptionByName("autoinstall_known_extensions", false);
  config.SetOptionByName("disable_database_invalidation", true);
  register_warehouse(config, warehouse);
  register_scan_optimizer(config);
  register_insert_checks(config);
  auto database = std::make_unique<duckdb::DuckDB>(kDatabaseName, &config);

  duckdb::DatabaseInstance& instance = *database->instance;
  for (const auto& [name, value] : kFixedDefaults) instance.config.SetOption(name, value);
  duckdb::ExtensionLoader(instance, kDatabaseName).RegisterFunction(scan_function());
  register_table_changes(instance);
  register_timestamps(instance);
  return database;
}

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

duckdb::unique_ptr<duckdb::SelectStatement> as_select(
    std::unique_ptr<duckdb::SQLStatement> statement) {
  if (statement->type != StatementType::SELECT_STATEMENT) {
    fail(ErrorKind::Invalid, "expected a query, such as SELECT");
  }
  return duckdb::unique_ptr<duckdb::SelectStatement>(
      &statement.release()->Cast<duckdb::SelectStatement>());
}

/// Rewriting the expressions of a list of constants costs more than evaluating them.
bool repays_optimizing(const duckdb::SQLStatement& statement) {
  if (statement.type != StatementType::INSERT_STATEMENT) return true;
  const auto list = statement.Cast<duckdb::InsertStatement>().GetValuesList();
  return !list || std::ranges::any_of(list->values | std::views::join,
                                      [](const auto& value) { return value->HasSubquery(); });
}

bool returns_rows(const duckdb::QueryResult& result) {
  // Pragmas and calls that only act have one empty column of this name.
  const bool only_acts = result.statement_type != StatementType::SELECT_STATEMENT &&
                         result.names.size() == 1 && result.names[0] == "Success";
  return result.properties.return_type == duckdb::StatementReturnType::QUERY_RESULT && !only_acts;
}

/// When a task fails, DuckDB interrupts the others, and a stream's Fetch() may report only that and
/// discard the cause. So the waiting is done here, where the cause can still be had.
void wait_for_chunk(duckdb::ClientContext& context, duckdb::StreamQueryResult& stream) {
  try {
    for (;;) {
      const duckdb::StreamExecutionResult state = stream.ExecuteTask();
      if (duckdb::StreamQueryResult::IsChunkReady(state)) return;
      if (state == duckdb::StreamExecutionResult::BLOCKED) stream.WaitForTask();
    }
  } catch (const duckdb::InterruptException& interrupt) {
    duckdb::Executor& executor = context.GetExecutor();
    stream.SetError(executor.HasError() ? executor.GetError() : duckdb::ErrorData(interrupt));
    context.CancelTransaction();
  }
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
    warehouse_.statement.insert.reset();
    warehouse_.statement.serialized_scans.clear();
  }

 private:
  Warehouse& warehouse_;
};

}  // namespace

Cursor::Cursor(Engine& engine, std::unique_ptr<duckdb::QueryResult> result, Kind kind)
    : engine_(&engine), result_(std::move(result)), kind_(kind) {}

Cursor::Cursor(Engine& engine, const Columns& columns, const std::vector<Row>& rows, Kind kind)
    : engine_(&engine), kind_(kind) {
  calling_duckdb([&] {
    duckdb::Allocator& allocator = duckdb::Allocator::DefaultAllocator();
    auto collection = duckdb::make_uniq<duckdb::ColumnDataCollection>(allocator, columns.types);
    duckdb::DataChunk chunk;
    chunk.Initialize(allocator, columns.types, 1);
    for (const Row& row : rows) {
      chunk.Reset();
      for (size_t i = 0; i < row.size(); ++i) chunk.SetValue(i, 0, row[i]);
      chunk.SetCardinality(1);
      collection->Append(chunk);
    }
    result_ = std::make_unique<duckdb::MaterializedQueryResult>(
        StatementType::SELECT_STATEMENT, duckdb::StatementProperties(), columns.names,
        std::move(collection), duckdb::ClientProperties());
  });
}

Cursor::Cursor(Cursor&&) noexcept = default;
Cursor& Cursor::operator=(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

Columns Cursor::columns() const { return {result_->names, result_->types}; }

std::unique_ptr<duckdb::DataChunk> Cursor::next() {
  if (is_finished_) return nullptr;
  if (kind_ != Kind::Done) throw_if_stopped(engine_->stop_token());
  std::unique_ptr<duckdb::DataChunk> chunk = calling_duckdb([&] {
    if (result_->type == duckdb::QueryResultType::STREAM_RESULT && !result_->HasError()) {
      wait_for_chunk(engine_->context(), result_->Cast<duckdb::StreamQueryResult>());
    }
    return result_->HasError() ? nullptr : result_->Fetch();
  });
  if (result_->HasError()) {
    if (result_->GetErrorType() == duckdb::ExceptionType::INTERRUPT) {
      throw_if_stopped(engine_->stop_token());
      fail(ErrorKind::Io, "the query failed, and DuckDB lost the cause: run it again to see it");
    }
    throw_from_duckdb(result_->GetErrorObject());
  }
  engine_->report_progress();
  is_finished_ = !chunk || chunk->size() == 0;
  return is_finished_ ? nullptr : std::move(chunk);
}

Engine::Engine(std::shared_ptr<CatalogBackend> catalog, SessionEvents events)
    : events_(std::move(events)), warehouse_(std::make_shared<Warehouse>(std::move(catalog))) {
  warehouse_->stop = stop_.get_token();
  calling_duckdb([&] {
    database_ = open_database(warehouse_);
    connection_ = std::make_unique<duckdb::Connection>(*database_);
    connection_->context->config.enable_progress_bar = static_cast<bool>(events_.progress);
    connection_->context->config.print_progress_bar = false;
  });
}

Engine::~Engine() = default;

const std::shared_ptr<CatalogBackend>& Engine::catalog() const { return warehouse_->catalog; }

duckdb::ClientContext& Engine::context() { return *connection_->context; }

void Engine::begin_work() {
  // Ends a stream that was left unfinished, whose tasks may still be running.
  calling_duckdb([&] { context().CancelTransaction(); });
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

void Engine::transact(const std::function<void(MultiTableTransaction&)>& change) {
  check_outside_transaction();
  run_and_commit(catalog(), change, stop_token());
}

void Engine::notify(std::string_view message) const {
  if (events_.notice) events_.notice(message);
}

void Engine::check_outside_transaction() const { refuse_inside_transaction(*connection_->context); }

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

std::unique_ptr<duckdb::SQLStatement> Engine::parse(const std::string& sql) {
  // DuckDB would read no further.
  if (sql.contains('\0')) fail(ErrorKind::Invalid, "SQL cannot hold a NUL byte: write chr(0)");
  auto statements = calling_duckdb([&] { return connection_->ExtractStatements(sql); });
  if (statements.empty()) fail(ErrorKind::Invalid, "expected a statement");
  // PIVOT and some pragmas expand to several, of which the last gives the rows.
  for (size_t i = 0; i + 1 < statements.size(); ++i) finish(std::move(statements[i]));
  return std::move(statements.back());
}

std::unique_ptr<duckdb::QueryResult> Engine::execute(
    std::unique_ptr<duckdb::SQLStatement> statement) {
  throw_if_stopped(stop_token());
  reported_progress_ = 0;
  const bool streams = statement->type == StatementType::SELECT_STATEMENT;
  return calling_duckdb([&]() -> std::unique_ptr<duckdb::QueryResult> {
    bool& optimizes = context().config.enable_optimizer;
    const bool suspends = optimizes && !repays_optimizing(*statement);
    if (suspends) optimizes = false;
    const auto pending = connection_->PendingQuery(
        duckdb::unique_ptr<duckdb::SQLStatement>(statement.release()), streams);
    if (suspends) optimizes = true;
    const auto start = std::chrono::steady_clock::now();
    while (!pending->HasError()) {
      // DuckDB clears its own flag when a statement starts.
      if (warehouse_->stop.stop_requested()) connection_->Interrupt();
      const PendingExecutionResult state = pending->ExecuteTask();
      if (duckdb::PendingQueryResult::IsResultReady(state)) break;
      report_progress();
      // DuckDB's own loop spins while other threads work, which takes a core from them.
      if (state != PendingExecutionResult::RESULT_NOT_READY) {
        const auto pause = std::min<std::chrono::nanoseconds>(
            (std::chrono::steady_clock::now() - start) / 50, 1ms);
        pause < 50us ? std::this_thread::yield() : std::this_thread::sleep_for(pause);
      }
    }
    if (pending->HasError()) throw_from_duckdb(pending->GetErrorObject());
    auto result = pending->Execute();
    if (result->HasError()) throw_from_duckdb(result->GetErrorObject());
    return result;
  });
}

Cursor Engine::finish(std::unique_ptr<duckdb::SQLStatement> statement) {
  const bool is_explain = statement->type == StatementType::EXPLAIN_STATEMENT;
  const StatementScope scope(*warehouse_);
  std::unique_ptr<duckdb::QueryResult> result = execute(std::move(statement));
  if (std::optional<TableTransaction>& insert = warehouse_->statement.insert) {
    const TableState table = insert->commit(stop_token());
    notify(std::format("Inserted {} into {}", counted(warehouse_->statement.inserted_rows, "row"),
                       table.id.to_string()));
  }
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

Cursor Engine::query(const std::string& sql) { return finish(with_fixed_defaults(parse(sql))); }

Columns Engine::describe(const std::string& select) {
  const auto statement = as_select(parse(select));
  Columns columns;
  try {
    context().RunFunctionInTransaction([&] {
      duckdb::BoundStatement bound = duckdb::Binder::CreateBinder(context())->Bind(
          static_cast<duckdb::SQLStatement&>(*statement));
      columns = {std::move(bound.names), std::move(bound.types)};
    });
  } catch (const std::exception& exception) {
    duckdb::ErrorData error(exception);
    error.AddErrorLocation(select);
    throw_from_duckdb(error);
  }
  return columns;
}

int64_t Engine::write(const std::string& select, TableTransaction& transaction) {
  auto insert = std::make_unique<duckdb::InsertStatement>();
  insert->query = select;
  insert->catalog = kDatabaseName;
  insert->schema = kStagedSchema;
  insert->table = transaction.table().id.to_string();
  insert->select_statement = as_select(parse(select));
  // DuckDB matches the columns of a bare VALUES only by position.
  if (!insert->GetValuesList()) insert->column_order = duckdb::InsertColumnOrder::INSERT_BY_NAME;
  const StatementScope scope(*warehouse_);
  warehouse_->staged = &transaction;
  execute(std::move(insert));
  return warehouse_->statement.inserted_rows;
}

void refuse_inside_transaction(duckdb::ClientContext& context) {
  if (!context.transaction.IsAutoCommit()) {
    fail(ErrorKind::Unsupported,
         "the warehouse cannot be changed inside BEGIN yet: end the transaction first, and each "
         "statement commits by itself");
  }
}

}  // namespace serac::sql
