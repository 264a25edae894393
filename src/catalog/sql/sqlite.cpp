#include "catalog/sql/sqlite.h"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace serac {
namespace {

constexpr int kBusyTimeoutMs = 60'000;

/// Of the last failure. SQLite's own message leaves out what the system said.
std::string cause_in(sqlite3* database) {
  std::string cause = sqlite3_errmsg(database);
  const int code = sqlite3_errcode(database);
  const int error =
      code == SQLITE_CANTOPEN || code == SQLITE_IOERR ? sqlite3_system_errno(database) : 0;
  const bool lacks_log = sqlite3_extended_errcode(database) == SQLITE_READONLY_DIRECTORY ||
                         (code == SQLITE_CANTOPEN && error != EMFILE && error != ENFILE);
  if (lacks_log && sqlite3_db_readonly(database, "main") == 1) {
    return "it was left in write-ahead mode, in which reading needs a writable folder; where it "
           "can be written, start and stop serac serve, or run PRAGMA journal_mode = DELETE";
  }
  return error == 0 ? cause : cause + ": " + std::generic_category().message(error);
}

}  // namespace

Sqlite::Sqlite(std::string path) : path_(std::move(path)), database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(path_.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  if (status != SQLITE_OK) fail_last();
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
  // With a rollback journal, a commit is durable only once the journal's removal is.
  execute("PRAGMA synchronous = EXTRA");
}

void Sqlite::fail_last() const {
  const int code = sqlite3_errcode(database_.get());
  fail(code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? ErrorKind::Corrupt : ErrorKind::Io,
       "catalog '{}': {}", path_, cause_in(database_.get()));
}

std::vector<Properties> Sqlite::query(const std::string& sql, Arguments arguments) {
  auto& prepared = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!prepared) {
    sqlite3_stmt* fresh = nullptr;
    if (sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &fresh, nullptr) != SQLITE_OK)
      fail_last();
    prepared.reset(fresh);
  }
  // Resetting it ends its read lock.
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> running(prepared.get(),
                                                                      sqlite3_reset);
  sqlite3_stmt* statement = running.get();
  for (int number = 0; const std::string_view argument : arguments) {
    if (sqlite3_bind_text64(statement, ++number, argument.empty() ? "" : &argument[0],
                            argument.size(), SQLITE_STATIC, SQLITE_UTF8) != SQLITE_OK) {
      fail_last();
    }
  }
  std::vector<Properties> rows;
  for (int status = sqlite3_step(statement); status != SQLITE_DONE;
       status = sqlite3_step(statement)) {
    if (status != SQLITE_ROW) fail_last();
    Properties& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      if (const auto* text = sqlite3_column_text(statement, column)) {
        row[sqlite3_column_name(statement, column)].assign(reinterpret_cast<const char*>(text),
                                                           sqlite3_column_bytes(statement, column));
      }
    }
  }
  return rows;
}

int Sqlite::execute(const std::string& sql, Arguments arguments) {
  query(sql, arguments);
  return sqlite3_changes(database_.get());
}

bool Sqlite::has_column(std::string_view table, std::string_view column) {
  return !query("SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2", {table, column}).empty();
}

void Sqlite::write(const std::function<void()>& action) {
  execute("BEGIN IMMEDIATE");
  const auto roll_back = [&] {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  };
  try {
    action();
  } catch (...) {
    roll_back();
    throw;
  }
  const int status = sqlite3_exec(database_.get(), "COMMIT", nullptr, nullptr, nullptr);
  if (status == SQLITE_OK) return;
  const std::string cause = cause_in(database_.get());
  roll_back();
  // Both come before the point at which a change counts.
  if (status == SQLITE_BUSY || status == SQLITE_FULL) {
    fail(ErrorKind::Io, "catalog '{}': {}", path_, cause);
  }
  fail(ErrorKind::CommitUnknown, "catalog '{}': {}; the change may or may not have been made",
       path_, cause);
}

}  // namespace serac
