#include "changelog/matched_changes.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "changelog/row_codec.h"
#include "changelog/row_matching.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "scan/metadata_columns.h"
#include "spec/value_text.h"

namespace serac {
namespace {

constexpr size_t kBatchBytes = 1 << 20;
/// Net changes go to many spools at once, each of which has an unfinished piece.
constexpr size_t kMaxUnspillableBytes = 4 << 20;

}  // namespace

MatchedChanges::MatchedChanges(const Changelog& changelog, const ScanSource& source,
                               std::span<const int32_t> key_ids)
    : changelog_(changelog),
      source_(source),
      layout_{changelog.last.schema->fields, changelog.last.schema->fields.size()},
      space_(*source.table.context.runtime, source.stop) {
  if (std::ranges::contains(key_ids, kRowIdColumnId)) {
    layout_.columns.push_back(metadata_column(*source.table.metadata, kRowIdColumnId));
  }
  for (const int32_t id : key_ids) layout_.key.push_back(path_to_field(layout_.columns, id));
  unmatched_.emplace(space_, RowBuckets::Alike::InAll);
}

void MatchedChanges::add(Difference<ScanTask> tasks, int32_t ordinal) {
  EncodedRows deleted(source_, std::move(tasks.removed), layout_, ordinal, false);
  EncodedRows inserted(source_, std::move(tasks.added), layout_, ordinal, true);
  drop_rows_in_step(deleted, inserted, [&](const ChangedRow& row) { unmatched_->add(row); });
}

RowSpool& MatchedChanges::output(int32_t ordinal, ChangeKind kind, size_t bytes) {
  unspillable_bytes_ += bytes;
  if (unspillable_bytes_ > kMaxUnspillableBytes) {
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
  for (const auto& path : layout_.key) {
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
