#include "commit/alterations.h"
#include "commit/multi_table_transaction.h"
#include "expr/filter_parser.h"
#include "scan/snapshot_files.h"
#include "support/errors.h"
#include "support/metadata_fixtures.h"
#include "support/tables.h"

namespace serac {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Pair;
using testing::UnorderedElementsAre;

/// A table with the files "a" (p = 1, ids 0 to 9) and "b" (p = 2, ids 10 to 19).
class Edits : public testing::TestWithParam<int> {
 protected:
  Edits() {
    id = warehouse
             .create("t", "id long, p int",
                     {.partition_by = "p",
                      .properties = {{"format-version", std::to_string(GetParam())}}})
             .id;
    commit({.added = {data("a", 1, 0), data("b", 2, 10)}});
  }

  TableState current() const { return warehouse.catalog->load_table(id); }

  DataFile data(const std::string& name, int64_t partition, int64_t first_id) const {
    DataFile file = test::placeholder_file(current(), name, 10, {partition});
    file.metrics = {test::long_metrics(1, 10, first_id, first_id + 9)};
    return file;
  }

  DataFile positions(const std::string& name, const DataFile& of) const {
    DataFile file = test::placeholder_file(current(), name, 2, of.partition);
    file.content = FileContent::PositionDeletes;
    file.referenced_data_file = of.path;
    return file;
  }

  DataFile keys(const std::string& name, int64_t partition) const {
    DataFile file = data(name, partition, 0);
    file.content = FileContent::EqualityDeletes;
    file.equality_ids = {1};
    return file;
  }

  static DataFile live(const TableState& table, const std::string& name) {
    for (const ManifestEntry& entry : test::live_entries(table)) {
      if (test::file_name(entry.file.path) == name) return entry.file;
    }
    throw std::logic_error("no live file " + name);
  }
  DataFile live(const std::string& name) const { return live(current(), name); }

  std::vector<std::string> live_names() const {
    std::vector<std::string> names;
    for (const ManifestEntry& entry : test::live_entries(current())) {
      names.push_back(test::file_name(entry.file.path));
    }
    return names;
  }

  RowsRead reading(std::string_view filter, bool minds_deletes = false) const {
    return {parse_filter(filter, current().metadata->schema()), std::nullopt, minds_deletes};
  }

  TableTransaction begin(SnapshotEdit edit) const {
    TableTransaction transaction(warehouse.catalog, current());
    transaction.edit(std::move(edit));
    return transaction;
  }

  /// Returns "snapshot ID".
  std::string commit(SnapshotEdit edit) const {
    const TableState table = begin(std::move(edit)).commit();
    return "snapshot " + std::to_string(table.metadata->snapshots.back()->id);
  }

  void update(const std::vector<TableUpdate>& updates) const {
    warehouse.catalog->commit(std::vector{TableCommit{id, {}, updates}});
  }

