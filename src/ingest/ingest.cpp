#include "serac/ingest.h"

#include <format>
#include <utility>

#include "base/wording.h"
#include "ingest/metrics.h"
#include "ingest/options.h"
#include "ingest/secrecy.h"
#include "ingest/sink.h"
#include "ingest/upkeep.h"
#include "kafka/client.h"
#include "spec/time_text.h"
#include "table/internals.h"

namespace serac::ingestion {
namespace {

using Steady = std::chrono::steady_clock;

/// With pauses that double from a second, about four minutes.
constexpr int kMostFailuresInARow = 8;

std::string describe(const Committed& done, Steady::duration took) {
  std::string line = "Committed " + counted(done.records, "record");
  if (done.dead_letters > 0) line += std::format(" ({} of them bad)", done.dead_letters);
  if (const auto& keys = done.keys) {
    line += std::format(": {} inserted, {} updated, {} deleted", keys->inserted, keys->updated,
                        keys->deleted);
    if (keys->stale > 0) line += std::format(", {} stale", keys->stale);
  }
  line += std::format(" in {:.1f} ms", std::chrono::duration<double, std::milli>(took).count());
  if (done.watermark)
    line += "; complete up to " + format_temporal(TypeId::TimestampTz, *done.watermark);
  return line;
}

class IngestJob {
 public:
  IngestJob(const std::shared_ptr<CatalogBackend>& catalog, const IngestOptions& options)
      : options_(options),
        runtime_(*catalog->context().runtime),
        source_(kafka::parse_address(options.from) ? open_topic(options)
                                                   : open_file(options, runtime_.temp_directory)),
        sink_(catalog, options, source_->name()) {
    if (!options.metrics.empty()) {
      metrics_thread_ =
          serve_metrics(options.metrics, [this] { return metrics_text(); }, options.log);
    }
    if (options.upkeep) upkeep_.emplace(catalog, options, metrics_);
  }

  IngestResult run() {
    while (!read_on()) {
      if (options_.stop.stop_requested()) break;
    }
    sink_.finish();
    if (upkeep_) upkeep_->catch_up(options_.stop);
    return {metrics_.records, metrics_.dead_letters, metrics_.commits};
  }

 private:
  void log(const std::string& line) const {
    if (options_.log) options_.log(line);
  }

  std::string metrics_text() {
    const std::lock_guard lock(mutex_);
    if (feed_) metrics_.lag_records = feed_->lag_behind(committed_);
    return metrics_.text(options_.into, source_->name().stored);
  }

  void start_feed() {
    std::unique_lock lock(mutex_);
    std::unique_ptr<Feed> old = std::move(feed_);
    lock.unlock();
    old.reset();
    const Resumption from = sink_.resume();
    log(std::format("{} {} into {}", from.offsets.empty() ? "Reading" : "Going on with",
                    source_->name().shown, options_.into));
    lock.lock();
    committed_ = from.offsets;
    feed_ = std::make_unique<Feed>(
        from.offsets, options_.commit_bytes,
        [this, from, columns = sink_.columns()](Feed& feed, const std::stop_token& stop) {
          try {
            source_->read(from, columns, feed, stop);
          } catch (const Error& error) {
            const bool splits_text = source_->name().kind != SourceName::Kind::Topic;
            if (from.is_secret && splits_text) rethrow_without_values(error);
            throw;
          }
        });
  }

  /// From the table's offsets. Returns false if it has to start from them again.
  bool read_on() {
    start_feed();
    for (auto last_taken = Steady::now();;) {
      wait_for_upkeep();
      const bool stops = options_.stop.stop_requested();
      if (stops) feed_->close();
      Batch batch = feed_->take(last_taken + options_.commit_interval, options_.stop);
      const auto now = Steady::now();
      const std::chrono::duration<double> span = now - std::exchange(last_taken, now);
      metrics_.records_per_second =
          static_cast<int64_t>(static_cast<double>(batch.records) / span.count());
      const bool is_last = stops || batch.is_last;
      const bool is_catching_up = batch.is_full && !is_last;
      batch.may_wait = !is_last;
      std::optional<Batch> rest;
      if (!commit(batch, rest)) return false;
      while (rest) {
        Batch part = std::move(*std::exchange(rest, std::nullopt));
        if (!commit(part, rest)) return false;
      }
      if (upkeep_) upkeep_->set_catching_up(is_catching_up);
      if (is_last) return true;
    }
  }

