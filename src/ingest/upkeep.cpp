#include "ingest/upkeep.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/properties.h"
#include "base/wording.h"
#include "ingest/upkeep_plan.h"
#include "maintain/cleanup.h"
#include "maintain/rewrites.h"

namespace serac::ingestion {
namespace {

constexpr int64_t kDefaultBacklogLimit = 100;
/// Above what a healthy table can have.
constexpr int64_t kLowestBacklogLimit = 30;
constexpr size_t kSnapshotsWorthExpiring = 50;
constexpr size_t kTooManySnapshots = 5'000;
constexpr std::chrono::minutes kLongestExpiryWait{10};
constexpr std::chrono::milliseconds kLongestPause{60'000};

}  // namespace

Upkeep::Upkeep(std::shared_ptr<CatalogBackend> catalog, const IngestOptions& options,
               Metrics& metrics)
    : catalog_(std::move(catalog)),
      options_(options),
      main_(TableId::parse(options.into)),
      metrics_(metrics),
      backlog_limit_(kDefaultBacklogLimit),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Upkeep::log(const std::string& line) const {
  if (options_.log) options_.log(line);
}

void Upkeep::note_commit(const TableId& table) {
  const std::lock_guard lock(mutex_);
  waiting_.insert(table);
  if (table == main_) metrics_.backlog = backlog_ + ++commits_ - commits_when_planned_;
  changed_.notify_all();
}

void Upkeep::set_catching_up(bool is_catching_up) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_catching_up_, is_catching_up) && !is_catching_up && commits_ > 0)
    waiting_.insert(main_);
  changed_.notify_all();
}

std::optional<Upkeep::Slowdown> Upkeep::slowdown() const {
  const std::lock_guard lock(mutex_);
  const int64_t backlog = backlog_ + commits_ - commits_when_planned_;
  if (backlog <= backlog_limit_ && !is_mostly_deleted_) return std::nullopt;
  const std::string cause =
      is_mostly_deleted_
          ? std::format("two thirds of the rows in {} are deleted ones", main_.to_string())
          : std::format("a partition of {} has about {} {}, over the limit of {}",
                        main_.to_string(), backlog,
                        backlog_is_of_deletes_ ? "delete files" : "small files", backlog_limit_);
  // Twice as long for every ten files more.
  const int64_t doublings = std::clamp<int64_t>((backlog - backlog_limit_) / 10, 0, 16);
  return Slowdown{
      std::min(options_.commit_interval * (int64_t{1} << doublings), kLongestPause),
      std::format("{}, and compaction is {}", cause, is_failing_ ? "failing" : "behind")};
}

void Upkeep::catch_up(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return !is_working_ && (waiting_.empty() || is_failing_); });
}

void Upkeep::run(const std::stop_token& stop) {
  std::chrono::milliseconds pause{0};
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const std::set<TableId> tables = std::exchange(waiting_, {});
    is_working_ = true;
    lock.unlock();
    std::set<TableId> failed;
    for (const TableId& id : tables) {
      Job job{catalog_, TableState{.id = id}, stop};
      const bool has_compacted = compact(job);
      if ((job.table.metadata && !expire_if_due(job)) || !has_compacted) failed.insert(id);
    }
    lock.lock();
    is_working_ = false;
    is_failing_ = !failed.empty();
    waiting_.merge(failed);
    changed_.notify_all();
    pause = is_failing_ ? std::clamp(pause * 2, std::chrono::milliseconds(1000), kLongestPause)
                        : pause.zero();
    changed_.wait_for(lock, stop, pause, [] { return false; });
  }
}

bool Upkeep::compact(Job& job) {
  const TableId id = job.table.id;
  try {
    std::unique_lock lock(mutex_);
    const int64_t commits = commits_;
    const bool defers =
        is_catching_up_ && backlog_ + commits_ - commits_when_planned_ < backlog_limit_ / 2;
    lock.unlock();
    job.table = catalog_->load_table(id);
    const ScanSource start = job.source();
    UpkeepPlan plan = plan_upkeep(start, defers);
    if (id == main_) {
      const std::lock_guard guard(mutex_);
      metrics_.backlog = backlog_ = plan.backlog;
      commits_when_planned_ = commits;
      backlog_is_of_deletes_ = plan.backlog_is_of_deletes;
      is_mostly_deleted_ = plan.is_mostly_deleted;
      backlog_limit_ =
          integer_property(job.table.metadata->properties, "serac.upkeep.backlog-limit",
                           kDefaultBacklogLimit, kLowestBacklogLimit);
    }
    if (plan.groups.empty()) return true;
    const RewriteResult result = compact_groups(job, start, plan.groups);
    if (result.rewritten_files > 0) {
      ++metrics_.compactions;
      log(std::format("Compacted {} of {} into {}", counted(result.rewritten_files, "file"),
                      job.name(), result.added_files));
    }
    lock.lock();
    waiting_.insert(id);
    return true;
  } catch (const std::exception& error) {
    if (job.stop.stop_requested()) return true;
    ++metrics_.compaction_failures;
    log(std::format("Compaction of {} failed, and will be tried again: {}", id.to_string(),
                    error.what()));
    return false;
  }
}

bool Upkeep::expire_if_due(Job& job) {
  try {
    const TableMetadata& metadata = *job.table.metadata;
    if (metadata.snapshots.size() >= kTooManySnapshots && !std::exchange(has_advised_, true)) {
      log(std::format(
          "{} has {} snapshots, which slows every commit: lower history.expire.max-snapshot-age-ms",
          job.name(), metadata.snapshots.size()));
    }
    const size_t due = bool_property(metadata.properties, "gc.enabled", true)
                           ? expirable_snapshots(job).size()
                           : 0;
    const auto now = std::chrono::steady_clock::now();
    auto& next = next_expiry_[job.table.id];
    if (due == 0 || (due < kSnapshotsWorthExpiring && now < next)) return true;
    const ExpiryResult result = expire(job, {});
    next = now + kLongestExpiryWait;
    metrics_.expired_snapshots += result.snapshots;
    log(std::format("Expired {} of {}", counted(result.snapshots, "snapshot"), job.name()));
    return true;
  } catch (const std::exception& error) {
    if (job.stop.stop_requested()) return true;
    ++metrics_.expiry_failures;
    log(std::format("Expiry of {} failed, and will be tried again: {}", job.name(), error.what()));
    return false;
  }
}

}  // namespace serac::ingestion
