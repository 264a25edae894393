#include <algorithm>
#include <filesystem>

#include "serac/alteration.h"
#include "serac/health.h"
#include "serac/maintenance.h"
#include "storage/locations.h"
#include "support/changing_table.h"
#include "support/interrupted_catalog.h"

namespace serac::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr int64_t kDayMs = 86'400'000;
const ExpiryOptions kAllButTheLast{.older_than_ms = INT64_MAX};

/// Three snapshots, of which each replaces the one file of the last.
class Cleanup : public ChangingTable {
 protected:
  void SetUp() override {
    create("id int", {});
    for (const char* json : {"[[1]]", "[[2]]", "[[3]]"}) {
      table().overwrite(rows(json));
      ids_.push_back(table().current_snapshot()->id);
    }
    folder_ = local_path(table().location());
  }

  ExpiryResult expire(const ExpiryOptions& options = {}) const {
    Table handle = table();
    return expire_snapshots(handle, options);
  }
  Lines remove_orphans(const OrphanOptions& options = {}) const {
    Table handle = table();
    Lines names;
    for (const StoredFile& file : remove_orphan_files(handle, options)) {
      names.emplace_back(file_name_of(file.location));
    }
    return names;
  }
  void litter(const std::string& name) const {
    fs::create_directories((folder_ / name).parent_path());
    overwrite_file(folder_ / name, "litter");
  }
  std::string manifest_list(size_t place) const {
    return local_path(Internals::state(table()).metadata->snapshots[place]->manifest_list);
  }

  std::vector<int64_t> ids_;
  fs::path folder_;
};

TEST_F(Cleanup, ExpiryDeletesExactlyWhatOnlyOldSnapshotsReach) {
  Table handle = table();
  compute_table_stats(handle, {.snapshot_id = ids_[0]});
  EXPECT_EQ(expire().snapshots, 0);
  let_days_pass(6);
  const ExpiryResult result = expire();
  EXPECT_EQ(result.snapshots, 2);
  EXPECT_EQ(result.data_files, 2);
  EXPECT_EQ(result.manifest_lists, 2);
  EXPECT_EQ(result.statistics_files, 1);
  EXPECT_THAT(lines(), ElementsAre("3"));
  EXPECT_THAT(remove_orphans(), IsEmpty());
  EXPECT_THAT(verify(table()).problems, IsEmpty());
}

TEST_F(Cleanup, ExpiryFollowsEachRefsRetention) {
  table().create_ref(
      {.name = "old", .snapshot_id = ids_[0], .is_tag = true, .max_ref_age_ms = 10 * kDayMs});
  table().create_ref({.name = "side", .min_snapshots_to_keep = 2});
  let_days_pass(6);
  EXPECT_EQ(expire().snapshots, 0);
  EXPECT_FAILS(expire({.snapshot_ids = {ids_[0]}}), Invalid, "while 'old' is at it");
  let_days_pass(6);
  EXPECT_EQ(expire().data_files, 1);
  EXPECT_THAT(table().refs(), SizeIs(2));
  EXPECT_THAT(lines_of(table(), {.snapshot_id = ids_[1]}), ElementsAre("2"));
  EXPECT_FAILS(expire({.snapshot_ids = {ids_[0]}}), NotFound, "no snapshot");
  EXPECT_FAILS(expire({.retain_last = 0}), Invalid, "at least 1");
}

TEST_F(Cleanup, AnOldTagAndLaterSnapshotsGoWithoutTheFilesOfMain) {
  table().create_ref({.name = "old", .is_tag = true, .max_ref_age_ms = kDayMs});
  append("[[4]]");
  append("[[5]]");
  let_days_pass(6);
  EXPECT_EQ(expire().snapshots, 4);
  EXPECT_THAT(lines(), ElementsAre("3", "4", "5"));
}

TEST_F(Cleanup, TimeTravelDoesNotLandInAGap) {
  const int64_t second = table().snapshots()[1].timestamp_ms;
  EXPECT_EQ(expire({.snapshot_ids = {ids_[1]}}).snapshots, 1);
  EXPECT_FAILS(table().scan({.as_of_ms = second}), NotFound, "no snapshot");
}

