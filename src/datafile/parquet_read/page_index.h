#pragma once

#include <memory>
#include <string>
#include <vector>

#include "datafile/parquet_read/footer.h"

// What is loaded here is kept in the runtime's cache. Functions add the bytes that they fetch to
// `fetched`.

namespace serac::parquet_read {

struct PageLocation {
  ByteRange bytes;
  /// Within the row group.
  int64_t first_row = 0;
};
/// Not empty. The pages lie inside their chunk, in order, and the first starts at row 0.
using OffsetIndex = std::vector<PageLocation>;

/// The row after the last of a page.
inline int64_t end_row(const OffsetIndex& pages, size_t page, int64_t rows) {
  return page + 1 < pages.size() ? pages[page + 1].first_row : rows;
}

/// The page that holds a row.
size_t page_of(const OffsetIndex& pages, int64_t row);

/// Null where the chunk has none.
std::shared_ptr<const OffsetIndex> load_offset_index(const ParquetFile& file, const RowGroup& group,
                                                     size_t column, int64_t& fetched);

struct PageStatistics {
  OffsetIndex locations;
  /// One for each location, or none if the file has no statistics for pages.
  std::vector<Statistics> pages;
  /// What they point into.
  std::string bytes;
};

/// Of a column outside any list. From its column index or, for writers such as PyArrow that by
/// default have none, from the headers of its pages.
std::shared_ptr<const PageStatistics> load_page_statistics(const ParquetFile& file,
                                                           const RowGroup& group, size_t column,
                                                           int64_t& fetched);

}  // namespace serac::parquet_read
