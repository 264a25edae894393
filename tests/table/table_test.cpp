#include <arrow/array/array_base.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include <cerrno>

#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "scan/metadata_tables.h"
#include "serac/alteration.h"
#include "spec/value_text.h"
#include "support/errors.h"
#include "support/tables.h"

namespace serac {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class PublicTable : public testing::Test {
 protected:
  Rows rows(std::string_view json) const {
    return export_rows(unwrap(
        arrow::RecordBatchReader::Make({test::batch_from_json(table.schema().fields, json)})));
  }

  /// The first column, as text.
  static std::vector<std::string> read(const Scan& scan) {
    const Type type = scan.schema().fields.at(0).type;
    std::vector<std::string> values;
    const auto reader = import_rows(scan.read());
    while (const auto batch = next_batch(*reader)) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        values.push_back(format_value(type, value_at(type, *batch->column(0), row)));
      }
    }
    EXPECT_EQ(scan.count(), values.size());
    return values;
  }

  test::Warehouse warehouse;
  Catalog catalog = Catalog::open(warehouse.folder.path());
  Table table = catalog.create_table(
      "db.t", Schema::parse("id long not null, name string, tags map<string, int>"),
      {.partition_by = "truncate(10, id)", .sort_by = "id desc"});
};

TEST_F(PublicTable, AppendsToABranchThatIsNewerThanTheHandle) {
  catalog.load_table("db.t").create_ref({.name = "audit"});
  table.append(rows(R"([[1, "a", null]])"), {.branch = "audit"});
  EXPECT_THAT(read(table.scan({.ref = "audit"})), ElementsAre("1"));
  EXPECT_THAT(read(table.scan()), IsEmpty());
}

TEST_F(PublicTable, AppendsScansAndTravelsInTime) {
  EXPECT_THAT(read(table.scan()), IsEmpty());
  EXPECT_EQ(table.append(rows(R"([[1, "a", [["k", 1]]], [2, "b", null]])")).inserted, 2);
  const SnapshotInfo first = *table.current_snapshot();
  const Scan before = table.scan();
  table.append(rows(R"([[11, "c", null]])"));

  EXPECT_THAT(read(table.scan()), ElementsAre("2", "1", "11"));
  EXPECT_THAT(read(table.scan({.filter = "id > 1", .columns = {"NAME"}})), ElementsAre("b", "c"));
  EXPECT_THAT(read(table.scan({.limit = 1})), ElementsAre("2"));
  for (const Scan& old : {before, table.scan({.snapshot_id = first.id}),
                          table.scan({.as_of_ms = first.timestamp_ms})}) {
    EXPECT_THAT(read(old), ElementsAre("2", "1"));
  }
  EXPECT_EQ(table.scan({.filter = "id = 11"}).files().size(), 1);
  EXPECT_EQ(table.snapshots().at(1).parent_id, first.id);
}

TEST_F(PublicTable, AStaleHandleAppendsOnTopOfOthers) {
  catalog.load_table("db.t").append(rows(R"([[1, "a", null]])"));
  EXPECT_EQ(table.scan().count(), 0);
  table.append(rows(R"([[2, "b", null]])"));
  EXPECT_THAT(read(table.scan()), ElementsAre("1", "2"));
}

TEST_F(PublicTable, AFailingStreamCommitsNothing) {
  const auto fields = table.schema().fields;
  int calls = 0;
  const auto reader = make_batch_reader(to_arrow(fields), [&] {
    if (++calls > 1) throw Error(ErrorKind::Io, "the source broke");
    return test::batch_from_json(fields, R"([[1, "a", null]])");
  });
  EXPECT_FAILS(table.append(export_rows(reader)), Io, "the source broke");
  EXPECT_EQ(test::files_under(table.location()).size(), 1);
  EXPECT_FAILS(table.append(Rows()), Invalid, "no stream");
}

