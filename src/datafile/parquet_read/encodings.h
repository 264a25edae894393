#pragma once

#include <string_view>

#include "datafile/compact_arrays.h"
#include "datafile/parquet_read/file_schema.h"

namespace serac::parquet_read {

/// No page may hold more than this, before or after it is decoded.
inline constexpr size_t kMaxPageBytes = (size_t{1} << 31) - 1;

enum class Encoding : int32_t {
  Plain = 0,
  PlainDictionary = 2,
  Runs = 3,
  DeltaIntegers = 5,
  DeltaLengths = 6,
  DeltaBytes = 7,
  Dictionary = 8,
  ByteStreamSplit = 9,
};

/// A part of a padded buffer.
struct SharedBytes {
  BufferPtr owner;
  std::string_view bytes;
};

/// The bytes of one plain value, or 0 where each has its length before it. A boolean takes one.
size_t plain_width(const StoredField& field);

/// Rewrites a page's values, of which there are at most `limit`, in the plain encoding. So only
/// that and the dictionary encoding need a reader that can skip and select.
SharedBytes decode_to_plain(Encoding encoding, const StoredField& field, SharedBytes values,
                            size_t limit);

}  // namespace serac::parquet_read
