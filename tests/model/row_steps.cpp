#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "model/expressions.h"
#include "model/steps.h"

namespace serac::model {
namespace {

void add_rows(std::vector<Row>& rows, const std::vector<Cells>& added) {
  for (const Cells& cells : added) rows.push_back({.cells = cells, .is_touched = true});
}

std::string where(const Condition& condition) {
  return condition.sql == "true" ? "" : " WHERE " + condition.sql;
}

Condition choose_filter(Trial& trial) {
  return trial.dice.one_in(15) ? always() : choose_condition(trial.dice, trial.table.columns);
}

std::vector<Cell> partition_of(const PlainTable& table, const Cells& cells) {
  std::vector<Cell> values;
  for (const PartitionField& field : table.partitioning) {
    values.push_back(field.of(table.columns, cells));
  }
  return values;
}

}  // namespace

bool insert_rows(Trial& trial) {
  const Target target = trial.choose_target();
  const Columns columns = trial.table.columns;
  const Columns given = trial.dice.one_in(3) ? choose_some(trial.dice, columns) : columns;
  std::vector<Cells> added = choose_rows(trial.dice, columns);
  trial.run(
      std::format("INSERT INTO {} ({}) {}", target.sql, names_of(given), values_of(given, added)));
  for (Cells& cells : added) cells = with_defaults(columns, given, cells);
  std::vector<Row> rows = trial.table.rows(target.branch);
  add_rows(rows, added);
  trial.expect_rows(target.branch, rows);
  return true;
}

bool delete_rows(Trial& trial) {
  const Target target = trial.choose_target();
  const Condition filter = choose_filter(trial);
  trial.run("DELETE FROM " + target.sql + where(filter));
  std::vector<Row> rows = trial.table.rows(target.branch);
  std::erase_if(rows, [&](const Row& row) { return filter.holds(row.cells); });
  trial.expect_rows(target.branch, rows);
  return true;
}

bool update_rows(Trial& trial) {
  const Target target = trial.choose_target();
  const Condition filter = choose_filter(trial);
  const Assignments assignments = choose_assignments(trial.dice, trial.table.columns);
  trial.run("UPDATE " + target.sql + " SET " + assignments.sql + where(filter));
  std::vector<Row> rows = trial.table.rows(target.branch);
  for (Row& row : rows) {
    if (!filter.holds(row.cells)) continue;
    row.cells = assignments.apply(row.cells, {});
    row.is_touched = true;
  }
  trial.expect_rows(target.branch, rows);
  return true;
}

bool fail_to_update(Trial& trial) {
  const Target target = trial.choose_target();
  const std::vector<Row> rows = trial.table.rows(target.branch);
  const Place place = trial.dice.pick(top_places_of(trial.table.columns));
  if (rows.empty() || !place.is_scalar()) return false;
  const std::string value = sql_of(place.column, trial.dice.pick(rows).cells);
  trial.run_refused(
      std::format("UPDATE {0} SET {1} = if({1} IS DISTINCT FROM {2}, {1}, error('halted'))",
                  target.sql, place.name, value),
      "halted");
  trial.expect_rows(target.branch, rows);
  return true;
}

bool truncate_table(Trial& trial) {
  const Target target = trial.choose_target();
  trial.run("TRUNCATE TABLE " + target.sql);
  trial.expect_rows(target.branch, {});
  return true;
}

bool overwrite_statically(Trial& trial) {
  const PlainTable& table = trial.table;
  const Target target = trial.choose_target();
  std::vector<Cells> added = choose_rows(trial.dice, table.columns);
  std::vector<Row> rows = table.rows(target.branch);
  std::vector<Place> fixed;
  std::vector<std::string> clauses;
  Columns given;
  for (const Place& place : top_places_of(table.columns)) {
    const Cell cell = place.in(added[0]);
    if (!std::ranges::contains(table.partitioning, PartitionField{place.column.id}) ||
        trial.dice.one_in(4)) {
      given.push_back(place.column);
      continue;
    }
    fixed.push_back(place);
    clauses.push_back(place.name + " = " + (cell ? literal_of(place.column.kind, *cell) : "NULL"));
    for (Cells& cells : added) cells[place.column.id] = cell;
  }
  if (given.empty() || (fixed.empty() && !trial.dice.one_in(3))) return false;
  trial.run(std::format("INSERT OVERWRITE {} {}{}", target.sql,
                        fixed.empty() ? "" : "PARTITION (" + join(clauses, ", ") + ") ",
                        values_of(given, added)));
  std::erase_if(rows, [&](const Row& row) {
    return std::ranges::all_of(
        fixed, [&](const Place& place) { return place.in(row.cells) == place.in(added[0]); });
  });
  add_rows(rows, added);
  trial.expect_rows(target.branch, rows);
  return true;
}

bool overwrite_dynamically(Trial& trial) {
  const PlainTable& table = trial.table;
  if (table.partitioning.empty() && !trial.dice.one_in(4)) return false;
  const Target target = trial.choose_target();
  std::vector<Cells> added = choose_rows(trial.dice, table.columns);
  added.resize(std::min<size_t>(added.size(), 3));
  trial.run("SET spark.sql.sources.partitionOverwriteMode = dynamic");
  trial.run(std::format("INSERT OVERWRITE {} {}", target.sql, values_of(table.columns, added)));
  trial.run("RESET spark.sql.sources.partitionOverwriteMode");
  std::set<std::vector<Cell>> replaced;
  for (const Cells& cells : added) replaced.insert(partition_of(table, cells));
  std::vector<Row> rows = table.rows(target.branch);
  std::erase_if(rows,
                [&](const Row& row) { return replaced.contains(partition_of(table, row.cells)); });
  add_rows(rows, added);
  trial.expect_rows(target.branch, rows);
  return true;
}

/// Through the library, as SQL writes no equality deletes.
bool delete_keys(Trial& trial) {
  if (trial.in_transaction() || trial.table.format_version == 1) return false;
  const Target target = trial.choose_target();
  std::vector<Place> key;
  Columns columns;
  for (const Place& place : top_places_of(trial.table.columns)) {
    if (!place.is_exact() || key.size() == 2 || !trial.dice.one_in(3)) continue;
    key.push_back(place);
    columns.push_back(place.column);
  }
  if (key.empty()) return false;
  std::vector<Cells> keys = choose_rows(trial.dice, columns);
  if (key.size() == 1) keys.resize(std::min<size_t>(keys.size(), 2));
  const std::string sql =
      std::format("FROM ({}) v({})", values_of(columns, keys), names_of(columns));
  trial.script += std::format("-- delete_keys() on {}: {};\n", target.branch, sql);
  trial.catalog.load_table("db.t").delete_keys(trial.session.query(sql), {.branch = target.branch});

  std::vector<Row> rows = trial.table.rows(target.branch);
  for (const Cells& cells : keys) {
    std::erase_if(rows, [&](const Row& row) {
      return std::ranges::all_of(
          key, [&](const Place& place) { return place.in(row.cells) == place.in(cells); });
    });
  }
  trial.expect_rows(target.branch, rows);
  return true;
}

}  // namespace serac::model
