#include "ingest/progress.h"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "base/properties.h"
#include "base/text.h"
#include "commit/ingest_state.h"
#include "commit/snapshot_change.h"
#include "spec/time_text.h"

namespace serac::ingestion {
namespace {

/// A claim's key is this, the source, a # and the partitions.
constexpr std::string_view kClaimPrefix = "serac.ingest.job.";
constexpr std::string_view kAllPartitions = "all";

}  // namespace

class Progress::Recording final : public Change {
 public:
  Recording(const Progress& progress, std::unique_ptr<Change> snapshot, const Step& step)
      : progress_(progress), snapshot_(std::move(snapshot)), step_(step) {}

  std::vector<TableUpdate> build(const TableState& table) override {
    progress_.check(table);
    Ledger ledger = progress_.after(Ledger::of(table), step_);
    std::vector<TableUpdate> updates = snapshot_->build(table);
    if (ledger.sources.empty()) return updates;
    Snapshot& snapshot = added_snapshot(updates);
    ledger.last = {snapshot.sequence_number, snapshot.timestamp_ms};
    Properties properties{{kIngestState, snapshot.summary[kIngestState] = ledger.to_json()}};
    if (ledger.watermark) {
      snapshot.summary[kWatermark] = format_temporal(TypeId::TimestampTz, *ledger.watermark);
    }
    if (progress_.needs_claim()) properties[progress_.claim_key_] = progress_.token_;
    updates.emplace_back(update::SetProperties{std::move(properties)});
    return updates;
  }

  std::vector<std::string> new_files() const override { return snapshot_->new_files(); }
  bool is_in(const TableMetadata& metadata) const override { return snapshot_->is_in(metadata); }

 private:
  const Progress& progress_;
  const std::unique_ptr<Change> snapshot_;
  const Step step_;
};

Progress::Progress(const IngestOptions& options, const SourceName& source, std::string token)
    : options_(options), source_(source), token_(std::move(token)) {
  std::vector<std::string> numbers;
  for (const int32_t number : std::set(options.partitions.begin(), options.partitions.end())) {
    numbers.push_back(std::to_string(number));
  }
  claim_key_ = std::format("{}{}#{}", kClaimPrefix, source.stored,
                           numbers.empty() ? std::string(kAllPartitions) : join(numbers, ","));
}

std::vector<std::string> Progress::rival_claims(const TableMetadata& metadata) const {
  const std::string prefix = claim_key_.substr(0, claim_key_.rfind('#') + 1);
  const auto is_own = [&](const std::string& number) {
    return number == kAllPartitions ||
           std::ranges::contains(options_.partitions, parse_integer(number).value_or(-1));
  };
  std::vector<std::string> keys;
  for (const auto& [partitions, token] : properties_under(metadata.properties, prefix)) {
    if (token == token_ || partitions.contains('#')) continue;
    if (options_.partitions.empty() || std::ranges::any_of(split(partitions, ','), is_own)) {
      keys.push_back(prefix + partitions);
    }
  }
  return keys;
}

std::unique_ptr<Change> Progress::claim() {
  return metadata_change([this](const TableState& table) {
    std::vector<TableUpdate> updates;
    std::vector<std::string> rivals = rival_claims(*table.metadata);
    std::erase(rivals, claim_key_);
    if (!rivals.empty()) updates.emplace_back(update::RemoveProperties{std::move(rivals)});
    updates.emplace_back(update::SetProperties{Properties{{claim_key_, token_}}});
    return updates;
  });
}

std::unique_ptr<Change> Progress::release() const {
  return metadata_change([this](const TableState& table) {
    std::vector<TableUpdate> updates;
    if (find_property(table.metadata->properties, claim_key_) == token_) {
      updates.emplace_back(update::RemoveProperties{std::vector{claim_key_}});
    }
    return updates;
  });
}

Resumption Progress::own_part(const Ledger& ledger) const {
  const auto source = ledger.sources.find(source_.stored);
  if (source == ledger.sources.end()) return {};
  Resumption own{.source_id = source->second.id, .spellings = source->second.spellings};
  for (const auto& [number, partition] : source->second.partitions) {
    const bool is_own =
        options_.partitions.empty() || std::ranges::contains(options_.partitions, number);
    if (is_own && partition.position) own.offsets[number] = *partition.position;
  }
  return own;
}

Resumption Progress::resume(const TableState& table) {
  Resumption from = own_part(Ledger::of(table));
  offsets_ = from.offsets;
  return from;
}

void Progress::note_committed(const Batch& batch) {
  has_claimed_ = true;
  offsets_ = batch.ends;
}

void Progress::check(const TableState& table) const {
  if (!needs_claim() || !table.metadata) return;
  const TableMetadata& metadata = *table.metadata;
  if (!rival_claims(metadata).empty() ||
      (has_claimed_ && !metadata.properties.contains(claim_key_))) {
    throw Fenced(
        std::format("another job has taken over reading {} into {}, so this one is fenced off",
                    source_.shown, table.id.to_string()));
  }
  if (!source_.can_rewind() || own_part(Ledger::of(table)).offsets == offsets_) return;
  throw OffsetsMoved(
      std::format("the offsets in {} have moved, as after a rollback", table.id.to_string()));
}

Ledger Progress::after(Ledger ledger, const Step& step) const {
  const Batch& batch = step.batch;
  const bool is_timed = !options_.watermark.empty();
  if (batch.ends.empty() || (!source_.can_rewind() && !is_timed)) return ledger;
  Ledger::Source& source = ledger.sources[source_.stored];
  if (!batch.source_id.empty()) source.id = batch.source_id;
  if (source_.kind == SourceName::Kind::File) source.spellings = step.spellings;
  if (is_timed || options_.partitions.empty()) source.is_timed = is_timed;
  source.is_done = is_timed && batch.is_last && source_.kind != SourceName::Kind::Topic;
  for (const auto& [number, position] : batch.ends) {
    if (source_.can_rewind()) source.partitions[number].position = position;
    if (is_timed) source.partitions[number].is_idle = batch.idle.contains(number);
  }
  if (!is_timed) return ledger;
  for (int32_t number = 0; number < batch.partition_count; ++number) source.partitions[number];
  const int64_t lateness = std::chrono::microseconds(options_.lateness).count();
  for (const auto& [number, latest] : step.event_times) {
    std::optional<int64_t>& time = source.partitions[number].time;
    time = std::max(time, std::optional(std::max(latest, INT64_MIN + lateness) - lateness));
  }
  ledger.advance_watermark(source, batch.idle);
  return ledger;
}

bool Progress::would_change(const TableState& table, const Step& step) const {
  const Ledger ledger = Ledger::of(table);
  return after(ledger, step) != ledger;
}

std::unique_ptr<Change> Progress::record(std::unique_ptr<Change> snapshot, const Step& step) const {
  return std::make_unique<Recording>(*this, std::move(snapshot), step);
}

}  // namespace serac::ingestion
