#include "changelog/changelog.h"

#include <arrow/array/array_base.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <deque>
#include <string_view>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "changelog/change_plan.h"
#include "changelog/matched_changes.h"
#include "changelog/snapshot_range.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "scan/snapshot_files.h"
#include "scan/table_reader.h"

namespace serac {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

/// The specification reserves these.
constexpr int32_t kChangeTypeId = 2147483543;
constexpr int32_t kChangeOrdinalId = 2147483542;
constexpr int32_t kCommitSnapshotId = 2147483541;

std::vector<int32_t> pairing_key(const TableState& table, const ChangeRequest& request) {
  if (!request.pair_updates) {
    if (request.key.empty()) return {};
    fail(ErrorKind::Invalid, "a changelog's key is for pairing updates: set pair_updates too");
  }
  const Schema& schema = *request.last.schema;
  std::vector<int32_t> ids;
  for (const std::string& name : request.key) {
    const Field& field = resolve_column(schema, {&name, 1});
    if (is_nested(field.type.id) || is_unordered(field.type.id)) {
      fail(ErrorKind::Invalid, "the column {} cannot be part of a key: its type is {}", field.name,
           field.type.to_string());
    }
    ids.push_back(field.id);
  }
  if (ids.empty()) ids = schema.identifier_field_ids;
  if (ids.empty() && table.metadata->format_version >= 3) ids = {kRowIdColumnId};
  if (ids.empty()) {
    fail(ErrorKind::Invalid,
         "pairing updates needs a key, since {} has neither identifier fields nor row lineage",
         table.id.to_string());
  }
  return ids;
}

std::shared_ptr<arrow::Array> change_types(ChangeKind kind, int64_t rows) {
  if (kind != ChangeKind::Update) {
    const std::string name = kind == ChangeKind::Insert ? "INSERT" : "DELETE";
    return repeat_value({TypeId::String}, name, rows);
  }
  constexpr std::array<std::string_view, 2> kNames{"UPDATE_BEFORE", "UPDATE_AFTER"};
  arrow::StringBuilder builder;
  for (int64_t row = 0; row < rows; ++row) check(builder.Append(kNames[row % 2]));
  return unwrap(builder.Finish());
}

/// Reads one snapshot at a time, or all at once for net changes. Their rows stream, unless there
/// are deletes and inserts to compare.
class ChangelogReader {
 public:
  ChangelogReader(Changelog changelog, std::vector<Field> columns, std::stop_token stop,
                  std::shared_ptr<arrow::Schema> schema)
      : changelog_(std::move(changelog)),
        columns_(std::move(columns)),
        schema_(std::move(schema)),
        source_{.table = changelog_.table, .version = changelog_.last, .stop = std::move(stop)},
        planner_(source_) {}

  BatchPtr next() {
    for (;;) {
      throw_if_stopped(source_.stop);
      if (matched_) {
        if (const std::optional<ChangeBatch> batch = matched_->next()) return chosen_of(*batch);
        matched_.reset();
      } else if (!sides_.empty()) {
        if (BatchPtr batch = stream(sides_.front())) return batch;
        sides_.pop_front();
      } else if (planned_ < changelog_.snapshots.size()) {
        plan_more();
      } else {
        return nullptr;
      }
    }
  }

 private:
  /// The deletes, or the inserts, of one snapshot.
  struct Side {
    std::vector<ScanTask> tasks;
    int32_t ordinal = 0;
    ChangeKind kind = ChangeKind::Insert;
    std::shared_ptr<arrow::RecordBatchReader> rows{};
  };

  void plan_more() {
    do {
      const auto ordinal = static_cast<int32_t>(planned_);
      auto [removed, added] = planner_.plan(changelog_.snapshots[planned_++]);
      if (!removed.empty()) sides_.emplace_back(std::move(removed), ordinal, ChangeKind::Delete);
      if (!added.empty()) sides_.emplace_back(std::move(added), ordinal, ChangeKind::Insert);
    } while (changelog_.net && planned_ < changelog_.snapshots.size());
    if (!std::ranges::contains(sides_, ChangeKind::Delete, &Side::kind) ||
        !std::ranges::contains(sides_, ChangeKind::Insert, &Side::kind)) {
      return;
    }
    matched_.emplace(changelog_, source_, matching_key());
    while (!sides_.empty()) {
      const int32_t ordinal = sides_.front().ordinal;
      Difference<ScanTask> tasks;
      for (; !sides_.empty() && sides_.front().ordinal == ordinal; sides_.pop_front()) {
        Side& side = sides_.front();
        (side.kind == ChangeKind::Insert ? tasks.added : tasks.removed) = std::move(side.tasks);
      }
      matched_->add(std::move(tasks), ordinal);
    }
  }

