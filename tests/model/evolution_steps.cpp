#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "base/text.h"
#include "model/expressions.h"
#include "model/steps.h"

namespace serac::model {
namespace {

using test::Dice;
using Transform = PartitionField::Transform;

Column choose_column(Trial& trial, bool may_nest) {
  using enum Kind;
  Column column{.id = ++trial.last_column_id};
  column.name = std::format("c{}", column.id);
  column.kind = trial.dice.pick({Int, Int, Long, Float, Decimal, String, String, Date, List});
  if (!may_nest || !trial.dice.one_in(4)) return column;
  column.kind = Struct;
  for (int64_t count = trial.dice.between(1, 3); count > 0; --count) {
    column.members.push_back(choose_column(trial, trial.dice.one_in(2)));
  }
  return column;
}

/// The list that holds the place's column.
Columns& siblings_of(const Place& place, PlainTable& table) {
  Columns* columns = &table.columns;
  for (const int id : place.parents)
    columns = &std::ranges::find(*columns, id, &Column::id)->members;
  return *columns;
}

/// Often one that a dropped or renamed column had.
std::string choose_name(Dice& dice, const Columns& siblings, const std::string& otherwise) {
  const std::string name = dice.pick({"x", "y", "z"});
  return std::ranges::contains(siblings, name, &Column::name) ? otherwise : name;
}

/// Inserts the column, and returns the words for where.
std::string place_among(Dice& dice, Columns& siblings, const Column& column) {
  const int64_t position = dice.between(0, std::ssize(siblings));
  siblings.insert(siblings.begin() + position, column);
  return position == 0 ? "FIRST" : "AFTER " + siblings[position - 1].name;
}

/// One that the table lacks.
std::optional<PartitionField> choose_partition_field(Dice& dice, const PlainTable& table) {
  const Place place = dice.pick(places_of(table.columns));
  PartitionField field{place.column.id};
  if (place.column.kind <= Kind::Long) {
    field.transform = dice.pick({Transform::Identity, Transform::Bucket, Transform::Truncate});
  } else if (place.column.kind == Kind::Date) {
    field.transform = dice.pick({Transform::Identity, Transform::Month});
  }
  // An identity field takes its column's name, which a past field may hold.
  const bool has_own_name = place.column.name == std::format("c{}", place.column.id);
  if (!place.is_exact() || !has_own_name || std::ranges::contains(table.partitioning, field))
    return std::nullopt;
  return field;
}

void add_partition_field(PlainTable& table, PartitionField field) {
  table.partitioning.push_back(field);
  if (table.format_version == 1) table.pinned_ids.push_back(field.source_id);
}

bool alter(Trial& trial, const std::string& words) {
  trial.run("ALTER TABLE db.t " + words);
  trial.check_branch(trial.choose_target().branch);
  return true;
}

}  // namespace

void create_table(Trial& trial, int format_version, bool merges_on_read) {
  Dice& dice = trial.dice;
  PlainTable& table = trial.table;
  table.format_version = format_version;
  std::vector<std::string> columns;
  for (int64_t count = dice.between(3, 5); count > 0; --count) {
    Column& column = table.columns.emplace_back(choose_column(trial, true));
    column.required = column.kind != Kind::Struct && dice.one_in(5);
    columns.push_back(column.name + ' ' + type_of(column) + (column.required ? " NOT NULL" : ""));
  }
  std::string partitioning;
  if (const auto field = choose_partition_field(dice, table); field && !dice.one_in(3)) {
    add_partition_field(table, *field);
    partitioning = " PARTITIONED BY (" + field->sql(table.columns) + ')';
  }
  std::string properties = std::format("'format-version' = '{}'", format_version);
  const auto set = [&](std::string_view key, std::string_view value) {
    properties += std::format(", '{}' = '{}'", key, value);
  };
  for (const std::string command : {"delete", "update", "merge"}) {
    set("write." + command + ".mode", merges_on_read ? "merge-on-read" : "copy-on-write");
  }
  set("write.delete.granularity", dice.pick({"file", "partition"}));
  set("commit.manifest.min-count-to-merge", dice.pick({"3", "100"}));
  set("write.metadata.metrics.default", dice.pick({"truncate(16)", "truncate(1)", "full", "none"}));
  trial.run("CREATE NAMESPACE db");
  trial.run(std::format("CREATE TABLE db.t ({}){} TBLPROPERTIES ({})", join(columns, ", "),
                        partitioning, properties));
}

bool add_column(Trial& trial) {
  Dice& dice = trial.dice;
  const Place neighbour = dice.pick(places_of(trial.table.columns));
  Columns& siblings = siblings_of(neighbour, trial.table);
  Column column = choose_column(trial, neighbour.parents.size() < 2);
  if (dice.one_in(2)) column.name = choose_name(dice, siblings, column.name);
  std::string words =
      std::format("ADD COLUMN {}{} {} ", neighbour.name.substr(0, neighbour.name.rfind('.') + 1),
                  column.name, type_of(column));
  if (trial.table.format_version >= 3 && column.kind < Kind::List && dice.one_in(2)) {
    column.initial_default = column.write_default = dice.between(0, kDigits - 1);
    column.required = neighbour.parents.empty() && dice.one_in(3);
    if (column.required) words += "NOT NULL ";
    words += "DEFAULT " + literal_of(column.kind, *column.write_default) + ' ';
  }
  return alter(trial, words + place_among(dice, siblings, column));
}

bool drop_column(Trial& trial) {
  PlainTable& table = trial.table;
  const Place place = trial.dice.pick(places_of(table.columns));
  for (const Place& part : places_of({place.column})) {
    const int id = part.column.id;
    if (std::ranges::contains(table.partitioning, id, &PartitionField::source_id) ||
        std::ranges::contains(table.pinned_ids, id) || table.sort_id == id) {
      return false;
    }
  }
  Columns& siblings = siblings_of(place, table);
  if (siblings.size() <= (place.parents.empty() ? 2 : 1)) return false;
  siblings.erase(std::ranges::find(siblings, place.column.id, &Column::id));
  return alter(trial, "DROP COLUMN " + place.name);
}

bool alter_column(Trial& trial) {
  Dice& dice = trial.dice;
  const Place place = dice.pick(places_of(trial.table.columns));
  Columns& siblings = siblings_of(place, trial.table);
  const auto column = std::ranges::find(siblings, place.column.id, &Column::id);
  const std::string start = "ALTER COLUMN " + place.name + ' ';
  switch (dice.between(0, 4)) {
    case 0:
      column->name = choose_name(dice, siblings, std::format("r{}", ++trial.last_column_id));
      return alter(trial, "RENAME COLUMN " + place.name + " TO " + column->name);
    case 1:
      siblings.erase(column);
      return alter(trial, start + place_among(dice, siblings, place.column));
    case 2:
      if (!column->required) return false;
      column->required = false;
      return alter(trial, start + "DROP NOT NULL");
    case 3:
      if (trial.table.format_version < 3 || !place.is_scalar()) return false;
      column->write_default = dice.between(0, kDigits - 1);
      return alter(trial,
                   start + "SET DEFAULT " + literal_of(column->kind, *column->write_default));
    default:
      if (!std::ranges::contains(std::array{Kind::Int, Kind::Float, Kind::Decimal}, column->kind)) {
        return false;
      }
      column->kind = static_cast<Kind>(std::to_underlying(column->kind) + 1);
      return alter(trial, start + "TYPE " + type_of(*column));
  }
}

bool change_partitioning(Trial& trial) {
  PlainTable& table = trial.table;
  const std::optional<PartitionField> added = choose_partition_field(trial.dice, table);
  if (table.partitioning.empty() || (table.partitioning.size() < 2 && trial.dice.one_in(2))) {
    if (!added) return false;
    add_partition_field(table, *added);
    return alter(trial, "ADD PARTITION FIELD " + added->sql(table.columns));
  }
  const PartitionField dropped = trial.dice.pick(table.partitioning);
  std::erase(table.partitioning, dropped);
  const std::string words = " PARTITION FIELD " + dropped.sql(table.columns);
  if (!added || trial.dice.one_in(2)) return alter(trial, "DROP" + words);
  add_partition_field(table, *added);
  return alter(trial, "REPLACE" + words + " WITH " + added->sql(table.columns));
}

bool change_sort_order(Trial& trial) {
  const Place place = trial.dice.pick(places_of(trial.table.columns));
  trial.table.sort_id.reset();
  if (!place.is_scalar()) return alter(trial, "WRITE UNORDERED");
  trial.table.sort_id = place.column.id;
  return alter(trial,
               "WRITE ORDERED BY " + place.name + trial.dice.pick({"", " DESC NULLS FIRST"}));
}

bool switch_mode(Trial& trial) {
  if (trial.table.format_version == 1) return false;
  const char* command = trial.dice.pick({"delete", "update", "merge"});
  const char* mode = trial.dice.pick({"copy-on-write", "merge-on-read"});
  return alter(trial, std::format("SET TBLPROPERTIES ('write.{}.mode' = '{}')", command, mode));
}

bool upgrade(Trial& trial) {
  int& version = trial.table.format_version;
  if (version == 3 || trial.table.snapshots.size() < 5) return false;
  version = static_cast<int>(trial.dice.between(version + 1, 3));
  return alter(trial, std::format("SET TBLPROPERTIES ('format-version' = '{}')", version));
}

}  // namespace serac::model
