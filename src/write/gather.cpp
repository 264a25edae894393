#include "write/gather.h"

#include <algorithm>
#include <cstring>

#include "write/parallel_columns.h"

namespace serac {
namespace {

/// One column of all sources, laid out for look-up by RowRef::source.
class ColumnGatherer {
 public:
  ColumnGatherer(std::span<const ShreddedRows> sources, size_t index)
      : model_(sources.front().columns[index]) {
    for (const ShreddedRows& source : sources) {
      const ShreddedColumn& column = source.columns[index];
      columns_.push_back(&column);
      values_.push_back(column.values);
      has_definitions_ |= column.definitions != nullptr;
    }
  }

  ShreddedColumn gather(std::span<const RowRef> rows) {
    ShreddedColumn out{.rows = static_cast<int32_t>(rows.size()),
                       .width = model_.width,
                       .max_definition = model_.max_definition};
    const std::span<const RowRef> entries = model_.row_starts ? entries_of(rows) : rows;
    if (has_definitions_) gather_levels(rows, entries, out);
    switch (out.width) {
      case 0: gather_strings(entries, out); break;
      case 1: gather_words<uint8_t>(entries, out); break;
      case 4: gather_words<uint32_t>(entries, out); break;
      case 8: gather_words<uint64_t>(entries, out); break;
      default: gather_fixed(entries, out);
    }
    return out;
  }

 private:
  std::span<const RowRef> entries_of(std::span<const RowRef> rows) {
    entries_.clear();
    for (const auto [source, row] : rows) {
      const int32_t* starts = columns_[source]->row_starts + row;
      for (int32_t entry = starts[0]; entry < starts[1]; ++entry) {
        entries_.push_back({source, entry});
      }
    }
    return entries_;
  }

  void gather_levels(std::span<const RowRef> rows, std::span<const RowRef> entries,
                     ShreddedColumn& out) const {
    const size_t start_bytes = model_.row_starts ? 4 * (rows.size() + 1) : 0;
    const auto memory = allocate_values(start_bytes + entries.size() * (start_bytes > 0 ? 2 : 1));
    out.levels_owner = memory;
    auto* levels = reinterpret_cast<uint8_t*>(memory.get() + start_bytes);
    out.definitions = levels;
    const ShreddedColumn* const* columns = columns_.data();
    for (const auto [source, entry] : entries) {
      const ShreddedColumn& column = *columns[source];
      *levels++ = column.definitions ? column.definitions[entry] : column.max_definition;
    }
    if (!model_.row_starts) return;

    auto* starts = reinterpret_cast<int32_t*>(memory.get());
    out.row_starts = starts;
    out.repetitions = levels;
    for (size_t index = 0; index < entries.size(); ++index) {
      levels[index] = columns[entries[index].source]->repetitions[entries[index].row];
      if (levels[index] == 0) *starts++ = static_cast<int32_t>(index);
    }
    *starts = static_cast<int32_t>(entries.size());
  }

  template <typename Word>
  void gather_words(std::span<const RowRef> entries, ShreddedColumn& out) const {
    char* place = ValueSpace(out, std::ssize(entries)).values;
    const char* const* values = values_.data();
    for (const auto [source, entry] : entries) {
      std::memcpy(place, values[source] + entry * sizeof(Word), sizeof(Word));
      place += sizeof(Word);
    }
  }

  void gather_fixed(std::span<const RowRef> entries, ShreddedColumn& out) const {
    char* place = ValueSpace(out, std::ssize(entries)).values;
    const size_t width = out.width;
    for (const auto [source, entry] : entries) {
      place = copy_padded({values_[source] + entry * width, width}, place);
    }
  }

  void gather_strings(std::span<const RowRef> entries, ShreddedColumn& out) {
    strings_.resize(entries.size());
    int64_t bytes = 0;
    for (std::string_view* string = strings_.data(); const auto [source, entry] : entries) {
      const int32_t* offsets = columns_[source]->offsets + entry;
      *string++ = {values_[source] + offsets[0], static_cast<size_t>(offsets[1] - offsets[0])};
      bytes += offsets[1] - offsets[0];
    }
    const ValueSpace space(out, std::ssize(entries), bytes);
    char* place = space.values;
    int32_t* offset = space.offsets;
    *offset++ = 0;
    for (const std::string_view string : strings_) {
      place = copy_padded(string, place);
      *offset++ = static_cast<int32_t>(place - space.values);
    }
  }

  const ShreddedColumn& model_;
  std::vector<const ShreddedColumn*> columns_;
  std::vector<const char*> values_;
  bool has_definitions_ = false;
  std::vector<RowRef> entries_;
  std::vector<std::string_view> strings_;
};

}  // namespace

std::vector<ShreddedRows> gather(std::span<const ShreddedRows> sources,
                                 std::span<const std::span<const RowRef>> choices, size_t columns,
                                 ThreadPool& pool) {
  std::vector<ShreddedRows> results(choices.size(), {std::vector<ShreddedColumn>(columns)});
  int64_t rows = 0;
  for (const std::span<const RowRef> choice : choices) rows += std::ssize(choice);
  // Column by column, so that each is read into the cache once.
  for_each_column(pool, columns, rows, [&](size_t column) {
    ColumnGatherer gatherer(sources, column);
    for (size_t choice = 0; choice < choices.size(); ++choice) {
      results[choice].columns[column] = gatherer.gather(choices[choice]);
    }
  });
  return results;
}

ShreddedRows concatenate(std::span<const ShreddedRows> sources, ThreadPool& pool) {
  if (sources.size() == 1) return sources.front();
  std::vector<RowRef> rows;
  for (int32_t source = 0; source < std::ssize(sources); ++source) {
    for (int32_t row = 0; row < sources[source].rows(); ++row) rows.push_back({source, row});
  }
  const std::span<const RowRef> all = rows;
  return std::move(gather(sources, {&all, 1}, sources.front().columns.size(), pool).front());
}

}  // namespace serac
