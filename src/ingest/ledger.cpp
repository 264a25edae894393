#include "ingest/ledger.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/json.h"

namespace serac::ingestion {
namespace {

constexpr int kLedgerVersion = 1;

bool flag_at(const Json& json, std::string_view key) {
  return json.find(key).transform(&Json::as_bool).value_or(false);
}

void write_moment(JsonWriter& out, std::string_view key, HistoryPlace moment) {
  out.key(key).begin_object().key("sequence-number").number(moment.sequence_number);
  out.key("timestamp-ms").number(moment.timestamp_ms).end_object();
}

Ledger::Source parse_source(const Json& json) {
  Ledger::Source source{json.string_at("id"), flag_at(json, "timed"), flag_at(json, "done")};
  source.spellings = json.properties_at("spellings");
  for (const auto& [number, entry] : json["partitions"].members()) {
    Ledger::Partition& partition = source.partitions[JsonDocument(number).root().as_int()];
    if (const std::optional<int64_t> offset = entry.find_long("offset")) {
      partition.position = {*offset,
                            static_cast<uint32_t>(entry.find_long("checksum").value_or(0))};
    }
    partition.time = entry.find_long("time");
    partition.is_idle = flag_at(entry, "idle");
  }
  return source;
}

void write_source(JsonWriter& out, const Ledger::Source& source) {
  out.begin_object();
  if (!source.id.empty()) out.key("id").string(source.id);
  if (source.is_timed) out.key("timed").boolean(true);
  if (source.is_done) out.key("done").boolean(true);
  if (!source.spellings.empty()) out.key("spellings").properties(source.spellings);
  out.key("partitions").begin_object();
  for (const auto& [number, partition] : source.partitions) {
    out.key(std::to_string(number)).begin_object();
    if (const auto& position = partition.position) {
      out.key("offset").number(position->offset);
      if (position->checksum != 0) out.key("checksum").number(position->checksum);
    }
    if (partition.time) out.key("time").number(*partition.time);
    if (partition.is_idle) out.key("idle").boolean(true);
    out.end_object();
  }
  out.end_object().end_object();
}

/// The least time of the partitions that may get records and, unless idle ones count, are busy.
/// Without any, it is the greatest time of all. Nothing while one of them has no time.
std::optional<int64_t> least_time(const Ledger& ledger, bool counts_idle) {
  std::vector<std::optional<int64_t>> holding;
  std::optional<int64_t> greatest;
  for (const auto& [name, source] : ledger.sources) {
    if (!source.is_timed) continue;
    for (const auto& [number, partition] : source.partitions) {
      greatest = std::max(greatest, partition.time);
      if (!source.is_done && (counts_idle || !partition.is_idle)) holding.push_back(partition.time);
    }
  }
  return holding.empty() ? greatest : std::ranges::min(holding);
}

}  // namespace

Ledger Ledger::of(const TableState& table) {
  if (!table.metadata) return {};
  if (const auto state = ingest_state_at(*table.metadata, table.metadata->current_snapshot())) {
    return state == kNothingIngested ? Ledger() : parse(*state);
  }
  fail(ErrorKind::NotFound,
       "{} was rolled back to a snapshot whose offsets have expired; go to one that Serac made, or "
       "unset the property {} to read every source from its start",
       table.id.to_string(), kIngestState);
}

Ledger Ledger::parse(std::string_view json) {
  return decoding("the table's", kIngestState, [&] {
    const JsonDocument document(json);
    const Json root = document.root();
    if (root["version"].as_int() != kLedgerVersion) {
      fail(ErrorKind::Unsupported, "a later version of Serac wrote it");
    }
    Ledger ledger{.watermark = root.find_long("watermark"),
                  .first = HistoryPlace::parse(root["first"]),
                  .last = HistoryPlace::parse(root["last"])};
    for (const auto& [name, source] : root["sources"].members()) {
      ledger.sources.emplace(name, parse_source(source));
    }
    return ledger;
  });
}

std::string Ledger::to_json() const {
  JsonWriter out;
  out.begin_object().key("version").number(kLedgerVersion).key("sources").begin_object();
  for (const auto& [name, source] : sources) write_source(out.key(name), source);
  out.end_object();
  if (watermark) out.key("watermark").number(*watermark);
  write_moment(out, "first", first.value_or(last));
  write_moment(out, "last", last);
  return out.end_object().take();
}

// Only its own job moves an idle partition along, so one whose job has died holds the watermark.
void Ledger::advance_watermark(Source& source, const std::set<int32_t>& own_idle) {
  const std::optional<int64_t> of_busy = least_time(*this, false);
  for (const int32_t number : own_idle) {
    std::optional<int64_t>& time = source.partitions[number].time;
    time = std::max(time, of_busy);
  }
  watermark = std::max(watermark, least_time(*this, true));
}

}  // namespace serac::ingestion
