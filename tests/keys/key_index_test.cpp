#include "keys/key_index.h"

#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <format>
#include <map>
#include <set>

#include "base/text.h"
#include "keys/sip_hash.h"
#include "modify/keyed_changes.h"
#include "serac/alteration.h"
#include "serac/health.h"
#include "serac/maintenance.h"
#include "support/changing_table.h"
#include "support/errors.h"
#include "support/seeded.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string numbered_rows(int64_t first, int64_t count, std::string_view pattern) {
  std::vector<std::string> rows;
  for (int64_t id = first; id < first + count; ++id) {
    rows.push_back(std::vformat(pattern, std::make_format_args(id)));
  }
  return '[' + join(rows, ",") + ']';
}

TEST(SipHash, GivesItsAuthorsFirstTestVector) {
  const auto [low, high] = sip_hash_128({0x0706050403020100, 0x0F0E0D0C0B0A0908}, "");
  EXPECT_EQ(low, 0xE6A825BA047F81A3);
  EXPECT_EQ(high, 0x930255C71472F66D);
}

TEST(Key, IsNotTakenFromAColumnThatDiffersInCase) {
  const Field lower{.name = "a", .type = {TypeId::Long}, .id = 1};
  const Field upper{.name = "A", .type = {TypeId::Long}, .id = 2};
  const auto batch = batch_from_json(std::vector{upper}, "[[7]]");
  ThreadPool pool(1);
  EXPECT_EQ(TableKey({.fields = {lower}}, std::array{1}).read(*batch, pool).digests.size(), 1);
  EXPECT_THROW(TableKey({.fields = {lower, upper}}, std::array{1}).read(*batch, pool), Error);
}

class Index : public ChangingTable {
 protected:
  /// What upserting the rows would do.
  KeyedChanges::Effect effect_of(const Table& on, KeyIndex& index, std::string_view json) const {
    const ScanSource source = source_to_change(Internals::state(on), {}, {});
    const Schema schema = on.schema();
    return KeyedChanges(TableKey(schema, std::array{schema.fields[0].id}),
                        {batch_from_json(schema.fields, json)}, {},
                        source.table.context.runtime->pool)
        .effect_on(source, index);
  }
};

