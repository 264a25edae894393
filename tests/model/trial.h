#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/plain_table.h"
#include "serac/session.h"
#include "support/folders.h"
#include "support/row_matcher.h"
#include "support/seeded.h"

namespace serac::model {

/// A branch, and its name in statements.
struct Target {
  std::string branch;
  std::string sql;
};

/// The table db.t in Serac and as a PlainTable, side by side. Disagreement is a Violation.
class Trial {
 public:
  explicit Trial(uint64_t seed);

  /// Runs a statement that must succeed, and adds it to the script.
  void run(const std::string& sql);
  void run_refused(const std::string& sql, std::string_view words_of_error);
  /// Its rows in JSON, without the braces.
  std::vector<std::string> query(const std::string& sql);

  /// After a statement that should have left these rows in the branch.
  void expect_rows(const std::string& branch, std::vector<Row> rows);
  /// Checks what is read from `from`, in full and through a filter.
  void check_read(const std::string& from, const Columns& columns, const Snapshot& snapshot);
  /// The same for a branch, with the table's columns.
  void check_branch(const std::string& branch);

  Target choose_target();

  bool in_transaction() const { return at_begin_.has_value(); }
  void begin();
  void commit();
  void roll_back();

  test::Dice dice;
  const test::TempFolder folder;
  Catalog catalog;
  Session session;
  PlainTable table;
  int last_column_id = 0;
  /// To show with a failure.
  std::string script;

 private:
  struct Saved {
    PlainTable table;
    test::RowMatcher row_ids;
  };

  void learn_lineage(Snapshot& snapshot, const std::string& from);

  test::RowMatcher row_ids_;
  std::optional<Saved> at_begin_;
};

}  // namespace serac::model
