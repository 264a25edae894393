#include "modify/partition_losses.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "keys/key_columns.h"
#include "modify/found_rows.h"
#include "scan/file_selector.h"
#include "write/partitioner.h"
#include "write/shred.h"

namespace serac {
namespace {

using Kind = Transform::Kind;

/// The range of a transform's results.
ColumnRange transformed(const ColumnRange& range, const Transform& transform, const Type& type) {
  if (transform.kind == Kind::Identity) return range;
  ColumnRange result{.may_have_null = range.may_have_null,
                     .may_have_nan = range.may_have_nan,
                     .may_have_values = range.may_have_values};
  if (transform.kind == Kind::Bucket || !range.lower || !range.upper) return result;
  Value lower = transform.apply(type, *range.lower);
  Value upper = transform.apply(type, *range.upper);
  // Results wrap around at the ends of their type.
  const bool wraps = transform.kind == Kind::Truncate && compare(lower, *range.lower) > 0;
  if (wraps || compare(lower, upper) > 0) return result;
  result.lower.emplace(std::move(lower));
  result.upper.emplace(std::move(upper));
  return result;
}

}  // namespace

ReplacedPartitions::ReplacedPartitions(const TableMetadata& metadata,
                                       std::span<const DataFile* const> new_files)
    : metadata_(metadata), spec_(metadata.spec(new_files[0]->spec_id)) {
  for (const DataFile* file : new_files) keys_.insert(partition_key(file->partition));
  for (size_t place = 0; place < spec_.fields.size(); ++place) {
    const PartitionField& field = spec_.fields[place];
    if (is_always_null(field.transform, field.source_id, metadata.schema())) continue;
    const Field* source = find_field(metadata.schema().fields, field.source_id);
    if (source == nullptr) {
      fail(ErrorKind::Conflict, "another writer dropped the column of partition field {} meanwhile",
           field.name);
    }
    std::vector<Value> values;
    for (const DataFile* file : new_files) values.push_back(file->partition[place]);
    const Type type = field.transform.result_type(source->type);
    const Expr for_null = std::ranges::any_of(values, is_null)
                              ? predicate(Op::IsNull, source->id, type)
                              : always(false);
    fields_.emplace_back(
        place, source,
        disjunction({predicate(Op::In, source->id, type, std::move(values)), for_null}));
  }
}

RowsRead ReplacedPartitions::rows() const {
  std::vector<Expr> conditions;
  for (const FieldValues& field : fields_) {
    if (spec_.fields[field.place].transform.kind == Kind::Identity)
      conditions.push_back(field.test);
  }
  RowsRead read{conjunction(std::move(conditions))};
  read.partitions.emplace();
  for (const std::string& key : keys_) read.partitions->emplace(spec_.id, key);
  return read;
}

Match ReplacedPartitions::match_other_spec(const DataFile& file,
                                           const FileSelector& selector) const {
  const std::vector<PartitionField>& own_fields = metadata_.spec(file.spec_id).fields;
  Partition partition(spec_.fields.size());
  bool is_known = true;
  for (const FieldValues& values : fields_) {
    const PartitionField& field = spec_.fields[values.place];
    const Type& type = values.source->type;
    const auto implying = std::ranges::find_if(own_fields, [&](const PartitionField& own) {
      return own.source_id == field.source_id &&
             (own.transform == field.transform || own.transform.kind == Kind::Identity);
    });
    ColumnRange range;
    if (implying == own_fields.end()) {
      is_known = false;
      range = transformed(selector.range(field.source_id, type), field.transform, type);
    } else {
      Value& value = partition[values.place] = file.partition.at(implying - own_fields.begin());
      if (implying->transform != field.transform) value = field.transform.apply(type, value);
      range = ColumnRange::constant(value);
    }
    if (evaluate(values.test, [&](const Expr&) { return range; }) == Match::None)
      return Match::None;
  }
  if (!is_known) return Match::Some;
  return keys_.contains(partition_key(partition)) ? Match::All : Match::None;
}

void ReplacedPartitions::search(const ScanSource& source, const std::vector<ScanTask>& tasks,
                                std::vector<FileLoss>& losses) const {
  std::vector<int32_t> ids;
  for (const FieldValues& field : fields_) ids.push_back(field.source->id);
  const std::vector<Field> columns = columns_holding(metadata_.schema(), ids);
  const Partitioner partitioner(spec_, metadata_.schema(), stored_columns(columns));
  ThreadPool& pool = source.table.context.runtime->pool;
  FoundRows found;
  scan_in_parallel(source, tasks, columns, [&](const LocatedRows& located) {
    const auto count = static_cast<int32_t>(located.positions.size());
    ShreddedRows rows = shred(columns, *located.batch, 0, count, pool);
    rows.columns.push_back({.rows = count,
                            .width = sizeof(int64_t),
                            .values = reinterpret_cast<const char*>(located.positions.data())});
    for (const PartitionRows& part : partitioner.split(rows, pool)) {
      if (!keys_.contains(partition_key(part.partition))) continue;
      found.add(located.file,
                std::span(part.rows.columns.back().values_as<int64_t>(), part.rows.rows()));
    }
  });
  found.match(tasks, losses);
}

std::vector<FileLoss> ReplacedPartitions::find_losses(ScanSource source) const {
  std::vector<int32_t> source_ids;
  for (const FieldValues& field : fields_) source_ids.push_back(field.source->id);
  source.filter = rows().filter;
  FileSelector selector(source, source_ids);
  selector.keep_all_deletes();
  std::vector<FileLoss> losses;
  std::vector<ScanTask> undecided;
  while (std::optional<ScanTask> task = selector.next()) {
    const DataFile& file = task->file;
    Match match = keys_.contains(partition_key(file.partition)) ? Match::All : Match::None;
    if (file.spec_id != spec_.id) match = match_other_spec(file, selector);
    if (match == Match::All) {
      losses.push_back({std::move(*task)});
    } else if (match == Match::Some) {
      undecided.push_back(std::move(*task));
    }
  }
  if (!undecided.empty()) search(source, undecided, losses);
  return losses;
}

}  // namespace serac
