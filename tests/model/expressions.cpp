#include "model/expressions.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "base/text.h"

namespace serac::model {
namespace {

using test::Dice;
using Truth = std::optional<bool>;

int choose_digit(Dice& dice) { return static_cast<int>(dice.between(0, kDigits - 1)); }

struct Operand {
  std::string sql;
  std::function<Cell(const Cells& target, const Cells& source)> evaluate;
};

Operand choose_side(Dice& dice, const Place& place, const Scope& scope) {
  const bool of_source = scope.source && (!scope.target || dice.one_in(2));
  return {*(of_source ? scope.source : scope.target) + place.name,
          [=](const Cells& target, const Cells& source) {
            return place.in(of_source ? source : target);
          }};
}

Operand constant(Kind kind, Cell cell) {
  return {cell ? literal_of(kind, *cell) : "NULL", [cell](auto&, auto&) { return cell; }};
}

/// Of this kind, and never NULL if `required`.
Operand choose_operand(Dice& dice, const Columns& columns, const Scope& scope, Kind kind,
                       bool required) {
  if (!required && dice.one_in(10)) return constant(kind, std::nullopt);
  const int digit = choose_digit(dice);
  if (dice.one_in(2)) return constant(kind, digit);
  std::vector<Place> alike = places_of(columns);
  std::erase_if(alike, [&](const Place& place) { return place.column.kind != kind; });
  Operand operand = choose_side(dice, dice.pick(alike), scope);
  if (kind <= Kind::Long && dice.one_in(2)) {
    operand = {std::format("({} + {}) % {}", operand.sql, digit, kDigits),
               [digit, inner = operand.evaluate](auto&... rows) {
                 return inner(rows...).transform([&](int old) { return (old + digit) % kDigits; });
               }};
  }
  if (!required) return operand;
  return {std::format("coalesce({}, {})", operand.sql, literal_of(kind, digit)),
          [digit, inner = operand.evaluate](auto&... rows) -> Cell {
            return inner(rows...).value_or(digit);
          }};
}

Condition compare(const Operand& left, int relation, const Operand& right) {
  static constexpr std::array kSigns{"=", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM"};
  return {std::format("{} {} {}", left.sql, kSigns.at(relation), right.sql),
          [=](auto&... rows) -> Truth {
            const Cell a = left.evaluate(rows...);
            const Cell b = right.evaluate(rows...);
            const std::array results{a == b, a != b, (a < b), a <= b, (a > b), a >= b, a != b};
            if (relation + 1 < std::ssize(results) && (!a || !b)) return std::nullopt;
            return results.at(relation);
          }};
}

Condition is_in(Dice& dice, const Operand& left, Kind kind) {
  std::vector<Cell> cells;
  std::vector<std::string> literals;
  for (int64_t count = dice.between(1, 4); count > 0; --count) {
    cells.push_back(dice.one_in(10) ? std::nullopt : Cell(choose_digit(dice)));
    literals.push_back(constant(kind, cells.back()).sql);
  }
  const std::string list =
      dice.one_in(4) ? "SELECT unnest([" + join(literals, ", ") + "])" : join(literals, ", ");
  return {std::format("{} IN ({})", left.sql, list), [=](auto&... rows) -> Truth {
            const Cell cell = left.evaluate(rows...);
            if (cell && std::ranges::contains(cells, cell)) return true;
            return cell && !std::ranges::contains(cells, Cell()) ? Truth(false) : std::nullopt;
          }};
}

Condition combine(const Condition& left, bool is_or, const Condition& right) {
  return {std::format("({} {} {})", left.sql, is_or ? "OR" : "AND", right.sql),
          [=](auto&... rows) -> Truth {
            const Truth a = left.evaluate(rows...);
            const Truth b = right.evaluate(rows...);
            if (a == is_or || b == is_or) return is_or;
            return a && b ? Truth(!is_or) : std::nullopt;
          }};
}

}  // namespace

Condition always() {
  return {"true", [](auto&...) { return Truth(true); }};
}

Condition choose_condition(Dice& dice, const Columns& columns, const Scope& scope) {
  if (dice.one_in(4)) {
    const Condition left = choose_condition(dice, columns, scope);
    const Condition right = choose_condition(dice, columns, scope);
    return combine(left, dice.one_in(2), right);
  }
  if (dice.one_in(8)) {
    const Condition inner = choose_condition(dice, columns, scope);
    return {"NOT (" + inner.sql + ')',
            [=](auto&... rows) { return inner.evaluate(rows...).transform(std::logical_not()); }};
  }
  const Place place = dice.pick(places_of(columns));
  const Kind kind = place.column.kind;
  const Operand left = choose_side(dice, place, scope);
  if (!place.is_scalar() || dice.one_in(8)) {
    return {left.sql + " IS NULL", [=](auto&... rows) { return Truth(!left.evaluate(rows...)); }};
  }
  if (dice.one_in(5)) return is_in(dice, left, kind);
  const Operand right = dice.one_in(4) ? choose_operand(dice, columns, scope, kind, false)
                                       : constant(kind, choose_digit(dice));
  return compare(left, dice.one_in(3) ? 0 : static_cast<int>(dice.between(0, 6)), right);
}

Assignments choose_assignments(Dice& dice, const Columns& columns, const Scope& scope) {
  using Setter = std::function<void(Cells&, const Cells& target, const Cells& source)>;
  std::vector<std::string> clauses;
  std::vector<Setter> setters;
  Columns unset = columns;
  do {
    const auto top = unset.begin() + dice.between(0, std::ssize(unset) - 1);
    const Place place = dice.pick(places_of({*top}));
    unset.erase(top);
    const Column& column = place.column;
    if (place.is_scalar()) {
      const Operand value = choose_operand(dice, columns, scope, column.kind, column.required);
      clauses.push_back(place.name + " = " + value.sql);
      setters.emplace_back([=](Cells& next, const Cells& target, const Cells& source) {
        next[place.column.id] = value.evaluate(target, source);
      });
    } else {
      const Cells value = choose_cells(dice, {column});
      clauses.push_back(place.name + " = " + sql_of(column, value));
      setters.emplace_back([=](Cells& next, const Cells&, const Cells&) {
        for (const auto& [id, cell] : value) next[id] = cell;
      });
    }
    // Setting a member of a NULL struct makes one whose other members are NULL.
    setters.emplace_back([place](Cells& next, const Cells&, const Cells&) {
      for (const int parent : place.parents) next[parent] = 0;
    });
  } while (!unset.empty() && dice.one_in(2));

  return {join(clauses, ", "), [setters, places = places_of(columns)](auto& target, auto& source) {
            Cells next;
            for (const Place& place : places) next[place.column.id] = place.in(target);
            for (const Setter& set : setters) set(next, target, source);
            return next;
          }};
}

Cells choose_cells(Dice& dice, const Columns& columns) {
  Cells cells;
  for (const Place& place : places_of(columns)) {
    const bool is_null = !place.column.required && dice.one_in(6);
    cells[place.column.id] = is_null ? std::nullopt : Cell(choose_digit(dice));
  }
  return cells;
}

std::vector<Cells> choose_rows(Dice& dice, const Columns& columns) {
  std::vector<Cells> rows;
  for (int64_t count = dice.between(1, 12); count > 0; --count) {
    rows.push_back(!rows.empty() && dice.one_in(5) ? rows.back() : choose_cells(dice, columns));
  }
  return rows;
}

std::string values_of(const Columns& columns, const std::vector<Cells>& rows) {
  std::vector<std::string> tuples;
  for (const Cells& row : rows) {
    std::vector<std::string> values;
    for (const Column& column : columns) values.push_back(sql_of(column, row));
    tuples.push_back('(' + join(values, ", ") + ')');
  }
  return "VALUES " + join(tuples, ", ");
}

std::string names_of(const Columns& columns, const std::string& prefix) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(prefix + column.name);
  return join(names, ", ");
}

Columns choose_some(Dice& dice, const Columns& columns) {
  Columns some;
  for (const Column& column : columns) {
    if (!column.required && !some.empty() && dice.one_in(2)) continue;
    some.insert(some.begin() + dice.between(0, std::ssize(some)), column);
  }
  return some;
}

Cells with_defaults(const Columns& columns, const Columns& given, Cells cells) {
  for (const Column& column : columns) {
    if (!std::ranges::contains(given, column.id, &Column::id))
      cells[column.id] = column.write_default;
  }
  return cells;
}

}  // namespace serac::model
