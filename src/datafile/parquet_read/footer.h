#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datafile/parquet_read/file_schema.h"
#include "storage/context.h"

namespace serac::parquet_read {

/// Of a chunk or a page. Bounds are in the plain encoding, without a length.
struct Statistics {
  std::optional<std::string_view> min{};
  std::optional<std::string_view> max{};
  std::optional<int64_t> nulls{};
  std::optional<int64_t> nans{};
  /// The bounds are of the deprecated kind, which compares everything as signed.
  bool is_legacy = false;
};

/// Takes the pending struct.
Statistics read_statistics(ThriftReader& in);

struct ColumnChunk {
  int32_t codec = 0;
  /// Values, NULLs and empty lists.
  int64_t entries = 0;
  /// Uncompressed and, if the footer says, with dictionary entries in place of their indices.
  int64_t decoded_size = 0;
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

/// An open Parquet file, whose footer is kept in the runtime's cache. Thread-safe.
class ParquetFile {
 public:
  /// Adds the bytes that it fetches to `fetched`.
  ParquetFile(const Context& context, std::shared_ptr<InputFile> input, const std::string& location,
              int64_t& fetched);

  const InputFile& input() const { return *input_; }
  const Footer& footer() const { return *footer_; }
  ObjectCache& cache() const { return runtime_->cache; }
  /// For what is decoded from one column chunk.
  std::string cache_key(const RowGroup& group, size_t column) const;

 private:
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<InputFile> input_;
  std::string key_;
  std::shared_ptr<const Footer> footer_;
};

}  // namespace serac::parquet_read
