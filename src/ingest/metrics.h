#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

namespace serac::ingestion {

/// What a job tells Prometheus. Times are in microseconds, and those since 1970 are 0 until known.
struct Metrics {
  using Number = std::atomic<int64_t>;

  Number records, dead_letters, stale_changes, records_per_second, lag_records;
  Number commits, commit_failures, commit_time, last_commit_at, watermark;
  Number compactions, compaction_failures, expired_snapshots, expiry_failures;
  Number backlog, is_slowed, key_index_bytes;

  std::string text(std::string_view table, std::string_view source) const;
};

/// Serves GET /metrics at "PORT", on loopback, or "HOST:PORT" until the thread is destroyed.
std::jthread serve_metrics(const std::string& address, std::function<std::string()> text,
                           const std::function<void(std::string_view)>& log);

}  // namespace serac::ingestion
