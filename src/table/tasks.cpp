#include "serac/tasks.h"

#include <map>
#include <set>

#include "base/cancellation.h"
#include "commit/conflicts.h"
#include "maintain/group_rewrites.h"
#include "migrate/copying.h"
#include "modify/filtered_changes.h"
#include "scan/snapshot_files.h"
#include "spec/metadata_json.h"
#include "table/internals.h"
#include "table/new_rows.h"

namespace serac {
namespace {

/// Fails on a version that some written files do not suit, or that has them already.
class FilesFromElsewhere final : public Change {
 public:
  FilesFromElsewhere(const TableMetadata& written_for, const SnapshotEdit& append)
      : written_for_(written_for), append_(append) {
    for (const DataFile& file : append_.added) paths_.insert(file.path);
  }

  std::vector<TableUpdate> build(const TableState& table) override {
    if (table.metadata->uuid != written_for_.uuid) {
      fail(ErrorKind::Invalid, "these files were written for another table than {}",
           table.id.to_string());
    }
    check_for_conflicts(append_, written_for_, table);
    for (const SnapshotPtr& snapshot : table.metadata->snapshots) {
      if (may_be_newer(*snapshot)) check_adds_none(table, snapshot);
    }
    return {};
  }
  bool only_checks() const override { return true; }

 private:
  /// Version 1 has no sequence numbers, and its writers' clocks may differ by a minute.
  bool may_be_newer(const Snapshot& snapshot) const {
    if (snapshot.sequence_number > 0) {
      return snapshot.sequence_number > written_for_.last_sequence_number;
    }
    return snapshot.timestamp_ms >= written_for_.last_updated_ms - 60'000;
  }

  void check_adds_none(const TableState& table, const SnapshotPtr& snapshot) {
    if (checked_.contains(snapshot->id)) return;
    for (const ManifestEntry& entry : files_changed_by(table, snapshot, std::vector<int32_t>())) {
      if (!paths_.contains(entry.file.path)) continue;
      fail(ErrorKind::AlreadyExists, "'{}' was committed to {} already: see snapshot {}",
           entry.file.path, table.id.to_string(), snapshot->id);
    }
    checked_.insert(snapshot->id);
  }

  const TableMetadata written_for_;
  const SnapshotEdit append_;
  std::set<std::string_view> paths_;
  std::set<int64_t> checked_;
};

/// By the definition that they were written for.
std::map<std::string, std::vector<DataFile>> open_all(std::span<const WrittenFiles> lists) {
  std::map<std::string, std::vector<DataFile>> files;
  std::set<std::string> paths;
  for (const WrittenFiles& list : lists) {
    TaskOutput output = open_output(list);
    if (!output.task_id.empty()) {
      fail(ErrorKind::Invalid, "the files of a compaction or a migration are for it to commit");
    }
    for (DataFile& file : output.files.front()) {
      if (!paths.insert(file.path).second) {
        fail(ErrorKind::Invalid, "the file '{}' is given twice", file.path);
      }
      files[output.definition].push_back(std::move(file));
    }
  }
  return files;
}

}  // namespace

WrittenFiles write_files(const Table& table, Rows rows, const std::stop_token& stop) {
  const TableState state = Internals::state(table);
  Internals::check_is_ordinary(table, "write files for a later commit");
  TaskOutput output{.definition = definition_of(*state.metadata)};
  output.files.push_back(write_rows(state, std::move(rows), stop));
  return seal_output(state, output);
}

WriteResult commit_files(Table& table, std::span<const WrittenFiles> files, CommitMode mode,
                         const WriteOptions& options) {
  const auto by_definition = open_all(files);
  WriteResult result;
  const auto attempt = [&](TableTransaction& transaction) {
    SnapshotEdit edit{.target = target_of(options)};
    version_to_change(*transaction.table().metadata, edit.target);
    for (const auto& [definition, some] : by_definition) {
      transaction.add(std::make_unique<FilesFromElsewhere>(metadata_from_json(definition),
                                                           SnapshotEdit{edit.target, some}));
      edit.adopted.insert(edit.adopted.end(), some.begin(), some.end());
    }
    if (mode == CommitMode::Overwrite) {
      result = overwrite(transaction, std::move(edit), always(true), options.stop);
    } else if (mode == CommitMode::OverwritePartitions) {
      result = overwrite_partitions(transaction, std::move(edit), options.stop);
    } else {
      result = {};
      for (const DataFile& file : edit.adopted) result.inserted += file.record_count;
      transaction.edit(std::move(edit));
    }
  };
  Internals::change(table, attempt, options.stop);
  return result;
}

WrittenFiles run_task(const Catalog& catalog, const Task& task, const std::stop_token& stop) {
  throw_if_stopped(stop);
  OpenedTask opened = open_task(task);
  if (opened.head.kind == TaskKind::Read) {
    fail(ErrorKind::Invalid, "this task is part of a scan, so it is for read_task()");
  }
  // A catalog may lend credentials for a table. A migration's may not exist yet.
  CatalogBackend& backend = *Internals::backend(catalog);
  const std::optional<TableState> known = backend.find_table(opened.head.table);
  const TableState table = opened.table(known ? known->context : backend.context());
  TaskOutput output = opened.head.kind == TaskKind::Compact
                          ? run_compaction_task(table, opened.body, stop)
                          : hive::run_migration_task(table, opened.body, stop);
  output.task_id = opened.head.id;
  return seal_output(table, output);
}

}  // namespace serac
