#pragma once

#include <functional>
#include <optional>

#include "datafile/parquet_read/encodings.h"
#include "datafile/parquet_read/footer.h"

namespace serac::parquet_read {

inline constexpr int64_t kLikelyHeaderBytes = 512;

struct PageHeader {
  enum class Kind : int32_t { Data = 0, Index = 1, Dictionary = 2, DataV2 = 3 };
  Kind kind = Kind::Index;
  int64_t header_size = 0;
  int32_t body_size = -1;
  int32_t uncompressed_size = -1;
  std::optional<uint32_t> crc;
  int32_t entries = 0;
  Encoding encoding = Encoding::Plain;
  Encoding definition_encoding = Encoding::Runs;
  Encoding repetition_encoding = Encoding::Runs;
  int32_t definition_bytes = 0;
  int32_t repetition_bytes = 0;
  bool is_compressed = true;
  /// Points into the header's bytes.
  Statistics statistics;

  bool is_data() const { return kind == Kind::Data || kind == Kind::DataV2; }
  int64_t size() const { return header_size + body_size; }
};

/// From bytes that start with it.
PageHeader parse_page_header(std::string_view bytes);

/// Nothing says how long a header is, so this asks `fetch` for more and more, until it has one or
/// has all the `bytes_left` of the chunk.
PageHeader read_page_header(int64_t bytes_left,
                            const std::function<std::string_view(int64_t size)>& fetch);

}  // namespace serac::parquet_read
