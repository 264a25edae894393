#include "datafile/parquet_read/column_reader.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace serac::parquet_read {
namespace {

SERAC_WIDE_LOOP size_t count_equal(const uint8_t* levels, size_t count, uint8_t level) {
  uint32_t found = 0;
  for (size_t i = 0; i < count; ++i) found += levels[i] == level;
  return found;
}

SERAC_WIDE_LOOP void flag_at_least(const uint8_t* levels, size_t count, uint8_t level,
                                   uint8_t* __restrict flags) {
  for (size_t i = 0; i < count; ++i) flags[i] = levels[i] >= level;
}

SERAC_WIDE_LOOP void rebase(const uint32_t* offsets, size_t count, uint32_t* __restrict out) {
  const uint32_t first = offsets[0];
  for (size_t i = 0; i < count; ++i) out[i] = offsets[i] - first;
}

/// Leaves `out` empty if `may_omit` and every level is the highest.
void decode_levels(std::string_view bytes, uint8_t highest, size_t count, bool may_omit,
                   std::vector<uint8_t>& out) {
  if (highest == 0) return;
  RunDecoder runs(bytes, std::bit_width(highest));
  if (may_omit && runs.repeats(highest, count)) return out.clear();
  out.resize(count);
  runs.read_bytes(count, highest, out.data());
}

}  // namespace

size_t flag_slots(const StoredField& field, const Levels& levels, uint8_t* is_valid) {
  const size_t entries = levels.definitions.size();
  const uint8_t* definitions = levels.definitions.data();
  if (levels.repetitions.empty()) {
    flag_at_least(definitions, entries, field.definition, is_valid);
    return entries;
  }
  // Copies, which the stores cannot alias, stay in registers.
  const uint8_t* repetitions = levels.repetitions.data();
  const uint8_t definition = field.definition;
  const uint8_t slot_level = field.slot_level;
  const uint8_t repetition = field.repetition;
  size_t slots = 0;
  for (size_t i = 0; i < entries; ++i) {
    is_valid[slots] = definitions[i] >= definition;
    slots += static_cast<size_t>(definitions[i] >= slot_level) &
             static_cast<size_t>(repetitions[i] <= repetition);
  }
  return slots;
}

ColumnReader::ColumnReader(const InputFile& file, const Leaf& leaf, ChunkScan& scan,
                           ReadProgress& progress)
    : field_(*leaf.field),
      scan_(scan),
      pages_(file, field_, scan, leaf.conversion && leaf.conversion->kind == Conversion::Kind::View,
             progress) {
  if (leaf.conversion) values_.emplace(field_, *leaf.conversion);
}

void ColumnReader::load_page(int64_t row) {
  const Page page = pages_.load(row);
  entries_ = page.entries;
  next_entry_ = 0;
  decode_levels(page.repetitions, field_.repetition, entries_, false, page_.repetitions);
  decode_levels(page.definitions, field_.definition, entries_, true, page_.definitions);
  if (pages_.can_seek()) {
    next_row_ = page.first_row;
    page_end_row_ = page.end_row;
    if (field_.repetition > 0 &&
        (std::cmp_not_equal(count_equal(page_.repetitions.data(), entries_, 0),
                            page.end_row - page.first_row) ||
         page_.repetitions[0] != 0)) {
      corrupt("a page disagrees with the offset index");
    }
  } else if (page.first_row == 0 && page_.repetitions[0] != 0) {
    corrupt("a column starts in the middle of a row");
  }
  if (!values_) return;
  if (page.encoding != Encoding::Dictionary && page.encoding != Encoding::PlainDictionary) {
    return values_->start_plain(page);
  }
  const std::lock_guard lock(scan_.dictionary_mutex);
  if (!scan_.dictionary) {
    scan_.dictionary = values_->decode_dictionary(pages_.load_dictionary());
    if (scan_.cache_dictionary) scan_.cache_dictionary();
  }
  values_->start_indices(page, scan_.dictionary);
}

size_t ColumnReader::count_values(size_t entries) const {
  if (page_.definitions.empty()) return entries;
  return count_equal(page_.definitions.data() + next_entry_, entries, field_.definition);
}

