// Random statements run on Serac and on a table of plain rows, which must agree after each, at
// every snapshot, and in the changelog. A failure shows the statements so far.

#include <gtest/gtest.h>

#include <array>
#include <iostream>

#include "model/steps.h"

namespace serac::model {
namespace {

using Step = bool (*)(Trial&);

/// A step that is listed more often is taken more often.
constexpr std::array kRowSteps{insert_rows, insert_rows,          insert_rows,          insert_rows,
                               delete_rows, delete_rows,          update_rows,          update_rows,
                               merge_rows,  merge_rows,           merge_rows,           delete_keys,
                               delete_keys, overwrite_statically, overwrite_dynamically};
constexpr std::array kOtherSteps{add_column,          add_column,
                                 drop_column,         drop_column,
                                 alter_column,        alter_column,
                                 alter_column,        change_partitioning,
                                 change_partitioning, change_partitioning,
                                 change_sort_order,   switch_mode,
                                 switch_format,       upgrade,
                                 change_refs,         change_refs,
                                 move_branch,         move_branch,
                                 begin_or_end,        begin_or_end,
                                 truncate_table,      fail_to_update};

Step choose_step(Trial& trial) {
  if (trial.in_transaction() && trial.dice.one_in(5)) return begin_or_end;
  if (trial.table.rows("main").size() < 5 && trial.dice.one_in(2)) return insert_rows;
  if (trial.dice.one_in(6)) return run_maintenance;
  return trial.dice.one_in(3) ? trial.dice.pick(kOtherSteps) : trial.dice.pick(kRowSteps);
}

/// Any six seeds in a row start in every version, and each mode that it has. Returns the number of
/// snapshots.
size_t run_trial(uint64_t seed) {
  constexpr int kSteps = 50;
  const auto version = static_cast<int>(1 + seed % 3);
  Trial trial(seed);
  try {
    create_table(trial, version, version > 1 && seed % 2 == 0);
    for (int done = 0; done < kSteps;) done += choose_step(trial)(trial) ? 1 : 0;
    if (trial.in_transaction()) trial.commit();
    check_time_travel(trial);
    check_changelogs(trial);
    check_expiry(trial);
  } catch (const std::exception& error) {
    throw test::Violation(trial.script + "Violation: " + error.what());
  }
  return trial.table.snapshots.size();
}

TEST(Model, SeracAgreesWithAPlainTable) {
  test::keep_temp_folders_in_memory();
  size_t snapshots = 0;
  const int64_t passed =
      test::for_each_seed(12, [&](uint64_t seed) { snapshots += run_trial(seed); });
  std::cout << passed << " seeds passed, with " << snapshots << " snapshots\n";
  EXPECT_GE(snapshots, 5 * passed);
}

}  // namespace
}  // namespace serac::model