  test::Warehouse warehouse;
  TableId id;
};
class EditsWithDeletes : public Edits {};

INSTANTIATE_TEST_SUITE_P(Versions, Edits, testing::Values(1, 2, 3));
INSTANTIATE_TEST_SUITE_P(Versions, EditsWithDeletes, testing::Values(2, 3));

TEST_P(Edits, RemovingAFileListsItAndKeepsTheOthersNumbers) {
  const ManifestEntry b = test::live_entries(current()).at(1);
  commit({.added = {data("c", 1, 0)}, .removed = {live("a")}});

  const TableState table = current();
  const SnapshotPtr snapshot = table.metadata->current_snapshot();
  EXPECT_THAT(live_names(), ElementsAre("b", "c"));
  EXPECT_THAT(snapshot->summary,
              IsSupersetOf({Pair("operation", "overwrite"), Pair("deleted-records", "10"),
                            Pair("deleted-data-files", "1"), Pair("total-records", "20")}));
  const ManifestEntry kept = test::live_entries(table).at(0);
  EXPECT_EQ(kept.file, b.file);
  EXPECT_EQ(kept.sequence_number, b.sequence_number);
  EXPECT_EQ(kept.snapshot_id, b.snapshot_id);

  const auto changed = files_changed_by(table, snapshot, std::nullopt);
  ASSERT_EQ(changed.size(), 2);
  EXPECT_EQ(changed[0].status, EntryStatus::Deleted);
  EXPECT_EQ(test::file_name(changed[0].file.path), "a");
  EXPECT_EQ(changed[1].status, EntryStatus::Added);
}

TEST_P(Edits, MergingManifestsKeepsWhatASnapshotRemoved) {
  update({update::SetProperties{{{"commit.manifest.min-count-to-merge", "2"}}}});
  commit({.added = {data("c", 3, 20)}});
  commit({.added = {data("d", 3, 30)}});
  const std::optional<int64_t> row_id = live("b").first_row_id;
  commit({.removed = {live("a")}});
  EXPECT_EQ(files_changed_by(current(), current().metadata->current_snapshot(), {}).size(), 1);
  commit({.added = {data("e", 3, 40)}});
  EXPECT_THAT(live_names(), UnorderedElementsAre("b", "c", "d", "e"));
  EXPECT_EQ(live("b").first_row_id, row_id);
}

TEST_P(Edits, TwoWritersCannotBothReplaceAFile) {
  TableTransaction late = begin({.added = {data("mine", 1, 0)}, .removed = {live("a")}});
  const std::string winner = commit({.added = {data("theirs", 1, 0)}, .removed = {live("a")}});
  EXPECT_FAILS(late.commit(), Conflict, winner);
  EXPECT_THAT(live_names(), ElementsAre("b", "theirs"));
}

TEST_P(Edits, AnAppendConflictsOnlyWhereItMayHoldRowsThatWereRead) {
  TableTransaction by_partition = begin({.removed = {live("a")}, .read = reading("p = 1")});
  TableTransaction by_metrics = begin({.removed = {live("b")}, .read = reading("id < 20")});
  TableTransaction overlapping = begin({.added = {data("x", 1, 0)}, .read = reading("id > 25")});
  const std::string append = commit({.added = {data("c", 3, 20)}});
  EXPECT_FAILS(overlapping.commit(), Conflict, append);
  by_partition.commit();
  by_metrics.commit();
  EXPECT_THAT(live_names(), ElementsAre("c"));
}

TEST_P(Edits, ADynamicOverwriteConflictsOnlyInItsPartitions) {
  const auto overwriting = [&](const DataFile& file) {
    return begin({.added = {file}, .read = RowsRead{.partitions = std::set{partition_id(file)}}});
  };
  TableTransaction same = overwriting(data("x", 3, 0));
  TableTransaction other = overwriting(data("y", 4, 0));
  const std::string append = commit({.added = {data("c", 3, 20)}});
  EXPECT_FAILS(same.commit(), Conflict, append);
  other.commit();
}

TEST_P(Edits, CompactionOfOtherFilesIsNoConflict) {
  TableTransaction late = begin({.removed = {live("a")}, .read = reading("", true)});
  commit({.added = {data("c", 2, 10)}, .removed = {live("b")}, .operation = "replace"});
  late.commit();
  EXPECT_THAT(live_names(), ElementsAre("c"));
}

TEST_P(Edits, ARollbackConflictsWithAllButAnAppend) {
  const int64_t first = current().metadata->current_snapshot()->id;
  commit({.added = {data("c", 3, 20)}});
  TableTransaction removal = begin({.removed = {live("a")}});
  TableTransaction append = begin({.added = {data("d", 3, 30)}});
  update({update::SetRef{"main", SnapshotRef{first}}});
  EXPECT_FAILS(removal.commit(), Conflict, "snapshot " + std::to_string(first));
  append.commit();
  EXPECT_THAT(live_names(), ElementsAre("a", "b", "d"));
}

TEST_P(Edits, ALaterEditOfATransactionMeetsCommitsFromBeforeItsFirst) {
  TableTransaction transaction = begin({.added = {data("first", 5, 50)}});
  transaction.edit({.removed = {live("a")}, .read = reading("p = 1")});
  const std::string append = commit({.added = {data("c", 1, 20)}});
  EXPECT_FAILS(transaction.commit(), Conflict, append);
}

TEST_P(Edits, AStatementThatChangedNothingStillGuardsItsTransaction) {
  TableTransaction upsert = begin({.read = reading("id = 25")});
  upsert.append({data("mine", 3, 20)});
  TableTransaction only_read = begin({.read = reading("id = 25")});
  const std::string append = commit({.added = {data("theirs", 3, 20)}});
  EXPECT_FAILS(upsert.commit(), Conflict, append);
  only_read.commit();
  EXPECT_EQ(current().metadata->snapshots.size(), 2);
}

TEST_P(Edits, BranchesDoNotConflictWithEachOther) {
  const int64_t first = current().metadata->current_snapshot()->id;
  update({update::SetRef{"audit", SnapshotRef{first, false, 7}}});
  const SnapshotEdit on_branch{.target = WriteTarget{.branch = "audit"}, .removed = {live("a")}};
  TableTransaction branch = begin(on_branch);
  TableTransaction too_late = begin(on_branch);
  commit({.removed = {live("a"), live("b")}});
  const MetadataPtr metadata = branch.commit().metadata;
  EXPECT_EQ(metadata->find_ref("audit")->parent_id, first);
  EXPECT_EQ(metadata->refs.at("audit").min_snapshots_to_keep, 7);
  EXPECT_THAT(live_names(), IsEmpty());
  update({update::RemoveRef{"audit"}});
  EXPECT_FAILS(too_late.commit(), Conflict, "dropped the branch 'audit'");
}

TEST_P(Edits, AStagedSnapshotMovesNoBranch) {
  const WriteTarget staged{.wap_id = "load-7"};
  EXPECT_FAILS(commit({.target = staged, .added = {data("c", 1, 0)}}), Invalid,
               "write.wap.enabled");
  update({update::SetProperties{{{"write.wap.enabled", "true"}}}});
  commit({.target = staged, .added = {data("c", 1, 0)}});
  EXPECT_THAT(live_names(), ElementsAre("a", "b"));
  EXPECT_THAT(current().metadata->snapshots.back()->summary, Contains(Pair("wap.id", "load-7")));
}

TEST_P(Edits, AdoptedFilesOutliveAFailedCommit) {
  const DataFile own = data("own", 1, 0);
  const DataFile adopted = data("adopted", 1, 0);
  begin({.added = {own}, .adopted = {adopted}});
  EXPECT_THAT(test::files_under(current().metadata->data_folder()),
              ElementsAre("a", "adopted", "b"));
}

TEST_P(Edits, AFailedStatementLeavesTheRestOfItsTransaction) {
  TableTransaction transaction = begin({.added = {data("c", 3, 20)}});
  EXPECT_FAILS(transaction.all_or_none([&] {
    transaction.append({data("d", 3, 30)});
    alter_table(transaction, {SetSortOrder{"nothing"}});
  }),
               Invalid, "nothing");
  transaction.commit();
  EXPECT_THAT(test::files_under(current().metadata->data_folder()), ElementsAre("a", "b", "c"));
  EXPECT_THAT(live_names(), ElementsAre("a", "b", "c"));
}

TEST_P(EditsWithDeletes, NeitherARewriteNorADeleteCommitsOverTheOther) {
  const DataFile a = live("a");
  TableTransaction deleting = begin({.added = {positions("da", a)}, .thinned = {a}});
  const std::string rewrite =
      commit({.added = {data("a2", 1, 0)}, .removed = {a}, .operation = "replace"});
  EXPECT_FAILS(deleting.commit(), Conflict, rewrite);

  const DataFile b = live("b");
  TableTransaction rewriting = begin({.added = {data("b2", 2, 10)}, .removed = {b}});
  TableTransaction second_vector = begin({.added = {positions("other", b)}, .thinned = {b}});
  TableTransaction elsewhere = begin({.removed = {live("a2")}, .read = reading("")});
  const std::string deletion = commit({.added = {positions("db", b)}, .thinned = {b}});
  EXPECT_FAILS(rewriting.commit(), Conflict, deletion);
  EXPECT_FAILS(second_vector.commit(), Conflict, deletion);
  elsewhere.commit();
}

TEST_P(EditsWithDeletes, PositionDeletesForManyFilesAreJudgedByTheirPaths) {
  commit({.added = {data("c", 1, 20), data("d", 1, 30)}});
  DataFile deletes = positions("deletes", live("a"));
  deletes.referenced_data_file.reset();
  deletes.metrics = {ColumnMetrics{
      .field_id = kDeleteFilePathId, .lower = live("a").path, .upper = live("c").path}};
  TableTransaction inside = begin({.removed = {live("c")}});
  TableTransaction outside = begin({.removed = {live("d")}});
  const std::string deletion = commit({.added = {deletes}});
  EXPECT_FAILS(inside.commit(), Conflict, deletion);
  outside.commit();
}

TEST_P(EditsWithDeletes, EqualityDeletesConflictInTheirPartition) {
  TableTransaction same = begin({.added = {data("a2", 1, 0)}, .removed = {live("a")}});
  TableTransaction other = begin({.added = {data("b2", 2, 10)}, .removed = {live("b")}});
  TableTransaction merge = begin({.added = {data("new", 9, 90)}, .read = reading("id = 3", true)});
  const std::string deletion = commit({.added = {keys("k", 1)}});
  EXPECT_FAILS(same.commit(), Conflict, deletion);
  EXPECT_FAILS(merge.commit(), Conflict, deletion);
  other.commit();
}

TEST_P(EditsWithDeletes, DeleteFilesGoWithTheLastFileThatTheyApplyTo) {
  commit({.added = {positions("da", live("a")), positions("db", live("b")), keys("k", 2)}});
  commit({.removed = {live("a")}});
  EXPECT_THAT(live_names(), UnorderedElementsAre("b", "db", "k"));
  commit({.added = {data("c", 2, 10)}, .removed = {live("b")}});
  EXPECT_THAT(live_names(), ElementsAre("c"));
  EXPECT_THAT(current().metadata->current_snapshot()->summary,
              IsSupersetOf({Pair("total-delete-files", "0"), Pair("removed-delete-files", "2")}));
}

TEST_P(EditsWithDeletes, CopiesOfUnsettledRowIdsDoNotSurviveAnotherCommit) {
  const auto inserting_then_updating = [&](const std::string& name, const std::string& updated) {
    TableTransaction transaction = begin({.added = {data(name, 5, 50)}});
    transaction.edit({.added = {data(name + "2", 5, 50)},
                      .removed = {live(transaction.table(), updated)},
                      .copies_lineage = true});
    return transaction;
  };
  TableTransaction own_rows = inserting_then_updating("x", "x");
  TableTransaction older_rows = inserting_then_updating("y", "a");
  const std::string append = commit({.added = {data("c", 3, 20)}});
  if (GetParam() == 3) {
    EXPECT_FAILS(own_rows.commit(), Conflict, append);
  } else {
    own_rows.commit();
  }
  older_rows.commit();
}

}  // namespace
}  // namespace serac
