#include "keys/key_index.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <set>
#include <utility>

#include "manifest/deletion_vector.h"
#include "scan/delete_loader.h"
#include "scan/located_rows.h"
#include "scan/metadata_columns.h"
#include "scan/table_reader.h"

namespace serac {
namespace {

using Matches = std::vector<KeyMatch>;

/// A run is built in memory, twice over.
constexpr int64_t kLongestRun = 2 << 20;
/// Each filter adds to the share of keys that are wrongly thought present, so small files get none.
constexpr size_t kShortestFilteredRun = 1 << 16;

bool has_row_ids(const ScanSource& source) { return source.table.metadata->format_version >= 3; }

std::vector<Field> columns_to_index(const ScanSource& source, const TableKey& key) {
  std::vector<Field> columns = key.columns();
  if (has_row_ids(source))
    columns.push_back(metadata_column(*source.table.metadata, kRowIdColumnId));
  return columns;
}

/// The batch starts with columns_to_index().
template <typename Visit>
void for_each_entry(const ScanSource& source, const TableKey& key, const arrow::RecordBatch& batch,
                    std::span<const int64_t> positions, Visit visit) {
  const BatchKeys keys = key.read(batch, source.table.context.runtime->pool);
  std::optional<arrow::Int64Array> row_ids;
  if (has_row_ids(source)) row_ids.emplace(batch.column_data()[key.columns().size()]);
  for (int32_t row = 0; row < batch.num_rows(); ++row) {
    if (keys.null_part(row)) continue;
    visit(KeyEntry{keys.digests[row], positions[row],
                   key.is_ordered() ? keys.orders[row] : kNoOrder,
                   row_ids ? (*row_ids)[row].value_or(kNoRowId) : kNoRowId});
  }
}

KeyMatch match_of(const KeyEntry& row, const KeyEntry& wanted) {
  return {wanted.place, row.place, row.order, row.row_id};
}

std::vector<Matches> search_files(const ScanSource& source, const TableKey& key,
                                  std::span<const ScanTask> tasks, const KeyRun& wanted) {
  std::map<std::string_view, Matches> by_file;
  for (const ScanTask& task : tasks) by_file[task.file.path];
  std::mutex mutex;
  scan_in_parallel(
      source, {tasks.begin(), tasks.end()}, columns_to_index(source, key),
      [&](const LocatedRows& rows) {
        Matches found;
        for_each_entry(source, key, *rows.batch, rows.positions, [&](const KeyEntry& row) {
          wanted.find(row.key,
                      [&](size_t at) { found.push_back(match_of(row, wanted.entries()[at])); });
        });
        const std::lock_guard lock(mutex);
        std::ranges::copy(found, std::back_inserter(by_file.at(rows.file)));
      });
  std::vector<Matches> matches;
  for (const ScanTask& task : tasks) matches.push_back(by_file.at(task.file.path));
  return matches;
}

void drop_deleted(const ScanSource& source, DeleteLoader& deletes, ScanTask task,
                  Matches& matches) {
  if (matches.empty() || !task.has_deletes()) return;
  if (task.equality_deletes.empty()) {
    const PositionSet deleted = deletes.load_positions(task);
    std::erase_if(matches, [&](const KeyMatch& row) { return deleted.contains(row.position); });
    return;
  }
  std::vector<int64_t> positions;
  for (const KeyMatch& row : matches) positions.push_back(row.position);
  const auto candidates = std::make_shared<PositionSet>();
  candidates->add(positions);
  task.only = candidates;
  task.residual = always(true);
  PositionSet live;
  std::mutex mutex;
  scan_in_parallel(source, {task}, {}, [&](const LocatedRows& rows) {
    const std::lock_guard lock(mutex);
    live.add(rows.positions);
  });
  std::erase_if(matches, [&](const KeyMatch& row) { return !live.contains(row.position); });
}

}  // namespace

std::vector<Matches> KeyIndex::find(const ScanSource& source, const TableKey& key,
                                    std::span<const ScanTask> tasks, const KeyRun& wanted) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(was_used_, true) && kind_ == Kind::ExactOnceReused) {
    return search_files(source, key, tasks, wanted);
  }
  if (key_ != key) files_.clear();
  key_ = key;
  forget_stale_files(source, tasks);

  ThreadPool& pool = source.table.context.runtime->pool;
  std::vector<const ScanTask*> unread;
  for (const ScanTask& task : tasks) {
    if (!files_.contains(task.file.path)) unread.push_back(&task);
  }
  std::vector<FileKeys> read(unread.size());
  pool.for_each(unread.size(), [&](size_t i) { read[i] = read_file(source, *unread[i]); });
  for (size_t i = 0; i < unread.size(); ++i)
    files_.emplace(unread[i]->file.path, std::move(read[i]));

  std::vector<Matches> matches(tasks.size());
  DeleteLoader deletes(source, nullptr);
  pool.for_each(tasks.size(), [&](size_t i) {
    for (const KeyRun& run : files_.at(tasks[i].file.path).runs) {
      const bool is_exact = run.has_entries();
      run.match(wanted, [&](const KeyEntry& row, const KeyEntry& sought) {
        matches[i].push_back(is_exact ? match_of(row, sought) : KeyMatch{sought.place, -1});
      });
    }
    if (kind_ != Kind::Filters) drop_deleted(source, deletes, tasks[i], matches[i]);
  });
  return matches;
}

