#include "changelog/edited_table.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "changelog/changelog.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_types.h"
#include "scan/metadata_columns.h"
#include "scan/table_reader.h"
#include "support/deletion_vectors.h"
#include "table/internals.h"
#include "write/table_writer.h"

namespace serac::test {
namespace {

/// How often each row is there.
using Counts = std::map<std::string, int64_t>;

void add(Counts& counts, const std::string& row, int64_t count) {
  counts[row] += count;
  if (counts[row] == 0) counts.erase(row);
}

/// Read with the current schema.
Counts rows_at(const TableState& table, std::optional<int64_t> id, bool with_row_id = false) {
  const TableMetadata& metadata = *table.metadata;
  std::vector<Field> fields = metadata.schema().fields;
  if (with_row_id) fields.push_back(metadata_column(metadata, kRowIdColumnId));
  const TableVersion version{id ? metadata.find_snapshot(*id) : nullptr, &metadata.schema()};
  Counts counts;
  for (const std::string& row :
       lines_of(export_rows(read_in_order({table, version}, fields)), fields)) {
    ++counts[row];
  }
  return counts;
}

Counts minus(Counts counts, const Counts& other) {
  for (const auto& [row, count] : other) add(counts, row, -count);
  return counts;
}

struct Change {
  std::string row;
  int sign = 0;
  int64_t snapshot_id = 0;
};

std::vector<Change> changes_of(const Table& table, const ChangeOptions& options) {
  std::vector<Field> fields = table.schema().fields;
  for (const Field& field : change_columns()) fields.push_back(field);
  std::vector<Change> changes;
  for (const std::string& line : lines_of(table.changes(options), fields)) {
    const size_t type = line.rfind(" \"");
    const bool adds = line.substr(type).contains("INSERT") || line.substr(type).contains("AFTER");
    changes.emplace_back(line.substr(0, type), adds ? 1 : -1,
                         std::stoll(line.substr(line.rfind(' '))));
  }
  return changes;
}

/// How many rows a snapshot really deleted and inserted.
int64_t count_of_changes(const TableState& table, const SnapshotInfo& snapshot) {
  const auto has_lineage = [&](std::optional<int64_t> id) {
    return !id || table.metadata->find_snapshot(*id)->first_row_id.has_value();
  };
  const bool by_id = has_lineage(snapshot.id) && has_lineage(snapshot.parent_id);
  int64_t total = 0;
  for (const auto& [row, count] :
       minus(rows_at(table, snapshot.id, by_id), rows_at(table, snapshot.parent_id, by_id))) {
    total += std::abs(count);
  }
  return snapshot.summary.at("operation") == "replace" ? 0 : total;
}

}  // namespace

EditedTable::EditedTable(const std::string& columns, const TableOptions& options,
                         const Properties& conf)
    : warehouse(conf),
      table(Internals::table(warehouse.catalog, warehouse.create("t", columns, options))) {}

TableState EditedTable::state() const { return Internals::state(table); }

Rows EditedTable::rows(const std::string& json) const {
  return export_rows(
      unwrap(arrow::RecordBatchReader::Make({batch_from_json(table.schema().fields, json)})));
}

std::vector<DataFile> EditedTable::files(const BatchPtr& rows) const {
  TableWriter writer(state());
  writer.write(rows);
  return writer.finish();
}

std::vector<DataFile> EditedTable::files(const std::string& json) const {
  return files(batch_from_json(table.schema().fields, json));
}

std::vector<DataFile> EditedTable::equality_deletes(const std::string& json) const {
  std::vector<DataFile> deletes = files(json);
  for (DataFile& file : deletes) {
    file.content = FileContent::EqualityDeletes;
    file.equality_ids = {table.schema().fields[0].id};
  }
  return deletes;
}

DataFile EditedTable::position_deletes(const DataFile& of, const std::vector<int64_t>& positions) {
  const std::string path = warehouse.folder / std::format("deletes-{}", files_++);
  DataFile deletes;
  if (table.format_version() >= 3) {
    deletes = write_deletion_vector(path, of.path, positions);
  } else {
    const std::vector<Field> columns{
        Field{.name = "file_path", .type = Type{TypeId::String}, .id = kDeleteFilePathId},
        Field{.name = "pos", .type = Type{TypeId::Long}, .id = kDeletePositionId}};
    std::string json;
    for (const int64_t position : positions) {
      json += std::format(R"({}["{}", {}])", json.empty() ? "" : ",", of.path, position);
    }
    deletes = write_with_arrow(path, *batch_of_json(columns, "[" + json + "]"));
    deletes.content = FileContent::PositionDeletes;
  }
  deletes.spec_id = of.spec_id;
  deletes.partition = of.partition;
  return deletes;
}

std::vector<ScanTask> EditedTable::tasks() const {
  const TableState now = state();
  ScanPlan plan({now, current_version(*now.metadata)});
  std::vector<ScanTask> all;
  while (std::optional<ScanTask> task = plan.next()) all.push_back(std::move(*task));
  return all;
}

int64_t EditedTable::commit(SnapshotEdit edit) {
  Internals::change(table, [&](TableTransaction& transaction) { transaction.edit(edit); });
  return table.snapshots().back().id;
}

int64_t EditedTable::append(const std::string& json) { return commit({.added = files(json)}); }

int64_t EditedTable::rewrite(const std::string& json, const std::string& operation) {
  SnapshotEdit edit{.added = files(json), .operation = operation};
  for (const ScanTask& task : tasks()) edit.removed.push_back(task.file);
  return commit(std::move(edit));
}

Table EditedTable::without_snapshot(int64_t id) const {
  TableState expired = state();
  auto metadata = std::make_shared<TableMetadata>(*expired.metadata);
  metadata->snapshots.erase_if([&](const SnapshotPtr& one) { return one->id == id; });
  expired.metadata = metadata;
  return Internals::table(nullptr, expired);
}

Lines EditedTable::changes(const ChangeOptions& options) const {
  std::vector<Field> fields = table.scan({.snapshot_id = options.until}).schema().fields;
  for (const Field& field : change_columns()) fields.push_back(field);
  fields.pop_back();
  return lines_of(table.changes(options), fields);
}

TableOptions of_version(int version, const std::string& partition_by) {
  return {.partition_by = partition_by,
          .properties = Properties{{"format-version", std::to_string(version)}}};
}

Lines lines_of(Rows rows, const std::vector<Field>& fields) {
  Lines lines;
  const auto reader = import_rows(std::move(rows));
  while (const BatchPtr batch = next_batch(*reader)) {
    // Importing has made extension arrays of UUIDs.
    arrow::ArrayDataVector columns;
    for (int i = 0; const Field& field : fields) {
      columns.push_back(batch->column_data(i++)->Copy());
      if (field.type.id == TypeId::Uuid) columns.back()->type = to_arrow(field.type);
    }
    const BatchPtr plain = arrow::RecordBatch::Make(to_arrow(fields), batch->num_rows(), columns);
    for (std::string& line : lines_of(*plain, fields)) lines.push_back(std::move(line));
  }
  return lines;
}

Lines lines_of(const Scan& scan) { return lines_of(scan.read(), scan.schema().fields); }

void check_changelog_against_scans(const Table& table) {
  const TableState state = Internals::state(table);
  const std::vector<SnapshotInfo> ancestors = table.ancestors();
  const std::vector<Change> changes = changes_of(table, {});
  const Counts last = rows_at(state, ancestors.at(0).id);
  auto next = changes.begin();
  Counts replayed;
  for (const SnapshotInfo& snapshot : std::views::reverse(ancestors)) {
    SCOPED_TRACE(std::format("snapshot {} of {}", &ancestors.back() - &snapshot, ancestors.size()));
    const auto first = next;
    for (; next != changes.end() && next->snapshot_id == snapshot.id; ++next) {
      ASSERT_TRUE(next->sign > 0 || replayed.contains(next->row)) << next->row;
      add(replayed, next->row, next->sign);
    }
    ASSERT_EQ(replayed, rows_at(state, snapshot.id));
    ASSERT_EQ(next - first, count_of_changes(state, snapshot));
    ASSERT_TRUE(std::ranges::is_sorted(first, next, {}, &Change::sign));

    if ((&ancestors.back() - &snapshot) % 3 != 1) continue;
    Counts net;
    for (const Change& change : changes_of(table, {.after = snapshot.id, .net = true})) {
      ASSERT_GE(net[change.row] * change.sign, 0) << change.row << " is deleted and inserted";
      add(net, change.row, change.sign);
    }
    ASSERT_EQ(net, minus(last, replayed));
  }
  EXPECT_EQ(next, changes.end());
}

}  // namespace serac::test
