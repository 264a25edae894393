#include "modify/row_changes.h"

#include <arrow/record_batch.h>

#include <mutex>
#include <optional>
#include <utility>

#include "base/error.h"
#include "modify/found_rows.h"
#include "modify/rewrite.h"
#include "write/row_properties.h"
#include "write/table_writer.h"

namespace serac {
namespace {

std::string_view name_of(RowCommand command) {
  if (command == RowCommand::Delete) return "delete";
  return command == RowCommand::Update ? "update" : "merge";
}

}  // namespace

struct RowChanges::State {
  State(ScanSource given_source, WriteTarget given_target, std::string_view command)
      : source(std::move(given_source)),
        target(std::move(given_target)),
        on_read(merges_on_read(source.table.metadata->properties, command)),
        serializable(is_serializable(source.table.metadata->properties, command)),
        written_fields(layout_with_lineage(*source.table.metadata).fields) {
    std::erase_if(written_fields,
                  [](const Field& field) { return field.id == kLastUpdatedColumnId; });
  }

  /// Made on first use, as a table that cannot be written can still lose rows.
  TableWriter& open_writer() {
    const std::lock_guard lock(mutex);
    if (!writer) {
      writer.emplace(source.table, layout_with_lineage(*source.table.metadata), source.stop);
    }
    return *writer;
  }

  std::vector<FileLoss> locate_taken_rows(const Expr& filter) {
    std::vector<FileLoss> losses;
    if (!taken.empty()) taken.match(plan_whole_files(source, filter), losses);
    if (!taken.empty()) {
      fail(ErrorKind::Invalid, "'{}' is not among the data files that were read from {}",
           taken.first_file(), source.table.id.to_string());
    }
    return losses;
  }

  const ScanSource source;
  const WriteTarget target;
  const bool on_read;
  const bool serializable;
  std::vector<Field> written_fields;
  FoundRows taken;
  std::mutex mutex;
  std::optional<TableWriter> writer;
};

RowChanges::RowChanges(TableState table, WriteTarget target, RowCommand command,
                       std::stop_token stop) {
  ScanSource source = source_to_change(std::move(table), target, std::move(stop));
  state_ = std::make_unique<State>(std::move(source), std::move(target), name_of(command));
}

RowChanges::~RowChanges() = default;

const std::vector<Field>& RowChanges::written_fields() const { return state_->written_fields; }

void RowChanges::write(const std::shared_ptr<arrow::RecordBatch>& batch) {
  if (batch->num_rows() > 0) state_->open_writer().write(batch);
}

int64_t RowChanges::remove(std::string_view file, std::span<const int64_t> positions) {
  return state_->taken.add(file, positions);
}

SnapshotEdit RowChanges::finish(RowsRead read) {
  const ScanSource& source = state_->source;
  std::vector<FileLoss> losses = state_->locate_taken_rows(read.filter);
  SnapshotEdit edit{.target = state_->target};
  if (state_->serializable) edit.read = std::move(read);
  if (state_->writer) {
    edit.added = state_->writer->finish();
    edit.copies_lineage = source.table.metadata->format_version >= 3 && !losses.empty();
  }
  or_remove_added(source.table.context, edit,
                  [&] { apply_losses(source, std::move(losses), state_->on_read, edit); });
  return edit;
}

}  // namespace serac
