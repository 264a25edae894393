#include "tasks/envelope.h"

#include "base/compression.h"
#include "serac/version.h"
#include "spec/metadata_json.h"
#include "storage/clean_up.h"

namespace serac {

auto members_of(MaybeConst<TaskHead> auto& head) {
  auto& [kind, table, definition, id] = head;
  return std::tie(kind, table, definition, id);
}

auto members_of(MaybeConst<TaskOutput> auto& output) {
  auto& [task_id, definition, files, report] = output;
  return std::tie(task_id, definition, files, report);
}

namespace {

constexpr std::string_view kTask = "task";
constexpr std::string_view kOutput = "list of written files";

/// A line that names the kind and the version, a checksum, and the content.
std::string seal(std::string_view what, std::string_view content) {
  return std::format("Serac {} {}\n{:08x}", what, version(), crc32(content)).append(content);
}

Unpacker unseal(std::string_view what, std::string_view bytes) {
  constexpr size_t kChecksumDigits = 8;
  const std::string start = std::format("Serac {} ", what);
  const size_t line_end = bytes.substr(0, 80).find('\n');
  if (!bytes.starts_with(start) || line_end == std::string_view::npos) {
    fail(ErrorKind::Invalid, "these bytes are not a {} of Serac's", what);
  }
  const std::string_view made_by = bytes.substr(start.size(), line_end - start.size());
  if (made_by != version()) {
    fail(ErrorKind::Unsupported, "this {} comes from Serac {}, and this is Serac {}", what, made_by,
         version());
  }
  const std::string_view checksum = bytes.substr(line_end + 1, kChecksumDigits);
  const std::string_view content = bytes.substr(line_end + 1 + checksum.size());
  if (checksum != std::format("{:08x}", crc32(content))) {
    fail(ErrorKind::Corrupt, "this {} was damaged on its way", what);
  }
  return Unpacker(content);
}

}  // namespace

std::string definition_of(const TableMetadata& metadata) {
  TableMetadata bare = metadata;
  bare.snapshots = {};
  bare.refs.clear();
  bare.snapshot_log = {};
  bare.metadata_log = {};
  bare.statistics.clear();
  bare.partition_statistics.clear();
  bare.encryption_keys.clear();
  // These grow with the number of migrated files.
  std::erase_if(bare.properties,
                [](const auto& one) { return one.first.starts_with("serac.migration."); });
  return metadata_to_json(bare);
}

Task seal_task(const TaskHead& head, std::string_view body) {
  Packer packer;
  packer.pack(head);
  return {seal(kTask, packer.take().append(body))};
}

TableState OpenedTask::table(Context context) const {
  auto metadata = std::make_shared<const TableMetadata>(metadata_from_json(head.definition));
  return {head.table, "", std::move(metadata), std::move(context)};
}

OpenedTask open_task(const Task& task) {
  Unpacker unpacker = unseal(kTask, task.bytes);
  auto head = unpacker.unpack<TaskHead>();
  return {std::move(head), std::move(unpacker)};
}

WrittenFiles seal_output(const TableState& table, const TaskOutput& output) {
  const std::vector<std::string> paths = locations_of(output.files | std::views::join);
  try {
    table.context.io->sync(paths, table.metadata_location.empty() ? "" : table.metadata->location);
  } catch (...) {
    clean_up(*table.context.io, paths);
    throw;
  }
  Packer packer;
  packer.pack(output);
  return {seal(kOutput, packer.take())};
}

TaskOutput open_output(const WrittenFiles& written) {
  return unseal(kOutput, written.bytes).unpack<TaskOutput>();
}

std::vector<size_t> ends_of_runs(std::span<const int64_t> sizes, int64_t most_bytes) {
  if (most_bytes < 1) fail(ErrorKind::Invalid, "task_bytes must be above 0, not {}", most_bytes);
  std::vector<size_t> ends;
  int64_t room = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int64_t size = std::max<int64_t>(sizes[i], 1);
    if (size > room) {
      ends.push_back(i);
      room = most_bytes;
    }
    room -= size;
    ++ends.back();
  }
  return ends;
}

std::vector<TaskOutput> run_elsewhere(
    const Workers& workers, TaskKind kind, const TableState& table, std::span<const int64_t> sizes,
    const std::function<std::string(size_t first, size_t end)>& pack) {
  TaskHead head{kind, table.id, definition_of(*table.metadata)};
  std::vector<Task> tasks;
  std::vector<std::string> ids;
  size_t first = 0;
  for (const size_t end : ends_of_runs(sizes, workers.task_bytes)) {
    head.id = ids.emplace_back(table.context.runtime->new_uuid());
    tasks.push_back(seal_task(head, pack(std::exchange(first, end), end)));
  }
  std::vector<TaskOutput> outputs;
  if (tasks.empty()) return outputs;
  for (const WrittenFiles& written : workers.run(std::move(tasks))) {
    outputs.push_back(open_output(written));
  }
  if (!std::ranges::equal(outputs, ids, {}, &TaskOutput::task_id)) {
    fail(ErrorKind::Invalid,
         "the workers must return one result for each task, in order; they returned {} for {}",
         outputs.size(), ids.size());
  }
  return outputs;
}

}  // namespace serac
