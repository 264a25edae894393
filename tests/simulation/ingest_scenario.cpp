#include "simulation/ingest_scenario.h"

#include <format>
#include <utility>

namespace serac::simulation {
namespace {

/// 2026-03-01, in seconds.
constexpr int64_t kFirstDay = 1'772'323'200;

std::string json_of(const Values& row) {
  std::string members;
  for (const auto& [column, value] : row) {
    if (column == kOrderColumn) continue;
    const int64_t second = value / 1'000'000 - kFirstDay;
    members += std::format(R"({}"{}": )", members.empty() ? "" : ", ", column);
    members += column == kTimeColumn
                   ? std::format(R"("2026-03-01T00:{:02}:{:02}Z")", second / 60, second % 60)
                   : std::to_string(value);
  }
  return '{' + members + '}';
}

/// Writes the messages of one partition.
class Producer {
 public:
  Producer(const Scenario& scenario, test::Dice& dice, int64_t partition)
      : scenario_(scenario), dice_(dice), partition_(partition) {}

  std::vector<Message> produce(int64_t count) {
    if (scenario_.has_bad_records && dice_.one_in(6)) add(Message::Meaning::Bad, {}, "{oops");
    // A new table takes its columns from its first rows, so these have all.
    add_row(whole_row());
    while (std::ssize(messages_) < count) {
      if (scenario_.has_bad_records && dice_.one_in(7)) {
        add_bad();
      } else if (scenario_.is_keyed && dice_.one_in(4)) {
        add_delete();
      } else {
        Values row = whole_row();
        if (dice_.one_in(10)) row.erase("p");
        if (dice_.one_in(10)) row[std::format("c{}", dice_.between(1, 3))] = row.at("v");
        add_row(row);
      }
    }
    return std::move(messages_);
  }

 private:
  /// Only messages of one partition have equal orders.
  Values key_and_order() {
    const int64_t partitions = std::ssize(scenario_.topic);
    if (!scenario_.is_ordered) {
      const int64_t slots = (kLastTopicKey + 1) / partitions;
      return {{"k", dice_.between(0, slots - 1) * partitions + partition_}};
    }
    const int64_t step = std::ssize(messages_) / 2 + dice_.between(0, 6);
    // Half go to two keys, so that jobs race for those.
    const int64_t key = dice_.between(0, dice_.one_in(2) ? 1 : kLastTopicKey);
    return {{"k", key}, {kOrderColumn, step * partitions + partition_}};
  }

  Values whole_row() {
    const int64_t offset = std::ssize(messages_);
    Values row = key_and_order();
    row["p"] = dice_.between(0, 2);
    row["v"] = (partition_ + 1) * 1000 + offset;
    row[kTimeColumn] = (kFirstDay + offset * 10 + dice_.between(0, 60)) * 1'000'000;
    return row;
  }

  /// As Debezium's event, if need be.
  std::string wrapped(std::string_view op, const Values& row, const std::string& json) const {
    if (!scenario_.is_debezium) return json;
    return std::format(R"({{"op": "{}", "{}": {}, "source": {{"lsn": {}}}}})", op,
                       op == "d" ? "before" : "after", json,
                       scenario_.is_ordered ? row.at(kOrderColumn) : 0);
  }

  void add(Message::Meaning meaning, const Values& row, std::optional<std::string> value) {
    const Values key{{"k", row.contains("k") ? row.at("k") : 0}};
    messages_.emplace_back(meaning, row, json_of(key), std::move(value));
  }

  void add_row(const Values& row) {
    add(Message::Meaning::Row, row, wrapped(dice_.pick({"c", "u", "r"}), row, json_of(row)));
  }

  void add_delete() {
    using enum Message::Meaning;
    const Values row = key_and_order();
    if (scenario_.is_debezium) add(Delete, row, wrapped("d", row, json_of(row)));
    if (!scenario_.is_debezium || dice_.one_in(2)) {
      add(scenario_.is_ordered ? Nothing : Delete, row, std::nullopt);
    }
  }

  /// Its event time is ahead of all others, and must not count.
  void add_bad() {
    Values row = whole_row();
    row[kTimeColumn] = (kFirstDay + 3000) * 1'000'000;
    const int64_t flaw = dice_.between(0, 2);
    if (flaw == 0 && !scenario_.is_keyed) return add(Message::Meaning::Bad, {}, std::nullopt);
    row.erase(flaw == 0 ? "k" : "v");
    std::string json = json_of(row);
    if (flaw != 0) json.insert(json.size() - 1, flaw == 1 ? R"(, "v": "many")" : R"(, "v": )");
    add(Message::Meaning::Bad, {}, wrapped("u", row, json));
  }

  const Scenario& scenario_;
  test::Dice& dice_;
  const int64_t partition_;
  std::vector<Message> messages_;
};

}  // namespace

Scenario::Scenario(test::Dice& dice) {
  is_keyed = !dice.one_in(4);
  is_debezium = is_keyed && !dice.one_in(3);
  is_ordered = is_debezium && !dice.one_in(3);
  equality_deletes = is_keyed && dice.one_in(4);
  spills = is_keyed && dice.one_in(8);
  table_exists = spills || dice.one_in(3);
  has_bad_records = !dice.one_in(3);
  if (!dice.one_in(4)) lateness = dice.pick({0, 30});
  has_idle_partitions = lateness && dice.one_in(3);
  rolls_back = dice.one_in(2);
  expires = !dice.one_in(3);
  // With all three, offsets may be lost: see "Exactly once" in docs/ingest.md.
  has_foreign_writers = !(rolls_back && expires) && dice.one_in(2);
  format_version = static_cast<int>(dice.between(is_keyed ? 2 : 1, 3));
  partition_by = dice.pick({std::string(), kByValue, kByValue, kByRange});
  // Ballast has to stay in one file.
  if (spills && partition_by == kByRange) partition_by.clear();
  properties["format-version"] = std::to_string(format_version);
  properties["commit.manifest.min-count-to-merge"] = dice.pick({"2", "5", "100"});
  properties["commit.retry.num-retries"] = dice.pick({"1", "4", "4"});
  properties["write.delete.granularity"] = dice.pick({"file", "partition"});

  topic.resize(dice.between(2, 4));
  const int64_t share = 60 / std::ssize(topic);
  for (int64_t partition = 0; partition < std::ssize(topic); ++partition) {
    topic[partition] = Producer(*this, dice, partition).produce(dice.between(share / 2, share));
  }
}

NextOffsets Scenario::ends() const {
  NextOffsets offsets;
  for (const std::vector<Message>& messages : topic) offsets.push_back(std::ssize(messages));
  return offsets;
}

std::string Scenario::to_string() const {
  std::string text = std::format(
      "keyed {}, equality deletes {}, ordered {}, spills {}, foreign writers {}, lateness {}, "
      "format version {}, partitioned by '{}'\n",
      is_keyed, equality_deletes, is_ordered, spills, has_foreign_writers, lateness.value_or(-1),
      format_version, partition_by);
  for (size_t partition = 0; partition < topic.size(); ++partition) {
    for (int64_t offset = 0; const Message& message : topic[partition]) {
      text += std::format("partition {}, offset {}: {} {}\n", partition, offset++, message.key,
                          message.value.value_or("without a value"));
    }
  }
  return text;
}

}  // namespace serac::simulation
