#include "maintain/findings.h"

#include <algorithm>
#include <array>
#include <exception>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "catalog/file_removal.h"
#include "commit/commit_settings.h"
#include "maintain/cleanup.h"
#include "maintain/compaction_plan.h"
#include "maintain/live_deletes.h"
#include "maintain/measures.h"
#include "maintain/retention.h"
#include "maintain/rewrites.h"
#include "maintain/statistics.h"
#include "manifest/manifest_list.h"
#include "modify/file_losses.h"
#include "scan/distinct_counts.h"

namespace serac {
namespace {

struct Remedy {
  Finding finding;
  /// Does what the finding's statement says. Empty unless that is automatic.
  std::function<void(Job&)> apply{};
};
using Diagnosis = std::optional<Remedy>;

std::string call(const Job& job, std::string_view procedure, std::string_view arguments = {}) {
  return std::format("CALL system.{}({}{})", procedure, sql_string(job.name()), arguments);
}

Remedy automatic(std::string kind, std::string message, std::string statement,
                 std::function<void(Job&)> apply) {
  return {Finding{std::move(kind), std::move(message), std::move(statement)}, std::move(apply)};
}

Remedy advice(std::string kind, std::string message, std::string statement) {
  return {Finding{std::move(kind), std::move(message), std::move(statement), false}};
}

Remedy compaction(const Job& job, std::string kind, std::string message,
                  const Properties& options) {
  std::vector<std::string> items;
  for (const auto& [key, value] : options)
    items.push_back(sql_string(key) + ", " + sql_string(value));
  std::string statement =
      call(job, "rewrite_data_files", std::format(", options => map({})", join(items, ", ")));
  const auto apply = [options](Job& running) {
    const RewriteResult result = compact(running, {.options = options});
    if (result.failed_files == 0) return;
    fail(ErrorKind::Conflict,
         "{} of {} stayed as they were, since other writers changed some; {} were compacted",
         counted(result.failed_files, "file"), running.name(), result.rewritten_files);
  };
  return automatic(std::move(kind), std::move(message), std::move(statement), apply);
}

Diagnosis check_order(Job& job) {
  if (job.table.metadata->sort_order().fields.empty()) return {};
  const Measures measures = measure(job);
  if (!measures.is_out_of_order) return {};
  const Health::Clustering& first = measures.health.clustering[0];
  return compaction(job, "clustering",
                    std::format("a look-up by {} reads {:.0f} of {:.0f} files in a partition",
                                first.column, first.files_read, first.files),
                    {{"rewrite-all", "true"}, {"partial-progress.enabled", "true"}});
}

double share_deleted_by_position(std::span<const DeleteFile> deletes,
                                 std::span<const ScanTask> tasks) {
  double deleted = 0;
  for (const auto& [file, sequence_number] : deletes) {
    if (file.content != FileContent::PositionDeletes) continue;
    deleted += static_cast<double>(file.record_count);
  }
  double rows = 0;
  for (const ScanTask& task : tasks) rows += static_cast<double>(task.file.record_count);
  return std::min(1.0, deleted / std::max(1.0, rows));
}

Diagnosis check_data_files(Job& job) {
  const TableMetadata& metadata = *job.table.metadata;
  const int64_t most_deletes =
      integer_property(metadata.properties, "serac.maintain.delete-file-threshold", 20, 1);
  const Properties options{{"delete-file-threshold", std::to_string(most_deletes)},
                           {"partial-progress.enabled", "true"}};
  const RewriteSettings settings(options, metadata, FileContent::Data);
  const ScanSource source = job.source();
  int64_t files = 0;
  for (const FileGroup& group : plan_compaction(source, always(true), settings)) {
    // Files end at row groups, so a rewrite of those that are nearly right may give the same again.
    const int64_t mean = group.bytes / std::ssize(group.tasks);
    if (!group.is_due && mean > settings.target_bytes / 2 && mean <= settings.max_bytes) continue;
    files += std::ssize(group.tasks);
  }
  if (files > 0) {
    return compaction(job, "data-files",
                      counted(files, "data file") + " too small, too large or with many deletes",
                      options);
  }
  const std::vector<DeleteFile> deletes = live_deletes(source);
  if (deletes.empty()) return {};
  const std::vector<ScanTask> tasks = plan_whole_files(source, always(true));
  files = std::ssize(needless_deletes(metadata, deletes, tasks));
  if (files > 0) {
    return compaction(job, "delete-files",
                      counted(files, "delete file") + " with no rows to delete", options);
  }
  // Deletes that several data files share count towards no file's own ratio.
  const double share = share_deleted_by_position(deletes, tasks);
  if (share < settings.delete_ratio) return {};
  return compaction(job, "data-files",
                    std::format("position deletes for {:.0f}% of the rows", 100 * share),
                    {{"delete-file-threshold", "1"}, {"partial-progress.enabled", "true"}});
}

Diagnosis check_position_deletes(Job& job) {
  const int64_t files = count_position_deletes_to_compact(job);
  if (files == 0) return {};
  return automatic("delete-files", counted(files, "position delete file") + " to join",
                   call(job, "rewrite_position_delete_files"),
                   [](Job& running) { compact_position_deletes(running, {}); });
}

Diagnosis check_manifests(Job& job) {
  constexpr int64_t kSpare = 32;
  const TableMetadata& metadata = *job.table.metadata;
  int64_t count = 0;
  int64_t bytes = 0;
  const auto manifests =
      read_manifest_list(job.table.context, metadata, metadata.current_snapshot());
  for (const ManifestFile& manifest : *manifests) {
    if (manifest.spec_id != metadata.default_spec_id) continue;
    ++count;
    bytes += manifest.length;
  }
  const int64_t needed = bytes / CommitSettings(metadata.properties).manifest_bytes + 1;
  if (count < kSpare + 2 * needed) return {};
  return automatic("manifests", std::format("{} manifests where {} would do", count, needed),
                   call(job, "rewrite_manifests"),
                   [](Job& running) { regroup_manifests(running, {}); });
}

/// Statistics go with their snapshot, so they are renewed before it expires.
Diagnosis check_statistics(Job& job) {
  const TableMetadata& metadata = *job.table.metadata;
  const SnapshotPtr current = metadata.current_snapshot();
  const StatisticsFile* file = nearest_statistics(metadata, current);
  if (file == nullptr) return {};
  const auto rows = [](const Snapshot& snapshot) {
    return parse_integer(find_property(snapshot.summary, "total-records").value_or("")).value_or(0);
  };
  const int64_t then = rows(*metadata.find_snapshot(file->snapshot_id));
  const bool is_stale = rows(*current) / 2 > then || then / 2 > rows(*current);
  if (!is_stale && !expirable_snapshots(job).contains(file->snapshot_id)) return {};
  std::vector<std::string> columns;
  std::vector<std::string> quoted;
  for (const auto& [id, count] : distinct_counts(*file)) {
    const auto column = std::ranges::find(metadata.schema().fields, id, &Field::id);
    if (column == metadata.schema().fields.end()) continue;
    quoted.push_back(sql_string(columns.emplace_back(column->name)));
  }
  if (columns.empty()) return {};
  return automatic(
      "statistics",
      is_stale ? std::format("statistics of {} rows, where there are now {}", then, rows(*current))
               : "statistics of a snapshot that is due to expire",
      call(job, "compute_table_stats", std::format(", columns => array({})", join(quoted, ", "))),
      [columns](Job& running) { add_table_statistics(running, {.columns = columns}); });
}

/// A refusal is told, and is no failure.
Diagnosis unless_refused(const Job& job, const char* kind, const char* procedure,
                         const std::function<Diagnosis()>& check) {
  if (!bool_property(job.table.metadata->properties, "gc.enabled", true)) return {};
  try {
    return check();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    return advice(kind, error.what(), call(job, procedure));
  }
}

Diagnosis check_snapshots(Job& job) {
  return unless_refused(job, "snapshots", "expire_snapshots", [&]() -> Diagnosis {
    const Expired due = apply_retention(*job.table.metadata, {}, job.runtime().now_ms());
    if (due.snapshots.empty() && due.refs.empty()) return {};
    const std::string what = due.snapshots.empty() ? counted(std::ssize(due.refs), "ref")
                                                   : counted(std::ssize(due.snapshots), "snapshot");
    check_may_delete_files(*job.catalog, job.table, "expire the snapshots of");
    return automatic("snapshots", what + " due to expire", call(job, "expire_snapshots"),
                     [](Job& running) { expire(running, {}); });
  });
}

Diagnosis diagnose_orphans(Job& job, FileTotals& totals) {
  return unless_refused(job, "orphans", "remove_orphan_files", [&]() -> Diagnosis {
    for (const StoredFile& file : preview_orphans(job)) {
      ++totals.files;
      totals.bytes += file.bytes;
    }
    if (totals.files == 0) return {};
    return automatic("orphans", counted(totals.files, "file") + " that nothing refers to",
                     call(job, "remove_orphan_files"),
                     [](Job& running) { remove_orphans(running, {}); });
  });
}

Diagnosis check_orphans(Job& job) {
  FileTotals totals;
  return diagnose_orphans(job, totals);
}

Diagnosis check_partitioning(const Job& job, const Health& health) {
  constexpr int64_t kSkew = 10;
  constexpr size_t kManyPartitions = 1000;
  const TableMetadata& metadata = *job.table.metadata;
  if (health.partitions.size() < 3 || metadata.spec().is_unpartitioned()) return {};
  const Health::PartitionSize& largest = health.partitions[0];
  const int64_t median =
      std::max<int64_t>(1, health.partitions[health.partitions.size() / 2].totals.bytes);
  if (health.partitions.size() >= kManyPartitions &&
      largest.totals.bytes < health.target_file_bytes / 50) {
    return advice("partitioning",
                  std::format("{} partitions, each under a fiftieth of a file's target size",
                              health.partitions.size()),
                  std::format("ALTER TABLE {} DROP PARTITION FIELD {}", job.name(),
                              quote_name_if_needed(metadata.spec().fields.back().name)));
  }
  if (largest.totals.bytes / kSkew < std::max(median, health.target_file_bytes)) return {};
  const auto column = std::ranges::find_if(metadata.schema().fields, [&](const Field& field) {
    return Transform{Transform::Kind::Bucket, 2}.applies_to(field.type) &&
           !std::ranges::contains(metadata.spec().fields, field.id, &PartitionField::source_id);
  });
  if (column == metadata.schema().fields.end()) return {};
  return advice("skew",
                std::format("the partition {} is {} times the median's size", largest.name,
                            largest.totals.bytes / median),
                std::format("ALTER TABLE {} ADD PARTITION FIELD bucket(8, {})", job.name(),
                            quote_name_if_needed(column->name)));
}

/// In the order of mending, in which each leaves less for the next. Orphans come after these.
constexpr std::array kChecks{check_order,     check_data_files, check_position_deletes,
                             check_manifests, check_statistics, check_snapshots};

Health examine_whole(Job& job) {
  Health health = measure(job).health;
  const ExpiryResult expiry = preview_expiry(job);
  health.expirable_snapshots = expiry.snapshots;
  health.expirable = {.files = expiry.data_files + expiry.position_delete_files +
                               expiry.equality_delete_files + expiry.manifests +
                               expiry.manifest_lists + expiry.statistics_files,
                      .bytes = expiry.bytes};
  const auto note = [&](const Diagnosis& remedy) {
    if (remedy) health.findings.push_back(remedy->finding);
  };
  for (const auto check : kChecks) note(check(job));
  note(check_partitioning(job, health));
  note(diagnose_orphans(job, health.orphans));
  return health;
}

}  // namespace

Health examine_table(Job& job) {
  try {
    return examine_whole(job);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::NotFound && error.kind() != ErrorKind::Corrupt) throw;
    fail(error.kind(), "{}; `serac verify` lists all that is damaged",
         std::string_view(error.what()));
  }
}

int64_t maintain_table(Job& job, const MaintainOptions& options) {
  int64_t mended = 0;
  std::exception_ptr conflict;
  const auto mend = [&](const Diagnosis& remedy) {
    if (!remedy) return;
    try {
      if (remedy->apply && !options.dry_run) remedy->apply(job);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Conflict) throw;
      // A busy table must not go without the rest.
      if (!conflict) conflict = std::current_exception();
      return;
    }
    mended += remedy->apply ? 1 : 0;
    if (options.report) options.report(remedy->finding);
  };
  for (const auto check : kChecks) mend(check(job));
  mend(check_orphans(job));
  if (conflict) std::rethrow_exception(conflict);
  return mended;
}

}  // namespace serac
