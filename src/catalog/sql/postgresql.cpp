#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <semaphore>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/sql/database.h"
#include "net/digests.h"
#include "net/secrets.h"

namespace serac {
namespace {

/// libpq's parameters, from its own kind of URI or from SQLAlchemy's or JDBC's.
Properties connection_parameters(const Properties& settings) {
  const std::string uri = first_property(settings, {"uri"});
  const size_t start = uri.find("://");
  const std::string plain = "postgresql" + uri.substr(std::min(start, uri.size()));
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(plain.c_str(), nullptr), PQconninfoFree);
  // libpq's complaint would repeat the URI, with its password.
  if (!options) {
    fail(
        ErrorKind::Invalid,
        "the catalog's uri must be postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with punctuation "
        "in its parts percent-encoded, and only libpq's parameters after it");
  }
  Properties parameters{{"connect_timeout", "10"},
                        {"keepalives_idle", "30"},
                        {"tcp_user_timeout", "60000"},
                        {"fallback_application_name", "serac"}};
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parameters[option->keyword] = option->val;
  }
  for (const char* key : {"user", "password"}) {
    if (const auto value = find_property(settings, std::format("jdbc.{}", key)))
      parameters[key] = *value;
  }
  parameters["client_encoding"] = "UTF8";
  return parameters;
}

/// A pooler or a change to a table took a prepared statement away, and its transaction with it.
struct StatementLost : std::exception {};

class PostgresConnection final : public SqlConnection {
 public:
  explicit PostgresConnection(const Properties& parameters)
      : parameters_(parameters), connection_(nullptr, PQfinish) {
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : parameters) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
    keys.push_back(nullptr);
    values.push_back(nullptr);
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), 0));
    if (!is_open()) fail_with(nullptr);
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  }

  bool is_open() const { return PQstatus(connection_.get()) == CONNECTION_OK; }
  bool is_idle() const { return PQtransactionStatus(connection_.get()) == PQTRANS_IDLE; }

  /// For a transaction that has just begun.
  void run_and_commit(const Database::Action& action) {
    try {
      action(*this);
    } catch (const StatementLost&) {
      execute("ROLLBACK");
      execute("BEGIN");
      action(*this);
    }
    try {
      execute("COMMIT");
    } catch (const Error& error) {
      if (is_open()) throw;
      fail(ErrorKind::CommitUnknown, "{}; the change may or may not have been made",
           std::string_view(error.what()));
    }
  }

  std::vector<Properties> query(const std::string& sql, Arguments arguments) override {
    const Result result = run(sql, arguments);
    std::vector<Properties> rows(PQntuples(result.get()));
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int column = 0; column < PQnfields(result.get()); ++column) {
        if (PQgetisnull(result.get(), row, column) != 0) continue;
        rows[row][PQfname(result.get(), column)] = PQgetvalue(result.get(), row, column);
      }
    }
    return rows;
  }

  int execute(const std::string& sql, Arguments arguments = {}) override {
    return static_cast<int>(parse_integer(PQcmdTuples(run(sql, arguments).get())).value_or(0));
  }

  bool has_column(std::string_view table, std::string_view column) override {
    return !query("SELECT 1 FROM pg_attribute WHERE attrelid = to_regclass(?1) AND attname = ?2",
                  {table, column})
                .empty();
  }

  /// IF NOT EXISTS alone fails when two create a table at once, and needs the right to create one.
  void create_table(const std::string& name, const std::string& columns) override {
    if (!query("SELECT 1 WHERE to_regclass(?1) IS NOT NULL", {name}).empty()) return;
    execute("SELECT pg_advisory_xact_lock(hashtext('iceberg_tables'))");
    SqlConnection::create_table(name, columns);
  }

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  /// No such statement, preparing it ended the transaction, and its result has other columns now.
  static constexpr auto kStatementLost =
      std::to_array<std::string_view>({"26000", "25P02", "0A000"});

  Result run(const std::string& sql, Arguments arguments) {
    const std::vector<std::string> texts(arguments.begin(), arguments.end());
    std::vector<const char*> values;
    for (const std::string& text : texts) {
      if (text.contains('\0')) fail(ErrorKind::Invalid, "PostgreSQL cannot hold a NUL character");
      values.push_back(text.c_str());
    }
    if (prepares_ && !values.empty()) {
      Result result = run_prepared(sql, values);
      if (succeeded(result)) return result;
      if (!std::ranges::contains(kStatementLost, state_of(result.get()))) fail_with(result.get());
      prepares_ = false;
      if (!is_idle()) throw StatementLost();
    }
    Result result(
        PQexecParams(connection_.get(), replace_all(sql, "?", "$").c_str(),
                     static_cast<int>(values.size()), nullptr, values.data(), nullptr, nullptr, 0),
        PQclear);
    if (!succeeded(result)) fail_with(result.get());
    return result;
  }

  /// A pooler may share prepared statements among clients, so the name follows from the text.
  Result run_prepared(const std::string& sql, const std::vector<const char*>& values) {
    const auto [name, is_new] = prepared_.try_emplace(sql);
    if (is_new) {
      name->second = "serac_" + to_hex(net::sha256(sql).substr(0, 16));
      const Result ignored(PQprepare(connection_.get(), name->second.c_str(),
                                     replace_all(sql, "?", "$").c_str(), 0, nullptr),
                           PQclear);
    }
    return {PQexecPrepared(connection_.get(), name->second.c_str(), static_cast<int>(values.size()),
                           values.data(), nullptr, nullptr, 0),
            PQclear};
  }

  static bool succeeded(const Result& result) {
    const ExecStatusType status = PQresultStatus(result.get());
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
  }

  static std::string_view state_of(const PGresult* result) {
    const char* field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return field == nullptr ? "" : field;
  }

  [[noreturn]] void fail_with(const PGresult* result) const {
    const std::string_view state = state_of(result);
    if (state == "23505") fail(ErrorKind::AlreadyExists, "another writer has just taken the name");
    // Its classes of bad values, and of transactions that lost to another.
    const ErrorKind kind = state.starts_with("22")   ? ErrorKind::Invalid
                           : state.starts_with("40") ? ErrorKind::Conflict
                                                     : ErrorKind::Io;
    fail(kind, "the catalog's PostgreSQL: {}",
         net::quotable(PQerrorMessage(connection_.get()), parameters_));
  }

  const Properties& parameters_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
  bool prepares_ = true;
  /// Their names, by text.
  Properties prepared_;
};