  void pause_for(std::chrono::milliseconds time, const std::function<bool()>& goes_on) const {
    constexpr std::chrono::milliseconds kStep{20};
    for (const auto end = Steady::now() + time;
         Steady::now() < end && !options_.stop.stop_requested() && goes_on();) {
      std::this_thread::sleep_for(kStep);
    }
  }

  void wait_for_upkeep() {
    const std::optional<Upkeep::Slowdown> slowdown = upkeep_ ? upkeep_->slowdown() : std::nullopt;
    if (metrics_.is_slowed.exchange(slowdown ? 1 : 0) != 0 && !slowdown)
      log("Compaction has caught up");
    if (!slowdown) return;
    log(std::format("Slowing down by {} ms: {}", slowdown->pause.count(), slowdown->reason));
    pause_for(slowdown->pause, [this] { return upkeep_->slowdown().has_value(); });
  }

  /// Returns false if the table's offsets have to be read again.
  bool commit(Batch& batch, std::optional<Batch>& rest) {
    for (;;) {
      const auto start = Steady::now();
      try {
        Committed done = sink_.commit(batch);
        note(done, Steady::now() - start);
        if (done.refusal) throw Error(*done.refusal);
        rest = std::move(done.rest);
        return true;
      } catch (const OffsetsMoved& moved) {
        log(std::format("Starting again: {}", moved.what()));
        return false;
      } catch (const Error& error) {
        const bool is_unknown =
            error.kind() == ErrorKind::CommitUnknown && source_->name().can_rewind();
        // Trouble before the first commit is more likely a mistake than an outage.
        const bool may_pass = is_unknown || (error.kind() == ErrorKind::Io && metrics_.commits > 0);
        if (!may_pass || failures_in_a_row_ == kMostFailuresInARow ||
            options_.stop.stop_requested())
          throw;
        ++metrics_.commit_failures;
        const std::chrono::seconds pause(1 << failures_in_a_row_++);
        log(std::format("A commit failed, and will be tried again in {} s: {}", pause.count(),
                        error.what()));
        // If it has landed after all, the offsets will be found to have moved.
        pause_for(pause, [] { return true; });
      }
    }
  }

  void note(const Committed& done, Steady::duration took) {
    failures_in_a_row_ = 0;
    metrics_.records += done.records;
    metrics_.dead_letters += done.dead_letters;
    for (const TableId& table : upkeep_ ? done.tables : std::vector<TableId>())
      upkeep_->note_commit(table);
    if (done.has_snapshot || done.dead_letters > 0) log(describe(done, took));
    if (!done.has_snapshot) return;
    ++metrics_.commits;
    metrics_.stale_changes += done.keys ? done.keys->stale : 0;
    metrics_.commit_time += std::chrono::duration_cast<std::chrono::microseconds>(took).count();
    metrics_.last_commit_at = runtime_.now_ms() * 1000;
    metrics_.watermark = done.watermark.value_or(0);
    metrics_.key_index_bytes = sink_.key_index().memory_bytes();
    const std::lock_guard lock(mutex_);
    committed_ = sink_.offsets();
  }

  const IngestOptions& options_;
  Runtime& runtime_;
  const std::unique_ptr<Source> source_;
  Sink sink_;
  Metrics metrics_{};
  int failures_in_a_row_ = 0;
  /// Guards the next two against the thread that serves metrics.
  std::mutex mutex_;
  Offsets committed_;
  std::unique_ptr<Feed> feed_;
  std::optional<Upkeep> upkeep_;
  std::jthread metrics_thread_;
};

}  // namespace
}  // namespace serac::ingestion

namespace serac {

IngestResult ingest(const Catalog& catalog, const IngestOptions& options) {
  const IngestOptions complete = ingestion::checked(options);
  return ingestion::IngestJob(Internals::backend(catalog), complete).run();
}

}  // namespace serac