  /// What tells rows with equal values apart.
  std::vector<int32_t> matching_key() const {
    const auto lacks_lineage = std::ranges::find_if(sides_, [](const Side& side) {
      return std::ranges::any_of(side.tasks,
                                 [](const ScanTask& task) { return !task.file.first_row_id; });
    });
    const bool has_lineage = lacks_lineage == sides_.end();
    const std::vector<int32_t>& key = changelog_.key_ids;
    if (!has_lineage && std::ranges::contains(key, kRowIdColumnId)) {
      fail(ErrorKind::Invalid,
           "pairing updates needs a key, since snapshot {} of {} changed rows that have no lineage",
           changelog_.snapshots[lacks_lineage->ordinal]->id, changelog_.table.id.to_string());
    }
    if (key.empty() && has_lineage && !changelog_.net) return {kRowIdColumnId};
    return key;
  }

  BatchPtr stream(Side& side) const {
    if (!side.rows) {
      ScanSource source = source_;
      source.tasks = std::make_shared<const std::vector<ScanTask>>(std::move(side.tasks));
      side.rows = read_in_order(std::move(source), columns_);
    }
    const BatchPtr rows = next_batch(*side.rows);
    return rows ? labelled(rows->column_data(), {rows, side.ordinal, side.kind}) : nullptr;
  }

  BatchPtr chosen_of(const ChangeBatch& batch) const {
    const std::vector<Field>& all = changelog_.last.schema->fields;
    arrow::ArrayDataVector columns;
    for (const Field& column : columns_) {
      const auto place = std::ranges::find(all, column.id, &Field::id) - all.begin();
      columns.push_back(batch.rows->column_data(static_cast<int>(place)));
    }
    return labelled(std::move(columns), batch);
  }

  BatchPtr labelled(arrow::ArrayDataVector columns, const ChangeBatch& batch) const {
    const int64_t rows = batch.rows->num_rows();
    const int64_t snapshot_id = changelog_.snapshots[batch.ordinal]->id;
    columns.push_back(change_types(batch.kind, rows)->data());
    columns.push_back(repeat_value({TypeId::Int}, int64_t{batch.ordinal}, rows)->data());
    columns.push_back(repeat_value({TypeId::Long}, snapshot_id, rows)->data());
    return arrow::RecordBatch::Make(schema_, rows, std::move(columns));
  }

  const Changelog changelog_;
  const std::vector<Field> columns_;
  const std::shared_ptr<arrow::Schema> schema_;
  const ScanSource source_;
  ChangePlanner planner_;
  size_t planned_ = 0;
  std::deque<Side> sides_;
  std::optional<MatchedChanges> matched_;
};

}  // namespace

Changelog plan_changelog(const TableState& table, const ChangeRequest& request) {
  Changelog changelog{.table = table, .last = request.last, .net = request.net};
  changelog.snapshots = snapshots_after(table, request.after, request.last.snapshot);
  std::erase_if(changelog.snapshots,
                [](const SnapshotPtr& snapshot) { return operation_of(*snapshot) == "replace"; });
  changelog.key_ids = pairing_key(table, request);
  return changelog;
}

std::vector<Field> change_columns() {
  const auto column = [](std::string name, TypeId type, int32_t id) {
    return Field{.name = std::move(name), .type = Type{type}, .required = true, .id = id};
  };
  return {column("_change_type", TypeId::String, kChangeTypeId),
          column("_change_ordinal", TypeId::Int, kChangeOrdinalId),
          column("_commit_snapshot_id", TypeId::Long, kCommitSnapshotId)};
}

std::shared_ptr<arrow::RecordBatchReader> read_changelog(Changelog changelog,
                                                         std::vector<Field> columns,
                                                         std::stop_token stop) {
  std::vector<Field> fields = columns;
  for (Field& field : change_columns()) fields.push_back(std::move(field));
  std::shared_ptr<arrow::Schema> schema = to_arrow(fields);
  auto reader = std::make_unique<ChangelogReader>(std::move(changelog), std::move(columns),
                                                  std::move(stop), schema);
  return make_batch_reader(std::move(schema),
                           [reader = std::move(reader)] { return reader->next(); });
}

}  // namespace serac
