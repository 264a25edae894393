#include "changelog/matched_changes.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "changelog/row_codec.h"
#include "changelog/row_matching.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "scan/metadata_columns.h"
#include "scan/table_reader.h"
#include "spec/value_text.h"

namespace serac {
namespace {

constexpr size_t kBatchBytes = 1 << 20;
/// Net changes go to many spools at once, each of which has an unfinished piece.
constexpr size_t kMaxUnspillableBytes = 4 << 20;

std::shared_ptr<arrow::Array> column_at(const arrow::RecordBatch& batch,
                                        std::span<const Field> columns,
                                        std::span<const Field* const> path) {
  std::shared_ptr<arrow::Array> array = batch.column(static_cast<int>(path[0] - columns.data()));
  for (size_t i = 1; i < path.size(); ++i) {
    const auto place = static_cast<int>(path[i] - path[i - 1]->type.fields.data());
    array = unwrap(std::static_pointer_cast<arrow::StructArray>(array)->GetFlattenedField(place));
  }
  return array;
}

}  // namespace

MatchedChanges::MatchedChanges(const Changelog& changelog, const ScanSource& source,
                               std::span<const int32_t> key_ids)
    : changelog_(changelog),
      source_(source),
      columns_(changelog.last.schema->fields),
      space_(*source.table.context.runtime, source.stop) {
  if (std::ranges::contains(key_ids, kRowIdColumnId)) {
    columns_.push_back(metadata_column(*source.table.metadata, kRowIdColumnId));
  }
  for (const int32_t id : key_ids) key_.push_back(path_to_field(columns_, id));
  unmatched_.emplace(space_, RowBuckets::Alike::InAll);
}

void MatchedChanges::add(std::vector<ScanTask> tasks, int32_t ordinal, bool are_inserts) {
  ScanSource source = source_;
  source.tasks = std::make_shared<const std::vector<ScanTask>>(std::move(tasks));
  const auto reader = read_in_order(std::move(source), columns_);
  std::string bytes;
  while (const auto batch = next_batch(*reader)) {
    std::vector<std::shared_ptr<arrow::Array>> key_arrays;
    std::vector<ValueEncoder> key;
    for (const auto& path : key_) {
      key.emplace_back(*key_arrays.emplace_back(column_at(*batch, columns_, path))->data());
    }
    std::vector<ValueEncoder> values;
    for (const auto& array :
         batch->column_data() | std::views::take(changelog_.last.schema->fields.size())) {
      values.emplace_back(*array);
    }
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      bytes.clear();
      for (const ValueEncoder& column : key) column.append(row, bytes);
      const auto key_size = static_cast<uint32_t>(bytes.size());
      for (const ValueEncoder& column : values) column.append(row, bytes);
      unmatched_->add({bytes, key_size, ordinal, are_inserts});
    }
  }
}

RowSpool& MatchedChanges::output(int32_t ordinal, ChangeKind kind, size_t bytes) {
  if ((unspillable_bytes_ += bytes) > kMaxUnspillableBytes) {
    for (RowSpool& spool : matched_ | std::views::values) spool.end_piece(true);
    unspillable_bytes_ = 0;
  }
  RowSpool& spool = matched_.try_emplace({ordinal, kind}, space_).first->second;
  spool.end_piece();
  return spool;
}

void MatchedChanges::fail_ambiguous(const ChangedRow& row) const {
  std::vector<std::string> parts;
  const char* encoded = row.bytes.data();
  for (const auto& path : key_) {
    const Field& field = *path.back();
    ValueDecoder decoder(*to_arrow(field));
    encoded = decoder.append(encoded);
    const Value value = value_at(field.type, *arrow::MakeArray(decoder.finish()), 0);
    parts.push_back(std::format("{} = {}", full_name(path), format_value(field.type, value)));
  }
  fail(ErrorKind::Invalid,
       "cannot pair the updates of {} in snapshot {}: several changed rows have {}; give a key "
       "that is unique, or do not pair updates",
       changelog_.table.id.to_string(), changelog_.snapshots[row.ordinal]->id,
       join(parts, " and "));
}

void MatchedChanges::match() {
  const TakeRow single = [&](const ChangedRow& row) {
    const ChangeKind kind = row.is_insert ? ChangeKind::Insert : ChangeKind::Delete;
    output(row.ordinal, kind, row.bytes.size()).add(row);
  };
  if (changelog_.key_ids.empty()) return drop_undone_changes(space_, *unmatched_, single);

  RowBuckets changed(space_, RowBuckets::Alike::InKey);
  drop_undone_changes(space_, *unmatched_, [&](const ChangedRow& row) { changed.add(row); });
  const auto pair = [&](const ChangedRow& before, const ChangedRow& after) {
    RowSpool& spool = output(std::max(before.ordinal, after.ordinal), ChangeKind::Update,
                             before.bytes.size() + after.bytes.size());
    spool.add(before);
    spool.add(after);
  };
  const auto ambiguous = [&](const ChangedRow& row) { fail_ambiguous(row); };
  pair_by_key(space_, changed, {single, pair, ambiguous});
}

std::optional<ChangeBatch> MatchedChanges::next() {
  if (unmatched_) {
    match();
    unmatched_.reset();
  }
  const std::shared_ptr<arrow::Schema> schema = to_arrow(changelog_.last.schema->fields);
  std::vector<ValueDecoder> decoders;
  for (const auto& field : schema->fields()) decoders.emplace_back(*field);
  int64_t rows = 0;
  size_t bytes = 0;
  const auto decode = [&](const ChangedRow& row) {
    const char* encoded = row.values();
    for (ValueDecoder& column : decoders) encoded = column.append(encoded);
    bytes += row.bytes.size();
    ++rows;
  };
  for (; !matched_.empty(); matched_.erase(matched_.begin())) {
    auto& [place, spool] = *matched_.begin();
    while (bytes < kBatchBytes && spool.take_piece(decode)) {
    }
    if (rows == 0) continue;
    arrow::ArrayDataVector columns;
    columns.reserve(decoders.size());
    for (ValueDecoder& column : decoders) columns.push_back(column.finish());
    return ChangeBatch{arrow::RecordBatch::Make(schema, rows, std::move(columns)), place.first,
                       place.second};
  }
  return std::nullopt;
}

}  // namespace serac
