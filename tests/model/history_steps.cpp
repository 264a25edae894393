#include <algorithm>
#include <format>
#include <map>
#include <span>

#include "base/text.h"
#include "model/steps.h"

namespace serac::model {
namespace {

using test::RowText;
using test::Violation;

/// The rows of table_changes(), by snapshot and then by type, in the last snapshot's columns.
using Changes = std::map<int64_t, std::map<std::string, std::vector<RowText>>>;

Changes read_changes(Trial& trial, const std::string& call) {
  Changes changes;
  for (const std::string& row :
       trial.query("SELECT _commit_snapshot_id || '|' || _change_type || '|' AS head,"
                   " * EXCLUDE (_commit_snapshot_id, _change_type, _change_ordinal) FROM " +
                   call)) {
    const std::vector<std::string> parts = split(row.substr(row.find(':') + 2), '|');
    changes[std::stoll(parts[0])][parts[1]].emplace_back(parts[2].substr(2));
  }
  return changes;
}

/// The rows that the first has and the second lacks, counting each copy. With `by_id`, rows with
/// equal values differ if their ids do.
std::vector<RowText> minus(const Snapshot& first, const Snapshot& second, const Columns& columns,
                           bool by_id) {
  const auto sorted_rows = [&](const Snapshot& snapshot) {
    std::vector<RowText> rows;
    for (const Row& row : snapshot.rows) {
      rows.emplace_back(json_of(columns, row.cells), by_id ? row.id : std::nullopt);
    }
    std::ranges::sort(rows);
    return rows;
  };
  std::vector<RowText> rest;
  std::ranges::set_difference(sorted_rows(first), sorted_rows(second), std::back_inserter(rest));
  for (RowText& row : rest) row.id.reset();
  return rest;
}

/// A stretch of one branch's history. The first snapshot is where it starts from.
struct Stretch {
  std::vector<Snapshot> snapshots;

