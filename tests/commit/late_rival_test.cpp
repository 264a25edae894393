// Another machine's writer commits between a writer's last look at the table and its request.

#include <arrow/record_batch.h>

#include <functional>
#include <utility>

#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "serac/alteration.h"
#include "support/errors.h"
#include "support/forwarding_catalog.h"
#include "support/tables.h"
#include "table/internals.h"

namespace serac {
namespace {

class OvertakenCatalog final : public test::ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::shared_ptr<void> take_turn(const TableId&, const std::stop_token&) override { return {}; }
  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    if (const auto action = std::exchange(rival, nullptr)) action();
    return ForwardingCatalog::commit(commits);
  }

  std::function<void()> rival;
};

Rows rows_of(std::string_view columns, std::string_view json) {
  const auto batch = test::batch_from_json(Schema::parse(columns).fields, json);
  return export_rows(unwrap(arrow::RecordBatchReader::Make({batch})));
}

class LateRival : public testing::Test {
 protected:
  static constexpr std::string_view kColumns = "id long, a int, b int, c int";

  LateRival() {
    warehouse.create("t", kColumns,
                     {.partition_by = "a, b", .properties = {{"commit.retry.min-wait-ms", "1"}}});
    theirs().append(rows_of(kColumns, "[[1, 1, 1, 1], [2, 2, 2, 2]]"));
  }

  Table theirs() const { return Internals::catalog(warehouse.catalog).load_table("db.t"); }

  /// A table whose next commit is overtaken by these, which commit one by one.
  Table overtaken_by(const std::vector<Alteration>& alterations) const {
    const auto catalog = std::make_shared<OvertakenCatalog>(warehouse.catalog);
    catalog->rival = [this, alterations] {
      for (const Alteration& alteration : alterations) theirs().alter({alteration});
    };
    return Internals::catalog(catalog).load_table("db.t");
  }

  test::Warehouse warehouse;
};

TEST_F(LateRival, CannotTakeTheSpecIdOfEqualityDeletes) {
  overtaken_by({DropPartitionField{"b"}}).delete_keys(rows_of("id long", "[[1]]"));
  EXPECT_EQ(theirs().scan().count(), 1);
}

TEST_F(LateRival, CannotTakeItByAChangeThatItUndoes) {
  overtaken_by({DropPartitionField{"b"}, AddPartitionField{"b"}})
      .delete_keys(rows_of("id long", "[[1]]"));
  EXPECT_EQ(theirs().scan().count(), 1);
}

TEST_F(LateRival, LeavesNoSnapshotWithAnOlderSchema) {
  overtaken_by({AddColumn{"d", Type::parse("int")}}).append(rows_of(kColumns, "[[3, 3, 3, 3]]"));
  const Table table = theirs();
  EXPECT_EQ(table.scan({.snapshot_id = table.current_snapshot()->id}).schema(), table.schema());
}

TEST_F(LateRival, KeepsTheColumnThatItPartitionsBy) {
  EXPECT_FAILS(overtaken_by({AddPartitionField{"c"}}).alter({DropColumn{"c"}}), Invalid,
               "partition");
  EXPECT_EQ(theirs().schema().fields.size(), 4);
}

}  // namespace
}  // namespace serac
