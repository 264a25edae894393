#include "simulation/maintenance.h"

#include <algorithm>

#include "serac/maintenance.h"
#include "simulation/statements.h"

namespace serac::simulation {

void choose_maintenance(World& world, const Table& table, Statement& statement) {
  using enum Verb;
  test::Dice& dice = world.dice;
  statement.verb = dice.pick({Compact, Compact, Compact, Compact, CompactDeletes, RewriteManifests,
                              ComputeStatistics, Expire, RemoveOrphans});
  if (statement.verb == Expire) statement.limit = dice.between(1, 4);
  if (statement.verb == RemoveOrphans) {
    statement.limit = world.now;
    for (const auto& [number, began] : world.under_way) {
      statement.limit = std::min(statement.limit, began);
    }
  }
  if (statement.verb != Compact && statement.verb != CompactDeletes) return;
  statement.branch = choose_branch(dice, table);
  statement.properties = {{"rewrite-all", dice.pick({"true", "true", "false"})},
                          {"min-input-files", "2"},
                          {"partial-progress.enabled", dice.pick({"true", "false"})},
                          {"partial-progress.max-commits", "1"}};
  if (dice.one_in(4)) statement.filter = {"p", 1, 2};
  if (statement.verb != Compact) return;
  statement.name = dice.pick({"", "", "v desc", "zorder(k, v)"});
  if (dice.one_in(8)) statement.properties["use-starting-sequence-number"] = "false";
}

void run_maintenance(Table& table, Statement& statement) {
  const RewriteOptions options{.filter = statement.filter.to_string(),
                               .sort_by = statement.name,
                               .branch = statement.branch,
                               .options = statement.properties};
  switch (statement.verb) {
    case Verb::Compact: rewrite_data_files(table, options); break;
    case Verb::CompactDeletes: rewrite_position_delete_files(table, options); break;
    case Verb::RewriteManifests: rewrite_manifests(table); break;
    case Verb::ComputeStatistics: compute_table_stats(table); break;
    case Verb::Expire:
      expire_snapshots(table, {.older_than_ms = INT64_MAX,
                               .retain_last = static_cast<int32_t>(statement.limit)});
      break;
    default:
      const auto orphans = remove_orphan_files(table, {.older_than_ms = statement.limit});
      statement.result = WriteResult{.deleted = std::ssize(orphans)};
  }
}

}  // namespace serac::simulation
