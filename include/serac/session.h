#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "serac/catalog.h"
#include "serac/rows.h"

namespace serac {

enum class OutputFormat { Table, Csv, Jsonl };

/// Hears about a session's work. Either may be empty.
struct SessionEvents {
  /// What a statement did, where it returns no rows: "Inserted 3 rows into shop.orders".
  std::function<void(std::string_view message)> notice{};
  /// The share of a long statement that is done, from 0 to 1. Called from any thread.
  std::function<void(double done)> progress{};
};

/// Runs SQL on a catalog. One thread uses a session at a time, but any may cancel().
class Session {
 public:
  explicit Session(const Catalog& catalog, SessionEvents events = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  /// Rolls back an open transaction, with a notice if that had changed a table.
  ~Session();

  /// Runs the statements, and returns the rows of the last. They stream, and are valid until the
  /// session is used again.
  Rows query(std::string_view sql);
  /// Runs the statements and prints their rows. Stops at the first that fails.
  void run(std::string_view sql, std::ostream& out, OutputFormat format = OutputFormat::Table);
  /// Whether BEGIN has run, and neither COMMIT nor ROLLBACK since.
  bool in_transaction() const;
  /// Makes the running statement throw ErrorKind::Cancelled, with nothing committed.
  void cancel();

  /// Whether the text ends with a semicolon that closes a statement.
  static bool is_complete(std::string_view sql);
  /// The keywords and names that could finish the last word of the text.
  std::vector<std::string> completions(std::string_view sql);

 private:
  friend struct Internals;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace serac
