#include <gmock/gmock.h>

#include <filesystem>

#include "base/text.h"
#include "crypto/encrypted_table.h"
#include "serac/alteration.h"
#include "serac/health.h"
#include "serac/maintenance.h"
#include "support/errors.h"
#include "support/interrupted_catalog.h"

namespace serac::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr const char* kColumnList = "serac.encryption.columns";

TEST_F(EncryptedTable, AKeyFileIsPrivateAndNeverLosesAKey) {
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(key_file_).permissions(),
            perms::owner_read | perms::owner_write);
  const std::string before = read_file(key_file_);
  EXPECT_FAILS(catalog_.create_master_key("old"), AlreadyExists, "already has a key 'old'");
  EXPECT_FAILS(catalog_.create_master_key("a\nb"), Invalid, "a key's name");
  EXPECT_EQ(read_file(key_file_), before);
}

TEST_F(EncryptedTable, AKeyFileMayBeSavedByAnEditor) {
  create("id long, s string", {.properties = whole_table()});
  append(R"([[1, "a"]])");
  const std::string line = split(read_file(key_file_), '\n')[0];
  overwrite_file(key_file_, "\xEF\xBB\xBF# ours\r\n\r\n  " + replace_all(line, " ", "\t ") + " ");
  catalog_.create_master_key("third");
  EXPECT_EQ(lines_of(anew()).size(), 1);
  overwrite_file(key_file_, "# ours\n" + line.substr(0, 20));
  EXPECT_FAILS(lines_of(anew()), NoKey, "line 2 of the key file");
}

TEST_F(EncryptedTable, RotationRewrapsAndRewritesNothing) {
  for (const auto& [properties, key_id] : {std::pair(whole_table(), "encryption.key-id"),
                                           std::pair(one_column(), "serac.encryption.key-id")}) {
    create("id long, s string", {.properties = properties});
    append(R"([[1, "a"]])");
    const int64_t first = table().current_snapshot()->id;
    append(R"([[2, "b"]])");
    const std::vector<std::string> files = stored_files();
    EXPECT_FAILS(table().update_properties({{key_id, "none"}}), NoKey, "has no key 'none'");
    table().update_properties({{key_id, "new"}});

    const std::string both = read_file(key_file_);
    overwrite_file(key_file_, split(both, '\n')[1]);
    EXPECT_EQ(stored_files(), files);
    EXPECT_EQ(lines_of(anew(), {.snapshot_id = first}).size(), 1);
    anew().append(rows(R"([[3, "c"]])"));
    EXPECT_EQ(lines_of(anew()).size(), 3);

    overwrite_file(key_file_, replace_all(split(both, '\n')[0], "old ", "new "));
    EXPECT_FAILS(lines_of(anew()), NoKey, "is the wrong one");
    overwrite_file(key_file_, both);
    catalog_.purge_table("db.t");
  }
}

TEST_F(EncryptedTable, KeysGoWithTheirSnapshotsAndAreRenewed) {
  create("id long, s string", {.properties = whole_table()});
  const auto key_count = [&] { return Internals::state(table()).metadata->encryption_keys.size(); };
  for (int i = 0; i < 3; ++i) append(R"([[1, "a"]])");
  EXPECT_EQ(key_count(), 1 + 3);
  let_days_pass(731);
  append(R"([[1, "a"]])");
  EXPECT_EQ(key_count(), 2 + 4);
  Table expiring = table();
  expire_snapshots(expiring);
  EXPECT_EQ(key_count(), 2 + 1);
  EXPECT_EQ(lines_of(anew()).size(), 4);
}

