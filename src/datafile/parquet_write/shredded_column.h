#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

namespace serac {

/// This many readable bytes follow the values of a column of strings or fixed bytes, so that short
/// values can be read and copied in whole words.
inline constexpr size_t kValuePadding = 32;
/// The most entries, and the most bytes of strings, in one ShreddedColumn.
inline constexpr int64_t kMaxShreddedSize = std::numeric_limits<int32_t>::max() / 2;

/// Some rows of one StoredColumn, in memory, with Parquet's levels in place of nesting. A row has
/// one entry or, inside a list or map, one or more. Each entry has room for a value, which means
/// nothing unless the entry is present. Immutable, and cheap to copy.
struct ShreddedColumn {
  int32_t rows = 0;
  /// As in StoredColumn.
  int32_t width = 0;
  uint8_t max_definition = 0;
  /// Each row's first entry, and then the end. Both are null outside lists and maps.
  const int32_t* row_starts = nullptr;
  const uint8_t* repetitions = nullptr;
  /// May be null if every entry is present.
  const uint8_t* definitions = nullptr;
  /// Where each entry starts in `values`, and then the end. Null unless the width is 0.
  const int32_t* offsets = nullptr;
  const char* values = nullptr;
  std::shared_ptr<const void> levels_owner{};
  std::shared_ptr<const void> values_owner{};

  int32_t first_entry(int32_t row) const { return row_starts ? row_starts[row] : row; }
  bool is_present(int32_t entry) const {
    return !definitions || definitions[entry] == max_definition;
  }
  /// Where an entry starts in `values`.
  int64_t offset(int32_t entry) const { return offsets ? offsets[entry] : int64_t{entry} * width; }
  std::string_view value(int32_t entry) const {
    return {values + offset(entry), values + offset(entry + 1)};
  }
  template <typename T>
  const T* values_as() const {
    return reinterpret_cast<const T*>(values);
  }

  ShreddedColumn slice(int32_t first_row, int32_t count) const;
  /// The memory that these rows take.
  int64_t bytes() const;
};

/// The same rows of several columns. There is at least one column.
struct ShreddedRows {
  std::vector<ShreddedColumn> columns;

  int32_t rows() const { return columns.front().rows; }
  ShreddedRows slice(int32_t first_row, int32_t count) const;
  int64_t bytes() const;
};

/// Uninitialised and aligned for any value, with kValuePadding more bytes behind it.
std::shared_ptr<char> allocate_values(size_t bytes);

/// Gives a column new room for its values, and for their offsets if its width is 0.
struct ValueSpace {
  ValueSpace(ShreddedColumn& column, int64_t entries, int64_t string_bytes = 0);

  template <typename T>
  T* values_as() const {
    return reinterpret_cast<T*>(values);
  }

  int32_t* offsets = nullptr;
  char* values = nullptr;
};

/// Copies a value between places that both have padding, and returns the end of the copy.
inline char* copy_padded(std::string_view value, char* out) {
  if (value.size() <= kValuePadding) {
    std::memcpy(out, value.data(), kValuePadding);
  } else {
    std::memcpy(out, value.data(), value.size());
  }
  return out + value.size();
}

/// The first eight bytes of a padded value from `start` on, little-endian, zero beyond its end.
inline uint64_t word_of(std::string_view value, size_t start) {
  uint64_t word = 0;
  std::memcpy(&word, value.data() + start, sizeof word);
  const auto left = static_cast<int64_t>(value.size() - start);
  const int64_t kept = left < 0 ? 0 : (left > 8 ? 8 : left);
  // Two shifts, because one by 64 is undefined.
  return word & ~(~uint64_t{0} << (4 * kept) << (4 * kept));
}

}  // namespace serac
