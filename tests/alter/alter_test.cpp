#include "altering.h"
#include "table/internals.h"

namespace serac::test {
namespace {

using testing::ElementsAre;

class Alter : public Altering {
 protected:
  MetadataPtr metadata() const { return Internals::state(table).metadata; }

  /// "1000 a identity"
  std::vector<std::string> partition_fields() const {
    std::vector<std::string> fields;
    for (const PartitionField& field : metadata()->spec().fields) {
      fields.push_back(std::to_string(field.field_id) + ' ' + field.name + ' ' +
                       field.transform.to_string());
    }
    return fields;
  }

  const Type kString{TypeId::String};
};

TEST_F(Alter, OneListMakesOneSchemaOrNone) {
  table.alter({RenameColumn{"a", "c"}, AddColumn{"a", kString}, DropColumn{"b"},
               MoveColumn{"a", {.first = true}}, WidenColumn{"id", {TypeId::Long}},
               AddPartitionField{"a"}, SetSortOrder{"c desc"}});
  EXPECT_THAT(rows(), ElementsAre("a=null id=1 c=a1"));
  EXPECT_EQ(metadata()->schemas.size(), 2U);
  EXPECT_EQ(table.partitioned_by(), "a");
  EXPECT_EQ(table.sorted_by(), "c DESC");
  EXPECT_THAT(rows({.snapshot_id = table.current_snapshot()->id}), ElementsAre("id=1 a=a1 b=b1"));

  const std::string before = table.metadata_location();
  EXPECT_FAILS(table.alter({AddColumn{"x", kString}, DropColumn{"y"}}), Invalid, "no column y");
  EXPECT_FAILS(table.alter({DropColumn{"two words"}}), Invalid, "double quotes");
  EXPECT_FAILS(table.alter({RenameColumn{"a", ""}}), Invalid, "no name");
  table.alter({RenameColumn{"a", "a"}});
  EXPECT_EQ(catalog.load_table("db.t").metadata_location(), before);
}

TEST_F(Alter, NeverGivesOutAnIdAgain) {
  table.alter({AddColumn{"c", kString}});
  append(table, R"([[2, "a2", "b2", "c2"]])");
  table.alter({DropColumn{"c"}});
  table.alter({AddColumn{"c", kString}});
  EXPECT_THAT(rows({.columns = {"c"}}), ElementsAre("c=null", "c=null"));
}

TEST_F(Alter, PropertiesFollowTheirColumns) {
  table.alter({AddColumn{"l", Type::parse("list<struct<x: int, y: int>>")}});
  table.update_properties({{"write.metadata.metrics.column.a", "full"},
                           {"write.metadata.metrics.column.b", "none"},
                           {"write.metadata.metrics.column.l.x", "counts"},
                           {"write.parquet.stats-enabled.column.l.element.y", "false"},
                           {"write.parquet.bloom-filter-enabled.column.id", "true"},
                           {"my.column.a", "mine"}},
                          {"write.parquet.compression-codec"});
  table.alter({RenameColumn{"a", "c"}, RenameColumn{"b", "a"}, RenameColumn{"c", "b"},
               RenameColumn{"l", "m"}, DropColumn{"id"}, AddColumn{"id", kString}});
  EXPECT_EQ(table.properties(),
            (Properties{{"write.metadata.metrics.column.b", "full"},
                        {"write.metadata.metrics.column.a", "none"},
                        {"write.metadata.metrics.column.m.x", "counts"},
                        {"write.parquet.stats-enabled.column.m.element.y", "false"},
                        {"my.column.a", "mine"}}));
}

TEST_F(Alter, TheNameMappingGrowsAndKeepsWhatItsNamesMean) {
  const std::string key = "schema.name-mapping.default";
  table.update_properties(
      {{key, R"([{"field-id":2,"names":["a"]},{"field-id":3,"names":["b"]}])"}});
  table.alter({RenameColumn{"a", "c"}, DropColumn{"b"}, AddColumn{"b", kString},
               AddColumn{"l", Type::parse("list<int>")}});
  EXPECT_EQ(table.properties().at(key),
            R"([{"field-id":2,"names":["a","c"]},{"field-id":3,"names":["b"]},)"
            R"({"field-id":4,"names":[]},)"
            R"({"field-id":5,"names":["l"],"fields":[{"field-id":6,"names":["element"]}]}])");
}

TEST_F(Alter, APartitionFieldThatComesBackHasItsId) {
  table.alter({AddPartitionField{"truncate(2, a)"}, AddPartitionField{"bucket(4, id) AS shard"}});
  table.alter({DropPartitionField{"shard"}, ReplacePartitionField{"a_trunc_2", "b"}});
  EXPECT_THAT(partition_fields(), ElementsAre("1002 b identity"));
  table.alter({AddPartitionField{"bucket(4, id)"}, AddPartitionField{"truncate(2, a) AS start"},
               ReplacePartitionField{"b", "b AS whole"}});
  EXPECT_THAT(partition_fields(),
              ElementsAre("1002 whole identity", "1001 shard bucket[4]", "1003 start truncate[2]"));
  table.alter({AddColumn{"ts", {TypeId::Timestamp}}});
  EXPECT_FAILS(table.alter({AddPartitionField{"day(ts)"}, AddPartitionField{"hour(ts)"}}), Invalid,
               "redundant");
}

TEST_F(Alter, VersionOneKeepsItsPartitionFieldsInPlace) {
  table = catalog.create_table("db.old", table.schema(),
                               {.partition_by = "a, b", .properties = {{"format-version", "1"}}});
  table.alter({DropPartitionField{"a"}, DropPartitionField{"b"}});
  table.alter({AddPartitionField{"a"}});
  EXPECT_THAT(partition_fields(),
              ElementsAre("1000 a_1000 void", "1001 b void", "1002 a identity"));
  table.update_properties({{"format-version", "2"}});
  table.alter({AddPartitionField{"b"}, DropPartitionField{"a"}, DropColumn{"a"}});
  EXPECT_THAT(partition_fields(), ElementsAre("1001 b identity"));
}

TEST_F(Alter, ANameNeverComesToMeanAnotherColumn) {
  Transaction transaction = catalog.begin();
  transaction.load_table("db.t").alter({DropColumn{"a"}});
  catalog.load_table("db.t").alter({RenameColumn{"a", "kept"}, RenameColumn{"b", "A"}});

  EXPECT_FAILS(transaction.commit(), Conflict, "to another column");
  for (const Alteration& change : std::vector<Alteration>{
           DropColumn{"a", true}, RenameColumn{"a", "x"}, MoveColumn{"id", {.after = "a"}},
           AddPartitionField{"a"}, SetSortOrder{"a"}}) {
    EXPECT_FAILS(table.alter({change}), Conflict, "to another column");
  }
  EXPECT_THAT(rows(), ElementsAre("id=1 kept=a1 A=b1"));
  table.alter({DropColumn{"kept"}});
  EXPECT_THAT(rows(), ElementsAre("id=1 A=b1"));
}

TEST_F(Alter, ANameNeverComesToMeanAnotherPartitionField) {
  table.alter({AddPartitionField{"a AS p"}});
  catalog.load_table("db.t").alter({ReplacePartitionField{"p", "b AS p"}});
  EXPECT_FAILS(table.alter({DropPartitionField{"p"}}), Conflict, "another partition field");
}

TEST_F(Alter, JoinsAnotherWritersUnrelatedChanges) {
  Transaction transaction = catalog.begin();
  transaction.load_table("db.t").alter({RenameColumn{"a", "x"}});
  table.alter({AddColumn{"c", kString}, DropColumn{"b"}});
  append(table, R"([[2, "a2", "c2"]])");
  transaction.commit();
  EXPECT_THAT(rows(), ElementsAre("id=1 x=a1 c=null", "id=2 x=a2 c=c2"));
}

TEST_F(Alter, RowsOfANewColumnNeverLandInAnotherWritersColumn) {
  Transaction transaction = catalog.begin();
  Table staged = transaction.load_table("db.t");
  staged.alter({AddColumn{"mine", kString}});
  append(staged, R"([[2, "a2", "b2", "secret"]])");
  table.alter({AddColumn{"theirs", kString}});
  EXPECT_FAILS(transaction.commit(), Conflict, "another writer altered db.t");
  EXPECT_THAT(rows(), ElementsAre("id=1 a=a1 b=b1 theirs=null"));
}

}  // namespace
}  // namespace serac::test
