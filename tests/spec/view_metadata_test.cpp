#include "spec/view_metadata.h"

#include "serac/table.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac {
namespace {

TEST(ViewMetadata, JudgesJavasTestFilesAsJavaDoes) {
  const auto corpus = test::corpus_folder();
  if (!corpus) GTEST_SKIP() << "no corpus beside the checkout";
  const auto path = [&](const std::string& name) {
    return *corpus / "java/view" / (name + ".json");
  };
  const auto read = [&](const std::string& name) {
    return view_metadata_from_json(test::read_file(path(name)));
  };

  const ViewMetadata view = read("ValidViewMetadata");
  EXPECT_EQ(view.version().sql.at(0).text, "select 1 id, 'abc' data");
  EXPECT_EQ(view.version().default_catalog, "some-catalog");
  EXPECT_EQ(view.schema().fields.at(1).doc, "comment");
  EXPECT_EQ(view.version_log.at(1).timestamp_ms, 5555);
  EXPECT_EQ(read("ViewMetadataMultipleSQLsForDialect").version().sql.size(), 2);
  EXPECT_FAILS(read("ViewMetadataInvalidCurrentSchema"), Invalid, "no schema with id 1234");
  EXPECT_FAILS(read("ViewMetadataInvalidCurrentVersion"), Invalid, "no version 1234");
  EXPECT_FAILS(read("ViewMetadataMissingCurrentVersion"), Invalid,
               "'current-version-id' is missing");
  EXPECT_FAILS(read("ViewMetadataMissingLocation"), Invalid, "'location' is missing");
  EXPECT_FAILS(Table::open(path("ValidViewMetadata").string()), Unsupported, "select 1 id");
}

}  // namespace
}  // namespace serac
