#include "simulation/statements.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <set>
#include <utility>

#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "serac/alteration.h"

namespace serac::simulation {
namespace {

using test::Dice;

/// Few, so that writers meet.
constexpr int64_t kLastKey = 15;
constexpr int64_t kLastPartition = 2;

std::vector<std::string> columns_of(const Table& table) {
  std::vector<std::string> names;
  for (const Field& field : table.schema().fields) names.push_back(field.name);
  return names;
}

Filter choose_filter(Dice& dice, int64_t number) {
  if (dice.one_in(20)) return {};
  if (dice.one_in(2)) {
    const int64_t low = dice.between(0, kLastKey);
    return {"k", low, low + dice.pick({0, 1, 4})};
  }
  if (dice.one_in(2)) return {"v", dice.between(0, number), number + dice.pick({0, 100})};
  const int64_t partition = dice.between(0, kLastPartition);
  return {"p", partition, partition};
}

/// With distinct keys. The other columns tell which statement wrote them.
std::vector<Values> choose_rows(Dice& dice, const Table& table, int64_t number) {
  std::set<int64_t> keys;
  for (int64_t count = dice.between(1, 6); count > 0; --count) {
    keys.insert(dice.between(0, kLastKey));
  }
  const std::vector<std::string> columns = columns_of(table);
  std::vector<Values> rows;
  for (const int64_t key : keys) {
    Values& row = rows.emplace_back();
    for (const std::string& column : columns) row[column] = number;
    row["k"] = key;
    row["p"] = dice.between(0, kLastPartition);
    if (dice.one_in(10)) row.erase("p");
  }
  return rows;
}

Properties choose_modes(Dice& dice, int format_version) {
  Properties modes;
  if (format_version == 1) return modes;
  for (const std::string command : {"delete", "update", "merge"}) {
    modes["write." + command + ".mode"] = dice.pick({"copy-on-write", "merge-on-read"});
  }
  modes["write.delete.granularity"] = dice.pick({"file", "partition"});
  return modes;
}

Verb choose_verb(Dice& dice) {
  using enum Verb;
  if (dice.one_in(4)) {
    return dice.pick({SetProperties, AddColumn, DropColumn, AddPartitionField, CreateBranch,
                      CreateBranch, FastForward, RollBack, Stage, Publish, Publish});
  }
  return dice.pick({Append, Append, Append, Delete, Delete, Update, Update, Upsert, Upsert,
                    DeleteKeys, Overwrite, OverwritePartitions, Read});
}

bool has_branch(const Table& table, const std::string& name) {
  return std::ranges::contains(table.refs(), name, &Ref::name);
}

/// False if the verb has nothing to work on.
bool choose_arguments(Dice& dice, const Table& table, Statement& statement) {
  const int64_t number = statement.number;
  switch (statement.verb) {
    case Verb::Read: statement.branch = choose_branch(dice, table); return true;
    case Verb::Overwrite: statement.filter = choose_filter(dice, number); [[fallthrough]];
    case Verb::Append:
    case Verb::Upsert:
    case Verb::OverwritePartitions:
      statement.branch = choose_branch(dice, table);
      statement.rows = choose_rows(dice, table, number);
      std::erase_if(statement.rows, [&](auto& row) { return !statement.filter.passes(row); });
      return true;
    case Verb::Update: {
      const std::string column = dice.one_in(2) ? "v" : dice.pick(columns_of(table));
      const int64_t value = column == "k" || column == "p" ? number % 3 : number;
      statement.rows = {Values{{column, value}, {"v", number}}};
      [[fallthrough]];
    }
    case Verb::Delete:
      statement.branch = choose_branch(dice, table);
      statement.filter = choose_filter(dice, number);
      return true;
    case Verb::DeleteKeys:
      statement.branch = choose_branch(dice, table);
      statement.name = dice.pick({"k", "k", "p"});
      statement.rows = choose_rows(dice, table, number);
      if (statement.name == "p") statement.rows.resize(1);
      return table.format_version() > 1;
    case Verb::Stage:
      statement.name = std::format("w{}", number);
      statement.rows = choose_rows(dice, table, number);
      return true;
    case Verb::Publish:
      for (const SnapshotInfo& snapshot : table.snapshots()) {
        if (snapshot.summary.contains("wap.id")) statement.name = snapshot.summary.at("wap.id");
      }
      return !statement.name.empty();
    case Verb::SetProperties:
      statement.properties = choose_modes(dice, table.format_version());
      statement.properties[std::format("note.{}", number)] = "set";
      if (dice.one_in(2) && table.format_version() < 3) {
        statement.properties["format-version"] = std::to_string(table.format_version() + 1);
      }
      return true;
    case Verb::AddColumn: statement.name = std::format("c{}", number); return true;
    case Verb::DropColumn:
      statement.name = columns_of(table).back();
      return !std::ranges::contains(kColumns, statement.name);
    case Verb::AddPartitionField:
      statement.name = dice.pick({kByValue, kByRange});
      if (table.partitioned_by().contains(statement.name))
        statement.verb = Verb::DropPartitionField;
      return true;
    case Verb::CreateBranch:
      statement.branch = "side";
      if (!table.current_snapshot()) return false;
      statement.snapshot_id = table.current_snapshot()->id;
      if (has_branch(table, "side")) statement.verb = Verb::DropBranch;
      return statement.verb == Verb::CreateBranch || dice.one_in(3);
    case Verb::FastForward:
      statement.name = dice.pick({"main", "side"});
      statement.branch = statement.name == "main" ? "side" : "main";
      return has_branch(table, "side");
    default:
      if (!table.current_snapshot()) return false;
      statement.snapshot_id = table.current_snapshot()->parent_id.value_or(0);
      return statement.snapshot_id != 0;
  }
}

Rows to_rows(const std::vector<std::string>& columns, const std::vector<Values>& rows) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const std::string& column : columns) {
    const auto type =
        column == kTimeColumn ? arrow::timestamp(arrow::TimeUnit::MICRO, "UTC") : arrow::int64();
    arrow::Int64Builder builder;
    for (const Values& row : rows) {
      check(row.contains(column) ? builder.Append(row.at(column)) : builder.AppendNull());
    }
    fields.push_back(arrow::field(column, type));
    arrays.push_back(unwrap(unwrap(builder.Finish())->View(type)));
  }
  const auto schema = arrow::schema(std::move(fields));
  const auto batch = arrow::RecordBatch::Make(schema, std::ssize(rows), std::move(arrays));
  return export_rows(unwrap(arrow::RecordBatchReader::Make({batch}, schema)));
}

