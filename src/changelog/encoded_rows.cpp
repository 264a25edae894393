#include "changelog/encoded_rows.h"

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "changelog/row_codec.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "scan/table_reader.h"

namespace serac {
namespace {

/// How far apart two equal rows may be, on either side.
constexpr size_t kMaxRowsAhead = 4096;
constexpr size_t kMaxBytesAhead = 1 << 20;
/// One row in 512 is a landmark.
constexpr int kLandmarkBits = 9;
constexpr size_t kMaxLandmarks = 32 << 10;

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

/// Finds where two sides that differ at their fronts agree again.
class Realigner {
 public:
  /// How many rows of each side come before two that are equal, or else are to be given up.
  std::array<size_t, 2> rows_before_match(const std::array<EncodedRows*, 2>& sides) {
    std::array<size_t, 2> seen{};
    size_t bytes = 0;
    for (size_t ahead = 0; ahead < kMaxRowsAhead && bytes < kMaxBytesAhead; ++ahead) {
      for (const size_t side : {0, 1}) {
        if (!sides[side]->has(ahead)) continue;
        const std::string_view row = (*sides[side])[ahead].bytes;
        const uint64_t hash = hash_of(row);
        auto& slot = last_seen_[hash % last_seen_.size()];
        const size_t other = 1 - side;
        if (slot[other] < seen[other] && (*sides[other])[slot[other]].bytes == row) {
          seen[other] = slot[other];
          return seen;
        }
        if (const size_t lag = lag_by_landmark(sides, side, ahead, hash); lag > 0) {
          return {side == 0 ? lag : 0, side == 1 ? lag : 0};
        }
        slot[side] = static_cast<uint16_t>(ahead);
        ++seen[side];
        bytes += row.size();
      }
      if (seen[0] <= ahead && seen[1] <= ahead) break;
    }
    return seen;
  }

 private:
  /// How far a side is behind the other, if that has passed this row, and otherwise 0. Only a
  /// sample of rows is remembered, chosen by hash so that both sides choose the same.
  size_t lag_by_landmark(const std::array<EncodedRows*, 2>& sides, size_t side, size_t ahead,
                         uint64_t hash) {
    if (hash >> (64 - kLandmarkBits) != 0) return 0;
    const size_t other = 1 - side;
    const auto passed = landmarks_[other].extract(hash);
    if (passed && passed.mapped() < sides[other]->popped()) {
      return ahead + sides[other]->popped() - passed.mapped();
    }
    if (landmarks_[side].size() == kMaxLandmarks) landmarks_[side].clear();
    landmarks_[side][hash] = sides[side]->popped() + ahead;
    return 0;
  }

  /// For each side, the numbers of rows by their hashes.
  std::array<std::unordered_map<uint64_t, size_t>, 2> landmarks_;
  /// By a row's hash, its place on each side. It is only a guess, and so is never cleared.
  std::vector<std::array<uint16_t, 2>> last_seen_ = decltype(last_seen_)(2 * kMaxRowsAhead);
};

}  // namespace

EncodedRows::EncodedRows(ScanSource source, std::vector<ScanTask> tasks, const RowLayout& layout,
                         int32_t ordinal, bool are_inserts)
    : layout_(layout), ordinal_(ordinal), are_inserts_(are_inserts) {
  if (tasks.empty()) return;
  source.tasks = std::make_shared<const std::vector<ScanTask>>(std::move(tasks));
  reader_ = read_in_order(std::move(source), layout.columns);
}

bool EncodedRows::read_up_to(size_t ahead) {
  while (reader_ && size() <= ahead) {
    if (const auto batch = next_batch(*reader_)) {
      forget_popped();
      encode(*batch);
    } else {
      reader_ = nullptr;
    }
  }
  return ahead < size();
}

void EncodedRows::forget_popped() {
  const size_t popped_bytes = size() > 0 ? places_[front_].offset : bytes_.size();
  bytes_.erase(0, popped_bytes);
  places_.erase(places_.begin(),
                places_.begin() + static_cast<ptrdiff_t>(std::exchange(front_, 0)));
  for (Place& place : places_) place.offset -= popped_bytes;
}

void EncodedRows::encode(const arrow::RecordBatch& batch) {
  std::vector<std::shared_ptr<arrow::Array>> key_arrays;
  std::vector<ValueEncoder> key;
  for (const auto& path : layout_.key) {
    key.emplace_back(*key_arrays.emplace_back(column_at(batch, layout_.columns, path))->data());
  }
  std::vector<ValueEncoder> values;
  for (const auto& array : batch.column_data() | std::views::take(layout_.value_columns)) {
    values.emplace_back(*array);
  }
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    const size_t offset = bytes_.size();
    for (const ValueEncoder& column : key) column.append(row, bytes_);
    const auto key_size = static_cast<uint32_t>(bytes_.size() - offset);
    for (const ValueEncoder& column : values) column.append(row, bytes_);
    places_.emplace_back(offset, bytes_.size() - offset, key_size);
  }
}

void drop_rows_in_step(EncodedRows& deleted, EncodedRows& inserted, const TakeRow& take) {
  const std::array sides{&deleted, &inserted};
  Realigner realigner;
  while (deleted.has(0) && inserted.has(0)) {
    if (deleted[0].bytes == inserted[0].bytes) {
      deleted.pop();
      inserted.pop();
      continue;
    }
    const std::array<size_t, 2> counts = realigner.rows_before_match(sides);
    for (const size_t side : {0, 1}) {
      for (size_t i = 0; i < counts[side] && sides[side]->has(0); ++i, sides[side]->pop())
        take((*sides[side])[0]);
    }
  }
  for (EncodedRows* side : sides) {
    for (; side->has(0); side->pop()) take((*side)[0]);
  }
}

}  // namespace serac
