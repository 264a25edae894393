// What needs a hand on the disk in the middle of a run. tests/cli/test_migrate.py has the rest.

#include "serac/migration.h"

#include <arrow/record_batch.h>

#include <filesystem>
#include <functional>

#include "catalog/config/open_catalog.h"
#include "migrate/ledger.h"
#include "support/context.h"
#include "support/errors.h"
#include "support/forwarding_io.h"
#include "support/parquet_files.h"
#include "support/tables.h"
#include "table/internals.h"

namespace serac {
namespace {

/// Runs `action` once, just before a location that ends in `suffix` is opened for the Nth time.
class MeddlingIO final : public test::ForwardingIO {
 public:
  std::shared_ptr<InputFile> open(std::string_view location) override {
    if (action && location.ends_with(suffix) && --opens == 0) action();
    return ForwardingIO::open(location);
  }

  std::string suffix;
  int opens = 0;
  std::function<void()> action;
};

class Migration : public testing::Test {
 protected:
  void write_text(const std::string& name, std::string_view text) {
    std::filesystem::remove(source_ / name);
    io_->write_file(source_ / name, text);
  }

  DataFile write_parquet(const std::string& name, const std::string& rows) {
    std::filesystem::create_directories(std::filesystem::path(source_ / name).parent_path());
    const std::vector<Field> fields = test::numbered_fields("id long");
    return test::write_with_arrow(source_ / name, *test::batch_of_json(fields, rows));
  }

  void meddle(std::string suffix, int opens, std::function<void()> action) {
    io_->suffix = std::move(suffix);
    io_->opens = opens;
    io_->action = std::move(action);
  }

  int64_t rows() const { return catalog_.load_table("db.t").scan().count(); }

  void expect_nothing_is_left() {
    EXPECT_FALSE(catalog_.has_namespace("db"));
    EXPECT_THAT(test::files_under(warehouse_ / "db"), testing::IsEmpty());
  }

