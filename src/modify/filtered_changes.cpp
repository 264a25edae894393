#include "modify/filtered_changes.h"

#include <numeric>
#include <set>
#include <string>
#include <utility>

#include "modify/file_losses.h"
#include "modify/partition_losses.h"
#include "write/row_properties.h"

namespace serac {
namespace {

std::vector<const DataFile*> new_files_of(const SnapshotEdit& edit) {
  std::vector<const DataFile*> files;
  for (const auto* list : {&edit.added, &edit.adopted}) {
    for (const DataFile& file : *list) files.push_back(&file);
  }
  return files;
}

std::vector<std::string> paths_of(const TableMetadata& metadata,
                                  const std::vector<const DataFile*>& files) {
  std::set<PartitionId> seen;
  std::set<std::string> paths;
  for (const DataFile* file : files) {
    const PartitionSpec& spec = metadata.spec(file->spec_id);
    if (spec.is_unpartitioned() || !seen.insert(partition_id(*file)).second) continue;
    paths.insert(partition_path(spec, metadata.partition_type(spec), file->partition));
  }
  return {paths.begin(), paths.end()};
}

/// Puts the edit's new rows in place of the lost ones.
WriteResult replace_rows(const ScanSource& source, std::vector<FileLoss> losses,
                         SnapshotEdit& edit) {
  WriteResult result;
  for (const DataFile* file : new_files_of(edit)) result.inserted += file->record_count;
  const std::vector<int64_t> counts = count_lost_rows(source, losses);
  std::vector<const DataFile*> replaced;
  for (size_t i = 0; i < losses.size(); ++i) {
    result.deleted += counts[i];
    if (counts[i] > 0) replaced.push_back(&losses[i].task.file);
  }
  result.replaced_partitions = paths_of(*source.table.metadata, replaced);
  apply_losses(source, std::move(losses), false, edit);
  return result;
}

}  // namespace

WriteResult delete_where(TableTransaction& transaction, const WriteTarget& target,
                         const Expr& filter, const std::stop_token& stop) {
  const ScanSource source = source_to_change(transaction.table(), target, stop);
  const Properties& properties = source.table.metadata->properties;
  SnapshotEdit edit{.target = target};
  if (is_serializable(properties, "delete")) edit.read = RowsRead{filter};
  std::vector<FileLoss> losses = find_losses(source, filter);
  const std::vector<int64_t> counts = count_lost_rows(source, losses);
  or_remove_added(source.table.context, edit, [&] {
    apply_losses(source, std::move(losses), merges_on_read(properties, "delete"), edit);
  });
  transaction.edit(std::move(edit));
  return {.deleted = std::reduce(counts.begin(), counts.end())};
}

WriteResult overwrite(TableTransaction& transaction, SnapshotEdit new_rows, const Expr& filter,
                      const std::stop_token& stop) {
  WriteResult result;
  or_remove_added(transaction.table().context, new_rows, [&] {
    const ScanSource source = source_to_change(transaction.table(), new_rows.target, stop);
    new_rows.read = RowsRead{filter};
    result = replace_rows(source, find_losses(source, filter), new_rows);
  });
  transaction.edit(std::move(new_rows));
  return result;
}

WriteResult overwrite_partitions(TableTransaction& transaction, SnapshotEdit new_rows,
                                 const std::stop_token& stop) {
  if (new_rows.is_empty()) return {};
  WriteResult result;
  or_remove_added(transaction.table().context, new_rows, [&] {
    const ScanSource source = source_to_change(transaction.table(), new_rows.target, stop);
    const ReplacedPartitions partitions(*source.table.metadata, new_files_of(new_rows));
    new_rows.read = partitions.rows();
    new_rows.operation = "overwrite";
    new_rows.target.summary["replace-partitions"] = "true";
    result = replace_rows(source, partitions.find_losses(source), new_rows);
  });
  transaction.edit(std::move(new_rows));
  return result;
}

}  // namespace serac
