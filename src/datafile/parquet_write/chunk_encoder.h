#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "datafile/parquet_write/shredded_column.h"
#include "datafile/parquet_write/stored_column.h"
#include "datafile/parquet_write/value_summary.h"
#include "datafile/parquet_write/write_options.h"

namespace serac {

/// By Parquet's numbers. Dictionary is the PLAIN_DICTIONARY of version 1, which every reader takes.
enum class PageEncoding : uint8_t { Plain = 0, Dictionary = 2, Runs = 3 };
enum class PageKind : uint8_t { Data = 0, Dictionary = 2 };

/// What a file's footer needs to know of a column chunk. Sizes include page headers.
struct ChunkLayout {
  struct DataPage {
    int32_t bytes = 0;
    int64_t first_row = 0;
  };
  /// 0 where there is no dictionary page.
  int64_t dictionary_bytes = 0;
  std::vector<DataPage> data_pages{};
  /// How many of the data pages, from the first on, use the dictionary.
  int32_t dictionary_coded_pages = 0;
  int64_t compressed_bytes = 0;
  int64_t uncompressed_bytes = 0;
  /// Of all strings or binary values, as if there were no dictionary, and without their lengths.
  int64_t value_bytes = 0;
  int64_t bloom_filter_bytes = 0;
  ValueSummary summary{};
  /// In Thrift. Empty where there is none.
  std::string column_index{};
};

/// A column chunk, which can go anywhere in a file.
struct EncodedChunk {
  ChunkLayout layout{};
  std::vector<std::string> pages{};
  std::string bloom_filter{};
};

/// Encodes at least one row as version 1 pages with checksums, with a dictionary where that pays.
EncodedChunk encode_chunk(const StoredColumn& column, const ChunkOptions& options,
                          std::span<const ShreddedColumn> rows);

}  // namespace serac
