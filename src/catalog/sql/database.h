#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"
#include "storage/file_io.h"

namespace serac {

/// Statements number their arguments ?1, ?2. Not thread-safe.
class SqlConnection {
 public:
  using Arguments = std::initializer_list<std::string_view>;

  virtual ~SqlConnection() = default;

  /// Each row holds its non-NULL values, as text, by column name.
  virtual std::vector<Properties> query(const std::string& sql, Arguments arguments = {}) = 0;
  /// Returns the number of rows changed.
  virtual int execute(const std::string& sql, Arguments arguments = {}) = 0;
  virtual bool has_column(std::string_view table, std::string_view column) = 0;
  /// If it is missing, within a write. `columns` has its parentheses.
  virtual void create_table(const std::string& name, const std::string& columns) {
    execute("CREATE TABLE IF NOT EXISTS " + name + " " + columns);
  }
};

/// A database with the tables of Java's JdbcCatalog. Thread-safe.
class Database {
 public:
  using Action = std::function<void(SqlConnection&)>;

  virtual ~Database() = default;

  /// May run the action twice.
  virtual void read(const Action& action) = 0;
  /// Runs the action, perhaps on another thread or again after a rollback, and commits it durably.
  /// Throws ErrorKind::CommitUnknown where a failed commit may have been made.
  virtual void write(const Action& action) = 0;

  /// While the result is held, reads do not wait for writes. It must not outlive the database.
  virtual std::shared_ptr<void> open_to_many() { return nullptr; }

  /// A text that differs after any change. Empty if there is none to be had.
  virtual std::string version() { return {}; }
  /// Its own file, if it is one.
  virtual std::string path() const { return {}; }
};

/// Makes the tables that are missing.
void create_catalog_tables(SqlConnection& connection);
bool has_catalog_tables(SqlConnection& connection);

/// The first write creates the file and its folder.
std::unique_ptr<Database> open_sqlite(std::string path, std::shared_ptr<FileIO> io);
/// By the settings uri, jdbc.user and jdbc.password.
std::unique_ptr<Database> open_postgresql(const Properties& settings);

}  // namespace serac
