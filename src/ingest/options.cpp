#include "ingest/options.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/utf8.h"
#include "catalog/table_state.h"
#include "kafka/client.h"
#include "text/csv_layout.h"

namespace serac::ingestion {

IngestOptions checked(IngestOptions options) {
  using namespace std::chrono_literals;
  const auto require = [](bool holds, std::string_view problem) {
    if (!holds) fail(ErrorKind::Invalid, "{}", problem);
  };
  const bool is_topic = kafka::parse_address(options.from).has_value();
  const bool has_schema = !options.schema_file.empty() || !options.registry.empty();
  if (has_schema && !options.format) options.format = InputFormat::Avro;
  const bool takes_schema =
      options.format == InputFormat::Avro || options.format == InputFormat::Debezium;
  const bool may_be_csv =
      options.format.value_or(is_topic ? InputFormat::Jsonl : InputFormat::Csv) == InputFormat::Csv;

  require(!options.from.empty(), "--from takes kafka://BROKERS/TOPIC, a file or -");
  require(is_topic || !options.from.contains("://"),
          "--from takes no other URL than kafka://BROKERS/TOPIC");
  require(is_valid_utf8(options.name) && is_valid_utf8(options.from),
          "the source's name must be UTF-8");
  require(is_topic || (options.kafka.empty() && options.partitions.empty() && !has_schema &&
                       !options.start_at_latest && !options.accept_lost_records),
          "--kafka, --partitions, --start-at, --accept-lost-records, --schema and --registry are "
          "for a topic");
  require(!is_topic || (!options.text.encoding && !options.text.header_line),
          "--encoding and --header-line are for a file");
  require(options.schema_file.empty() || options.registry.empty(),
          "give --schema or --registry, not both");
  require(!has_schema || takes_schema, "--schema and --registry are for avro and debezium");
  require(!is_topic || has_schema || options.format != InputFormat::Avro,
          "Avro in a topic needs --schema FILE or --registry URL");
  require(options.columns.empty() || may_be_csv, "--columns is for csv");
  require(options.columns.empty() || options.text.header_line.value_or(0) == 0,
          "--columns is for CSV that has no header");
  require(options.commit_interval >= 10ms, "--commit-interval must be at least 10ms");
  require(options.commit_bytes > 0 && options.commit_bytes <= 1024 * kMiB,
          "--commit-size must be from 1 byte to 1GiB");
  require(
      options.lateness >= 0ms && options.lateness <= 24h * 100'000 && options.idle_timeout >= 0ms,
      "--lateness and --idle-timeout are out of range");
  require(!options.watermark.empty() || options.lateness == 0ms, "--lateness needs --watermark");
  const TableId table = TableId::parse(options.into);
  require(options.dead_letters.empty() || TableId::parse(options.dead_letters) != table,
          "--dead-letters must be another table than --into");
  text::check_text_options(options.text);
  if (!options.whole_record.empty()) {
    require(options.types.emplace(options.whole_record, "variant").second,
            "--type cannot name the column of --whole-record");
    options.properties.emplace("format-version", "3");
  }
  return options;
}

}  // namespace serac::ingestion
