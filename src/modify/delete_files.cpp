#include "modify/delete_files.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <functional>
#include <map>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "crypto/gcm_stream.h"
#include "modify/parallel_writes.h"
#include "scan/position_deletes.h"
#include "write/data_location.h"
#include "write/row_properties.h"
#include "write/table_writer.h"

namespace serac {
namespace {

bool is_for_one_file(const DeleteFilePtr& deletes) {
  return deletes->file.referenced_data_file.has_value();
}

/// Leaves the task the delete files that its new one is to replace. A large one stays until the
/// later ones add up to half its size, so that a stream of small changes does not copy it each
/// time.
void choose_replaced(ScanTask& task) {
  constexpr int64_t kFewPositions = 10'000;
  std::vector<DeleteFilePtr>& files = task.position_deletes;
  std::erase_if(files, std::not_fn(is_for_one_file));
  std::ranges::stable_sort(files, {},
                           [](const DeleteFilePtr& one) { return one->file.record_count; });
  int64_t positions = task.except->size();
  auto kept = files.begin();
  for (;
       kept != files.end() && (*kept)->file.record_count <= std::max(kFewPositions, 2 * positions);
       ++kept) {
    positions += (*kept)->file.record_count;
  }
  files.erase(kept, files.end());
}

/// Adds the positions of each task's deletes to its `except`, and removes those that served only
/// it.
void absorb_deletes(ThreadPool& pool, DeleteLoader& loader, std::vector<ScanTask>& tasks,
                    SnapshotEdit& edit) {
  pool.for_each(tasks.size(), [&](size_t i) {
    ScanTask& task = tasks[i];
    if (task.position_deletes.empty()) return;
    PositionSet all = loader.load_positions(task);
    all.add(*task.except);
    task.except = std::make_shared<const PositionSet>(std::move(all));
  });
  for (const ScanTask& task : tasks) {
    for (const DeleteFilePtr& deletes : task.position_deletes) {
      if (is_for_one_file(deletes)) edit.removed.push_back(deletes->file);
    }
  }
}

void write_vectors(const ScanSource& source, std::span<const ScanTask> tasks,
                   std::vector<DataFile>& added) {
  const TableState& table = source.table;
  const int64_t target_bytes = delete_file_bytes(table.metadata->properties);
  for (auto task = tasks.begin(); task != tasks.end();) {
    throw_if_stopped(source.stop);
    PuffinWriter puffin;
    std::vector<DataFile> vectors;
    do {
      vectors.push_back(add_deletion_vector(puffin, task->file, *task->except));
    } while (++task != tasks.end() && puffin.size() < target_bytes);

    const std::string bytes = std::move(puffin).finish();
    const std::string path =
        data_location(*table.metadata, "", table.context.runtime->new_uuid() + "-deletes.puffin");
    const crypto::WrittenStream written = crypto::write_stream(
        *table.context.io, path, bytes, crypto::FileKey::for_new_file(table.metadata->properties));
    for (DataFile& vector : vectors) {
      vector.path = path;
      vector.file_size = written.bytes;
      vector.key_metadata = written.key_metadata;
      added.push_back(std::move(vector));
    }
  }
}

/// The tasks are of one partition, by rising path.
std::vector<DataFile> write_positions(const ScanSource& source,
                                      const std::vector<const ScanTask*>& tasks) {
  FileLayout layout{.content = FileContent::PositionDeletes, .spec_id = tasks[0]->file.spec_id};
  layout.partition = tasks[0]->file.partition;
  layout.fields = position_delete_fields();
  TableWriter writer(source.table, std::move(layout), source.stop);
  for (const ScanTask* task : tasks) {
    task->except->for_each(0, task->file.record_count, [&](std::span<const int64_t> positions) {
      writer.write(position_rows(task->file.path, positions));
    });
  }
  std::vector<DataFile> files = writer.finish();
  if (tasks.size() == 1) {
    for (DataFile& file : files) file.referenced_data_file = tasks[0]->file.path;
  }
  return files;
}

std::vector<std::vector<const ScanTask*>> group_tasks(std::span<const ScanTask> tasks,
                                                      bool each_alone) {
  std::vector<std::vector<const ScanTask*>> groups;
  std::map<PartitionId, size_t> places;
  for (const ScanTask& task : tasks) {
    const auto [place, is_new] = places.emplace(partition_id(task.file), groups.size());
    (is_new || each_alone ? groups.emplace_back() : groups[place->second]).push_back(&task);
  }
  return groups;
}

}  // namespace

std::shared_ptr<arrow::RecordBatch> position_rows(const std::string& data_file,
                                                  std::span<const int64_t> positions) {
  const ArrayDataPtr paths = compact_constant({TypeId::String}, data_file, positions.size());
  const BufferPtr values = allocate_padded(positions.size_bytes());
  std::memcpy(bytes_of(values), positions.data(), positions.size_bytes());
  return arrow::RecordBatch::Make(
      arrow::schema({arrow::field("file_path", paths->type), arrow::field("pos", arrow::int64())}),
      paths->length,
      {paths, arrow::ArrayData::Make(arrow::int64(), paths->length, {nullptr, values}, 0)});
}

void write_deletes(const ScanSource& source, DeleteLoader& loader, std::vector<ScanTask> tasks,
                   SnapshotEdit& edit) {
  const TableMetadata& metadata = *source.table.metadata;
  ThreadPool& pool = source.table.context.runtime->pool;
  if (metadata.format_version == 1) {
    fail(ErrorKind::Invalid,
         "merge-on-read needs delete files, which {} cannot hold in format version 1; set "
         "format-version to 2, or the mode to copy-on-write",
         source.table.id.to_string());
  }
  std::ranges::sort(tasks, {}, [](const ScanTask& task) -> auto& { return task.file.path; });
  if (metadata.format_version >= 3) {
    absorb_deletes(pool, loader, tasks, edit);
    return write_vectors(source, tasks, edit.added);
  }

  const bool per_file = has_deletes_per_file(metadata.properties);
  if (per_file) {
    for (ScanTask& task : tasks) choose_replaced(task);
    absorb_deletes(pool, loader, tasks, edit);
  }
  const auto groups = group_tasks(tasks, per_file);
  collect_written(edit.added, [&](std::vector<std::vector<DataFile>>& written) {
    written.resize(groups.size());
    pool.for_each(groups.size(),
                  [&](size_t i) { written[i] = write_positions(source, groups[i]); });
  });
}

}  // namespace serac
