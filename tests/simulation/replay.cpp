#include "simulation/replay.h"

#include <algorithm>
#include <format>
#include <utility>

#include "support/row_matcher.h"
#include "support/seeded.h"

namespace serac::simulation {
namespace {

void insist(bool holds, const Statement& statement, std::string_view otherwise) {
  if (!holds) throw test::Violation(std::format("statement #{} {}", statement.number, otherwise));
}

struct RowChange {
  PlainRow before;
  /// Nothing for a delete.
  std::optional<Values> after{};
  /// For a key's further row, which an upsert deletes: the origin of the row that stays. That one
  /// gets the highest of their row ids.
  std::optional<int64_t> heir{};
};

struct Effect {
  std::vector<RowChange> changed{};
  std::vector<PlainRow> inserted{};
};

std::optional<int64_t> value_in(const Values& row, const std::string& column) {
  return row.contains(column) ? std::optional(row.at(column)) : std::nullopt;
}

bool share_partition(const Values& a, const Values& b, const std::set<std::string>& fields) {
  return (!fields.contains(kByValue) || value_in(a, "p") == value_in(b, "p")) &&
         (!fields.contains(kByRange) || a.at("k") / 4 == b.at("k") / 4);
}

/// The given row that takes this one out of the table.
const Values* displacer_of(const Values& row, const Statement& statement,
                           const std::set<std::string>& partition_fields) {
  const auto found = std::ranges::find_if(statement.rows, [&](const Values& given) {
    if (statement.verb == Verb::Upsert) return given.at("k") == row.at("k");
    if (statement.verb == Verb::DeleteKeys) {
      return value_in(given, statement.name) == value_in(row, statement.name);
    }
    return statement.verb == Verb::OverwritePartitions &&
           share_partition(given, row, partition_fields);
  });
  return found == statement.rows.end() ? nullptr : &*found;
}

Effect effect_of(const Statement& statement, const std::vector<PlainRow>& rows,
                 const std::set<std::string>& partition_fields) {
  const Verb verb = statement.verb;
  const bool has_filter = verb == Verb::Delete || verb == Verb::Update || verb == Verb::Overwrite;
  Effect effect;
  std::map<const Values*, int64_t> matched;
  for (const PlainRow& row : rows) {
    const Values* given = displacer_of(row.values, statement, partition_fields);
    if (has_filter ? !statement.filter.passes(row.values) : given == nullptr) continue;
    RowChange& change = effect.changed.emplace_back(row);
    if (verb == Verb::Upsert) {
      if (matched.emplace(given, row.origin).second) {
        change.after = *given;
      } else {
        change.heir = matched.at(given);
      }
    } else if (verb == Verb::Update) {
      change.after = statement.rows[0];
      change.after->insert(row.values.begin(), row.values.end());
    }
  }
  if (verb == Verb::Update || verb == Verb::DeleteKeys) return effect;
  for (int64_t origin = statement.number * 100; const Values& given : statement.rows) {
    if (!matched.contains(&given)) effect.inserted.emplace_back(given, origin++);
  }
  return effect;
}

void check_counts(const Statement& statement, const Effect& effect) {
  if (!statement.result) return;
  const int64_t deleted =
      std::ranges::count_if(effect.changed, std::logical_not(), &RowChange::after);
  insist(statement.result->inserted == std::ssize(effect.inserted) &&
             statement.result->deleted == deleted &&
             statement.result->updated == std::ssize(effect.changed) - deleted,
         statement, "counted other rows than it should have changed");
}

std::optional<int64_t> head_of(const PlainTable& table, const std::string& branch) {
  return table.branches.contains(branch) ? std::optional(table.branches.at(branch)) : std::nullopt;
}

std::vector<int64_t> ancestors_of(const PlainTable& table, std::optional<int64_t> id) {
  std::vector<int64_t> ids;
  for (; id; id = table.snapshots.at(*id)->parent) ids.push_back(*id);
  return ids;
}

void apply(const Statement& statement, const Effect& effect, std::optional<int64_t> snapshot_id,
           PlainTable& table) {
  if (!snapshot_id) {
    return insist(effect.changed.empty() && effect.inserted.empty(), statement,
                  "should have changed rows, but made no snapshot");
  }
  PlainSnapshot next{head_of(table, statement.branch), table.rows(statement.branch)};
  for (const RowChange& change : effect.changed) {
    const auto row = std::ranges::find(next.rows, change.before.origin, &PlainRow::origin);
    insist(row != next.rows.end() && row->values == change.before.values, statement,
           "changed a row that another writer had changed since it was read");
    if (change.heir) {
      PlainRow& heir = *std::ranges::find(next.rows, *change.heir, &PlainRow::origin);
      heir.row_id = std::max(heir.row_id, row->row_id);
    }
    if (change.after) {
      row->values = *change.after;
    } else {
      next.rows.erase(row);
    }
  }
  next.rows.insert(next.rows.end(), effect.inserted.begin(), effect.inserted.end());
  if (statement.verb == Verb::Stage || statement.verb == Verb::Publish) {
    next.wap_id = statement.name;
    next.staged = effect.inserted;
  }
  table.snapshots[*snapshot_id] = std::make_shared<PlainSnapshot>(std::move(next));
  (statement.verb == Verb::Stage ? table.staged[statement.name]
                                 : table.branches[statement.branch]) = *snapshot_id;
}

void change_rows(const Statement& statement, std::optional<int64_t> snapshot_id, PlainTable& saw,
                 PlainTable& table) {
  const Verb verb = statement.verb;
  const bool is_weak = table.properties.at("write.delete.isolation-level") == "snapshot" &&
                       (verb == Verb::Delete || verb == Verb::Update || verb == Verb::Upsert);
  const Effect seen = effect_of(statement, saw.rows(statement.branch), saw.partition_fields);
  const Effect due =
      is_weak ? seen : effect_of(statement, table.rows(statement.branch), saw.partition_fields);
  apply(statement, seen, snapshot_id, saw);
  // Under snapshot isolation it may do nothing to a branch that has gone.
  if (is_weak && !snapshot_id) return check_counts(statement, due);
  apply(statement, due, snapshot_id, table);
  check_counts(statement, due);
}

bool follows_main(const std::string& wap_id, const PlainTable& table) {
  return table.snapshots.at(table.staged.at(wap_id))->parent == head_of(table, "main");
}

void publish(const Statement& statement, std::optional<int64_t> snapshot_id, PlainTable& table) {
  const int64_t staged_id = table.staged.at(statement.name);
  const PlainSnapshot& staged = *table.snapshots.at(staged_id);
  for (const int64_t id : ancestors_of(table, head_of(table, "main"))) {
    insist(table.snapshots.at(id)->wap_id != statement.name, statement, "published a write twice");
  }
  if (!snapshot_id && follows_main(statement.name, table)) {
    table.branches["main"] = staged_id;
  } else {
    apply(statement, {.inserted = staged.staged}, snapshot_id, table);
  }
}

void set_properties(const Statement& statement, PlainTable& table) {
  for (const auto& [key, value] : statement.properties) {
    if (key != "format-version") {
      table.properties[key] = value;
      continue;
    }
    insist(std::stoi(value) >= table.format_version, statement, "lowered the format version");
    table.format_version = std::stoi(value);
  }
}

/// `target` is where a branch goes.
bool change_metadata(const Statement& statement, int64_t target, PlainTable& table) {
  const std::optional<int64_t> head = head_of(table, statement.branch);
  switch (statement.verb) {
    case Verb::SetProperties: set_properties(statement, table); return true;
    case Verb::AddColumn: table.columns.push_back(statement.name); return true;
    case Verb::DropColumn: return std::erase(table.columns, statement.name) == 1;
    case Verb::AddPartitionField: return table.partition_fields.insert(statement.name).second;
    case Verb::DropPartitionField: return table.partition_fields.erase(statement.name) == 1;
    case Verb::CreateBranch: return table.branches.emplace(statement.branch, target).second;
    case Verb::DropBranch: return table.branches.erase(statement.branch) == 1;
    case Verb::FastForward:
      table.branches[statement.branch] = target;
      return !head || std::ranges::contains(ancestors_of(table, target), *head);
    default:
      table.branches[statement.branch] = target;
      return std::ranges::contains(ancestors_of(table, head), target);
  }
}

void check_read(const Statement& statement, const PlainTable& table) {
  std::vector<test::RowText> expected;
  std::vector<test::RowText> found;
  for (const PlainRow& row : table.rows(statement.branch)) {
    expected.emplace_back(table.text_of(row.values));
  }
  for (const Values& row : statement.rows) found.emplace_back(table.text_of(row));
  test::check_same_rows(expected, found, std::format("what #{} read", statement.number));
}

}  // namespace

const std::vector<PlainRow>& PlainTable::rows(const std::string& branch) const {
  static const std::vector<PlainRow> kNone;
  if (const auto head = head_of(*this, branch)) return snapshots.at(*head)->rows;
  if (branch != "main") throw test::Violation("the branch " + branch + " was used, but is gone");
  return kNone;
}

std::string PlainTable::text_of(const Values& row) const {
  std::string text;
  for (const std::string& column : columns) {
    if (const auto value = value_in(row, column))
      text += column + '=' + std::to_string(*value) + ' ';
  }
  return text;
}

void replay(const Statement& statement, std::optional<int64_t> snapshot_id, PlainTables& saw,
            PlainTables& commits_to) {
  const Verb verb = statement.verb;
  if (verb == Verb::CreateTable) {
    PlainTable table{.columns = kColumns};
    if (!statement.name.empty()) table.partition_fields.insert(statement.name);
    set_properties(statement, table);
    saw[statement.table] = table;
    return insist(commits_to.emplace(statement.table, table).second, statement,
                  "created a table that existed");
  }
  if (verb >= Verb::Compact) {
    if (snapshot_id) apply(statement, {}, snapshot_id, commits_to.at(statement.table));
    return;
  }
  insist(saw.contains(statement.table), statement, "used a table before it existed");
  PlainTable& seen = saw.at(statement.table);
  PlainTable& table = commits_to.at(statement.table);
  if (verb == Verb::Read) return check_read(statement, seen);
  if (verb < Verb::Publish) return change_rows(statement, snapshot_id, seen, table);
  if (verb == Verb::Publish) {
    publish(statement, follows_main(statement.name, seen) ? std::nullopt : snapshot_id, seen);
    return publish(statement, snapshot_id, table);
  }
  const int64_t target =
      verb == Verb::FastForward ? seen.branches.at(statement.name) : statement.snapshot_id;
  insist(change_metadata(statement, target, seen) && change_metadata(statement, target, table),
         statement, "should have been refused");
}

void replay_expiry(const Statement& statement, int64_t snapshot_id, PlainTable& table) {
  insist(statement.verb == Verb::Expire, statement, "took a snapshot away");
  for (const auto& [branch, head] : table.branches) {
    int64_t kept = 0;
    for (const int64_t id : ancestors_of(table, head)) {
      if (kept++ == statement.limit || table.expired.contains(id)) break;
      insist(id != snapshot_id, statement, "expired a snapshot that it should have kept");
    }
  }
  table.expired.insert(snapshot_id);
}

}  // namespace serac::simulation
