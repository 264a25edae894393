#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "datafile/parquet_write/write_options.h"

namespace arrow::util {
class Codec;
}

namespace serac {

/// Compresses the pages of one column chunk.
class PageCompressor {
 public:
  PageCompressor(PageCodec codec, std::optional<int> level);
  ~PageCompressor();

  /// The result lasts until the next call, and no longer than `page`.
  std::string_view compress(std::string_view page);

 private:
  char* room(size_t bytes);

  PageCodec codec_;
  std::optional<int> level_;
  std::unique_ptr<arrow::util::Codec> arrow_codec_;
  std::string output_;
};

}  // namespace serac
