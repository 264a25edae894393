#include "modify/keyed_changes.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/compact_arrays.h"
#include "keys/key_columns.h"
#include "modify/rewrite.h"
#include "write/table_writer.h"

namespace serac {
namespace {

std::shared_ptr<arrow::RecordBatch> flagged_rows(const std::shared_ptr<arrow::RecordBatch>& batch,
                                                 const uint8_t* flags) {
  const int64_t count = batch->num_rows();
  if (std::all_of(flags, flags + count, std::identity())) return batch;
  const auto mask = std::make_shared<arrow::BooleanArray>(count, pack_flags(flags, count));
  return unwrap(arrow::compute::Filter(batch, mask)).record_batch();
}

std::shared_ptr<arrow::Array> row_id_array(std::span<const int64_t> ids) {
  arrow::Int64Builder builder;
  for (const int64_t id : ids) check(id == kNoRowId ? builder.AppendNull() : builder.Append(id));
  return unwrap(builder.Finish());
}

}  // namespace

KeyedChanges::KeyedChanges(TableKey key, Batches batches, std::vector<uint8_t> is_delete,
                           ThreadPool& pool)
    : key_(std::move(key)),
      batches_(std::move(batches)),
      is_delete_(std::move(is_delete)),
      pool_(pool) {
  KeyRange range(key_);
  KeyEntries changes({.has_rest = !key_.is_one_integer(), .has_order = key_.is_ordered()});
  for (const auto& batch : batches_) {
    const BatchKeys keys = key_.read(*batch, pool);
    for (int32_t row = 0; row < batch->num_rows(); ++row) {
      if (const std::optional<size_t> part = keys.null_part(row)) {
        fail(ErrorKind::Invalid, "column '{}' is part of the key, but was given NULL",
             key_.name_of(*part));
      }
      changes.push_back({keys.digests[row], rows_++, key_.is_ordered() ? keys.orders[row] : 0});
    }
    range.add(keys);
  }
  filter_ = range.filter();
  choose_winners(changes);
}

void KeyedChanges::choose_winners(const KeyEntries& changes) {
  KeyEntries wanted({.has_rest = !key_.is_one_integer()});
  wanted.reserve(changes.size());
  winners_.reserve(changes.size());
  KeyRun(changes).for_each_key([&](std::span<const KeyEntry> of_key) {
    Winner winner;
    for (const KeyEntry& change : of_key) {
      const bool resets = change.order == kNoOrder && is_delete(change.place);
      if (!resets && change.order < winner.order) continue;
      winner = {change.place, change.order, winner.always || resets};
    }
    if (of_key.size() > 1) {
      first_repeated_row_ = std::min(first_repeated_row_.value_or(INT64_MAX), of_key[1].place);
    }
    wanted.push_back({of_key[0].key, std::ssize(winners_)});
    winners_.push_back(winner);
  });
  wanted_.emplace(wanted);
  wanted_->add_filter();
}

std::optional<std::string> KeyedChanges::repeated_key() const {
  if (!first_repeated_row_) return std::nullopt;
  int64_t row = *first_repeated_row_;
  auto batch = batches_.begin();
  for (; row >= (*batch)->num_rows(); ++batch) row -= (*batch)->num_rows();
  return key_.describe(key_.read(**batch, pool_), static_cast<int32_t>(row));
}

bool KeyedChanges::Effect::writes_the_same(const Effect& other) const {
  return std::ranges::equal(verdicts, other.verdicts, [](const Verdict& a, const Verdict& b) {
    return a.applies == b.applies && a.row_id == b.row_id;
  });
}

KeyedChanges::Effect KeyedChanges::effect_on(const ScanSource& source, KeyIndex& index) const {
  std::vector<ScanTask> tasks = plan_whole_files(source, filter_);
  const auto matches = index.find(source, key_, tasks, *wanted_);
  Effect effect{.verdicts = std::vector<Effect::Verdict>(winners_.size())};
  for (size_t i = 0; i < winners_.size(); ++i) effect.verdicts[i].applies = !winners_[i].never;
  for (const KeyMatch& row : matches | std::views::join) {
    const Winner& winner = winners_[row.wanted];
    if (row.order > winner.order && !winner.always) effect.verdicts[row.wanted].applies = false;
  }
  std::vector<int64_t> positions;
  for (size_t i = 0; i < tasks.size(); ++i) {
    positions.clear();
    for (const KeyMatch& row : matches[i]) {
      Effect::Verdict& verdict = effect.verdicts[row.wanted];
      if (!verdict.applies) continue;
      const bool is_first = !std::exchange(verdict.may_have_row, true);
      const bool is_update = is_first && !is_delete(winners_[row.wanted].row);
      ++(is_update ? effect.updated : effect.deleted);
      if (!is_delete(winners_[row.wanted].row))
        verdict.row_id = std::max(verdict.row_id, row.row_id);
      if (row.position >= 0) positions.push_back(row.position);
    }
    if (positions.empty()) continue;
    const auto lost = std::make_shared<PositionSet>();
    std::ranges::sort(positions);
    lost->add(positions);
    effect.losses.push_back({std::move(tasks[i]), lost});
  }
  for (size_t i = 0; i < winners_.size(); ++i) {
    const Effect::Verdict& verdict = effect.verdicts[i];
    effect.inserted += verdict.applies && !verdict.may_have_row && !is_delete(winners_[i].row);
  }
  return effect;
}

void KeyedChanges::defer_to(const ScanSource& source, const TableKey& key, KeyIndex& index) {
  const auto matches = index.find(source, key, plan_whole_files(source, always(true)), *wanted_);
  for (const KeyMatch& row : matches | std::views::join) {
    Winner& winner = winners_[row.wanted];
    // A delete that comes again after a crash must still take its row away.
    if (row.order > winner.order && !winner.always && !is_delete(winner.row)) winner.never = true;
  }
}

std::vector<uint8_t> KeyedChanges::flag_rows(const std::function<bool(size_t)>& chooses) const {
  std::vector<uint8_t> flags(rows_ + kBufferPadding);
  for (size_t i = 0; i < winners_.size(); ++i) flags[winners_[i].row] = chooses(i) ? 1 : 0;
  return flags;
}

std::vector<DataFile> KeyedChanges::write_new_rows(const ScanSource& source,
                                                   const Effect& effect) const {
  if (effect.inserted + effect.updated == 0) return {};
  const std::vector<uint8_t> flags = flag_rows(
      [&](size_t i) { return effect.verdicts[i].applies && !is_delete(winners_[i].row); });
  const FileLayout layout = layout_with_lineage(*source.table.metadata);
  const Field* row_id = find_field(layout.fields, kRowIdColumnId);
  std::vector<int64_t> ids(row_id != nullptr ? rows_ : 0, kNoRowId);
  for (size_t i = 0; row_id != nullptr && i < winners_.size(); ++i) {
    ids[winners_[i].row] = effect.verdicts[i].row_id;
  }
  TableWriter writer(source.table, layout, source.stop);
  int64_t first = 0;
  for (std::shared_ptr<arrow::RecordBatch> batch : batches_) {
    const int64_t count = batch->num_rows();
    if (row_id != nullptr) {
      batch = unwrap(batch->AddColumn(batch->num_columns(), row_id->name,
                                      row_id_array(std::span(ids).subspan(first, count))));
    }
    batch = flagged_rows(batch, &flags[first]);
    if (batch->num_rows() > 0) writer.write(batch);
    first += count;
  }
  return writer.finish();
}

Batches KeyedChanges::key_columns_of(const std::vector<uint8_t>& flags) const {
  Batches keys;
  int64_t first = 0;
  for (const auto& batch : batches_) {
    std::vector<int> places;
    for (const Field& column : key_.columns()) {
      places.push_back(place_of_column(*batch->schema(), column));
    }
    auto chosen = flagged_rows(unwrap(batch->SelectColumns(places)), &flags[first]);
    if (chosen->num_rows() > 0) keys.push_back(std::move(chosen));
    first += batch->num_rows();
  }
  return keys;
}

Batches KeyedChanges::replaced_keys(const Effect& effect) const {
  return key_columns_of(flag_rows([&](size_t i) { return effect.verdicts[i].may_have_row; }));
}

Batches KeyedChanges::ordered_deletes(const Effect& effect) const {
  return key_columns_of(flag_rows([&](size_t i) {
    const Winner& winner = winners_[i];
    return effect.verdicts[i].applies && is_delete(winner.row) && winner.order != kNoOrder;
  }));
}

}  // namespace serac
