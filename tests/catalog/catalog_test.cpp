#include <thread>

#include "catalog/config/open_catalog.h"
#include "catalog/metadata_files.h"
#include "catalog/sql/sqlite.h"
#include "commit/table_transaction.h"
#include "support/context.h"
#include "support/errors.h"
#include "support/tables.h"

namespace serac {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const Schema kSchema = Schema::parse("id long");

TEST(Catalog, ReadingCreatesNothing) {
  const test::TempFolder folder;
  const Catalog catalog = Catalog::open(folder / "new");
  EXPECT_THAT(catalog.list_namespaces(), IsEmpty());
  EXPECT_FAILS(catalog.load_table("db.t"), NotFound, "there is no table db.t");
  EXPECT_FALSE(std::filesystem::exists(folder / "new"));
}

TEST(Catalog, NestsNamespacesAndDropsOnlyEmptyOnes) {
  const test::TempFolder folder;
  Catalog catalog = Catalog::open(folder.path());
  for (const char* name : {"a.b.c", "\"a b\"", "\"a%\"", "ab"}) catalog.create_namespace(name);
  EXPECT_THAT(catalog.list_namespaces(), ElementsAre("a", "\"a b\"", "\"a%\"", "ab"));
  EXPECT_THAT(catalog.list_namespaces("a"), ElementsAre("a.b"));
  EXPECT_FAILS(catalog.create_namespace("a.b"), AlreadyExists, "a.b");
  EXPECT_FAILS(catalog.create_namespace("\"x.y\""), Invalid, "dot");
  EXPECT_FALSE(catalog.has_namespace("\"a.b\""));

  catalog.create_table("a.b.c.t", kSchema);
  EXPECT_FAILS(catalog.drop_namespace("a.b"), Invalid, "not empty");
  EXPECT_FAILS(catalog.drop_namespace("a.b.c"), Invalid, "not empty");
  catalog.drop_table("a.b.c.t");
  catalog.drop_namespace("a.b.c");
  EXPECT_FALSE(catalog.has_namespace("a"));
  EXPECT_FAILS(catalog.create_table("a.t", kSchema), NotFound, "no namespace a");
}

TEST(Catalog, KeepsAwkwardNamesInsideTheWarehouse) {
  const test::TempFolder folder;
  Catalog catalog = Catalog::open(folder.path());
  catalog.create_namespace("db");
  EXPECT_EQ(catalog.create_table("db.\"..\"", kSchema).location(),
            "file://" + folder / "db/%2E%2E");
  catalog.create_table("db.\"/x'; DROP TABLE iceberg_tables; --\"", kSchema);
  EXPECT_THAT(catalog.list_tables("db"),
              ElementsAre("db.\"..\"", "db.\"/x'; DROP TABLE iceberg_tables; --\""));
  EXPECT_FAILS(catalog.create_table("db.t", Schema::parse("\"\xff\" int")), Invalid, "not UTF-8");
}

TEST(Catalog, ACopyOfAWarehouseDoesNotPurgeTheOriginal) {
  const test::TempFolder folder;
  Catalog original = Catalog::open(folder / "original");
  original.create_namespace("db");
  const std::string location = original.create_table("db.t", kSchema).location();
  std::filesystem::copy(folder / "original", folder / "copy",
                        std::filesystem::copy_options::recursive);
  EXPECT_FAILS(Catalog::open(folder / "copy").purge_table("db.t"), Invalid, "another warehouse");
  EXPECT_EQ(test::files_under(location).size(), 1);

  std::filesystem::create_directory_symlink(folder / "original", folder / "link");
  Catalog::open(folder / "link").purge_table("db.t");
  EXPECT_THAT(test::files_under(location), IsEmpty());
}

TEST(Catalog, WorksInJavasFirstLayoutAndPassesOverViews) {
  test::Warehouse warehouse;
  Sqlite database(warehouse.folder / "catalog.db");
  database.execute("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type");
  warehouse.create("t", "id long");
  database.execute("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)");
  database.execute(
      "INSERT INTO iceberg_tables VALUES ('default', 'db', 'v', 'x', NULL, 'VIEW'),"
      " ('other', 'db', 'o', 'x', NULL, 'TABLE')");
  EXPECT_THAT(warehouse.catalog->list_tables({"db"}), ElementsAre(TableId{{"db"}, "t"}));
  EXPECT_FAILS(warehouse.create("v", "id long"), AlreadyExists, "db.v");
  EXPECT_THAT(test::files_under(warehouse.folder / "db/v"), IsEmpty());
}

TEST(Catalog, OfWritersThatSwapOnePointerExactlyOneWins) {
  test::Warehouse warehouse;
  const TableState table = warehouse.create("t", "id long");
  for (int round = 1; round <= 10; ++round) {
    const TableState base = warehouse.catalog->load_table(table.id);
    std::atomic<int> winners = 0;
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < 4; ++writer) {
      writers.emplace_back([&, id = round * 10 + writer] {
        const std::vector<TableUpdate> updates{
            update::AddSnapshot{{.id = id, .sequence_number = id, .manifest_list = "list"}},
            update::SetRef{"main", {id}}};
        try {
          open_embedded_catalog(warehouse.folder.path(), local_context())
              ->commit(std::vector{
                  TableCommit{table.id, requirements_for(base.metadata.get(), updates), updates}});
          ++winners;
        } catch (const Error& error) {
          EXPECT_EQ(error.kind(), ErrorKind::Conflict) << error.what();
        }
      });
    }
    writers.clear();
    EXPECT_EQ(winners, 1);
    EXPECT_EQ(test::files_under(table.metadata->location).size(), round + 1);
  }
}

TEST(Catalog, NamesADamagedMetadataFilePlainOrGzip) {
  test::Warehouse warehouse;
  for (const std::string codec : {"none", "gzip"}) {
    const std::string location =
        warehouse
            .create(codec, "id long", {.properties = {{"write.metadata.compression-codec", codec}}})
            .metadata_location;
    const std::string whole = test::read_file(local_path(location));
    EXPECT_EQ(location.ends_with(".gz.metadata.json"), whole.starts_with("\x1f\x8b"));
    EXPECT_EQ(Table::open(location).schema().fields.at(0).name, "id");
    for (size_t size = 0; size < whole.size(); size += 7) {
      test::overwrite_file(local_path(location), whole.substr(0, size));
      EXPECT_FAILS(Table::open(location), Corrupt, location);
    }
  }
}

TEST(StaticTable, TakesAFoldersLatestVersionUnlessThatIsAmbiguous) {
  test::Warehouse warehouse;
  Catalog catalog = Catalog::open(warehouse.folder.path());
  Table table = catalog.create_table("db.t", kSchema);
  for (const char* value : {"1", "2"}) table.update_properties({{"k", value}});
  Table opened = Table::open(table.location() + "/");
  EXPECT_EQ(opened.properties().at("k"), "2");
  EXPECT_FAILS(opened.update_properties({{"k", "3"}}), Invalid, "read-only");

  catalog.drop_table("db.t");
  catalog.create_table("db.t", kSchema);
  EXPECT_FAILS(Table::open(table.location()), Invalid, "several tables");
  EXPECT_FAILS(table.refresh(), NotFound, "was dropped");
  EXPECT_FAILS(Table::open(warehouse.folder / "nothing"), NotFound, "neither a metadata file");
}

}  // namespace
}  // namespace serac
