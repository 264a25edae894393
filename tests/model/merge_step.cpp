#include <algorithm>
#include <array>
#include <format>
#include <set>
#include <utility>

#include "model/expressions.h"
#include "model/steps.h"

namespace serac::model {
namespace {

using test::Dice;

enum class When : uint8_t { Matched, NotMatched, NotMatchedBySource };

struct Clause {
  When when;
  Condition condition;
  std::string action = "DELETE";
  /// The row that it writes. Empty for a delete.
  std::function<Cells(const Cells& target, const Cells& source)> write{};
};

Clause choose_clause(Dice& dice, const Columns& columns, When when, bool is_last) {
  Scope scope{"t.", "s."};
  if (when == When::NotMatched) scope.target.reset();
  if (when == When::NotMatchedBySource) scope.source.reset();
  const bool takes_all = is_last && dice.one_in(when == When::NotMatchedBySource ? 5 : 2);
  Clause clause{when, takes_all ? always() : choose_condition(dice, columns, scope)};
  if (when != When::NotMatchedBySource && dice.one_in(3)) {
    clause.action = when == When::Matched ? "UPDATE SET *" : "INSERT *";
    clause.write = [](const Cells&, const Cells& source) { return source; };
  } else if (when == When::NotMatched) {
    const Columns given = choose_some(dice, columns);
    clause.action = std::format("INSERT ({}) VALUES ({})", names_of(given), names_of(given, "s."));
    clause.write = [=](const Cells&, const Cells& source) {
      return with_defaults(columns, given, source);
    };
  } else if (!dice.one_in(3)) {
    const Assignments assignments = choose_assignments(dice, columns, scope);
    clause.action = "UPDATE SET " + assignments.sql;
    clause.write = assignments.apply;
  }
  return clause;
}

std::vector<Clause> choose_clauses(Dice& dice, const Columns& columns) {
  std::vector<Clause> clauses;
  for (const When when : {When::Matched, When::NotMatched, When::NotMatchedBySource}) {
    for (int left = dice.pick({0, 0, 1, 1, 2, 3}); left > 0; --left) {
      clauses.push_back(choose_clause(dice, columns, when, left == 1));
    }
  }
  return clauses;
}

std::string sql_of(const Clause& clause) {
  static constexpr std::array kWords{"MATCHED", "NOT MATCHED", "NOT MATCHED BY SOURCE"};
  return std::format("\n  WHEN {}{} THEN {}", kWords.at(std::to_underlying(clause.when)),
                     clause.condition.sql == "true" ? "" : " AND " + clause.condition.sql,
                     clause.action);
}

struct Merge {
  Place key;
  /// The rest of ON.
  Condition also;
  std::vector<Clause> clauses;
  std::vector<Cells> source;

  bool matches(const Cells& target, const Cells& given) const {
    return key.in(target) && key.in(target) == key.in(given) && also.holds(target, given);
  }

  const Clause* clause_for(When when, const Cells& target, const Cells& given) const {
    const auto found = std::ranges::find_if(clauses, [&](const Clause& clause) {
      return clause.when == when && clause.condition.holds(target, given);
    });
    return found == clauses.end() ? nullptr : &*found;
  }

  /// Nothing if two source rows match a row that a clause could change.
  std::optional<std::vector<Row>> apply(const std::vector<Row>& rows) const {
    std::vector<Row> next;
    std::set<const Cells*> used;
    for (const Row& row : rows) {
      const Cells* partner = nullptr;
      for (const Cells& given : source) {
        if (!matches(row.cells, given)) continue;
        if (partner != nullptr && clauses[0].when == When::Matched) return std::nullopt;
        used.insert(partner = &given);
      }
      const Cells given = partner != nullptr ? *partner : Cells();
      const When when = partner != nullptr ? When::Matched : When::NotMatchedBySource;
      const Clause* clause = clause_for(when, row.cells, given);
      if (clause == nullptr) {
        next.push_back(row);
      } else if (clause->write) {
        next.push_back(
            {.cells = clause->write(row.cells, given), .id = row.id, .is_touched = true});
      }
    }
    for (const Cells& given : source) {
      const Clause* clause =
          used.contains(&given) ? nullptr : clause_for(When::NotMatched, {}, given);
      if (clause != nullptr)
        next.push_back({.cells = clause->write({}, given), .is_touched = true});
    }
    return next;
  }
};

}  // namespace

bool merge_rows(Trial& trial) {
  Dice& dice = trial.dice;
  const Columns columns = trial.table.columns;
  const Target target = trial.choose_target();
  Merge merge{dice.pick(places_of(columns)),
              dice.one_in(4) ? choose_condition(dice, columns, {"t.", "s."}) : always(),
              choose_clauses(dice, columns), choose_rows(dice, columns)};
  if (!merge.key.is_scalar() || merge.clauses.empty()) return false;
  // DuckDB cannot run every subquery in the condition of an outer join.
  if (merge.also.sql.contains("SELECT") && merge.clauses.back().when != When::Matched) return false;

  // Spark lets two source rows match where the only WHEN MATCHED deletes without a condition.
  const Clause& first = merge.clauses[0];
  if ((!first.write && first.condition.sql == "true") || !dice.one_in(5)) {
    std::set<Cell> keys;
    std::erase_if(merge.source, [&](const Cells& given) {
      return merge.key.in(given) && !keys.insert(merge.key.in(given)).second;
    });
  }
  std::string sql =
      std::format("MERGE INTO {0} t USING ({1}) s({2}) ON t.{3} = s.{3}", target.sql,
                  values_of(columns, merge.source), names_of(columns), merge.key.name);
  if (merge.also.sql != "true") sql += " AND " + merge.also.sql;
  for (const Clause& clause : merge.clauses) sql += sql_of(clause);

  const std::vector<Row> rows = trial.table.rows(target.branch);
  const std::optional<std::vector<Row>> next = merge.apply(rows);
  next ? trial.run(sql) : trial.run_refused(sql, "more than one row of the source");
  trial.expect_rows(target.branch, next.value_or(rows));
  return true;
}

}  // namespace serac::model
