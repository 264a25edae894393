#include "model/trial.h"

#include <algorithm>
#include <format>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "model/expressions.h"
#include "serac/error.h"

namespace serac::model {
namespace {

using test::RowText;
using test::Violation;

std::string name_of(const std::string& branch) {
  return branch == "main" ? "db.t" : "db.t.branch_" + branch;
}

/// Takes `"name":number,` off the front of a row.
std::optional<int64_t> take_number(std::string& row) {
  const size_t start = row.find(':') + 1;
  const size_t end = row.find(',');
  const std::optional<int64_t> number = parse_integer(row.substr(start, end - start));
  row.erase(0, end + 1);
  return number;
}

std::string number_or_null(std::optional<int64_t> number) {
  return number ? std::to_string(*number) : "null";
}

}  // namespace

Trial::Trial(uint64_t seed)
    : dice(seed),
      catalog(Catalog::open(folder.path(), {{"serac.threads", dice.pick({"1", "1", "3"})},
                                            {"serac.orphans.min-age-ms", "0"}})),
      session(catalog) {}

void Trial::run(const std::string& sql) {
  script += sql + ";\n";
  query(sql);
}

void Trial::run_refused(const std::string& sql, std::string_view words_of_error) {
  script += "-- This must fail: " + sql + ";\n";
  std::ostringstream out;
  try {
    session.run(sql, out);
  } catch (const Error& error) {
    if (std::string_view(error.what()).contains(words_of_error)) return;
    throw;
  }
  throw Violation("the last statement succeeded");
}

std::vector<std::string> Trial::query(const std::string& sql) {
  std::ostringstream out;
  try {
    session.run(sql, out, OutputFormat::Jsonl);
  } catch (const Error& error) {
    throw Violation(sql + "\nfailed: " + error.what());
  }
  std::vector<std::string> rows;
  for (const std::string& line : split(out.str(), '\n')) {
    if (!line.empty()) rows.push_back(line.substr(1, line.size() - 2));
  }
  return rows;
}

void Trial::expect_rows(const std::string& branch, std::vector<Row> rows) {
  std::vector<std::string> listed = query("SELECT snapshot_id, parent_id, 0 FROM db.t.snapshots");
  const std::optional<size_t> parent = table.head(branch);
  if (listed.size() == table.snapshots.size()) {
    if (rows.size() != table.rows(branch).size() || std::ranges::any_of(rows, &Row::is_touched)) {
      throw Violation("the last statement made no snapshot");
    }
    return check_branch(branch);
  }
  Snapshot snapshot{*take_number(listed.back()), parent, table.format_version >= 3, table.columns,
                    std::move(rows)};
  if (listed.size() != table.snapshots.size() + 1 ||
      take_number(listed.back()) !=
          parent.transform([&](size_t at) { return table.snapshots[at].id; })) {
    throw Violation("the last statement did not make one snapshot on top of its branch");
  }
  if (table.format_version > 1) ++table.last_sequence_number;
  // Rows from before version 3 get their ids now, and could not be told from equal new ones.
  const bool knows_rows = snapshot.has_lineage && (!parent || table.snapshots[*parent].has_lineage);
  for (Row& row : snapshot.rows) {
    if (std::exchange(row.is_touched, false) && knows_rows) {
      row.last_updated = table.last_sequence_number;
    }
  }
  if (snapshot.has_lineage) learn_lineage(snapshot, name_of(branch));
  table.branches[branch] = table.snapshots.size();
  table.snapshots.push_back(std::move(snapshot));
  check_branch(branch);
}

void Trial::learn_lineage(Snapshot& snapshot, const std::string& from) {
  std::vector<RowText> expected;
  for (const Row& row : snapshot.rows) {
    expected.emplace_back(json_of(snapshot.columns, row.cells), row.id);
  }
  std::vector<RowText> found;
  std::map<std::optional<int64_t>, std::optional<int64_t>> last_updated;
  for (std::string& row : query("SELECT _row_id, _last_updated_sequence_number, * FROM " + from)) {
    const std::optional<int64_t> id = take_number(row);
    last_updated[id] = take_number(row);
    found.emplace_back(row, id);
  }
  row_ids_.match(expected, found, from);
  for (size_t i = 0; i < expected.size(); ++i) {
    Row& row = snapshot.rows[i];
    row.id = expected[i].id;
    if (!row.last_updated) row.last_updated = last_updated.at(row.id);
  }
}

void Trial::check_read(const std::string& from, const Columns& columns, const Snapshot& snapshot) {
  const std::string lineage =
      snapshot.has_lineage ? "_row_id AS i, _last_updated_sequence_number AS n, " : "";
  for (const Condition& filter : {always(), choose_condition(dice, columns)}) {
    std::vector<RowText> expected;
    for (const Row& row : snapshot.rows) {
      if (!filter.holds(row.cells)) continue;
      std::string& text = expected.emplace_back(json_of(columns, row.cells)).text;
      if (!snapshot.has_lineage) continue;
      text = std::format(R"("i":{},"n":{},{})", *row.id, number_or_null(row.last_updated), text);
    }
    const std::string rest = std::format(" FROM {} WHERE {}", from, filter.sql);
    std::vector<RowText> found;
    for (std::string& row : query("SELECT " + lineage + '*' + rest)) found.emplace_back(row);
    test::check_same_rows(expected, found, "SELECT *" + rest);
    // Counts may come from metadata, and so have their own ways to be wrong.
    const std::string count = "SELECT count(*) AS n" + rest;
    if (query(count).at(0) != std::format(R"("n":{})", expected.size())) {
      throw Violation(std::format("{} does not give {}", count, expected.size()));
    }
  }
}

void Trial::check_branch(const std::string& branch) {
  const std::optional<size_t> head = table.head(branch);
  check_read(name_of(branch), table.columns, head ? table.snapshots[*head] : Snapshot());
}

Target Trial::choose_target() {
  const std::string branch =
      table.branches.empty() || dice.one_in(2) ? "main" : dice.pick(table.branches).first;
  return {branch, name_of(branch)};
}

void Trial::begin() {
  run("BEGIN");
  at_begin_ = Saved{table, row_ids_};
}

void Trial::commit() {
  run("COMMIT");
  at_begin_.reset();
}

void Trial::roll_back() {
  run("ROLLBACK");
  table = std::move(at_begin_->table);
  row_ids_ = std::move(at_begin_->row_ids);
  at_begin_.reset();
}

}  // namespace serac::model