  test::TempFolder source_;
  test::TempFolder warehouse_;
  std::shared_ptr<MeddlingIO> io_ = std::make_shared<MeddlingIO>();
  Catalog catalog_ = Internals::catalog(open_embedded_catalog(
      warehouse_.path(), {local_context({{"serac.threads", "1"}}).runtime, io_}));
  Catalog rival_ = Catalog::open(warehouse_.path());
  const HiveFolder files_{source_.path()};
  const HiveFolder text_{.path = source_.path(), .columns = "s string"};
};

// Text is opened to be surveyed, then to be copied, then to be compared.

TEST_F(Migration, CommitsNothingIfCountsDiffer) {
  write_text("p=1/a", "a\nb\n");
  write_text("p=2/b", "c\nd\n");
  meddle("/b", 3, [&] { write_text("p=2/b", "cde\n"); });
  EXPECT_FAILS(migrate(catalog_, text_, "db.t", {.rewrite = true}), Corrupt,
               "in p=2, the source has 1 rows and the table 2");
  expect_nothing_is_left();
}

TEST_F(Migration, CommitsNothingIfChecksumsDiffer) {
  write_text("p=1/a", "a\nb\n");
  meddle("/a", 3, [&] { write_text("p=1/a", "a\nc\n"); });
  EXPECT_FAILS(migrate(catalog_, text_, "db.t", {.rewrite = true, .deep = true}), Corrupt,
               "in p=1, the rows' checksums are not the same");
  expect_nothing_is_left();
}

TEST_F(Migration, ComparesAdoptedManifestsWithTheFiles) {
  write_parquet("p=1/a", "[[1], [2], [3]]");
  // The same size, so that only the count tells.
  std::string bytes = test::read_file(source_ / "p=1/a");
  const size_t rows_of_group = bytes.rfind("\x16\x06\x26");
  ASSERT_NE(rows_of_group, bytes.npos);
  bytes[rows_of_group + 1] = '\x04';
  meddle("/a", 2, [&] { test::overwrite_file(source_ / "p=1/a", bytes); });
  EXPECT_FAILS(migrate(catalog_, files_, "db.t"), Corrupt, "the source has 2 rows and the table 3");
  expect_nothing_is_left();
  EXPECT_EQ(test::read_file(source_ / "p=1/a"), bytes);
}

TEST_F(Migration, NoticesAFileThatGrows) {
  write_text("a", "a\n");
  write_text("b", "b\n");
  meddle("/b", 3, [&] { write_text("b", "b\nc\n"); });
  EXPECT_FAILS(migrate(catalog_, text_, "db.t", {.rewrite = true}), Conflict, "changed while");
  expect_nothing_is_left();

  meddle("/b", 1, [&] { write_text("b", "b\nc\nd\n"); });
  const MigrationResult first = migrate(catalog_, text_, "db.t", {.rewrite = true});
  EXPECT_THAT(first.notices, testing::ElementsAre(testing::HasSubstr("still being written")));
  EXPECT_EQ(first.rows, 1);
  EXPECT_EQ(migrate(catalog_, text_, "db.t", {.rewrite = true}).rows, 3);
}

TEST_F(Migration, TakesEachFileOnceWhenRunsRace) {
  for (const bool rewrite : {false, true}) {
    const std::string name = rewrite ? "db.copied" : "db.adopted";
    // The first race is to create the table.
    for (const char* file : {"a", "b"}) {
      write_parquet(name + "/" + file, "[[1], [2]]");
      const HiveFolder folder{source_ / name};
      meddle(std::string("/") + file, 2, [&] { migrate(rival_, folder, name, {rewrite}); });
      EXPECT_EQ(migrate(catalog_, folder, name, {rewrite}).files, 0);
    }
    const Table table = catalog_.load_table(name);
    EXPECT_EQ(table.scan().count(), 4);
    EXPECT_EQ(test::files_under(table.location() + "/data").size(), rewrite ? 2 : 0);
  }
}

TEST_F(Migration, YieldsToAnotherEngineThatAddsTheSameFile) {
  catalog_.create_namespace("db");
  Table table = catalog_.create_table("db.t", Schema::parse("id long"));
  const DataFile file = write_parquet("a", "[[1], [2]]");
  write_parquet("b", "[[3]]");
  meddle("/b", 1, [&] {
    Table other = rival_.load_table("db.t");
    Internals::change(other, [&](TableTransaction& one) { one.edit({.adopted = {file}}); });
  });
  const MigrationResult result = add_files(table, files_);
  EXPECT_EQ(result.files, 1);
  EXPECT_EQ(result.files_taken_before, 1);
  EXPECT_EQ(rows(), 3);
}

TEST_F(Migration, RemembersFilesThatNoSnapshotKnowsAnyMore) {
  write_parquet("a", "[[1], [2], [3]]");
  migrate(catalog_, files_, "db.t");
  Table table = catalog_.load_table("db.t");
  const int64_t adopting = table.current_snapshot()->id;
  table.overwrite(table.scan().read());
  const int64_t removing = table.current_snapshot()->id;
  table.overwrite(table.scan().read());
  Internals::change(table, [&](TableTransaction& transaction) {
    transaction.add(metadata_change([&](const TableState&) {
      return std::vector<TableUpdate>{update::RemoveSnapshots{{adopting, removing}}};
    }));
  });
  ASSERT_EQ(table.snapshots().size(), 1);
  write_parquet("b", "[[4]]");
  EXPECT_EQ(migrate(catalog_, files_, "db.t").rows, 1);
  EXPECT_EQ(rows(), 4);
}

TEST_F(Migration, StopsWhenCancelled) {
  write_text("a", "a\n");
  std::stop_source stop;
  meddle("/a", 3, [&] { stop.request_stop(); });
  EXPECT_FAILS(migrate(catalog_, text_, "db.t", {.rewrite = true, .stop = stop.get_token()}),
               Cancelled, "cancelled");
  expect_nothing_is_left();
}

TEST(Ledger, KeepsItsStoredForm) {
  EXPECT_EQ(hive::ledger_hash("foobar"), 0x85944171f73967e8);
  const hive::Ledger ledger{{2, {.folder = 1, .state = 3}}};
  const std::string text = "AQAAAAAAAAABAAAAAAAAAAIAAAAAAAAAAwAAAAAAAAA=";
  const std::string key(hive::kLedgerProperty);
  EXPECT_EQ(hive::ledger_to_text(ledger), text);
  EXPECT_EQ(hive::ledger_of({{key, text}}), ledger);
  EXPECT_FAILS(hive::ledger_of({{key, text.substr(0, 28)}}), Corrupt, "is damaged");
}

}  // namespace
}  // namespace serac
