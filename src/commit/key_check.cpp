#include "commit/key_check.h"

#include <utility>

#include "base/error.h"
#include "base/properties.h"
#include "base/wording.h"
#include "keys/duplicates.h"
#include "write/row_properties.h"

namespace serac {
namespace {

void check_last_snapshot(const TableState& table, const std::vector<ScanTask>& new_files) {
  const TableMetadata& metadata = *table.metadata;
  if (metadata.schema().identifier_field_ids.empty()) {
    fail(ErrorKind::Invalid,
         "{} has {} set, but no key, which replacing a table drops: SET IDENTIFIER FIELDS before "
         "rows are written, or set that property to 'false'",
         table.id.to_string(), kKeyIsEnforced);
  }
  const SnapshotPtr snapshot = metadata.snapshots.back();
  const SnapshotPtr parent =
      snapshot->parent_id ? metadata.find_snapshot(*snapshot->parent_id) : nullptr;
  std::vector<ScanTask> tasks = new_files;
  for (ScanTask& task : tasks) task.sequence_number = snapshot->sequence_number;
  const Duplicates found =
      find_new_duplicate_keys({table, TableVersion{parent, &metadata.schema()}},
                              {table, TableVersion{snapshot, &metadata.schema()}}, tasks);
  if (found.keys == 0) return;
  fail(ErrorKind::Invalid, "{} enforces its primary key, and would have {} rows with the key {}{}",
       table.id.to_string(), found.examples[0].rows, found.examples[0].key,
       found.keys == 1 ? "" : ", as with " + counted(found.keys - 1, "other key"));
}

}  // namespace

std::unique_ptr<Change> key_check(const TableState& table, const SnapshotEdit& edit) {
  if (!bool_property(table.metadata->properties, kKeyIsEnforced, false)) return nullptr;
  std::vector<ScanTask> new_files;
  for (const auto* files : {&edit.added, &edit.adopted}) {
    for (const DataFile& file : *files) {
      if (file.content == FileContent::Data) new_files.emplace_back(file).file.metrics.clear();
    }
  }
  if (new_files.empty()) return nullptr;
  return metadata_change([new_files = std::move(new_files)](const TableState& now) {
    check_last_snapshot(now, new_files);
    return std::vector<TableUpdate>();
  });
}

}  // namespace serac
