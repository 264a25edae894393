#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <numeric>
#include <random>
#include <set>

#include "changelog/edited_table.h"
#include "datafile/arrow_stream.h"
#include "scan/position_deletes.h"
#include "serac/alteration.h"

namespace serac::test {
namespace {

/// Few values, so that rows and keys repeat.
std::string random_rows(std::mt19937& chance) {
  std::string json;
  for (size_t rows = 1 + chance() % 6; rows > 0; --rows) {
    const size_t id = chance() % 9;
    json += std::format("{}[{}, {}, {}]", json.empty() ? "" : ",",
                        id == 0 ? "null" : std::to_string(id), chance() % 2, chance() % 2);
  }
  return "[" + json + "]";
}

void delete_positions(EditedTable& t, const ScanTask& task, std::mt19937& chance,
                      SnapshotEdit& edit) {
  std::set<int64_t> positions{static_cast<int64_t>(chance() % task.file.record_count)};
  for (const DeleteFilePtr& earlier : task.position_deletes) {
    if (t.table.format_version() < 3) break;
    read_position_deletes(t.state().context, earlier->file, [&](auto path, auto some) {
      if (path == task.file.path) positions.insert(some.begin(), some.end());
    });
    if (earlier->file.is_deletion_vector()) edit.removed.push_back(earlier->file);
  }
  edit.added.push_back(t.position_deletes(task.file, {positions.begin(), positions.end()}));
}

SnapshotEdit random_edit(EditedTable& t, std::mt19937& chance) {
  SnapshotEdit edit{.operation = "overwrite"};
  if (chance() % 3 != 0) edit.added = t.files(random_rows(chance));
  if (chance() % 3 == 0) {
    for (DataFile& file : t.equality_deletes(random_rows(chance))) edit.added.push_back(file);
  }
  for (const ScanTask& task : t.tasks()) {
    const size_t roll = chance() % 16;
    if (roll < 2) {
      edit.removed.push_back(task.file);
    } else if (roll < 5) {
      delete_positions(t, task, chance, edit);
    } else if (roll == 5 && !task.position_deletes.empty()) {
      edit.removed.push_back(task.position_deletes[0]->file);
    } else if (roll == 6 && !task.equality_deletes.empty()) {
      edit.removed.push_back(task.equality_deletes[0]->back()->file);
    }
  }
  return edit;
}

TEST(Replay, RebuildsATableOfAnyEdits) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 chance(seed);
    TableOptions options = of_version(2 + seed % 2, seed % 4 < 2 ? "part" : "");
    options.properties["commit.manifest.min-count-to-merge"] = seed % 3 == 0 ? "2" : "100";
    EditedTable t("id long, part int, value int", options);
    for (int step = 0; step < 10; ++step) t.commit(random_edit(t, chance));
    check_changelog_against_scans(t.table);
  }
}

void change_rows(EditedTable& t, std::mt19937& chance) {
  const std::string filter = std::format("id {} {}", chance() % 2 == 0 ? "=" : ">", chance() % 9);
  const std::string row = std::format("[[{}, 1, 7]]", 20 + chance() % 2);
  switch (chance() % 9) {
    case 0: t.table.delete_where(filter); break;
    case 1: t.table.update_where(filter, {{"value", "1"}}); break;
    case 2: t.table.update_where(filter, {{"part", "0"}}); break;
    case 3: t.table.upsert(t.rows(row), {"id"}); break;
    case 4: t.table.overwrite(t.rows(random_rows(chance))); break;
    case 5: t.table.overwrite_partitions(t.rows(random_rows(chance))); break;
    case 6:
      t.table.roll_back_to(t.table.ancestors()[0].parent_id.value_or(t.table.ancestors()[0].id));
      break;
    default: t.append(random_rows(chance));
  }
}

TableOptions in_mode(int version, bool merges_on_read, const std::string& partition_by = "") {
  TableOptions options = of_version(version, partition_by);
  for (const char* key : {"write.delete.mode", "write.update.mode", "write.merge.mode"}) {
    options.properties[key] = merges_on_read ? "merge-on-read" : "copy-on-write";
  }
  return options;
}

TEST(Replay, RebuildsATableOfRowChangesInEveryMode) {
  for (int seed = 1; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 chance(seed);
    EditedTable t("id long, part int, value int", in_mode(1 + seed / 2, seed % 2 == 0, "part"));
    t.append(random_rows(chance));
    for (int step = 0; step < 14; ++step) {
      if (seed == 3 && step == 7) t.table.update_properties({{"format-version", "3"}});
      change_rows(t, chance);
    }
    check_changelog_against_scans(t.table);
  }
}

