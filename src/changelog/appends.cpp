#include "changelog/appends.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <vector>

#include "base/cancellation.h"
#include "base/error.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "scan/snapshot_files.h"
#include "scan/spec_filter.h"

namespace serac {
namespace {

Expr residual_in(const DataFile& file, const Expr& filter, const SpecFilter& of_spec) {
  return residual(filter, [&](const Expr& test) {
    const Match match = of_spec.match(test, file.partition);
    const ColumnMetrics* metrics = file.find_metrics(test.field_id);
    if (match != Match::Some || metrics == nullptr) return match;
    return evaluate_predicate(test, range_in_file(*metrics, test.type, file.record_count));
  });
}

std::vector<ScanTask> files_appended_by(const ScanSource& source, const SnapshotPtr& snapshot) {
  const TableState& table = source.table;
  if (operation_of(*snapshot).empty()) {
    fail(ErrorKind::Unsupported,
         "snapshot {} of {} does not say whether it is an append: read the changelog instead",
         snapshot->id, table.id.to_string());
  }
  std::vector<ScanTask> tasks;
  if (operation_of(*snapshot) != "append") return tasks;
  const auto manifests = read_manifest_list(table.context, *table.metadata, snapshot);
  for (const ManifestFile& manifest : std::views::reverse(*manifests)) {
    if (manifest.holds_deletes || manifest.files.added == 0 ||
        manifest.added_snapshot_id.value_or(snapshot->id) != snapshot->id) {
      continue;
    }
    throw_if_stopped(source.stop);
    const SpecFilter filter(source.filter, *table.metadata, manifest.spec_id);
    if (!filter.may_match(manifest)) continue;
    const auto add = [&](const ManifestEntry& entry) {
      if (entry.status != EntryStatus::Added || entry.snapshot_id != snapshot->id) return;
      Expr left = residual_in(entry.file, source.filter, filter);
      if (left.op == Op::False || entry.file.record_count == 0) return;
      ScanTask& task = tasks.emplace_back(entry.file, entry.sequence_number, std::move(left));
      task.file.metrics = std::vector<ColumnMetrics>();
    };
    read_manifest(*table.context.io, *table.metadata, manifest, referenced_fields(source.filter),
                  add);
  }
  return tasks;
}

}  // namespace

ScanSource only_appends(ScanSource source, std::span<const SnapshotPtr> snapshots) {
  std::vector<std::vector<ScanTask>> found(snapshots.size());
  source.table.file_pool().for_each(
      snapshots.size(), [&](size_t i) { found[i] = files_appended_by(source, snapshots[i]); });
  auto tasks = std::make_shared<std::vector<ScanTask>>();
  for (auto& some : found) std::ranges::move(some, std::back_inserter(*tasks));
  source.tasks = std::move(tasks);
  return source;
}

}  // namespace serac