void KeyIndex::forget_stale_files(const ScanSource& source, std::span<const ScanTask> tasks) {
  std::set<std::string, std::less<>> live;
  for (const ScanTask& task : tasks) {
    live.insert(task.file.path);
    const auto known = files_.find(task.file.path);
    if (known != files_.end() && known->second.first_row_id != task.file.first_row_id) {
      files_.erase(known);
    }
  }
  const auto is_gone = [&](const auto& file) { return !live.contains(file.first); };
  if (std::ranges::any_of(files_, is_gone)) {
    for (const ScanTask& task : plan_whole_files(source, always(true))) live.insert(task.file.path);
    std::erase_if(files_, is_gone);
  }
  memory_bytes_ = 0;
  for (const auto& [path, file] : files_) {
    for (const KeyRun& run : file.runs) memory_bytes_ += static_cast<int64_t>(run.memory_bytes());
  }
}

KeyIndex::FileKeys KeyIndex::read_file(const ScanSource& source, const ScanTask& task) {
  const Runtime& runtime = *source.table.context.runtime;
  ScanSource whole = source;
  whole.filter = always(true);
  whole.tasks = std::make_shared<const std::vector<ScanTask>>(
      1, ScanTask{.file = task.file, .sequence_number = task.sequence_number});
  std::vector<Field> columns = columns_to_index(source, *key_);
  columns.push_back(metadata_column(*source.table.metadata, kPositionColumnId));
  TableReader reader(whole, {.columns = std::move(columns), .keep_encodings = true});

  const KeyEntries::Shape shape{!key_->is_one_integer(), key_->is_ordered(), has_row_ids(source)};
  const auto longest = static_cast<size_t>(std::clamp<int64_t>(
      runtime.memory_limit / 1024 / runtime.pool.size() * 4, kShortestFilteredRun, kLongestRun));
  FileKeys keys{task.file.first_row_id, {}};
  KeyEntries entries(shape);
  entries.reserve(std::min<size_t>(longest, task.file.record_count));
  while (const auto split = reader.next_split()) {
    while (const auto batch = split->next()) {
      const std::span positions(batch->column_data().back()->GetValues<int64_t>(1),
                                batch->num_rows());
      for_each_entry(source, *key_, *batch, positions, [&](const KeyEntry& entry) {
        entries.push_back(entry);
        if (entries.size() < longest) return;
        keys.runs.push_back(admit(runtime, entries));
        entries.clear();
      });
    }
  }
  if (entries.size() > 0) keys.runs.push_back(admit(runtime, entries));
  return keys;
}

KeyRun KeyIndex::admit(const Runtime& runtime, const KeyEntries& entries) {
  KeyRun run(entries);
  const std::lock_guard lock(admission_mutex_);
  const int64_t limit = runtime.memory_limit / 4;
  const auto fits_in = [&](int64_t room, size_t bytes) {
    return memory_bytes_ + static_cast<int64_t>(bytes) <= room;
  };
  const bool filter_fits = fits_in(limit, KeyRun::filter_bytes(run.size()));
  if (kind_ == Kind::Filters && run.size() >= kShortestFilteredRun && filter_fits) {
    run.add_filter();
    run.drop_entries();
  } else if (!fits_in(limit - limit / 8, run.memory_bytes())) {
    if (filter_fits) run.add_filter();
    if (!spill_) spill_ = std::make_shared<SpillFile>(runtime.temp_directory);
    run.spill(spill_);
  }
  memory_bytes_ += static_cast<int64_t>(run.memory_bytes());
  return run;
}

int64_t KeyIndex::memory_bytes() const {
  const std::lock_guard lock(mutex_);
  return memory_bytes_;
}

int64_t KeyIndex::spilled_keys() const {
  const std::lock_guard lock(mutex_);
  size_t keys = 0;
  for (const auto& [path, file] : files_) {
    for (const KeyRun& run : file.runs) keys += run.is_spilled() ? run.size() : 0;
  }
  return static_cast<int64_t>(keys);
}

}  // namespace serac
