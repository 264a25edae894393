#include <algorithm>
#include <filesystem>
#include <format>
#include <functional>

#include "base/text.h"
#include "manifest/theta_sketch.h"
#include "scan/distinct_counts.h"
#include "serac/health.h"
#include "serac/maintenance.h"
#include "support/changing_table.h"

namespace serac::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

TEST(ThetaSketch, IsExactForFewValuesAndCloseForMany) {
  ThetaSketch all;
  for (int part = 0; part < 4; ++part) {
    ThetaSketch some;
    for (int i = 0; i < 200'000; ++i) {
      some.add(std::format("a value of some length {}", part * 100'000 + i));
      if (i == 3999) {
        EXPECT_EQ(some.estimate(), 4000);
      }
    }
    all.merge(some);
  }
  EXPECT_NEAR(static_cast<double>(all.estimate()), 500'000, 25'000);
  EXPECT_THAT(all.serialize(), SizeIs(24 + 8 * 4096));
}

class Upkeep : public ChangingTable {
 protected:
  Lines findings() const {
    Table handle = table();
    Lines kinds;
    for (const Finding& finding : examine(handle).findings) kinds.push_back(finding.kind);
    return kinds;
  }
  int64_t mend(const MaintainOptions& options = {}) const {
    Table handle = table();
    return maintain(handle, options);
  }
  Lines problems(bool deep) const {
    Lines messages;
    for (const auto& problem : verify(table(), {.deep = deep}).problems) {
      messages.push_back(problem.message);
    }
    return messages;
  }
};

TEST_F(Upkeep, CountsDistinctValuesAfterDeletes) {
  create("id long, flag boolean, price decimal(9,2), name string, tags list<int>",
         {.properties = Flavour{3, true}.properties()});
  Table handle = table();
  EXPECT_EQ(compute_table_stats(handle), "");
  append(
      R"([[1, true, "1.50", "a", []], [2, true, "-1.50", "a", null], [3, null, "1.50", null, null],
             [4, false, "9.00", "z", null]])");
  handle.delete_where("id = 4");
  compute_table_stats(handle);
  const MetadataPtr metadata = Internals::state(handle).metadata;
  EXPECT_THAT(distinct_counts(metadata->statistics.at(0)),
              ElementsAre(Pair(1, 3), Pair(2, 1), Pair(3, 2), Pair(4, 1)));
  EXPECT_FAILS(compute_table_stats(handle, {.columns = {"tags"}}), Invalid, "not a primitive");
  EXPECT_FAILS(compute_partition_stats(handle), Invalid, "not partitioned");
}

TEST_F(Upkeep, MendsWhatItFindsAndThenLeavesTheTableAlone) {
  create("id int, part int", {.partition_by = "part", .properties = Flavour{2, true}.properties()});
  append("[[0, 0]]");
  EXPECT_THAT(findings(), IsEmpty());
  Table handle = table();
  compute_table_stats(handle);
  for (int id = 1; id < 60; ++id) append(std::format("[[{}, {}]]", id, id < 10 ? 0 : id));
  overwrite_file(local_path(handle.location()) + "/data/stray", "litter");
  let_days_pass(6);
  const Lines before = lines();

  const Health health = examine(handle);
  EXPECT_EQ(health.data.files, 60);
  EXPECT_EQ(health.partitions.at(0).name, "part=0");
  EXPECT_EQ(health.expirable_snapshots, 59);
  EXPECT_EQ(health.orphans.bytes, 6);
  EXPECT_THAT(findings(),
              ElementsAre("data-files", "manifests", "statistics", "snapshots", "orphans"));
  EXPECT_EQ(mend({.dry_run = true}), 5);
  EXPECT_EQ(table().metadata_location(), handle.metadata_location());

  EXPECT_EQ(mend(), 5);
  EXPECT_EQ(lines(), before);
  EXPECT_THAT(live_files(table()), SizeIs(51));
  EXPECT_THAT(findings(), IsEmpty());
  const std::string version = table().metadata_location();
  EXPECT_EQ(mend(), 0);
  EXPECT_EQ(table().metadata_location(), version);
}

TEST_F(Upkeep, SortsATableWhoseFilesOverlap) {
  create("id long, noise string", {.sort_by = "id"});
  for (int file = 0; file < 12; ++file) {
    std::vector<std::string> json;
    for (int row = 0; row < 500; ++row) {
      json.push_back(std::format(R"([{}, "{}"])", row * 12 + file,
                                 std::hash<std::string>()(std::to_string(row * 12 + file))));
    }
    append('[' + join(json, ",") + ']');
  }
  Table handle = table();
  handle.update_properties(
      {{"write.target-file-size-bytes", std::to_string(live_files(handle)[0].file_size)},
       {"write.parquet.row-group-limit", "100"}});
  EXPECT_GT(examine(handle).clustering.at(0).files_read, 6);
  EXPECT_THAT(findings(), ElementsAre("clustering"));
  mend();
  EXPECT_EQ(examine(handle).clustering.at(0).files_read, 1);
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Upkeep, NoticesDeletesThatFilesShare) {
  Properties properties = Flavour{2, true}.properties();
  properties["write.delete.granularity"] = "partition";
  create("id int", {.properties = properties});
  append("[[1], [2], [3]]");
  append("[[1], [2], [3]]");
  table().delete_where("id > 1");
  EXPECT_THAT(findings(), ElementsAre("data-files"));
  mend();
  EXPECT_EQ(summary_of(table(), "total-records"), "2");
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Upkeep, DropsARefThatIsDueByItself) {
  create("id int", {});
  append("[[1]]");
  table().create_ref({.name = "old", .is_tag = true});
  EXPECT_FAILS(table().update_properties({{"history.expire.max-ref-age-ms", "1d"}}), Invalid, "1d");
  table().update_properties({{"history.expire.max-ref-age-ms", "1"}});
  let_days_pass(1);
  EXPECT_EQ(mend(), 1);
  EXPECT_THAT(table().refs(), SizeIs(1));
}

TEST_F(Upkeep, VerifyNoticesEachKindOfLie) {
  create("id int, ratio double, part int", {.partition_by = "bucket(2, id), part"});
  append("[[1, 0.5, 7], [1, NaN, 7], [1, null, 7]]");
  const int64_t honest = table().current_snapshot()->id;
  const DataFile file = live_files(table()).at(0);
  EXPECT_THAT(problems(true), IsEmpty());

  struct Lie {
    std::function<void(DataFile&)> tell;
    std::string verdict;
    bool needs_rows = false;
  };
  const std::string zero = to_bound({TypeId::Int}, int64_t{0});
  const std::vector<Lie> lies{
      Lie{[](DataFile& entry) { entry.path += ".gone"; }, "it is missing"},
      Lie{[](DataFile& entry) { ++entry.file_size; }, "bytes, and its entry says"},
      Lie{[](DataFile& entry) { ++entry.record_count; }, "it has 3 rows"},
      Lie{[](DataFile& entry) { entry.metrics[1].nulls = 0; }, "1 NULLs in ratio"},
      Lie{[&](DataFile& entry) { entry.metrics[0].upper = zero; }, "bounds of id are reversed"},
      Lie{[&](DataFile& entry) { entry.metrics[0].lower = entry.metrics[0].upper = zero; },
          "values of id outside"},
      Lie{[](DataFile& entry) { entry.partition[1] = int64_t{8}; }, "outside its bounds of part"},
      Lie{[](DataFile& entry) { entry.metrics[1].nans = 0; }, "1 rows have NaN in ratio", true},
      Lie{[](DataFile& entry) { entry.partition[0] = 1 - std::get<int64_t>(entry.partition[0]); },
          "3 rows belong to another partition", true}};
  for (const Lie& lie : lies) {
    DataFile entry = file;
    entry.path += ".copy";
    fs::copy_file(local_path(file.path), local_path(entry.path), fs::copy_options::skip_existing);
    lie.tell(entry);
    TableTransaction transaction(warehouse_.catalog, Internals::state(table()));
    transaction.edit({.adopted = {entry}});
    transaction.commit();
    EXPECT_THAT(problems(lie.needs_rows), Contains(HasSubstr(lie.verdict)));
    Table handle = table();
    const int64_t lying = handle.current_snapshot()->id;
    handle.roll_back_to(honest);
    expire_snapshots(handle, {.snapshot_ids = {lying}});
  }

  std::string bytes = read_file(local_path(file.path));
  bytes[30] ^= 1;
  overwrite_file(local_path(file.path), bytes);
  EXPECT_THAT(problems(false), IsEmpty());
  EXPECT_THAT(problems(true), SizeIs(1));
}

class Relocation : public EachFlavour {
 protected:
  /// Copies what is listed, and returns how many of the table's own files that was.
  int copy(const PathResult& result) const {
    int unchanged = 0;
    for (const std::string& line : split(read_file(local_path(result.file_list_location)), '\n')) {
      if (line.empty()) continue;
      const std::vector<std::string> paths = split(line, ',');
      fs::create_directories(fs::path(local_path(paths.at(1))).parent_path());
      fs::copy_file(local_path(paths[0]), local_path(paths[1]),
                    fs::copy_options::overwrite_existing);
      unchanged += paths[0].contains("copy-table-staging") ? 0 : 1;
    }
    return unchanged;
  }
  TempFolder target_;
};
FOR_EACH_FLAVOUR(Relocation);

TEST_P(Relocation, GivesACopyThatNeedsNothingOfTheOriginal) {
  create("id int, part int", {.partition_by = "part"});
  append("[[1, 1], [2, 1], [3, 2], [4, 2]]");
  table().delete_where("id = 1 or id = 3");
  const int64_t middle = table().current_snapshot()->id;
  PathOptions options{.source_prefix = warehouse_.folder.path(),
                      .target_prefix = target_ / "a much longer name"};
  const PathResult first = rewrite_table_path(table(), options);
  copy(first);

  append("[[5, 1]]");
  Table handle = table();
  compute_table_stats(handle);
  options.start_version = first.latest_version;
  const PathResult second = rewrite_table_path(handle, options);
  EXPECT_EQ(copy(second), 2);
  const ScanOptions lineage{.columns = {"id", "_row_id"}};
  const Lines expected = sorted_lines_of(handle, lineage);
  options.source_prefix += "/d";
  EXPECT_FAILS(rewrite_table_path(handle, options), Unsupported, "is not under the source prefix");
  fs::remove_all(warehouse_.folder / "db");

  const Table moved =
      Table::open(options.target_prefix + "/db/t/metadata/" + second.latest_version);
  EXPECT_EQ(sorted_lines_of(moved, lineage), expected);
  EXPECT_THAT(sorted_lines_of(moved, {.snapshot_id = middle}), ElementsAre("2 1", "4 2"));
  EXPECT_THAT(verify(moved, {.deep = true}).problems, IsEmpty());
}

}  // namespace
}  // namespace serac::test
