#include "commit/view_changes.h"
#include "serac/alteration.h"
#include "spec/view_metadata.h"
#include "support/errors.h"
#include "support/folders.h"
#include "table/internals.h"

namespace serac {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Names : public testing::Test {
 protected:
  Names() {
    catalog.create_namespace("db");
    catalog.create_table("db.t", Schema::parse("id long"));
  }

  static View selecting(const std::string& value, Properties properties = {}) {
    return {Schema::parse("x int"), Properties{{"duckdb", "SELECT " + value}}, "",
            std::move(properties)};
  }

  ViewMetadata stored() const {
    return *load_view(*Internals::backend(catalog), TableId::parse("db.v")).metadata;
  }

  test::TempFolder folder;
  Catalog catalog = Catalog::open(folder.path());
};

TEST_F(Names, ARenamedTableKeepsItsFilesAndFreesItsName) {
  Table old = catalog.load_table("db.t");
  EXPECT_FAILS(catalog.rename_table("db.t", "other.u"), NotFound, "namespace other");
  catalog.create_namespace("other");
  catalog.rename_table("db.t", "other.u");
  EXPECT_EQ(catalog.load_table("other.u").metadata_location(), old.metadata_location());
  EXPECT_FAILS(catalog.rename_table("db.t", "db.w"), NotFound, "db.t");

  catalog.create_table("db.t", Schema::parse("id long"));
  EXPECT_FAILS(catalog.rename_table("db.t", "other.u"), AlreadyExists, "other.u");
  EXPECT_FAILS(old.alter({SetSortOrder{"id"}}), NotFound, "another table has its name");
}

TEST_F(Names, ATableIsRegisteredByItsMetadataFile) {
  const std::string file = catalog.load_table("db.t").metadata_location();
  catalog.drop_table("db.t");
  EXPECT_FAILS(catalog.register_table("db.u", file + "x"), NotFound, ".metadata.jsonx");
  catalog.register_table("db.u", file).alter({SetSortOrder{"id"}});
  EXPECT_FAILS(catalog.register_table("db.u", file), AlreadyExists, "db.u");
  catalog.register_table("db.twin", file);
  EXPECT_FAILS(catalog.purge_table("db.twin"), Invalid, "shares its files with db.u");
  EXPECT_THAT(catalog.load_table("db.u").sorted_by(), testing::StartsWith("id"));
}

TEST_F(Names, TablesAndViewsShareThem) {
  catalog.create_view("db.v", selecting("1"));
  EXPECT_THAT(catalog.list_tables("db"), ElementsAre("db.t"));
  EXPECT_THAT(catalog.list_views("db"), ElementsAre("db.v"));
  EXPECT_FAILS(catalog.create_view("db.t", selecting("1")), AlreadyExists, "the table db.t");
  EXPECT_FAILS(catalog.create_table("db.v", Schema::parse("a int")), AlreadyExists,
               "the view db.v");
  EXPECT_FAILS(catalog.rename_table("db.t", "db.v"), AlreadyExists, "the view db.v");
  EXPECT_FAILS(catalog.drop_view("db.t"), NotFound, "is a table");
  EXPECT_FAILS(catalog.drop_table("db.v"), NotFound, "is a view");
  catalog.drop_view("db.v");
  EXPECT_THAT(catalog.list_views("db"), IsEmpty());
  EXPECT_FAILS(catalog.replace_view("db.v", selecting("1")), NotFound, "no view db.v");
}

TEST_F(Names, AViewKeepsItsLastVersions) {
  catalog.create_view("db.v", selecting("1", {{"version.history.num-entries", "2"}}));
  catalog.replace_view("db.v", selecting("2"));
  catalog.replace_view("db.v", selecting("1"));
  EXPECT_EQ(stored().current_version_id, 1);
  EXPECT_EQ(stored().version_log.size(), 3);

  catalog.replace_view("db.v", selecting("3"));
  const ViewMetadata view = stored();
  EXPECT_THAT(view.versions, ElementsAre(testing::Field(&ViewVersion::id, 2),
                                         testing::Field(&ViewVersion::id, 3)));
  EXPECT_THAT(view.version_log, ElementsAre(testing::Field(&ViewLogEntry::version_id, 3)));
  EXPECT_EQ(view.schemas.size(), 1);
  EXPECT_EQ(catalog.load_view("db.v").sql, selecting("3").sql);
  EXPECT_EQ(catalog.load_view("db.v").default_namespace, "db");
}

TEST_F(Names, AViewLosesADialectOnlyIfThatIsAllowed) {
  View both = selecting("1");
  both.sql["spark"] = "SELECT 1";
  catalog.create_view("db.v", both);
  EXPECT_FAILS(catalog.replace_view("db.v", selecting("2")), Invalid, "dialect spark");
  catalog.replace_view("db.v", selecting("2", {{"replace.drop-dialect.allowed", "true"}}));
  EXPECT_EQ(catalog.load_view("db.v").sql.size(), 1);
}

}  // namespace
}  // namespace serac
