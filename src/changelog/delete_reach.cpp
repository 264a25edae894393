#include "changelog/delete_reach.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <set>

#include "manifest/manifest_reader.h"
#include "scan/spec_filter.h"

namespace serac {
namespace {

/// Beyond this many files, testing their ranges costs more than it is likely to save.
constexpr size_t kMaxKeyRanges = 64;

Expr key_range_of(const DataFile& deletes, const Schema& schema) {
  std::vector<Expr> columns;
  for (const int32_t id : deletes.equality_ids) {
    const Field* field = find_field(schema.fields, id);
    const ColumnMetrics* metrics = deletes.find_metrics(id);
    if (field == nullptr || metrics == nullptr || is_floating(field->type.id)) continue;
    const Type& type = field->type;
    const ColumnRange range = range_in_file(*metrics, type, deletes.record_count);
    if (!range.lower || !range.upper) continue;
    Expr between = conjunction({predicate(Op::GreaterEqual, id, type, {*range.lower}),
                                predicate(Op::LessEqual, id, type, {*range.upper})});
    Expr is_null = range.may_have_null ? predicate(Op::IsNull, id, type) : always(false);
    columns.push_back(disjunction({std::move(between), std::move(is_null)}));
  }
  return conjunction(std::move(columns));
}

PositionSet positions_read(ScanReading& scan, ScanTask task) {
  PositionSet positions;
  const auto file = std::make_shared<OpenTask>(scan, ReadTask{std::move(task)});
  while (auto cursor = file->next_part({})) {
    PartReader part(file, std::move(cursor));
    while (const auto batch = part.next()) {
      positions.add(std::span(batch->column_data(0)->GetValues<int64_t>(1), batch->num_rows()));
    }
  }
  return positions;
}

}  // namespace

DeleteReach::DeleteReach(const ScanSource& source, std::vector<DeleteFile> files,
                         std::span<const ManifestFile* const> manifests) {
  std::set<int32_t> ids;
  for (const DeleteFile& deletes : files) {
    if (deletes.file.content != FileContent::EqualityDeletes) continue;
    key_ranges_.try_emplace(deletes.file.path);
    ids.insert(deletes.file.equality_ids.begin(), deletes.file.equality_ids.end());
  }
  key_field_ids_.assign(ids.begin(), ids.end());
  if (!ids.empty()) read_key_ranges(source, manifests);
  index_.emplace(*source.table.metadata, std::move(files));
}

void DeleteReach::read_key_ranges(const ScanSource& source,
                                  std::span<const ManifestFile* const> manifests) {
  for (const ManifestFile* manifest : manifests) {
    read_manifest(*source.table.context.io, *source.table.metadata, *manifest, key_field_ids_,
                  [&](const ManifestEntry& entry) {
                    const auto range = key_ranges_.find(entry.file.path);
                    if (range == key_ranges_.end()) return;
                    range->second = key_range_of(entry.file, *source.version.schema);
                  });
  }
}

ScanTask DeleteReach::match(ScanTask task, const RangeOf& range_of) const {
  index_->match(task);
  std::vector<Expr> ranges;
  for (const auto& list : task.equality_deletes) {
    if (list->size() > kMaxKeyRanges) return task;
    for (const DeleteFilePtr& deletes : *list) {
      const Expr& range = key_ranges_.at(deletes->file.path);
      if (evaluate(range, range_of) != Match::None) ranges.push_back(range);
    }
  }
  if (ranges.empty()) {
    task.equality_deletes.clear();
  } else {
    task.residual = disjunction(std::move(ranges));
  }
  return task;
}

PositionSet positions_hit(ScanReading& positions, const ScanTask& task) {
  PositionSet hit = positions.deletes.load_positions(task);
  if (task.equality_deletes.empty()) return hit;
  ScanTask rows{task.file, task.sequence_number, task.residual};
  PositionSet by_key = positions_read(positions, rows);
  if (by_key.size() == 0) return hit;
  rows.equality_deletes = task.equality_deletes;
  by_key.remove(positions_read(positions, std::move(rows)));
  hit.add(by_key);
  return hit;
}

}  // namespace serac
