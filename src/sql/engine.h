#pragma once

#include <duckdb/common/types.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog_backend.h"
#include "serac/session.h"

namespace duckdb {
class ClientContext;
class Connection;
class DataChunk;
class DuckDB;
class InsertStatement;
class PendingQueryResult;
class QueryResult;
class SelectStatement;
class SQLStatement;
}  // namespace duckdb

namespace serac {
class MultiTableTransaction;
class TableTransaction;
struct WriteTarget;
}  // namespace serac

namespace serac::sql {

class Engine;
class SessionTables;
struct SparkSettings;
struct Warehouse;

struct Columns {
  duckdb::vector<std::string> names{};
  duckdb::vector<duckdb::LogicalType> types{};
};

/// The rows of one statement. They stream, and are valid until the engine runs another.
class Cursor {
 public:
  enum class Kind : uint8_t {
    Rows,
    /// Texts of many lines in the last column, as EXPLAIN gives.
    Report,
    /// A change or a setting, whose rows are not for printing.
    Done,
  };

  Cursor(Engine& engine, std::unique_ptr<duckdb::QueryResult> result, Kind kind);
  Cursor(Engine& engine, const Columns& columns,
         const std::vector<duckdb::vector<duckdb::Value>>& rows, Kind kind);
  Cursor(Cursor&&) noexcept;
  Cursor& operator=(Cursor&&) noexcept;
  ~Cursor();

  Kind kind() const { return kind_; }
  Columns columns() const;
  /// Null at the end. Never empty.
  std::unique_ptr<duckdb::DataChunk> next();

 private:
  Engine* engine_;
  std::unique_ptr<duckdb::QueryResult> result_;
  Kind kind_;
  bool is_finished_ = false;
};

/// A DuckDB whose default catalog is a warehouse. Its functions take DuckDB's own SQL, report
/// progress, stop when cancelled and throw only serac::Error.
class Engine {
 public:
  Engine(std::shared_ptr<CatalogBackend> catalog, SessionEvents events);
  Engine(const Engine&) = delete;
  ~Engine();

  const std::shared_ptr<CatalogBackend>& catalog() const;
  const SessionEvents& events() const { return events_; }
  duckdb::Connection& connection() { return *connection_; }
  duckdb::ClientContext& context();
  SessionTables& tables();
  SparkSettings& settings();

  /// Starts a piece of work that a user asked for: forgets an earlier cancel().
  void begin_work();
  /// Call before each of the user's statements, so that it sees the catalog anew.
  void next_statement();
  /// Of the current piece of work.
  std::stop_token stop_token() const;
  /// Thread-safe.
  void cancel();

  /// Runs one statement. What it changes goes through transact().
  Cursor query(const std::string& sql);
  Cursor select(std::unique_ptr<duckdb::SelectStatement> query);
  /// The columns of a SELECT, which does not run.
  Columns describe(const std::string& select);
  /// Appends the rows of a SELECT to the transaction's table, matching columns by name as INSERT
  /// does, and returns their number. The caller commits.
  int64_t write(const std::string& select, TableTransaction& transaction,
                const WriteTarget& target);
  /// Likewise, but in place of all the rows on main, and matching columns by position.
  int64_t overwrite(std::unique_ptr<duckdb::SelectStatement> query, TableTransaction& transaction);

  /// Makes changes in the session's transaction, or none if `change` throws. Outside BEGIN it makes
  /// them in one of their own and commits, and may call `change` again after a conflict. Lookups
  /// and queries inside `change` see the tables as they were when it was called.
  void transact(const std::function<void(MultiTableTransaction&)>& change);

  bool in_transaction() const;

  void notify(std::string_view message) const;
  /// Throws inside BEGIN, where a change would commit before COMMIT.
  void check_outside_transaction() const;

 private:
  friend class Cursor;
  using StatementPtr = std::unique_ptr<duckdb::SQLStatement>;
  /// Gives a statement again, since DuckDB uses one up.
  using Again = std::function<StatementPtr()>;

  StatementPtr parse(const std::string& sql);
  Cursor run(StatementPtr statement, const Again& again);
  Cursor run_change(StatementPtr statement, const Again& again);
  /// As transact(), for what may turn out not to touch the warehouse.
  void change(const std::function<void(MultiTableTransaction&)>& change);
  int64_t stage(std::unique_ptr<duckdb::InsertStatement> insert, TableTransaction& transaction,
                const WriteTarget& target);
  Cursor rows_of(StatementPtr statement);
  std::unique_ptr<duckdb::QueryResult> execute(StatementPtr statement);
  std::unique_ptr<duckdb::QueryResult> wait_for(duckdb::PendingQueryResult& pending);
  void report_progress();

  SessionEvents events_;
  std::shared_ptr<Warehouse> warehouse_;
  std::unique_ptr<duckdb::DuckDB> database_;
  std::unique_ptr<duckdb::Connection> connection_;
  std::mutex stop_mutex_;
  std::stop_source stop_;
  double reported_progress_ = 0;
};

}  // namespace serac::sql