TEST_F(Cleanup, ExpiryKeepsWhatARivalTakesUpMeanwhile) {
  const auto catalog = std::make_shared<InterruptedCatalog>(warehouse_.catalog);
  catalog->before_commit = [&] { table().roll_back_to(ids_[0]); };
  Table handle = Internals::catalog(catalog).load_table("db.t");
  EXPECT_EQ(expire_snapshots(handle, kAllButTheLast).snapshots, 1);
  EXPECT_THAT(lines(), ElementsAre("1"));
  EXPECT_THAT(verify(table()).problems, IsEmpty());
}

TEST_F(Cleanup, NothingIsDeletedWhileAnyManifestIsUnreadable) {
  litter("data/stray");
  const std::string whole = read_file(manifest_list(2));
  overwrite_file(manifest_list(2), "damaged");
  EXPECT_FAILS(expire(kAllButTheLast), Corrupt, "manifest list");
  EXPECT_THAT(table().snapshots(), SizeIs(3));
  overwrite_file(manifest_list(2), whole);

  overwrite_file(manifest_list(0), "damaged");
  let_days_pass(4);
  EXPECT_FAILS(remove_orphans(), Corrupt, "manifest list");
  EXPECT_FAILS(expire(kAllButTheLast), Corrupt, "deleting their files has stopped");
  EXPECT_THAT(stored_files(), SizeIs(4));
  remove_orphans();
  EXPECT_THAT(stored_files(), SizeIs(1));
}

TEST_F(Cleanup, NothingIsDeletedWhereOthersMayShareTheFiles) {
  catalog_.register_table("db.twin", table().metadata_location());
  EXPECT_FAILS(expire(kAllButTheLast), Invalid, "shares its files with db.twin");
  catalog_.drop_table("db.twin");
  table().update_properties({{"gc.enabled", "false"}});
  EXPECT_FAILS(expire(kAllButTheLast), Invalid, "gc.enabled");
  EXPECT_FAILS(remove_orphans(), Invalid, "gc.enabled");
}

TEST_F(Cleanup, OldSchemasGoUnlessADeleteNeedsThem) {
  table().alter({AddColumn{"key", Type::parse("int")}});
  append("[[4, 40], [5, 50]]");
  table().delete_keys(rows_of("key int", "[[40]]"));
  table().alter({DropColumn{"key"}, AddColumn{"other", Type::parse("int")}});
  append("[[6, 0]]");
  expire({.older_than_ms = INT64_MAX, .clean_metadata = true});
  EXPECT_THAT(Internals::state(table()).metadata->schemas, SizeIs(2));
  EXPECT_THAT(lines(), ElementsAre("3 null", "5 null", "6 0"));
}

TEST_F(Cleanup, OldMetadataFilesGoAfterCommitsIfAsked) {
  const auto count = [&] {
    return std::ranges::count_if(files_under((folder_ / "metadata").string()),
                                 [](const std::string& name) { return name.ends_with(".json"); });
  };
  table().update_properties({{"write.metadata.previous-versions-max", "3"}});
  EXPECT_EQ(count(), 5);
  table().update_properties({{"write.metadata.delete-after-commit.enabled", "true"}});
  append("[[4]]");
  EXPECT_EQ(count(), 5);
  let_days_pass(4);
  EXPECT_THAT(remove_orphans(), SizeIs(1));
  EXPECT_EQ(count(), 4);
}

TEST_F(Cleanup, OrphansHaveThreeDaysOfGrace) {
  for (const char* name :
       {"data/a", "data/_p=1/b", "data/_SUCCESS", "_tmp/c", "metadata/version-hint.text"}) {
    litter(name);
  }
  fs::create_symlink(folder_ / "data/a", folder_ / "link");
  let_days_pass(2);
  EXPECT_THAT(remove_orphans(), IsEmpty());
  EXPECT_FAILS(remove_orphans({.older_than_ms = INT64_MAX}), Invalid, "has not committed yet");
  let_days_pass(2);
  EXPECT_THAT(remove_orphans({.dry_run = true}), ElementsAre("b", "a"));
  EXPECT_THAT(remove_orphans({.location = (folder_ / "data/_p=1/").string()}), ElementsAre("b"));
  EXPECT_FAILS(remove_orphans({.location = warehouse_.folder.path()}), Invalid,
               "not one of the folders");
  EXPECT_THAT(remove_orphans(), ElementsAre("a"));
  EXPECT_THAT(remove_orphans(), IsEmpty());
  EXPECT_THAT(verify(table()).problems, IsEmpty());
}

