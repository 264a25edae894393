#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "serac/catalog.h"
#include "serac/properties.h"
#include "serac/text_options.h"

// What `serac ingest` and `serac wait` do. docs/ingest.md has the details, and messages name
// options as the program spells them.

namespace serac {

enum class InputFormat : uint8_t { Jsonl, Csv, Avro, Debezium };

struct IngestOptions {
  /// kafka://BROKERS/TOPIC, a file, or "-" for standard input.
  std::string from;
  /// The table, which is created if need be: "shop.orders".
  std::string into;
  /// What the table keeps the source's offsets under. The default is the topic or the file's path.
  std::string name{};
  /// Whether a file is still being written. It is then read on, like a topic, in whole lines.
  bool follow = false;
  /// Whether to return at the end that a topic, or a file that is followed, has at the start.
  bool stop_at_end = false;

  /// librdkafka's settings.
  Properties kafka{};
  /// The default is all of the topic's.
  std::vector<int32_t> partitions{};
  /// For partitions that the table has no offsets of: whether to leave out what they hold already.
  bool start_at_latest = false;
  /// Whether to go on where Kafka has deleted records that were not read.
  bool accept_lost_records = false;

  /// By default a file's name or content tells, and a topic holds JSON.
  std::optional<InputFormat> format{};
  /// For Avro: the file of the writer's schema, or the URL of a schema registry.
  std::string schema_file{};
  std::string registry{};
  /// The names of the cells of CSV that has no header. The default is the table's columns.
  std::vector<std::string> columns{};
  /// A variant column for each record as a whole. Fields then fill only the columns that the table
  /// has or that other options name, and add no others.
  std::string whole_record{};
  TextOptions text{};
  /// By column: "days", "seconds", "millis", "micros" or "nanos" for a number that is a date or a
  /// time, and "base64" for bytes or a decimal.
  Properties read_as{};

  /// These four are as in LoadOptions.
  std::string partition_by{};
  std::string sort_by{};
  Properties properties{};
  Properties types{};
  /// Whether a new field or a wider value changes the table's schema, or else stops the job.
  bool evolve_schema = true;
  /// The table for bad records. Without one, they stop the job.
  std::string dead_letters{};

  /// The default is the table's identifier fields, or else the key of Debezium's messages.
  std::vector<std::string> key{};
  /// The column by which, of two changes to one key, the higher wins. By default the later does.
  std::string order_by{};
  bool equality_deletes = false;

  /// Rows are committed after this time, or once their records have this size.
  std::chrono::milliseconds commit_interval{10'000};
  int64_t commit_bytes = int64_t{64} << 20;
  /// Whether to compact files and expire snapshots in the background.
  bool upkeep = true;

  /// The column of event times.
  std::string watermark{};
  std::chrono::milliseconds lateness{0};
  /// A partition that has had no record for so long stops holding the watermark back.
  std::chrono::milliseconds idle_timeout{60'000};

  /// "PORT" or "HOST:PORT", at which to serve /metrics to Prometheus.
  std::string metrics{};
  /// Gets a line for each commit and event, on several threads at once.
  std::function<void(std::string_view line)> log{};
  /// Makes it commit what it has read, and return.
  std::stop_token stop{};
};

struct IngestResult {
  /// Those that were committed, the bad ones among them.
  int64_t records = 0;
  int64_t dead_letters = 0;
  int64_t commits = 0;
};

/// Moves records into a table until the source ends or it is stopped. From Kafka and files, each
/// takes effect exactly once, however often the job is killed and started again. It throws
/// ErrorKind::Conflict once a newer copy of the job has taken over.
IngestResult ingest(const Catalog& catalog, const IngestOptions& options);

struct WaitOptions {
  /// In ISO 8601. A date is its midnight, and a time without an offset is in UTC.
  std::string until;
  std::optional<std::chrono::milliseconds> timeout{};
  std::stop_token stop{};
};

struct WaitResult {
  /// False after the timeout.
  bool is_complete = false;
  /// In ISO 8601. Empty if there is none yet.
  std::string watermark{};
};

/// Returns once the table's watermark has reached a time. The table need not exist yet.
WaitResult wait_for_watermark(const Catalog& catalog, std::string_view table,
                              const WaitOptions& options);

}  // namespace serac