TEST_F(Index, SpillsWhatExceedsItsShareOfMemory) {
  create("id long, n long", {});
  for (const int64_t first : {0, 100'000}) append(numbered_rows(first, 100'000, "[{0},{0}]"));
  const Table small =
      Catalog::open(warehouse_.folder.path(), {{"serac.memory-limit", "4MiB"}}).load_table("db.t");
  KeyIndex index(KeyIndex::Kind::Exact);
  const KeyedChanges::Effect effect =
      effect_of(small, index, numbered_rows(50'000, 200'000, "[{},0]"));
  EXPECT_EQ(effect.updated, 150'000);
  EXPECT_EQ(effect.inserted, 50'000);
  ASSERT_EQ(effect.losses.size(), 2);
  EXPECT_EQ(effect.losses[0].positions->size(), 50'000);
  EXPECT_EQ(effect.losses[0].positions->count_below(50'000), 0);
  EXPECT_GT(index.spilled_keys(), 100'000);
  EXPECT_LE(index.memory_bytes(), (1 << 20) + 20'000);
}

TEST_F(Index, FiltersMissNoKeyAndLetFewOthersThrough) {
  create("id string", {});
  append(numbered_rows(0, 100'000, R"(["k{}"])"));
  KeyIndex index(KeyIndex::Kind::Filters);
  EXPECT_EQ(effect_of(table(), index, numbered_rows(0, 100'000, R"(["k{}"])")).inserted, 0);
  EXPECT_LT(effect_of(table(), index, numbered_rows(100'000, 100'000, R"(["k{}"])")).updated, 1000);
  EXPECT_LT(index.memory_bytes(), 250'000);
}

TEST_F(Index, ForgetsFilesThatHaveLeft) {
  create("id long", {});
  append(numbered_rows(0, 10'000, "[{}]"));
  KeyIndex index(KeyIndex::Kind::Exact);
  EXPECT_EQ(effect_of(table(), index, "[[5]]").updated, 1);
  EXPECT_GT(index.memory_bytes(), 160'000);
  table().overwrite(rows("[[5]]"));
  EXPECT_EQ(effect_of(table(), index, "[[5], [6]]").updated, 1);
  EXPECT_LT(index.memory_bytes(), 1000);
}

using Upserts = EachFlavour;
FOR_EACH_FLAVOUR(Upserts);

TEST_P(Upserts, OfOneHandleFollowOtherWritersCompactionAndRollback) {
  create("id int, part int", {.partition_by = "part"});
  Table handle = table();
  Dice dice(7);
  std::map<int64_t, int64_t> model;
  std::map<int64_t, std::map<int64_t, int64_t>> history;
  for (int step = 0; step < 40; ++step) {
    const int64_t id = dice.between(0, 11);
    const int64_t part = dice.between(0, 2);
    Table other = table();
    switch (step == 0 ? 9 : dice.between(0, 9)) {
      case 0:
        other.delete_where(std::format("id = {}", id));
        model.erase(id);
        break;
      case 1: rewrite_data_files(other, {.options = {{"rewrite-all", "true"}}}); break;
      case 2:
        if (GetParam().version == 1) break;
        other.delete_keys(rows_of("id int", std::format("[[{}]]", id)));
        model.erase(id);
        break;
      case 3: {
        const int64_t snapshot = dice.pick(history).first;
        other.set_current_snapshot(snapshot);
        model = history[snapshot];
        break;
      }
      default: {
        const auto known = static_cast<int64_t>(model.count(id) + model.count(id + 1));
        const auto json = std::format("[[{0}, {2}], [{1}, {2}]]", id, id + 1, part);
        EXPECT_EQ(handle.upsert(rows(json), {"id"}).updated, known);
        model[id] = model[id + 1] = part;
      }
    }
    if (step == 20) other.alter({WidenColumn{"id", Type{TypeId::Long}}});
    history[table().current_snapshot()->id] = model;
    Lines expected;
    for (const auto& [key, value] : model) expected.push_back(std::format("{} {}", key, value));
    std::ranges::sort(expected);
    ASSERT_EQ(lines(), expected) << "step " << step;
  }
}

TEST_F(Index, UpsertDeletesByPositionAndOnlyForOldKeys) {
  create("id int, s string", {});
  append(R"([[1, "a"], [3, "a"]])");
  table().upsert(rows(R"([[2, "b"]])"), {"id"});
  EXPECT_EQ(summary_of(table(), "operation"), "append");
  table().upsert(rows(R"([[1, "b"]])"), {"id"});
  EXPECT_EQ(summary_of(table(), "added-position-deletes"), "1");
  EXPECT_EQ(summary_of(table(), "total-equality-deletes"), "0");
  EXPECT_THAT(lines(), ElementsAre("1 b", "2 b", "3 a"));
}

TEST_F(Index, SmallUpsertsDoNotCopyALargeDeleteFileEachTime) {
  create("id long", {});
  append(numbered_rows(0, 50'000, "[{}]"));
  const auto delete_files_after = [&](int64_t first, int64_t count) {
    table().upsert(rows(numbered_rows(first, count, "[{}]")), {"id"});
    std::multiset<int64_t> sizes;
    for (const DataFile& file : live_files(table(), FileContent::PositionDeletes)) {
      sizes.insert(file.record_count);
    }
    return sizes;
  };
  EXPECT_THAT(delete_files_after(0, 20'000), ElementsAre(20'000));
  EXPECT_THAT(delete_files_after(20'000, 10), ElementsAre(10, 20'000));
  EXPECT_THAT(delete_files_after(20'010, 10), ElementsAre(20, 20'000));
  EXPECT_THAT(delete_files_after(20'020, 9'980), ElementsAre(30'000));
  EXPECT_EQ(table().scan().count(), 50'000);
}

class Enforced : public ChangingTable {
 protected:
  void create_keyed(const std::string& enforced) {
    create("id long not null, s string",
           {.properties = {{"serac.primary-key.enforced", enforced}}});
    table().alter({SetIdentifierFields{{"id"}}});
  }
};

TEST_F(Enforced, OfTwoTransactionsWithOneKeyTheSecondFails) {
  create_keyed("true");
  Transaction second = catalog_.begin();
  second.load_table("db.t").append(rows(R"([[1, "second"]])"));
  append(R"([[1, "first"]])");
  EXPECT_FAILS(second.commit(), Invalid, "2 rows with the key (id = 1)");
  EXPECT_THAT(lines(), ElementsAre("1 first"));
  EXPECT_EQ(stored_files().size(), 1);
}

TEST_F(Enforced, ARefusedWriteLeavesItsTransactionUsable) {
  create_keyed("true");
  Transaction transaction = catalog_.begin();
  Table staged = transaction.load_table("db.t");
  staged.append(rows(R"([[1, "a"]])"));
  EXPECT_FAILS(staged.append(rows(R"([[2, "b"], [1, "b"]])")), Invalid, "(id = 1)");
  staged.append(rows(R"([[2, "c"]])"));
  transaction.commit();
  EXPECT_THAT(lines(), ElementsAre("1 a", "2 c"));
  EXPECT_EQ(stored_files().size(), 2);
}

TEST_F(Enforced, VerifyCountsDuplicatesInSharesThatFitInMemory) {
  create_keyed("false");
  append(numbered_rows(0, 150'000, R"([{}, "a"])"));
  append(numbered_rows(149'000, 2'000, R"([{}, "b"])"));
  EXPECT_TRUE(verify(table()).problems.empty());
  table().update_properties({}, {"serac.primary-key.enforced"});
  const Catalog small = Catalog::open(warehouse_.folder.path(), {{"serac.memory-limit", "4MiB"}});
  std::vector<std::string> messages;
  for (const auto& problem : verify(small.load_table("db.t")).problems) {
    messages.push_back(problem.message);
  }
  ASSERT_EQ(messages.size(), 11);
  EXPECT_THAT(messages[0], HasSubstr("(id = 149000) is a duplicate: 2 rows"));
  EXPECT_THAT(messages[10], HasSubstr("990 more keys"));
}

}  // namespace
}  // namespace serac::test
