#include "changelog/snapshot_range.h"

#include <gtest/gtest.h>

#include "changelog/edited_table.h"
#include "support/errors.h"

namespace serac::test {
namespace {

TEST(SnapshotRange, DoesNotGuessWhatMainHeldBeforeItsLogWasCut) {
  for (const int version : {1, 2}) {
    EditedTable t("id long", of_version(version));
    const int64_t kept = t.append("[[1]]");
    const int64_t undone = t.append("[[2]]");
    TableState state = t.state();
    const int64_t read_at = state.metadata->find_snapshot(undone)->timestamp_ms;

    // As a rollback leaves it, once the snapshot that it undid has expired.
    auto metadata = std::make_shared<TableMetadata>(*state.metadata);
    metadata->refs.at("main").snapshot_id = kept;
    metadata->snapshots.erase_if([&](const SnapshotPtr& one) { return one->id == undone; });
    metadata->snapshot_log = SharedList(std::vector{SnapshotLogEntry{read_at + 1, kept}});
    state.metadata = metadata;

    const SnapshotPtr last = metadata->find_snapshot(kept);
    EXPECT_FAILS(snapshot_seen_at(state, last, true, read_at), NotFound, "may have expired");
    EXPECT_EQ(snapshot_seen_at(state, last, true, read_at + 1), last);
  }
}

}  // namespace
}  // namespace serac::test
