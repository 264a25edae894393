// What ingest decodes. The first line holds letters for the format and the options; see
// options_of(). Then comes an Avro file, or a record on each line, with any key before a tab.

#include "avro/container.h"
#include "base/text.h"
#include "ingest/rows/batch_decoder.h"
#include "spec/schema.h"
#include "support/checks.h"
#include "support/memory_io.h"
#include "targets.h"

namespace serac::fuzz {
namespace {

using ingestion::Record;

IngestOptions options_of(std::string_view letters) {
  IngestOptions options{.format = InputFormat::Jsonl};
  for (const char letter : letters) {
    switch (letter) {
      case 'a': options.format = InputFormat::Avro; break;
      case 'c': options.format = InputFormat::Csv; break;
      case 'd': options.format = InputFormat::Debezium; break;
      case 'f': options.evolve_schema = false; break;
      case 'k': options.key = {"id"}; break;
      case 'o': options.order_by = "source.lsn"; break;
      case 'r': options.read_as = {{"ts", "millis"}}; break;
      case 'w': options.whole_record = "v", options.types = {{"v", "variant"}}; break;
      case 'm': options.watermark = "ts"; break;
      case '3': options.properties = {{"format-version", "3"}}; break;
      default: break;
    }
  }
  if (options.format == InputFormat::Csv) options.columns = {"id", "s", "ts", "d", "x", "day"};
  return options;
}

const TableMetadata& ingested_table() {
  int32_t last_id = 0;
  static const TableMetadata table{
      .format_version = 3,
      .schemas = {std::make_shared<const Schema>(with_fresh_ids(
          Schema::parse("id int NOT NULL, s string, ts timestamptz, d decimal(9, 2), x float, "
                        "day date, t time, n timestamp_ns, u uuid, b binary, k fixed[2], "
                        "ok boolean, v variant, g geometry, l list<long>, m map<int, double>, "
                        "p struct<q: int>"),
          last_id))},
      .current_schema_id = 0,
      .specs = {PartitionSpec()},
      .default_spec_id = 0};
  return table;
}

/// What cannot be split is passed on whole, as a topic's message would be.
void split_avro(std::string_view file, std::vector<std::string>& values) {
  const avro::ContainerReader container(file);
  attempt([&] {
    container.read_records([&](avro::Decoder& in) {
      std::string& value = values.emplace_back(avro::Decoder(in).read_fixed(in.remaining()));
      in.skip(container.schema());
      value.resize(value.size() - in.remaining());
    });
  });
}

}  // namespace

void records(std::string_view input) {
  const std::string_view letters = input.substr(0, input.find('\n'));
  if (letters.size() == input.size()) return;
  input.remove_prefix(letters.size() + 1);
  const IngestOptions options = options_of(letters);
  const bool is_avro = options.format == InputFormat::Avro;

  ingestion::Batch batch;
  batch.form.format = *options.format;
  std::vector<std::string> values;
  if (is_avro) batch.form.avro_schema = avro::parse_header(input).schema_json();
  is_avro ? split_avro(input, values) : void(values = split(input, '\n'));
  // Each has an allocation of its exact size, so that a read beyond its end is seen.
  std::vector<std::vector<char>> memory;
  const auto alone = [&](std::string_view bytes) {
    return std::string_view(memory.emplace_back(bytes.begin(), bytes.end()));
  };
  std::vector<Record>& records = batch.chunks.emplace_back().records;
  for (const std::string_view value : values) {
    Record& record = records.emplace_back(0, ++batch.records);
    const size_t tab = is_avro ? value.npos : value.find('\t');
    if (tab != value.npos) record.key = alone(value.substr(0, tab));
    if (is_avro || tab + 1 != value.size()) record.value = alone(value.substr(tab + 1));
  }

  using Kind = ingestion::SourceName::Kind;
  const ingestion::SourceName source{letters.contains('q') ? Kind::Topic : Kind::File};
  const Context context = memory_context();
  ingestion::BatchDecoder decoder(options, *context.runtime, source);
  decoder.decode(batch, letters.contains('t') ? &ingested_table() : nullptr);
}

}  // namespace serac::fuzz
