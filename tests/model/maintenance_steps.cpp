#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "model/steps.h"
#include "serac/health.h"

namespace serac::model {
namespace {

std::string choose_compaction(Trial& trial, const std::string& branch) {
  test::Dice& dice = trial.dice;
  std::string call =
      std::format("rewrite_data_files('db.t', branch => '{}', options => map({}{})", branch,
                  dice.pick({"'rewrite-all', 'true'", "'min-input-files', '2'",
                             "'delete-file-threshold', '1'"}),
                  dice.pick({"", "", ", 'write-format', 'orc'", ", 'write-format', 'avro'"}));
  const std::vector<Place> places = places_of(trial.table.columns);
  const Place& first = dice.pick(places);
  const Place& second = dice.pick(places);
  if (first.is_scalar() && dice.one_in(3)) {
    call += std::format(", where => '{} IS NOT NULL'", first.name);
  } else if (first.is_scalar() && second.is_scalar() && dice.one_in(2)) {
    call += first.name == second.name
                ? std::format(", sort_order => '{} DESC'", first.name)
                : std::format(", sort_order => 'zorder({}, {})'", first.name, second.name);
  }
  return call + ')';
}

void check_verifies(const Trial& trial) {
  const Verification result = verify(trial.catalog.load_table("db.t"), {.deep = true});
  if (result.problems.empty()) return;
  throw test::Violation(result.problems[0].location + ": " + result.problems[0].message);
}

}  // namespace

bool run_maintenance(Trial& trial) {
  if (trial.in_transaction() || trial.table.snapshots.empty()) return false;
  const bool compacts = trial.dice.one_in(2);
  const std::string branch = compacts ? trial.choose_target().branch : "main";
  const std::string other =
      trial.dice.pick({"rewrite_position_delete_files('db.t', map('rewrite-all', 'true'))",
                       "rewrite_position_delete_files('db.t', map('min-input-files', '2'))",
                       "rewrite_manifests('db.t')", "compute_table_stats('db.t')",
                       "remove_orphan_files('db.t', TIMESTAMP '2999-01-01')"});
  trial.run("CALL system." + (compacts ? choose_compaction(trial, branch) : other));
  trial.expect_rows(branch, trial.table.rows(branch));
  return true;
}

bool switch_format(Trial& trial) {
  trial.run(std::format("ALTER TABLE db.t SET TBLPROPERTIES ('write.format.default' = '{}')",
                        trial.dice.pick({"parquet", "orc", "avro"})));
  return true;
}

void check_expiry(Trial& trial) {
  const PlainTable& table = trial.table;
  check_verifies(trial);
  const int64_t retained = trial.dice.between(1, 4);
  trial.run(
      std::format("CALL system.expire_snapshots('db.t', TIMESTAMP '2999-01-01', {}, "
                  "clean_expired_metadata => true)",
                  retained));
  if (!trial
           .query("CALL system.remove_orphan_files('db.t', TIMESTAMP '2999-01-01', "
                  "location => '" +
                  trial.catalog.load_table("db.t").location() + "/data')")
           .empty()) {
    throw test::Violation("the expiry left data files behind");
  }
  std::set<size_t> kept;
  for (const auto& [tag, place] : table.tags) kept.insert(place);
  for (const auto& [branch, head] : table.branches) {
    for (const size_t place :
         table.ancestors(head) | std::views::reverse | std::views::take(retained)) {
      kept.insert(place);
    }
    trial.check_branch(branch);
  }
  if (trial.query("SELECT 1 FROM db.t.snapshots").size() != kept.size()) {
    throw test::Violation("the expiry kept other snapshots than it should have");
  }
  for (const size_t place : kept) {
    const Snapshot& snapshot = table.snapshots[place];
    trial.check_read(std::format("db.t VERSION AS OF {}", snapshot.id), snapshot.columns, snapshot);
  }
  check_verifies(trial);
}

}  // namespace serac::model
