#include "scan/table_reader.h"

#include "base/cancellation.h"
#include "expr/evaluator.h"
#include "expr/projection.h"
#include "scan/file_selector.h"
#include "scan/opened_ahead.h"

namespace serac {
namespace {

/// A file within both limits is one split, which its own thread opens. A larger one has a split for
/// each part, so it has to be opened before they can be numbered.
constexpr int64_t kSmallFileRows = 256 << 10;
constexpr int64_t kSmallFileBytes = 16 << 20;

bool is_one_split(const DataFile& file) {
  return file.record_count <= kSmallFileRows && file.file_size <= kSmallFileBytes;
}

class PartSplit final : public Split {
 public:
  PartSplit(int64_t index, std::shared_ptr<OpenTask> task, std::unique_ptr<RowCursor> cursor)
      : index_(index), part_(std::move(task), std::move(cursor)) {}

  int64_t index() const override { return index_; }
  std::shared_ptr<arrow::RecordBatch> next() override { return part_.next(); }

 private:
  int64_t index_;
  PartReader part_;
};

class FileSplit final : public Split {
 public:
  FileSplit(int64_t index, ScanReading& scan, ReadTask task, std::shared_ptr<const Expr> hint)
      : index_(index), scan_(scan), task_(std::move(task)), hint_(std::move(hint)) {}
  FileSplit(int64_t index, ScanReading& scan, std::shared_ptr<OpenTask> open,
            std::shared_ptr<const Expr> hint)
      : index_(index), scan_(scan), hint_(std::move(hint)), open_(std::move(open)) {}

  int64_t index() const override { return index_; }

  std::shared_ptr<arrow::RecordBatch> next() override {
    if (!open_) open_ = std::make_shared<OpenTask>(scan_, task_);
    for (;;) {
      if (part_) {
        if (auto batch = part_->next()) return batch;
      }
      auto cursor = open_->next_part(*hint_);
      if (!cursor) return nullptr;
      part_.emplace(open_, std::move(cursor));
    }
  }

 private:
  int64_t index_;
  ScanReading& scan_;
  ReadTask task_;
  std::shared_ptr<const Expr> hint_;
  std::shared_ptr<OpenTask> open_;
  std::optional<PartReader> part_;
};

}  // namespace

struct TableReader::State {
  State(ScanSource source, ReadOptions options)
      : own_scan(std::in_place, std::move(source), std::move(options)), scan(*own_scan) {
    if (scan.source.tasks) given = *scan.source.tasks;
  }
  State(ScanReading& shared, std::span<const ScanTask> tasks) : scan(shared), given(tasks) {}

  std::optional<ReadTask> next_task() {
    if (given) {
      if (tasks_taken == given->size()) return {};
      ++scan.source.counters->files.read;
      return ReadTask{(*given)[tasks_taken++]};
    }
    std::optional<ScanTask> planned = plan.next();
    if (!planned) return {};
    ReadTask task{std::move(*planned)};
    for (const int32_t id : referenced_fields(task.residual)) {
      if (plan.metrics(id).nans == 0) task.without_nan.push_back(id);
    }
    return task;
  }

  bool hint_rules_out(const DataFile& file) {
    if (hint->op == Op::True) return false;
    const PartitionSpec& spec = scan.source.table.metadata->spec(file.spec_id);
    if (!partition_hints.contains(spec.id))
      partition_hints[spec.id] = project_inclusive(*hint, spec);
    const auto range_of = [&](const Expr& predicate) {
      const auto field =
          std::ranges::find(spec.fields, predicate.field_id, &PartitionField::field_id);
      return ColumnRange::constant(file.partition.at(field - spec.fields.begin()));
    };
    return evaluate(partition_hints[spec.id], range_of) == Match::None;
  }

  void count_as_skipped(const DataFile& file) {
    ScanCounters& counters = *scan.source.counters;
    // The plan counted it as read.
    --counters.files.read;
    ++counters.files.skipped;
    counters.bytes.skipped += file.file_size;
    scan.rows_covered += file.record_count;
  }

  std::optional<ReadTask> next_wanted_task() {
    for (;;) {
      throw_if_stopped(scan.source.stop);
      std::optional<ReadTask> task = next_task();
      if (!task || !hint_rules_out(task->file)) return task;
      count_as_skipped(task->file);
    }
  }

  std::unique_ptr<Split> next_split() {
    for (;;) {
      throw_if_stopped(scan.source.stop);
      if (large_file) {
        if (auto cursor = large_file->next_part(*hint)) {
          return std::make_unique<PartSplit>(splits++, large_file, std::move(cursor));
        }
        large_file = nullptr;
      }
      std::optional<ReadTask> task;
      while (ahead.has_room() && (task = next_wanted_task()) &&
             (!ahead.is_empty() || is_remote(task->file.path))) {
        ahead.add(*std::exchange(task, std::nullopt), hint);
      }
      if (!task && ahead.is_empty()) return nullptr;
      if (task && is_one_split(task->file)) {
        return std::make_unique<FileSplit>(splits++, scan, std::move(*task), hint);
      }
      auto open = task ? std::make_shared<OpenTask>(scan, std::move(*task)) : ahead.take();
      if (is_one_split(open->file())) {
        return std::make_unique<FileSplit>(splits++, scan, std::move(open), hint);
      }
      large_file = std::move(open);
    }
  }

  std::optional<ScanReading> own_scan;
  ScanReading& scan;
  std::optional<std::span<const ScanTask>> given;
  std::mutex mutex;
  FileSelector plan{scan.source, {}};
  size_t tasks_taken = 0;
  std::shared_ptr<const Expr> hint = std::make_shared<Expr>();
  /// The hint as a condition on partitions, by spec id.
  std::map<int32_t, Expr> partition_hints;
  std::shared_ptr<OpenTask> large_file;
  OpenedAhead ahead{scan};
  int64_t splits = 0;
  /// No thread may go on past a file that failed, or its rows would silently be missing.
  std::exception_ptr failure;
};

TableReader::TableReader(ScanSource source, ReadOptions options)
    : state_(std::make_unique<State>(std::move(source), std::move(options))) {}

TableReader::TableReader(ScanReading& scan, std::span<const ScanTask> tasks)
    : state_(std::make_unique<State>(scan, tasks)) {}

TableReader::~TableReader() = default;

std::unique_ptr<Split> TableReader::next_split() {
  const std::lock_guard lock(state_->mutex);
  if (state_->failure) std::rethrow_exception(state_->failure);
  try {
    return state_->next_split();
  } catch (...) {
    state_->failure = std::current_exception();
    throw;
  }
}

void TableReader::set_hint(Expr hint) {
  const std::lock_guard lock(state_->mutex);
  if (hint == *state_->hint) return;
  state_->hint = std::make_shared<Expr>(std::move(hint));
  state_->partition_hints.clear();
}

int64_t TableReader::rows_covered() const { return state_->scan.rows_covered; }

}  // namespace serac