TEST_F(PublicTable, AStreamKeepsTheKindAndWordsOfItsError) {
  const auto failing = [&](ErrorKind kind) {
    return export_rows(make_batch_reader(
        test::batch_from_json(table.schema().fields, "[]")->schema(),
        [kind] -> std::shared_ptr<arrow::RecordBatch> { throw Error(kind, "it broke"); }));
  };
  using enum ErrorKind;
  for (const ErrorKind kind : {Invalid, NotFound, Corrupt, Unsupported, Io, Cancelled}) {
    EXPECT_THAT([&] { table.append(failing(kind)); }, test::fails(kind, "it broke"));
  }
  EXPECT_FAILS(table.append(failing(Conflict)), Io, "it broke");
  EXPECT_FAILS(table.append(failing(CommitUnknown)), Io, "it broke");

  const Rows broken = failing(NotFound);
  ArrowArray array{};
  EXPECT_EQ(broken.get()->get_next(broken.get(), &array), ENOENT);
  EXPECT_STREQ(broken.get()->get_last_error(broken.get()), "it broke");
}

TEST_F(PublicTable, ExchangesRowsThroughArrowsOwnBridge) {
  const auto batch = test::batch_from_json(table.schema().fields, R"([[1, "a", [["k", 1]]]])");
  Rows given;
  check(
      arrow::ExportRecordBatchReader(unwrap(arrow::RecordBatchReader::Make({batch})), given.get()));
  table.append(std::move(given));
  const auto reader = unwrap(arrow::ImportRecordBatchReader(table.scan().read().get()));
  EXPECT_EQ(next_batch(*reader)->ToString(), batch->ToString());
  EXPECT_EQ(next_batch(*reader), nullptr);
}

TEST_F(PublicTable, ChangesItsOrderAndProperties) {
  table.alter({SetSortOrder{"name, id DESC"}});
  table.update_properties({{"owner", "ops"}, {"format-version", "3"}},
                          {"write.parquet.compression-codec"});
  const Table loaded = catalog.load_table("db.t");
  EXPECT_EQ(loaded.sorted_by(), "name, id DESC");
  EXPECT_EQ(loaded.partitioned_by(), "truncate(10, id)");
  EXPECT_EQ(loaded.format_version(), 3);
  EXPECT_EQ(loaded.properties(), (Properties{{"owner", "ops"}}));
}

TEST_F(PublicTable, ExplainsBadScans) {
  EXPECT_FAILS(table.scan({.columns = {"nope"}}), Invalid, "no column nope");
  EXPECT_FAILS(table.scan({.ref = "audit"}), NotFound, "no branch or tag 'audit'");
  EXPECT_FAILS(table.scan({.snapshot_id = 1, .ref = "main"}), Invalid, "only one of");
  EXPECT_FAILS(table.inspect("nope"), NotFound, "there are snapshots, history");
}

TEST_F(PublicTable, EveryMetadataTableGivesValidRows) {
  table.append(rows(R"([[1, "a", [["k", 1]]], [11, null, null]])"));
  table.append(rows(R"([[2, "b", null]])"));
  std::map<std::string_view, int64_t> counts;
  for (const std::string_view name : metadata_table_names()) {
    const auto reader = import_rows(table.inspect(name));
    while (const auto batch = next_batch(*reader)) {
      EXPECT_EQ(batch->ValidateFull().ToString(), "OK") << name;
      counts[name] += batch->num_rows();
    }
  }
  EXPECT_EQ(counts, (std::map<std::string_view, int64_t>{{"snapshots", 2},
                                                         {"history", 2},
                                                         {"refs", 1},
                                                         {"metadata_log_entries", 3},
                                                         {"partitions", 2},
                                                         {"manifests", 2},
                                                         {"entries", 3},
                                                         {"files", 3},
                                                         {"data_files", 3},
                                                         {"all_manifests", 3},
                                                         {"all_entries", 3},
                                                         {"all_files", 3},
                                                         {"all_data_files", 3}}));
}

}  // namespace
}  // namespace serac
