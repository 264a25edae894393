#include "modify/file_losses.h"

#include <arrow/record_batch.h>

#include <set>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "commit/manifest_merge.h"
#include "modify/delete_files.h"
#include "modify/found_rows.h"
#include "modify/rewrite.h"
#include "scan/task_reader.h"

namespace serac {
namespace {

/// Stops once it has found `enough`. `scan` has no columns.
int64_t count_live_rows(ScanReading& scan, ScanTask task, int64_t enough) {
  throw_if_stopped(scan.source.stop);
  if (task.equality_deletes.empty()) {
    PositionSet deleted = scan.deletes.load_positions(task);
    if (task.except) deleted.add(*task.except);
    return task.file.record_count - deleted.count_below(task.file.record_count);
  }
  task.residual = always(true);
  const auto file = std::make_shared<OpenTask>(scan, ReadTask{std::move(task)});
  int64_t rows = 0;
  while (auto cursor = file->next_part(always(true))) {
    PartReader part(file, std::move(cursor));
    while (const auto batch = part.next()) {
      rows += batch->num_rows();
      if (rows >= enough) return rows;
    }
  }
  return rows;
}

/// Entries are removed, and deletes are matched, by path.
void check_are_distinct(const ScanSource& source, const std::vector<FileLoss>& losses) {
  std::unordered_set<std::string_view> paths;
  for (const FileLoss& loss : losses) {
    if (!loss.positions || paths.insert(loss.task.file.path).second) continue;
    fail(ErrorKind::Corrupt, "{} lists the data file '{}' twice, so its rows cannot be told apart",
         source.table.id.to_string(), loss.task.file.path);
  }
}

/// A file's entry as removed, and that of its deletes, both repeat its partition.
void check_partitions_are_writable(const TableState& table, const std::vector<FileLoss>& losses) {
  std::set<int32_t> spec_ids;
  for (const FileLoss& loss : losses) spec_ids.insert(loss.task.file.spec_id);
  for (const int32_t id : spec_ids) {
    if (can_rewrite_manifests(*table.metadata, id)) continue;
    fail(ErrorKind::Unsupported,
         "cannot change rows of partition spec {} of {}: a transform or its column is unknown", id,
         table.id.to_string());
  }
}

}  // namespace

ScanSource source_to_change(TableState table, const WriteTarget& target, std::stop_token stop) {
  const TableVersion version = version_to_change(*table.metadata, target);
  return {.table = std::move(table), .version = version, .stop = std::move(stop)};
}

std::vector<FileLoss> find_losses(const ScanSource& source, const Expr& filter) {
  std::vector<FileLoss> losses;
  std::vector<ScanTask> undecided;
  for (ScanTask& task : plan_whole_files(source, filter)) {
    if (task.residual.op == Op::True) {
      losses.push_back({std::move(task)});
    } else {
      undecided.push_back(std::move(task));
    }
  }
  FoundRows found;
  scan_in_parallel(source, undecided, {},
                   [&](const LocatedRows& rows) { found.add(rows.file, rows.positions); });
  found.match(undecided, losses);
  return losses;
}

std::vector<int64_t> count_lost_rows(const ScanSource& source,
                                     const std::vector<FileLoss>& losses) {
  ScanReading scan(source, {});
  std::vector<int64_t> counts(losses.size());
  source.table.context.runtime->pool.for_each(losses.size(), [&](size_t i) {
    const FileLoss& loss = losses[i];
    counts[i] = loss.positions ? loss.positions->size()
                               : count_live_rows(scan, loss.task, loss.task.file.record_count);
  });
  return counts;
}

void apply_losses(const ScanSource& source, std::vector<FileLoss> losses, bool merges_on_read,
                  SnapshotEdit& edit) {
  check_are_distinct(source, losses);
  check_partitions_are_writable(source.table, losses);
  ScanReading scan(source, {});
  source.table.context.runtime->pool.for_each(losses.size(), [&](size_t i) {
    FileLoss& loss = losses[i];
    if (!loss.positions) return;
    loss.task.residual = always(true);
    loss.task.except = loss.positions;
    if (count_live_rows(scan, loss.task, 1) == 0) loss.positions = nullptr;
  });

  std::vector<ScanTask> survivors;
  for (FileLoss& loss : losses) {
    (loss.positions && merges_on_read ? edit.thinned : edit.removed).push_back(loss.task.file);
    if (loss.positions) survivors.push_back(std::move(loss.task));
  }
  if (survivors.empty()) return;
  if (merges_on_read) return write_deletes(source, scan.deletes, std::move(survivors), edit);
  rewrite_files(source, survivors, edit.added);
  edit.copies_lineage |= source.table.metadata->format_version >= 3;
}

}  // namespace serac
