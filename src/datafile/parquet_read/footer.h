#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datafile/data_file_reader.h"
#include "datafile/parquet_codec.h"
#include "datafile/parquet_modules.h"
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
  PageCodec codec = PageCodec::None;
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

  bool is_encrypted = false;
  /// The rest is for those that are. Null if the footer was read without the key.
  const ModuleCipher* cipher = nullptr;
  uint32_t row_group = 0;
  uint32_t column = 0;
  bool has_dictionary = false;

  ModuleId module(ModuleId::Kind kind, size_t page = 0) const {
    return {kind, row_group, column, page};
  }
  /// Whether nothing can be read of it, for want of the key.
  bool is_locked() const { return is_encrypted && cipher == nullptr; }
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

  /// What a plaintext footer tells of the key of its file's encrypted columns.
  struct Signing {
    std::string file_id;
    std::string key_id;
  };
  std::optional<Signing> signing;
  std::shared_ptr<const ModuleCipher> cipher;
  /// More that the views point into.
  std::deque<std::string> decrypted;
};

/// An open Parquet file, whose footer is kept in the runtime's cache. Thread-safe.
class ParquetFile {
 public:
  /// Adds the bytes that it fetches to `fetched`.
  ParquetFile(const Context& context, std::shared_ptr<InputFile> input, const DataFile& file,
              const FileRequest& request, int64_t& fetched);

  const InputFile& input() const { return *input_; }
  const Footer& footer() const { return *footer_; }
  ObjectCache& cache() const { return runtime_->cache; }
  /// For what is decoded from one column chunk.
  std::string cache_key(const RowGroup& group, size_t column) const;
  /// An index or a filter of the chunk, decrypted if need be. `range` holds exactly that.
  std::string read_part(const ColumnChunk& chunk, ModuleId::Kind kind, ByteRange range) const;

 private:
  void load_footer(const std::function<std::shared_ptr<const Footer>()>& read);

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<InputFile> input_;
  std::string key_;
  std::shared_ptr<const Footer> footer_;
};

}  // namespace serac::parquet_read
