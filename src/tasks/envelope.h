#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "serac/tasks.h"
#include "tasks/members.h"

// What every task and every result has around it, and handing tasks to workers.

namespace serac {

enum class TaskKind : uint8_t { Read, Compact, Migrate };

/// A table's metadata without its history, as JSON: enough to read and write its data files.
std::string definition_of(const TableMetadata& metadata);

struct TaskHead {
  TaskKind kind = TaskKind::Read;
  TableId table{};
  std::string definition{};
  /// Ties a result to its task.
  std::string id{};
};

Task seal_task(const TaskHead& head, std::string_view body);

struct OpenedTask {
  TaskHead head;
  /// It refers to the task's bytes.
  Unpacker body;

  /// The table as the task has it, to be reached through `context`.
  TableState table(Context context) const;
};

/// Throws for bytes that are damaged, or come from another version.
OpenedTask open_task(const Task& task);

struct TaskOutput {
  /// Empty unless a task wrote the files.
  std::string task_id{};
  /// What the files were written for, unless a task wrote them.
  std::string definition{};
  /// One list, or one for each group of a compaction.
  std::vector<std::vector<DataFile>> files{};
  /// Whatever else a kind of task reports, packed.
  std::string report{};
};

/// Syncs the files first. If that fails, it removes them.
WrittenFiles seal_output(const TableState& table, const TaskOutput& output);
TaskOutput open_output(const WrittenFiles& written);

/// The ends of runs of consecutive items, each with as many as fit in `most_bytes`, or else one.
std::vector<size_t> ends_of_runs(std::span<const int64_t> sizes, int64_t most_bytes);

/// Has the workers do a task for each run of items of these sizes. `pack` makes the body for the
/// items from `first` up to `end`. Throws unless each task has its own result, in order.
std::vector<TaskOutput> run_elsewhere(
    const Workers& workers, TaskKind kind, const TableState& table, std::span<const int64_t> sizes,
    const std::function<std::string(size_t first, size_t end)>& pack);

}  // namespace serac
