#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "datafile/parquet_write/shredded_column.h"
#include "datafile/parquet_write/stored_column.h"
#include "datafile/parquet_write/value_summary.h"

namespace serac {

/// The rows of one data page.
struct PageRows {
  struct Range {
    const ShreddedColumn* column = nullptr;
    int32_t begin = 0;
    int32_t end = 0;
  };
  /// Of entries.
  std::vector<Range> ranges{};
  int64_t rows = 0;
  int64_t entries = 0;
  /// No less than the values take in the PLAIN encoding.
  int64_t plain_bytes = 0;
};

/// What a sample tells of a column chunk's values, NULLs aside.
struct Variety {
  double values = 0;
  double distinct = 0;
  double dictionary_bytes = 0;
};

/// Encodes the values of one column chunk, page by page. The writing functions return the end of
/// what they wrote, and need padding behind it.
class PageEncoder {
 public:
  virtual ~PageEncoder() = default;

  /// Writes the page's values in the PLAIN encoding, and sets all of `summary` but its entries.
  virtual char* write_plain(const PageRows& page, char* out, ValueSummary& summary) = 0;

  /// From about `density` * sqrt(n) values, spread over the chunk. A thin sample of skewed values
  /// shows too few distinct ones.
  virtual Variety estimate_variety(std::span<const ShreddedColumn> chunk, int density) const = 0;
  /// As write_plain(), but writes indexes into the dictionary, which it extends. If that would
  /// outgrow `max_bytes`, it returns null, leaves the dictionary as it was, and must not be called
  /// again.
  virtual char* write_indexes(const PageRows& page, int64_t max_bytes, char* out,
                              ValueSummary& summary) = 0;
  virtual char* write_dictionary(char* out) const = 0;

  size_t dictionary_size() const { return dictionary_size_; }
  int64_t dictionary_bytes() const { return dictionary_bytes_; }

 protected:
  size_t dictionary_size_ = 0;
  int64_t dictionary_bytes_ = 0;
};

/// `column`, and all rows given to the encoder, must outlive it.
std::unique_ptr<PageEncoder> make_value_encoder(const StoredColumn& column);

}  // namespace serac