TEST_F(EncryptedTable, RefusesDefinitionsThatWouldGiveValuesAway) {
  const auto refuses = [&](const TableOptions& options, const std::string& reason) {
    EXPECT_THAT([&] { create("id long, s struct<a: int>, t string", options); },
                testing::ThrowsMessage<Error>(HasSubstr(reason)));
  };
  const auto columns_with = [](const Properties& more) { return overlaid(one_column(), more); };
  refuses({.partition_by = "bucket(4, s.a)", .properties = one_column()}, "and partitioned by");
  refuses({.sort_by = "s.a", .properties = one_column()}, "and sorted by");
  refuses({.sort_by = "zorder(id, t)", .properties = columns_with({{kColumnList, "t"}})},
          "sorted by");
  refuses({.properties = columns_with({{kColumnList, "t, emial"}})}, "emial, but there is no such");
  refuses({.properties = columns_with({{kColumnList, "s.a"}})}, "only be encrypted whole");
  refuses({.properties = {{kColumnList, "t"}}}, "needs serac.encryption.key-id");
  refuses({.properties = columns_with({{"serac.encryption.column", "t"}})}, "cannot be set");
  refuses({.properties = columns_with({{"write.format.default", "avro"}})}, "take Parquet");
  refuses({.properties = columns_with(whole_table())}, "cannot be set as well");
  refuses({.properties = overlaid(whole_table(), {{"format-version", "2"}})},
          "'format-version' = '3'");
  refuses({.properties = overlaid(whole_table(), {{"write.format.default", "orc"}})}, "not ORC");
  refuses({.properties = {{"encryption.key-id", "none"}}}, "has no key 'none'");
  refuses({.properties = {{"encryption.key_id", "old"}}}, "no table property encryption.key_id");
  refuses({.properties = {{"serac.encryption.key-id", "old"}}}, "to encrypt the whole table");
  EXPECT_FALSE(catalog_.has_table("db.t"));
}

TEST_F(EncryptedTable, RefusesChangesThatWouldLoseOrExpose) {
  create("id long, s string", {.properties = overlaid(one_column(), {{"format-version", "3"}})});
  append(R"([[1, "a"]])");
  Table changing = table();
  EXPECT_FAILS(changing.alter({AddPartitionField{"truncate(2, s)"}}), Invalid, "partitioned by");
  EXPECT_FAILS(rewrite_data_files(changing, {.sort_by = "s", .options = {{"rewrite-all", "true"}}}),
               Invalid, "sorted by");
  EXPECT_FAILS(compute_table_stats(changing, {.columns = {"s"}}), Invalid, "it is encrypted");
  const std::string key =
      "serac.encryption.data-key." +
      properties_under(changing.properties(), "serac.encryption.data-key.").begin()->first;
  EXPECT_FAILS(changing.update_properties({}, {key}), Invalid, "must stay");
  EXPECT_FAILS(changing.update_properties({{key, "x"}}), Corrupt, "is damaged");
  const Table other =
      catalog_.create_table("db.other", changing.schema(), {.properties = one_column()});
  const std::string foreign =
      properties_under(other.properties(), "serac.encryption.data-key.").begin()->second;
  EXPECT_FAILS(changing.update_properties({{key, foreign}}), Corrupt, "holds another key");
  EXPECT_FAILS(changing.update_properties(whole_table(), {kColumnList}), Invalid,
               "before a table has rows");

  Table whole = catalog_.create_table("db.whole", changing.schema(), {.properties = whole_table()});
  EXPECT_FAILS(whole.update_properties({}, {"encryption.key-id"}), Invalid, "cannot be unset");
}

TEST_F(EncryptedTable, AColumnStaysEncryptedUnderAnyName) {
  create("id long, s string", {.properties = one_column()});
  table().alter({RenameColumn{"s", "e mail"}});
  EXPECT_THAT(table().properties(), Contains(Pair(kColumnList, "\"e mail\"")));

  // As another engine would, which knows nothing of the property.
  Schema schema = table().schema();
  schema.fields[1].name = "s";
  const TableState state = Internals::state(table());
  const TableCommit rename{state.id, {}, {update::AddSchema{schema}, update::SetCurrentSchema{}}};
  warehouse_.catalog->commit({&rename, 1});
  append(R"([[1, "a"]])");
  EXPECT_FAILS(lines_of(anew(false)), NoKey, "is encrypted");
}

TEST_F(EncryptedTable, AColumnThatIsReplacedStaysEncrypted) {
  create("id long, s string", {.properties = one_column()});
  const Type text{TypeId::String};
  EXPECT_FAILS(table().alter({DropColumn{"s"}, AddColumn{"t", text}}), Invalid, "would give way");
  table().alter({DropColumn{"s"}});
  table().alter({AddColumn{"s", text}});
  EXPECT_THAT(table().properties(), Contains(Pair(kColumnList, "s")));
  append(R"([[1, "a"]])");
  EXPECT_FAILS(lines_of(anew(false)), NoKey, "is encrypted");
}

