#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "avro/container.h"
#include "storage/file_io.h"

namespace serac {

/// Where the blocks of an Avro file are. Thread-safe.
class AvroBlocks {
 public:
  struct Block {
    int64_t rows = 0;
    /// Of its compressed records.
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  /// Checks that whole blocks lead to the end of the file, which must outlive this.
  explicit AvroBlocks(const InputFile& file);

  std::string_view schema_json() const { return header_.schema_json(); }
  const std::vector<Block>& blocks() const { return blocks_; }
  /// The block's records, which are in `scratch`.
  std::string_view read(const Block& block, std::string& scratch) const;

 private:
  void find_blocks();

  const InputFile& file_;
  const avro::Header header_;
  const bool is_bzip2_;
  const std::optional<Compression> compression_;
  std::vector<Block> blocks_;
};

}  // namespace serac