void ColumnReader::pass(size_t entries, bool keep) {
  if (values_) {
    const size_t count = count_values(entries);
    values_->read(count, {keep ? count : 0});
  }
  if (keep) {
    const auto append = [&](const std::vector<uint8_t>& from, std::vector<uint8_t>& to) {
      to.insert(to.end(), from.data() + next_entry_, from.data() + next_entry_ + entries);
    };
    if (page_.definitions.empty()) {
      kept_.definitions.insert(kept_.definitions.end(), entries, field_.definition);
    } else {
      append(page_.definitions, kept_.definitions);
    }
    if (field_.repetition > 0) append(page_.repetitions, kept_.repetitions);
  }
  next_entry_ += entries;
}

// Keeps the entries at these offsets, of which the first stands for the next entry.
void ColumnReader::pick(const uint32_t* offsets, size_t count) {
  const size_t entries = offsets[count - 1] - offsets[0] + 1;
  picks_.resize(std::max(picks_.size(), count));
  uint32_t* picks = picks_.data();
  rebase(offsets, count, picks);
  const uint8_t highest = field_.definition;
  kept_.definitions.insert(kept_.definitions.end(), count, highest);
  size_t values = entries;
  size_t picked = count;
  if (!page_.definitions.empty()) {
    const uint8_t* levels = page_.definitions.data() + next_entry_;
    ranks_.resize(std::max(ranks_.size(), entries));
    uint32_t* ranks = ranks_.data();
    values = 0;
    for (size_t i = 0; i < entries; ++i) {
      ranks[i] = values;
      values += levels[i] == highest;
    }
    uint8_t* kept = kept_.definitions.data() + kept_.definitions.size() - count;
    picked = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t entry = picks[i];
      kept[i] = levels[entry];
      picks[picked] = ranks[entry];
      picked += levels[entry] == highest;
    }
  }
  if (values_) values_->read(values, {picked, picks});
  next_entry_ += entries;
}

void ColumnReader::read_flat(int64_t first_row, RowSelection rows) {
  for (size_t done = 0; done < rows.count;) {
    const int64_t row = first_row + rows[done];
    if (row >= page_end_row_) load_page(row);
    pass(row - next_row_, false);
    size_t end = std::min<size_t>(rows.count, page_end_row_ - first_row);
    if (rows.offsets == nullptr) {
      pass(end - done, true);
    } else {
      end = std::lower_bound(rows.offsets + done, rows.offsets + rows.count,
                             page_end_row_ - first_row) -
            rows.offsets;
      pick(rows.offsets + done, end - done);
    }
    next_row_ = first_row + rows[end - 1] + 1;
    done = end;
  }
}

// Without an offset index, a row may go on in the next page.
void ColumnReader::pass_rows(int64_t rows, bool keep) {
  const int64_t end_row = next_row_ + rows;
  for (;;) {
    if (next_entry_ == entries_) {
      if (next_row_ == end_row && (pages_.can_seek() || !pages_.has_more())) return;
      load_page(next_row_);
    }
    const uint8_t* levels = page_.repetitions.data();
    size_t end = next_entry_;
    int64_t row = next_row_;
    for (; end < entries_ && (row < end_row || levels[end] != 0); ++end) row += levels[end] == 0;
    next_row_ = row;
    pass(end - next_entry_, keep);
    if (next_entry_ == entries_) continue;
    if (next_row_ == scan_.rows) corrupt("a column has more rows than its row group");
    return;
  }
}

void ColumnReader::read_repeated(int64_t first_row, RowSelection rows) {
  for (size_t done = 0; done < rows.count;) {
    size_t end = rows.offsets == nullptr ? rows.count : done + 1;
    while (end < rows.count && rows[end] == rows[end - 1] + 1) ++end;
    const int64_t row = first_row + rows[done];
    if (pages_.can_seek() && row >= page_end_row_) load_page(row);
    pass_rows(row - next_row_, false);
    pass_rows(end - done, true);
    done = end;
  }
}

ArrayDataPtr ColumnReader::read(int64_t first_row, RowSelection rows) {
  kept_.definitions.clear();
  kept_.repetitions.clear();
  if (values_) values_->expect(rows.count);
  field_.repetition == 0 ? read_flat(first_row, rows) : read_repeated(first_row, rows);
  if (!values_) return nullptr;

  if (values_->size() == kept_.definitions.size()) return values_->finish({});
  is_valid_.resize(kept_.definitions.size());
  return values_->finish({is_valid_.data(), flag_slots(field_, kept_, is_valid_.data())});
}

}  // namespace serac::parquet_read