std::optional<WriteResult> change_rows(Table& table, const Statement& statement) {
  WriteOptions options{.branch = statement.branch};
  options.summary[kStatementKey] = std::to_string(statement.number);
  const std::string filter = statement.filter.to_string();
  const auto rows = [&] { return to_rows(columns_of(table), statement.rows); };
  switch (statement.verb) {
    case Verb::Stage: options.wap_id = statement.name; [[fallthrough]];
    case Verb::Append: return table.append(rows(), options);
    case Verb::Delete: return table.delete_where(filter, options);
    case Verb::Update: {
      Properties literals;
      for (const auto& [name, value] : statement.rows[0]) literals[name] = std::to_string(value);
      return table.update_where(filter, literals, options);
    }
    case Verb::Upsert: return table.upsert(rows(), {"k"}, options);
    case Verb::Overwrite: return table.overwrite(rows(), filter, options);
    case Verb::OverwritePartitions: return table.overwrite_partitions(rows(), options);
    default:
      table.delete_keys(to_rows({statement.name}, statement.rows), options);
      return std::nullopt;
  }
}

}  // namespace

std::string choose_branch(Dice& dice, const Table& table) {
  return dice.one_in(3) && has_branch(table, "side") ? "side" : "main";
}

void choose_statement(Dice& dice, const Table& table, Statement& statement) {
  const Statement blank = statement;
  do {
    statement = blank;
    statement.verb = table.current_snapshot() || dice.one_in(4) ? choose_verb(dice) : Verb::Append;
  } while (!choose_arguments(dice, table, statement));
}

void choose_definition(Dice& dice, Statement& statement) {
  statement.verb = Verb::CreateTable;
  statement.name = dice.pick({std::string(), std::string(), kByValue, kByRange});
  const int version = dice.pick({1, 2, 2, 3, 3});
  Properties& properties = statement.properties = choose_modes(dice, version);
  properties["format-version"] = std::to_string(version);
  properties["write.wap.enabled"] = "true";
  properties["commit.manifest.min-count-to-merge"] = dice.pick({"2", "5", "100"});
  properties["commit.retry.num-retries"] = dice.pick({"1", "4", "4"});
  const std::string isolation = dice.pick({"serializable", "snapshot"});
  for (const std::string command : {"delete", "update", "merge"}) {
    properties["write." + command + ".isolation-level"] = isolation;
  }
}

void run_statement(Table& table, Statement& statement) {
  const std::string& name = statement.name;
  switch (statement.verb) {
    case Verb::Read:
      table.refresh();
      statement.rows =
          read_values(table.scan({.ref = statement.branch == "main" ? "" : statement.branch}));
      return;
    case Verb::Publish: return table.publish(name);
    case Verb::SetProperties: return table.update_properties(statement.properties);
    case Verb::AddColumn: return table.alter({AddColumn{name, Type::parse("long")}});
    case Verb::DropColumn: return table.alter({DropColumn{name}});
    case Verb::AddPartitionField: return table.alter({AddPartitionField{name}});
    case Verb::DropPartitionField: return table.alter({DropPartitionField{name}});
    case Verb::CreateBranch:
      return table.create_ref({.name = statement.branch, .snapshot_id = statement.snapshot_id});
    case Verb::DropBranch: return table.drop_ref(statement.branch);
    case Verb::FastForward: return table.fast_forward(statement.branch, name);
    case Verb::RollBack: return table.roll_back_to(statement.snapshot_id);
    default: statement.result = change_rows(table, statement);
  }
}

std::vector<Values> read_values(const Scan& scan) {
  std::vector<Values> rows;
  const auto reader = import_rows(scan.read());
  while (const auto batch = next_batch(*reader)) {
    const size_t first = rows.size();
    rows.resize(first + batch->num_rows());
    for (int column = 0; column < batch->num_columns(); ++column) {
      const arrow::Int64Array numbers(unwrap(batch->column(column)->View(arrow::int64()))->data());
      for (int64_t row = 0; row < numbers.length(); ++row) {
        if (numbers.IsValid(row))
          rows[first + row][batch->column_name(column)] = numbers.Value(row);
      }
    }
  }
  return rows;
}

}  // namespace serac::simulation
