#pragma once

#include "model/trial.h"

// Each makes up a statement, runs it on Serac and on the plain table, and compares them. Those
// that return a bool do nothing, and return false, if the table does not suit what they drew.

namespace serac::model {

void create_table(Trial& trial, int format_version, bool merges_on_read);

bool insert_rows(Trial& trial);
bool delete_rows(Trial& trial);
bool update_rows(Trial& trial);
bool merge_rows(Trial& trial);
bool truncate_table(Trial& trial);
bool overwrite_statically(Trial& trial);
bool overwrite_dynamically(Trial& trial);
bool delete_keys(Trial& trial);
/// Fails half way, and must change nothing.
bool fail_to_update(Trial& trial);

bool add_column(Trial& trial);
bool drop_column(Trial& trial);
bool alter_column(Trial& trial);
bool change_partitioning(Trial& trial);
bool change_sort_order(Trial& trial);
bool switch_mode(Trial& trial);
bool upgrade(Trial& trial);

bool change_refs(Trial& trial);
bool move_branch(Trial& trial);
bool begin_or_end(Trial& trial);

/// One job of maintenance, which must change no row.
bool run_maintenance(Trial& trial);
bool switch_format(Trial& trial);
/// Expires all but the last snapshots of each branch and removes orphans, and reads what is left.
void check_expiry(Trial& trial);

/// Reads every snapshot and ref.
void check_time_travel(Trial& trial);
/// Replays the changes of each branch: all, the net ones, and those paired by row id.
void check_changelogs(Trial& trial);

}  // namespace serac::model