TEST_F(Cleanup, OrphanRemovalRefusesAFolderThatAnotherTableUses) {
  let_days_pass(4);
  catalog_.create_table("db.inner", Schema::parse("id int"),
                        {.location = (folder_ / "inner").string()});
  EXPECT_FAILS(remove_orphans(), Invalid, "the table db.inner has files there too");
  catalog_.drop_table("db.inner");
  EXPECT_FAILS(remove_orphans(), Invalid, "is the metadata of another table");
  fs::remove_all(folder_ / "inner");

  catalog_.rename_table("db.t", "db.renamed");
  create("id int", {});
  EXPECT_FAILS(remove_orphans(), Invalid, "the table db.renamed has files there too");
  catalog_.drop_table("db.renamed");
  EXPECT_FAILS(remove_orphans(), Invalid, "is the metadata of another table");
  EXPECT_FAILS(remove_orphans({.location = (folder_ / "data").string()}), Invalid,
               "is the metadata of another table");
}

TEST_F(Cleanup, OrphanRemovalRefusesFilesThatAnotherTableLeftBehind) {
  fs::create_directory_symlink(folder_, warehouse_.folder / "alias");
  for (const std::string& folder : {folder_.string(), std::string(warehouse_.folder / "alias")}) {
    Table guest = catalog_.create_table("db.guest", Schema::parse("id int"),
                                        {.properties = {{"write.data.path", folder + "/data"}}});
    guest.append(rows("[[1]]"));
    guest.update_properties({{"write.data.path", warehouse_.folder / "elsewhere"}});
    let_days_pass(4);
    EXPECT_FAILS(remove_orphans(), Invalid, "the table db.guest uses");
    catalog_.drop_table("db.guest");
    EXPECT_THAT(remove_orphans(), SizeIs(1));
  }
}

TEST_F(Cleanup, OrphanRemovalRefusesATableThatAnotherCatalogCommitsTo) {
  const std::string before = table().metadata_location();
  append("[[4]]");
  append("[[5]]");
  catalog_.drop_table("db.t");
  catalog_.register_table("db.t", before);
  let_days_pass(4);
  EXPECT_FAILS(remove_orphans(), Invalid, "another catalog has committed");
}

TEST_F(Cleanup, AGivenListMayReachAFileThroughALink) {
  fs::create_directory_symlink(folder_ / "data", folder_ / "alias");
  std::vector<StoredFile> files{StoredFile{(folder_ / "alias").string()}};
  for (const char* name : {"data", "alias"}) {
    for (const auto& file : fs::directory_iterator(folder_ / name)) files.emplace_back(file.path());
  }
  let_days_pass(4);
  EXPECT_THAT(remove_orphans({.files = files}), IsEmpty());
}

TEST_F(Cleanup, OrphanRemovalKnowsAFileUnderAnySpelling) {
  const auto adopt = [&](const std::string& location) {
    warehouse_.append(Internals::state(table()),
                      {DataFile{.path = location, .record_count = 1, .file_size = 6}});
  };
  for (const char* name : {"data/plain", "data/short", "data/linked", "data/remote"}) litter(name);
  fs::create_directory_symlink(folder_, warehouse_.folder / "alias");
  adopt(folder_.string() + "//data/./plain");
  adopt("file:" + folder_.string() + "/data/short");
  adopt(warehouse_.folder / "alias/data/linked");
  let_days_pass(4);
  EXPECT_THAT(remove_orphans(), ElementsAre("remote"));

  litter("data/remote");
  TableTransaction transaction(warehouse_.catalog, Internals::state(table()));
  transaction.edit({.adopted = {DataFile{.path = "nfs://host" + folder_.string() + "/data/remote",
                                         .record_count = 1}}});
  transaction.commit();
  EXPECT_FAILS(remove_orphans(), Invalid, "cannot tell whether");
  EXPECT_THAT(remove_orphans({.on_mismatch = OrphanOptions::Mismatch::Ignore}), IsEmpty());
  EXPECT_THAT(remove_orphans(
                  {.equal_schemes = {{"nfs, smb", "file"}}, .equal_authorities = {{"host", ""}}}),
              IsEmpty());
  EXPECT_THAT(remove_orphans({.on_mismatch = OrphanOptions::Mismatch::Delete}),
              ElementsAre("remote"));
  EXPECT_EQ(comparable_location("S3A://bucket/a/"), comparable_location("s3://bucket/a"));
}

}  // namespace
}  // namespace serac::test