TEST_F(EncryptedTable, AColumnCanBeEncryptedLaterAndDecryptedAgain) {
  create("id long, s string", {});
  append(R"([[1, "a"]])");
  Table changing = table();
  changing.update_properties(one_column());
  ASSERT_EQ(verify(changing).problems.size(), 1);
  EXPECT_THAT(verify(changing).problems[0].message, HasSubstr("not encrypted"));

  const auto rewrite = [&] {
    rewrite_data_files(changing, {.options = {{"rewrite-all", "true"}}});
    expire_snapshots(changing, {.older_than_ms = INT64_MAX});
  };
  rewrite();
  EXPECT_THAT(verify(changing, {.deep = true}).problems, IsEmpty());
  EXPECT_FAILS(lines_of(anew(false)), NoKey, "is encrypted");

  changing.update_properties({{kColumnList, "id, s"}});
  EXPECT_EQ(verify(changing).problems.size(), 1);

  changing.update_properties({}, {kColumnList});
  EXPECT_EQ(lines_of(anew()).size(), 1);
  rewrite();
  EXPECT_EQ(lines_of(anew(false)).size(), 1);
}

TEST_F(EncryptedTable, AWriteThatEncryptionOvertakesIsAConflict) {
  create("id long, s string", {});
  Transaction slow = catalog_.begin();
  slow.load_table("db.t").append(rows(R"([[1, "a"]])"));
  table().update_properties(one_column());
  EXPECT_FAILS(slow.commit(), Conflict, "turned on encryption");
}

TEST_F(EncryptedTable, NoRetryCommitsPlainFiles) {
  const std::vector<std::function<void(Table&)>> writes{
      [&](Table& table) { table.overwrite(rows(R"([[2, "b"]])")); },
      [&](Table& table) { table.upsert(rows(R"([[2, "b"]])"), {"id"}); },
      [](Table& table) { rewrite_data_files(table, {.options = {{"rewrite-all", "true"}}}); }};
  for (const auto& write : writes) {
    create("id long, s string", {});
    append(R"([[1, "a"]])");
    const std::string first = live_files(table())[0].path;
    const auto racing = std::make_shared<InterruptedCatalog>(warehouse_.catalog);
    racing->before_commit = [&] { table().update_properties(one_column()); };
    Table slow = Internals::catalog(racing).load_table("db.t");
    try {
      write(slow);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("turned on encryption"));
    }
    for (const DataFile& file : live_files(table())) {
      EXPECT_TRUE(file.path == first || file.path.ends_with("-encrypted-columns.parquet"));
    }
    catalog_.purge_table("db.t");
  }
}

TEST_F(EncryptedTable, ALostDataKeyCanBeRestored) {
  create("id long, s string", {.properties = one_column()});
  append(R"([[1, "a"]])");
  Properties keys = table().properties();
  std::erase_if(keys, [](const auto& one) { return !one.first.contains(".data-key."); });
  table().update_properties({{"serac.encryption.key-id", "new"}});
  const TableCommit loss{{{"db"}, "t"}, {}, {update::RemoveProperties{{keys.begin()->first}}}};
  warehouse_.catalog->commit({&loss, 1});
  EXPECT_FAILS(lines_of(anew()), NoKey, "its key is gone");

  table().update_properties(keys);
  overwrite_file(key_file_, split(read_file(key_file_), '\n')[1]);
  EXPECT_EQ(lines_of(anew()).size(), 1);
}

TEST_F(EncryptedTable, ItsFilesAreNoOrphansForWantOfTheKey) {
  create("id long, s string", {});
  const std::string inside = table().location() + "/other";
  Table other =
      catalog_.create_table("db.other", table().schema(),
                            {.properties = overlaid(whole_table(), {{"write.data.path", inside}})});
  other.append(rows(R"([[1, "a"]])"));
  other.update_properties({}, {"write.data.path"});
  Table plain = Catalog::open(warehouse_.folder.path(), {{"serac.orphans.min-age-ms", "0"}})
                    .load_table("db.t");
  const int64_t soon = warehouse_.catalog->context().runtime->now_ms() + 10;
  warehouse_.catalog->context().runtime->sleep(20);
  EXPECT_FAILS(remove_orphan_files(plain, {.older_than_ms = soon}), Invalid,
               "whose key is missing");
  EXPECT_EQ(lines_of(other).size(), 1);
}

TEST_F(EncryptedTable, TwoWritersWhoTurnItOnKeepBothKeys) {
  create("id long, s string", {});
  Transaction slow = catalog_.begin();
  Table mine = slow.load_table("db.t");
  mine.update_properties(one_column());
  mine.append(rows(R"([[1, "a"]])"));
  table().update_properties(one_column());
  append(R"([[2, "b"]])");
  slow.commit();
  EXPECT_EQ(properties_under(table().properties(), "serac.encryption.data-key.").size(), 2);
  EXPECT_EQ(lines_of(anew()).size(), 2);
}

}  // namespace
}  // namespace serac::test
