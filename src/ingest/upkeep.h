#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "ingest/metrics.h"
#include "maintain/job.h"
#include "serac/ingest.h"

namespace serac::ingestion {

/// Compacts a job's tables and expires their snapshots, on a thread of its own. A failure is
/// logged, counted and tried again.
class Upkeep {
 public:
  /// The last two must outlive this.
  Upkeep(std::shared_ptr<CatalogBackend> catalog, const IngestOptions& options, Metrics& metrics);

  /// The table has got files.
  void note_commit(const TableId& table);
  /// Whether records come as fast as the job can take them.
  void set_catching_up(bool is_catching_up);

  struct Slowdown {
    std::chrono::milliseconds pause;
    std::string reason;
  };
  /// What the job should wait before its next commit, if compaction is too far behind.
  std::optional<Slowdown> slowdown() const;

  /// Waits until it has done, or failed at, what is due.
  void catch_up(const std::stop_token& stop);

 private:
  void run(const std::stop_token& stop);
  /// These return false if they failed.
  bool compact(Job& job);
  bool expire_if_due(Job& job);
  void log(const std::string& line) const;

  const std::shared_ptr<CatalogBackend> catalog_;
  const IngestOptions& options_;
  const TableId main_;
  Metrics& metrics_;
  std::map<TableId, std::chrono::steady_clock::time_point> next_expiry_;
  bool has_advised_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<TableId> waiting_;
  bool is_catching_up_ = false;
  bool is_working_ = false;
  bool is_failing_ = false;
  /// Of the job's own table: as last planned, and the commits since, each of which adds to it.
  int64_t backlog_ = 0;
  int64_t commits_ = 0;
  int64_t commits_when_planned_ = 0;
  int64_t backlog_limit_;
  bool backlog_is_of_deletes_ = false;
  bool is_mostly_deleted_ = false;
  std::jthread thread_;
};

}  // namespace serac::ingestion
