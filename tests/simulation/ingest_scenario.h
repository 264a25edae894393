#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "simulation/history.h"
#include "support/seeded.h"

// What a seed gives ingest to do: a topic, and the options of its jobs.

namespace serac::simulation {

inline const std::string kIngestTable = "db.t";
inline const std::string kLettersTable = "db.letters";
inline const std::string kDeletedKeysTable = "db.t_deleted_keys";
inline const std::string kTopicName = "kafka:events";
inline const std::string kOrderColumn = "_source_lsn";
/// The topic's keys start at 0.
inline constexpr int64_t kLastTopicKey = 11;
/// Rows with negative keys, which nothing changes. They outgrow the smallest key index.
inline constexpr int64_t kBallastRows = 15'000;

/// A record, and what it means.
struct Message {
  enum class Meaning : uint8_t { Row, Delete, Bad, Nothing };

  Meaning meaning = Meaning::Row;
  /// A delete has only the key and the order.
  Values row{};
  std::string key{};
  std::optional<std::string> value{};
};

/// The next offset of each partition.
using NextOffsets = std::vector<int64_t>;

struct Scenario {
  explicit Scenario(test::Dice& dice);

  NextOffsets ends() const;
  std::string to_string() const;

  bool is_keyed = false;
  bool is_debezium = false;
  /// Only then is a key in several of the topic's partitions.
  bool is_ordered = false;
  bool equality_deletes = false;
  /// The table starts with ballast, and jobs have the least memory.
  bool spills = false;
  /// Or else the first rows create it.
  bool table_exists = false;
  bool has_bad_records = false;
  /// In seconds. Without it there is no watermark.
  std::optional<int64_t> lateness{};
  bool has_idle_partitions = false;
  /// Whether the other writers are of an engine that does not hand offsets down.
  bool has_foreign_writers = false;
  bool rolls_back = false;
  bool expires = false;
  int format_version = 0;
  std::string partition_by{};
  Properties properties{};
  /// By partition and offset.
  std::vector<std::vector<Message>> topic{};
};

}  // namespace serac::simulation
