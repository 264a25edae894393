#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/sql/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace serac {

/// A connection whose commits are durable. Not thread-safe.
class Sqlite final : public SqlConnection {
 public:
  /// Creates the file if it is missing.
  explicit Sqlite(std::string path);

  std::vector<Properties> query(const std::string& sql, Arguments arguments = {}) override;
  int execute(const std::string& sql, Arguments arguments = {}) override;
  bool has_column(std::string_view table, std::string_view column) override;

  /// Runs `action` in a write transaction. Throws ErrorKind::CommitUnknown where a failed commit
  /// may have reached the disk.
  void write(const std::function<void()>& action);

 private:
  [[noreturn]] void fail_last() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace serac
