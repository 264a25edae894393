#pragma once

#include <optional>
#include <vector>

#include "datafile/parquet_read/value_reader.h"

namespace serac::parquet_read {

/// A column that is read for its values or, without a conversion, for its levels alone.
struct Leaf {
  const StoredField* field = nullptr;
  std::optional<Conversion> conversion{};
};

struct Levels {
  std::vector<uint8_t> definitions;
  /// Empty for a column outside any list.
  std::vector<uint8_t> repetitions;
};

/// Sets a flag for each value or NULL of `field`, which is the levels' column or above it, and
/// returns their number. There must be room for a flag for each entry.
size_t flag_slots(const StoredField& field, const Levels& levels, uint8_t* is_valid);

/// Reads chosen rows of one column chunk, forwards only. Pages without any are not touched.
class ColumnReader {
 public:
  ColumnReader(const InputFile& file, const Leaf& leaf, ChunkScan& scan, ReadProgress& progress);

  PageReader& pages() { return pages_; }

  /// A compact array with one slot for each value or NULL of the leaf, or null if the leaf has no
  /// conversion. `first_row` counts from the start of the row group.
  ArrayDataPtr read(int64_t first_row, RowSelection rows);
  /// Those of the last read.
  const Levels& levels() const { return kept_; }

 private:
  void load_page(int64_t row);
  size_t count_values(size_t entries) const;
  void pass(size_t entries, bool keep);
  void pick(const uint32_t* offsets, size_t count);
  void read_flat(int64_t first_row, RowSelection rows);
  void read_repeated(int64_t first_row, RowSelection rows);
  void pass_rows(int64_t rows, bool keep);

  const StoredField& field_;
  ChunkScan& scan_;
  PageReader pages_;
  std::optional<ValueReader> values_;

  /// Of the current page. There are no definitions if every entry is a value.
  Levels page_;
  size_t entries_ = 0;
  size_t next_entry_ = 0;
  int64_t next_row_ = 0;
  int64_t page_end_row_ = 0;

  Levels kept_;
  std::vector<uint32_t> picks_;
  std::vector<uint32_t> ranks_;
  std::vector<uint8_t> is_valid_;
};

}  // namespace serac::parquet_read