  const Columns& columns() const { return snapshots.back().columns; }
  std::string call(std::string_view options) const {
    const int64_t after = snapshots[0].id;
    return std::format("table_changes('db.t', {}, {}{})",
                       after == 0 ? "NULL" : std::to_string(after), snapshots.back().id, options);
  }
};

/// They must lead from the one to the other, and hold no row that was only carried over.
void check_difference(std::map<std::string, std::vector<RowText>> changes, const Snapshot& before,
                      const Snapshot& after, const Columns& columns, bool by_id,
                      const std::string& where) {
  test::check_same_rows(minus(before, after, columns, by_id), changes["DELETE"],
                        "the deletes of " + where);
  test::check_same_rows(minus(after, before, columns, by_id), changes["INSERT"],
                        "the inserts of " + where);
  if (changes.size() != 2) throw Violation(where + " has updates, which were not asked for");
}

void check_all_changes(Trial& trial, const Stretch& stretch) {
  const std::string call = stretch.call("");
  Changes changes = read_changes(trial, call);
  for (size_t i = 1; i < stretch.snapshots.size(); ++i) {
    const Snapshot& snapshot = stretch.snapshots[i];
    const Snapshot& parent = stretch.snapshots[i - 1];
    check_difference(changes[snapshot.id], parent, snapshot, stretch.columns(),
                     parent.has_lineage && snapshot.has_lineage,
                     std::format("snapshot {} in {}", snapshot.id, call));
  }
  if (changes.size() >= stretch.snapshots.size()) throw Violation(call + " has other snapshots");
}

void check_net_changes(Trial& trial, const Stretch& stretch) {
  const std::string call = stretch.call(", net => true");
  std::map<std::string, std::vector<RowText>> all;
  for (const auto& [snapshot_id, changes] : read_changes(trial, call)) {
    for (const auto& [type, rows] : changes)
      all[type].insert(all[type].end(), rows.begin(), rows.end());
  }
  check_difference(all, stretch.snapshots.front(), stretch.snapshots.back(), stretch.columns(),
                   false, call);
}

void check_paired_changes(Trial& trial, const Stretch& stretch) {
  const std::string call = stretch.call(", pair_updates => true");
  Changes changes = read_changes(trial, call);
  for (size_t i = 1; i < stretch.snapshots.size(); ++i) {
    const Snapshot& snapshot = stretch.snapshots[i];
    std::map<int64_t, std::string> before;
    for (const Row& row : stretch.snapshots[i - 1].rows) {
      before[*row.id] = json_of(stretch.columns(), row.cells);
    }
    std::map<std::string, std::vector<RowText>> expected;
    for (const Row& row : snapshot.rows) {
      const std::string text = json_of(stretch.columns(), row.cells);
      if (const auto old = before.extract(*row.id); !old) {
        expected["INSERT"].emplace_back(text);
      } else if (old.mapped() != text) {
        expected["UPDATE_BEFORE"].emplace_back(old.mapped());
        expected["UPDATE_AFTER"].emplace_back(text);
      }
    }
    for (const auto& [id, text] : before) expected["DELETE"].emplace_back(text);
    for (const char* type : {"INSERT", "DELETE", "UPDATE_BEFORE", "UPDATE_AFTER"}) {
      test::check_same_rows(expected[type], changes[snapshot.id][type],
                            std::format("each {} of snapshot {} in {}", type, snapshot.id, call));
    }
  }
}

}  // namespace

bool change_refs(Trial& trial) {
  PlainTable& table = trial.table;
  if (table.snapshots.empty()) return false;
  const bool is_tag = trial.dice.one_in(3);
  auto& refs = is_tag ? table.tags : table.branches;
  const std::string name = std::string(is_tag ? "tag" : "side") + trial.dice.pick({"1", "2"});
  const std::string ref = (is_tag ? " TAG " : " BRANCH ") + name;
  if (refs.contains(name) && trial.dice.one_in(3)) {
    trial.run("ALTER TABLE db.t DROP" + ref);
    refs.erase(name);
    return true;
  }
  const size_t place = trial.dice.one_in(2)
                           ? table.branches.at("main")
                           : trial.dice.between(0, std::ssize(table.snapshots) - 1);
  trial.run(std::format("ALTER TABLE db.t {}{} AS OF VERSION {}",
                        refs.contains(name) ? "REPLACE" : "CREATE", ref,
                        table.snapshots[place].id));
  refs[name] = place;
  if (!is_tag) trial.check_branch(name);
  return true;
}

bool move_branch(Trial& trial) {
  PlainTable& table = trial.table;
  if (table.snapshots.empty()) return false;
  std::string branch = "main";
  size_t place = trial.dice.between(0, std::ssize(table.snapshots) - 1);
  std::string call = std::format("('db.t', {})", table.snapshots[place].id);
  bool is_allowed = true;
  if (table.branches.size() > 1 && trial.dice.one_in(2)) {
    branch = trial.dice.pick(table.branches).first;
    const auto& [leader, head] = trial.dice.pick(table.branches);
    place = head;
    call = std::format("fast_forward('db.t', '{}', '{}')", branch, leader);
    is_allowed = std::ranges::contains(table.ancestors(place), table.branches.at(branch));
  } else if (trial.dice.one_in(3)) {
    call = "set_current_snapshot" + call;
  } else {
    call = "rollback_to_snapshot" + call;
    is_allowed = std::ranges::contains(table.ancestors(table.head(branch)), place);
  }
  if (is_allowed) {
    trial.run("CALL system." + call);
    table.branches[branch] = place;
  } else {
    trial.run_refused("CALL system." + call, "not an ancestor");
  }
  trial.check_branch(branch);
  return true;
}

bool begin_or_end(Trial& trial) {
  if (!trial.in_transaction()) {
    trial.begin();
    return true;
  }
  trial.dice.one_in(3) ? trial.roll_back() : trial.commit();
  trial.check_branch(trial.choose_target().branch);
  return true;
}

void check_time_travel(Trial& trial) {
  const PlainTable& table = trial.table;
  if (trial.query("SELECT 1 FROM db.t.snapshots").size() != table.snapshots.size() ||
      trial.query("SELECT 1 FROM db.t.refs").size() != table.branches.size() + table.tags.size()) {
    throw Violation("the table has other snapshots or refs than were made");
  }
  for (const Snapshot& snapshot : table.snapshots) {
    trial.check_read(std::format("db.t VERSION AS OF {}", snapshot.id), snapshot.columns, snapshot);
  }
  for (const auto& [tag, place] : table.tags) {
    const Snapshot& snapshot = table.snapshots[place];
    trial.check_read(std::format("db.t VERSION AS OF '{}'", tag), snapshot.columns, snapshot);
  }
  for (const auto& [branch, place] : table.branches) trial.check_branch(branch);
}

void check_changelogs(Trial& trial) {
  const PlainTable& table = trial.table;
  for (const auto& [branch, head] : table.branches) {
    Stretch stretch;
    stretch.snapshots.push_back({.has_lineage = true});
    for (const size_t place : table.ancestors(head))
      stretch.snapshots.push_back(table.snapshots[place]);
    // All of it, and then ever shorter parts.
    while (stretch.snapshots.size() > 1) {
      check_all_changes(trial, stretch);
      check_net_changes(trial, stretch);
      if (std::ranges::all_of(stretch.snapshots, &Snapshot::has_lineage)) {
        check_paired_changes(trial, stretch);
      }
      auto& snapshots = stretch.snapshots;
      snapshots.erase(snapshots.begin(),
                      snapshots.begin() + trial.dice.between(1, std::ssize(snapshots) - 1));
      if (trial.dice.one_in(2)) snapshots.pop_back();
    }
  }
}

}  // namespace serac::model