TEST(Replay, PairsByLineageWhereEvenTheKeyChanges) {
  for (const bool merges_on_read : {false, true}) {
    EditedTable t("id long", in_mode(3, merges_on_read));
    const int64_t start = t.append("[[1], [2], [3]]");
    t.table.update_where("id = 2", {{"id", "7"}});
    t.table.update_where("id = 7", {{"id", "8"}});
    t.table.delete_where("id = 1");
    EXPECT_THAT(
        t.changes({.after = start, .pair_updates = true}),
        testing::ElementsAre(R"(2 "UPDATE_BEFORE" 0)", R"(7 "UPDATE_AFTER" 0)",
                             R"(7 "UPDATE_BEFORE" 1)", R"(8 "UPDATE_AFTER" 1)", R"(1 "DELETE" 2)"));
    EXPECT_THAT(
        t.changes({.after = start, .pair_updates = true, .net = true}),
        testing::ElementsAre(R"(2 "UPDATE_BEFORE" 1)", R"(8 "UPDATE_AFTER" 1)", R"(1 "DELETE" 2)"));
  }
}

TEST(Replay, CarriesOverRowsOfEveryType) {
  for (int seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 chance(seed);
    EditedTable t(std::format("{}, {}, nothing unknown", kPrimitiveColumns, kNestedColumns),
                  of_version(3));
    const BatchPtr rows = random_batch(t.table.schema().fields, 90, chance);
    t.commit({.operation = "append"});
    t.commit({.added = t.files(rows->Slice(0, 60))});
    t.commit({.added = t.files(rows->Slice(25)), .removed = {t.tasks()[0].file}});
    check_changelog_against_scans(t.table);
  }
}

TEST(Replay, NeedsNoSpillForARewriteThatKeepsTheOrder) {
  const TempFolder spills;
  const Properties conf{{"serac.memory-limit", "16MiB"}, {"serac.temp-directory", spills / "made"}};
  EditedTable t("id long", {}, conf);
  std::string json = "[[0]";
  for (int id = 1; id < 100'000; ++id) json += std::format(",[{}]", id);
  const int64_t start = t.append(json + "]");
  t.table.delete_where("id = 5 or (id >= 16000 and id < 22000) or id = 39999");
  std::filesystem::remove_all(spills / "made");
  EXPECT_EQ(t.changes({.after = start}).size(), 6002);
  EXPECT_FALSE(std::filesystem::exists(spills / "made"));
}

TEST(Replay, ReadsThroughEvolutionWithTheLastSchema) {
  EditedTable t("id int, gone string, name string", in_mode(3, true));
  const int64_t first = t.append(R"([[1, "x", "a"], [2, "y", "b"], [3, "z", "c"]])");
  const Field key = t.table.schema().fields[1];
  t.table.delete_keys(
      export_rows(*arrow::RecordBatchReader::Make({batch_from_json({key}, R"([["z"]])")})));
  t.table.alter({DropColumn{"gone"}, WidenColumn{"id", Type{TypeId::Long}},
                 RenameColumn{"name", "label"}, AddPartitionField{"label"},
                 AddColumn{.column = "gone", .type = Type{TypeId::Int}, .default_value = "9"}});
  t.table.update_where("id = 1", {{"label", "'A'"}});
  t.table.alter({DropPartitionField{"label"}});
  t.table.delete_where("label = 'A'");
  EXPECT_THAT(t.changes({.after = first, .pair_updates = true}),
              testing::ElementsAre(R"(3 "c" 9 "DELETE" 0)", R"(1 "a" 9 "UPDATE_BEFORE" 1)",
                                   R"(1 "A" 9 "UPDATE_AFTER" 1)", R"(1 "A" 9 "DELETE" 2)"));
  EXPECT_EQ(t.changes({.until = first}).at(0), R"(1 "x" "a" "INSERT" 0)");
  check_changelog_against_scans(t.table);
}

TEST(Replay, SpillsWhatDoesNotFitInMemory) {
  constexpr int kRows = 9'000;
  std::mt19937 chance(1);
  const auto rows_of = [&](const auto& value_of) {
    std::vector<int> ids(kRows);
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::shuffle(ids, chance);
    std::string json = "[";
    for (const int id : ids) {
      json += std::format(R"([{}, "{:060}"], [-1, "same"],)", id, value_of(id));
    }
    json.back() = ']';
    return json;
  };
  const TempFolder spills;
  const Properties conf{{"serac.memory-limit", "1MiB"}, {"serac.temp-directory", spills / "made"}};
  EditedTable t("id long, text string", {}, conf);
  const int64_t start = t.append(rows_of([](int id) { return id; }));
  t.rewrite(rows_of([](int id) { return id % 3 == 0 ? id + 1 : id; }));

  std::filesystem::remove_all(spills / "made");

  const Lines lines = t.changes({.after = start, .pair_updates = true, .key = {"id"}});
  std::set<int> ids;
  for (size_t i = 0; i + 1 < lines.size(); i += 2) {
    const int id = std::stoi(lines[i]);
    ASSERT_EQ(id % 3, 0);
    ASSERT_EQ(lines[i], std::format(R"({} "{:060}" "UPDATE_BEFORE" 0)", id, id));
    ASSERT_EQ(lines[i + 1], std::format(R"({} "{:060}" "UPDATE_AFTER" 0)", id, id + 1));
    ids.insert(id);
  }
  EXPECT_EQ(ids.size(), kRows / 3);
  EXPECT_EQ(lines.size(), 2 * ids.size());
  EXPECT_TRUE(std::filesystem::exists(spills / "made"));
  EXPECT_EQ(t.state().context.runtime->memory.used(), 0);
}

}  // namespace
}  // namespace serac::test
