#include <charconv>
#include <format>
#include <map>
#include <memory>
#include <ranges>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/input_flags.h"
#include "cli/interrupts.h"
#include "cli/report_text.h"
#include "cli/stream_flags.h"
#include "serac/ingest.h"

namespace serac::cli {
namespace {

struct IngestArguments {
  IngestOptions options;
  KafkaFlags kafka;

  bool skips_upkeep = false;
  std::optional<bool> start_at_latest, evolve_schema;
  std::optional<std::string> partitions, key, columns;
  std::optional<std::string> commit_interval, commit_size, lateness, idle_timeout;
};

std::vector<std::string> comma_list(std::string_view flag, const std::optional<std::string>& text) {
  std::vector<std::string> items;
  if (!text) return items;
  const std::string closed = *text + ',';
  for (const auto& part : std::views::split(closed, ',')) {
    std::string& item = items.emplace_back(part.begin(), part.end());
    item.erase(0, item.find_first_not_of(' '));
    item.erase(item.find_last_not_of(' ') + 1);
  }
  items.pop_back();
  if (std::ranges::contains(items, "")) {
    throw UsageError(std::format("{} takes a list with commas, not '{}'", flag, *text));
  }
  return items;
}

std::vector<int32_t> parse_partitions(const std::optional<std::string>& text) {
  std::vector<int32_t> numbers;
  for (const std::string& item : comma_list("--partitions", text)) {
    const char* end = item.data() + item.size();
    uint16_t first = 0;
    auto read = std::from_chars(item.data(), end, first);
    uint16_t last = first;
    if (read.ec == std::errc() && *read.ptr == '-') read = std::from_chars(read.ptr + 1, end, last);
    if (read.ec != std::errc() || read.ptr != end || last < first) {
      throw UsageError(std::format("--partitions takes numbers such as 0,2,4-7, not '{}'", item));
    }
    for (int32_t number = first; number <= last; ++number) numbers.push_back(number);
  }
  return numbers;
}

int64_t parse_commit_size(std::string_view text) {
  const std::map<std::string_view, int64_t> units{
      {"", 1},           {"B", 1},         {"KB", 1000},          {"KiB", 1 << 10},
      {"MB", 1'000'000}, {"MiB", 1 << 20}, {"GB", 1'000'000'000}, {"GiB", 1 << 30}};
  uint32_t count = 0;
  const auto unit = units.find({std::from_chars(text.begin(), text.end(), count).ptr, text.end()});
  if (count == 0 || unit == units.end()) {
    throw UsageError(
        std::format("--commit-size takes a size such as 500KB or 64MiB, not '{}'", text));
  }
  return count * unit->second;
}

IngestOptions options_of(const IngestArguments& given) {
  IngestOptions options = given.options;
  if (given.idle_timeout && options.watermark.empty())
    throw UsageError("--idle-timeout needs --watermark");
  options.kafka = given.kafka.settings();
  options.partitions = parse_partitions(given.partitions);
  options.start_at_latest = given.start_at_latest.value_or(false);
  options.evolve_schema = given.evolve_schema.value_or(true);
  options.key = comma_list("--key", given.key);
  options.columns = comma_list("--columns", given.columns);
  options.upkeep = !given.skips_upkeep;
  if (given.commit_size) options.commit_bytes = parse_commit_size(*given.commit_size);
  const auto set = [](std::string_view flag, const auto& text, std::chrono::milliseconds& time) {
    if (text) time = parse_duration(flag, *text);
  };
  set("--commit-interval", given.commit_interval, options.commit_interval);
  set("--lateness", given.lateness, options.lateness);
  set("--idle-timeout", given.idle_timeout, options.idle_timeout);
  return options;
}

void run_ingest(const Catalog& catalog, const IngestArguments& arguments) {
  IngestOptions options = options_of(arguments);
  const StopOnInterrupt stop;
  options.stop = stop.token();
  options.log = log_with_time;
  const IngestResult result = ingest(catalog, options);
  std::string summary =
      std::format("Ingested {} into {}", count_text(result.records - result.dead_letters, "record"),
                  options.into);
  if (result.dead_letters > 0) {
    summary += std::format(", and {} into {}", count_text(result.dead_letters, "bad record"),
                           options.dead_letters);
  }
  console().notice(summary);
}

void declare_ingest_source(Command& command, IngestArguments& arguments) {
  IngestOptions& options = arguments.options;
  command.flag("--follow", "Read a file on as it grows", options.follow);
  command.flag("--stop-at-end", "Stop at the end that a topic or followed file has now",
               options.stop_at_end);
  command.text({"--name", "NAME", "What the table keeps the source's offsets under"}, options.name);
  arguments.kafka.declare(command);
  command.optional_text({"--partitions", "LIST", "Of the topic, where jobs share it: 0,2,4-7"},
                        arguments.partitions);
  command.choice("--start-at", "In a topic that the table has no offsets of [earliest]",
                 {{"earliest", false}, {"latest", true}}, arguments.start_at_latest);
  command.flag("--accept-lost-records", "Go on where Kafka has deleted unread records",
               options.accept_lost_records);
}

void declare_ingest_format(Command& command, IngestArguments& arguments) {
  IngestOptions& options = arguments.options;
  command.choice("--input-format", "By default a file tells, and a topic holds jsonl",
                 {{"jsonl", InputFormat::Jsonl},
                  {"csv", InputFormat::Csv},
                  {"avro", InputFormat::Avro},
                  {"debezium", InputFormat::Debezium}},
                 options.format);
  command.text({"--schema", "FILE", "The Avro schema of a topic's messages"}, options.schema_file);
  command.text({"--registry", "URL", "Or a schema registry with Confluent's API"},
               options.registry);
  command.optional_text({"--columns", "NAMES", "Of CSV that has no header: id,name"},
                        arguments.columns);
  command.text(
      {"--whole-record", "COLUMN", "Keep each record in this variant column; add no others"},
      options.whole_record);
  command.pairs({"--read-as", "COLUMN=UNIT",
                 "days, seconds, millis, micros, nanos, cut-nanos or base64; repeatable"},
                options.read_as);
  command.choice("--schema-changes", "At a new field or a wider value [evolve]",
                 {{"evolve", true}, {"stop", false}}, arguments.evolve_schema);
  command.text({"--dead-letters", "TABLE", "Where bad records go; without it they stop the job"},
               options.dead_letters);
  declare_new_table(command, options.partition_by, options.sort_by, options.properties,
                    options.types);
  declare_text_options(command, options.text);
}

}  // namespace

Action declare_ingest(Command& command) {
  auto arguments = std::make_shared<IngestArguments>();
  IngestOptions& options = arguments->options;
  command.text({"--from", "SOURCE", "kafka://BROKERS/TOPIC, a file, or - for standard input", true},
               options.from);
  command.text({"--into", "TABLE", "The table, such as shop.orders; created if need be", true},
               options.into);
  command.optional_text({"--commit-interval", "TIME", "Commit this often [10s]"},
                        arguments->commit_interval);
  command.optional_text({"--commit-size", "SIZE", "Or once the records have this size [64MiB]"},
                        arguments->commit_size);
  command.optional_text({"--key", "COLUMNS", "Keep one row for each key: region,id"},
                        arguments->key);
  command.text({"--order-by", "COLUMN", "Of two changes to a key, the higher wins"},
               options.order_by);
  command.flag("--equality-deletes", "Write those in place of position deletes",
               options.equality_deletes);
  command.text({"--watermark", "COLUMN", "Record up to which event time the table is complete"},
               options.watermark);
  command.optional_text({"--lateness", "TIME", "How far events may be out of order [0s]"},
                        arguments->lateness);
  command.optional_text(
      {"--idle-timeout", "TIME", "Do not wait for a partition so long silent [1m]"},
      arguments->idle_timeout);
  command.text({"--metrics", "[HOST:]PORT", "Serve /metrics to Prometheus"}, options.metrics);
  command.flag("--no-upkeep", "Leave compaction and expiry to others", arguments->skips_upkeep);
  declare_ingest_source(command, *arguments);
  declare_ingest_format(command, *arguments);
  return [arguments](const Catalog& catalog) { run_ingest(catalog, *arguments); };
}

}  // namespace serac::cli