class PostgresDatabase final : public Database {
 public:
  explicit PostgresDatabase(const Properties& settings)
      : parameters_(connection_parameters(settings)),
        free_(std::min<int64_t>(integer_property(settings, "clients", 8, 1), 1024)) {}

  void read(const Action& action) override {
    with_connection(action, [](PostgresConnection&) {});
  }

  void write(const Action& action) override {
    with_connection([](SqlConnection& connection) { connection.execute("BEGIN"); },
                    [&](PostgresConnection& connection) { connection.run_and_commit(action); });
  }

 private:
  /// A connection may have broken while it was idle, so `first` gets another try on a new one.
  void with_connection(const Action& first, const std::function<void(PostgresConnection&)>& then) {
    free_.acquire();
    std::unique_ptr<PostgresConnection> connection;
    const std::shared_ptr<void> giver(nullptr, [&](void*) { give_back(std::move(connection)); });
    connection = take();
    try {
      first(*connection);
    } catch (const Error&) {
      if (connection->is_open()) throw;
      connection = std::make_unique<PostgresConnection>(parameters_);
      first(*connection);
    }
    then(*connection);
  }

  std::unique_ptr<PostgresConnection> take() {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      auto connection = std::move(idle_.back());
      idle_.pop_back();
      return connection;
    }
    auto connection = std::make_unique<PostgresConnection>(parameters_);
    if (!has_tables_ && !has_catalog_tables(*connection)) {
      connection->execute("BEGIN");
      connection->run_and_commit(create_catalog_tables);
    }
    has_tables_ = true;
    return connection;
  }

  void give_back(std::unique_ptr<PostgresConnection> connection) noexcept {
    try {
      if (connection && connection->is_open()) {
        if (!connection->is_idle()) connection->execute("ROLLBACK");
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(connection));
      }
    } catch (...) {  // NOLINT(bugprone-empty-catch): closing it rolls back too
    }
    free_.release();
  }

  const Properties parameters_;
  std::counting_semaphore<> free_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<PostgresConnection>> idle_;
  bool has_tables_ = false;
};

}  // namespace

std::unique_ptr<Database> open_postgresql(const Properties& settings) {
  return std::make_unique<PostgresDatabase>(settings);
}

}  // namespace serac
