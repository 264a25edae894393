#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "crypto/column_keys.h"
#include "crypto/file_key.h"
#include "datafile/parquet_modules.h"
#include "datafile/parquet_write/chunk_encoder.h"

namespace serac {

class ThriftWriter;

/// How one Parquet file is encrypted.
class ParquetEncryption {
 public:
  /// All of it, as Java does: the columns and the footer under one key.
  static ParquetEncryption whole(const crypto::FileKey& key);
  /// Some columns. The footer is plaintext, and signed.
  static ParquetEncryption of_columns(const crypto::DataKey& key, std::string_view location);

  bool hides_footer() const { return data_key_id_.empty(); }
  const ModuleCipher& cipher() const { return cipher_; }

  /// Encrypts the pages and the bloom filter of a chunk that was encoded for it.
  void seal(EncodedChunk& chunk, size_t row_group, size_t column) const;
  /// The last members of a plaintext footer.
  void write_footer_members(ThriftWriter& out) const;
  /// What the file holds of the footer.
  std::string stored_footer(std::string_view footer) const;

 private:
  ParquetEncryption(std::string key, std::string_view aad_prefix, const std::string& file_id)
      : cipher_(std::move(key), std::string(aad_prefix) + file_id), file_id_(file_id) {}
  void write_algorithm(int thrift_id, ThriftWriter& out) const;

  ModuleCipher cipher_;
  std::string file_id_;
  std::string data_key_id_;
};

}  // namespace serac
