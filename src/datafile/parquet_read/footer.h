#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datafile/parquet_read/file_schema.h"
#include "storage/context.h"

namespace serac::parquet_read {

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;

  int64_t end() const { return offset + size; }
};

/// Of a chunk or a page. Bounds are in the plain encoding, without a length.
struct Statistics {
  std::optional<std::string_view> min{};
  std::optional<std::string_view> max{};
  std::optional<int64_t> nulls{};
  std::optional<int64_t> nans{};
  /// The bounds are of the deprecated kind, which compares everything as signed.
  bool is_legacy = false;
};

struct ColumnChunk {
  int32_t codec = 0;
  /// Values, NULLs and empty lists.
  int64_t entries = 0;
  int64_t uncompressed_size = 0;
  /// Zero if the footer does not say.
  int64_t data_pages = 0;
  ByteRange bytes;
  /// These three are absent where their size is zero.
  ByteRange offset_index;
  ByteRange column_index;
  /// Up to the end of the file, if the footer gives no size.
  ByteRange bloom_filter;
  Statistics statistics;
};

struct RowGroup {
  int64_t position = 0;
  int64_t rows = 0;
  int64_t bytes = 0;
  std::vector<ColumnChunk> columns;
};

/// Every range in it lies inside the file.
struct Footer {
  /// What the views point into.
  std::string bytes;
  FileSchema schema;
  int64_t rows = 0;
  /// Without those that have no rows.
  std::vector<RowGroup> row_groups;
  /// For each column, whether its bounds are declared to follow its type's order.
  std::vector<bool> is_ordered;
  std::string_view created_by;
};

struct PageLocation {
  ByteRange bytes;
  /// Within the row group.
  int64_t first_row = 0;
};
/// Not empty. The pages lie inside their chunk, in order, and the first starts at row 0.
using OffsetIndex = std::vector<PageLocation>;

struct ColumnIndex {
  std::string bytes;
  /// One for each page of the offset index.
  std::vector<Statistics> pages;
};

/// An open Parquet file. What it parses goes into the runtime's cache. Functions add the bytes that
/// they fetch to `fetched`. Thread-safe.
class ParquetFile {
 public:
  ParquetFile(const Context& context, const std::string& location, int64_t& fetched);

  const InputFile& input() const { return *input_; }
  const Footer& footer() const { return *footer_; }

  /// These give null where the chunk has none.
  std::shared_ptr<const OffsetIndex> offset_index(const RowGroup& group, size_t column,
                                                  int64_t& fetched) const;
  std::shared_ptr<const ColumnIndex> column_index(const RowGroup& group, size_t column,
                                                  const OffsetIndex& pages, int64_t& fetched) const;

 private:
  std::string key_of(const RowGroup& group, size_t column) const;

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<InputFile> input_;
  std::string key_;
  std::shared_ptr<const Footer> footer_;
};

/// The row after the last of a page.
inline int64_t end_row(const OffsetIndex& pages, size_t page, int64_t rows) {
  return page + 1 < pages.size() ? pages[page + 1].first_row : rows;
}

/// The page that holds a row.
size_t page_of(const OffsetIndex& pages, int64_t row);

}  // namespace serac::parquet_read
