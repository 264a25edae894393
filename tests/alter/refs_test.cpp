#include "altering.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

using Refs = Altering;

TEST_F(Refs, AreCreatedMovedAndDropped) {
  const int64_t first = table.current_snapshot()->id;
  append(table, R"([[2, "a2", "b2"]])");
  table.create_ref({.name = "audit", .snapshot_id = first, .min_snapshots_to_keep = 3});
  EXPECT_THAT(rows({.ref = "audit"}), SizeIs(1));
  table.replace_ref({.name = "audit", .max_ref_age_ms = 5});
  EXPECT_THAT(rows({.ref = "audit"}), SizeIs(2));
  EXPECT_EQ(table.refs().at(0).min_snapshots_to_keep, 3);
  EXPECT_EQ(table.refs().at(0).max_ref_age_ms, 5);
  table.replace_ref({.name = "main", .snapshot_id = first});
  EXPECT_THAT(rows(), SizeIs(1));
  table.drop_ref("audit");
  EXPECT_THAT(table.refs(), ElementsAre(testing::Field(&Ref::name, "main")));
  EXPECT_FAILS(table.drop_ref("audit"), NotFound, "no branch or tag 'audit'");
  EXPECT_FAILS(table.create_ref({.name = ""}), Invalid, "needs a name");
}

TEST_F(Refs, TheDefaultSnapshotIsFixedBeforeTheCommit) {
  Transaction transaction = catalog.begin();
  transaction.load_table("db.t").create_ref({.name = "checked", .is_tag = true});
  append(table, R"([[2, "a2", "b2"]])");
  transaction.commit();
  EXPECT_THAT(rows({.ref = "checked"}), SizeIs(1));
}

TEST_F(Refs, ABranchThatAnotherWriterMovedIsNotDroppedOrMovedBack) {
  Transaction replacing = catalog.begin();
  replacing.load_table("db.t").replace_ref({.name = "main", .min_snapshots_to_keep = 2});
  table.create_ref({.name = "work"});
  Transaction dropping = catalog.begin();
  dropping.load_table("db.t").drop_ref("work");
  append(table, R"([[2, "a2", "b2"]])");
  table.replace_ref({.name = "work"});

  const std::string head = std::to_string(table.current_snapshot()->id);
  EXPECT_FAILS(replacing.commit(), Conflict, head);
  EXPECT_FAILS(dropping.commit(), Conflict, head);
  EXPECT_THAT(rows(), SizeIs(2));
  EXPECT_THAT(rows({.ref = "work"}), SizeIs(2));
}

TEST_F(Refs, AnEmptyBranchDoesNotGetAnotherWritersRows) {
  Table empty = catalog.create_table("db.empty", table.schema());
  Transaction transaction = catalog.begin();
  transaction.load_table("db.empty").create_ref({.name = "work"});
  append(empty, R"([[2, "a2", "b2"]])");
  EXPECT_FAILS(transaction.commit(), Conflict, "'main'");
}

}  // namespace
}  // namespace serac::test
