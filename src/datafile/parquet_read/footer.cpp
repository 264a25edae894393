#include "datafile/parquet_read/footer.h"

#include <algorithm>

#include "base/error.h"
#include "datafile/parquet_read/bare_footer.h"
#include "datafile/parquet_read/footer_keys.h"

namespace serac::parquet_read {
namespace {

/// The footer's length and the magic bytes.
constexpr int64_t kTrailerBytes = 8;
constexpr int64_t kMagicBytes = 4;
constexpr int64_t kFirstReadBytes = 16 << 10;
constexpr int64_t kMaxChunkBytes = int64_t{1} << 40;
constexpr int64_t kMaxRows = int64_t{1} << 56;

int64_t count_data_pages(ThriftReader& in) {
  int64_t pages = 0;
  in.items([&] {
    int32_t type = 0;
    int32_t count = 0;
    in.fields([&](int id) {
      if (id == 1) type = in.int32();
      if (id == 3) count = in.int32();
    });
    if (type == 0 || type == 3) pages += count;
  });
  return pages;
}

void read_column_metadata(ThriftReader& in, ColumnChunk& chunk) {
  int64_t dictionary_offset = 0;
  const auto add_size = [&] {
    chunk.decoded_size = std::clamp(in.integer(), chunk.decoded_size, kMaxChunkBytes);
  };
  in.fields([&](int id) {
    switch (id) {
      case 4: chunk.codec = static_cast<PageCodec>(in.int32()); break;
      case 5: chunk.entries = in.integer(); break;
      case 6: add_size(); break;
      case 7: chunk.bytes.size = in.integer(); break;
      case 9: chunk.bytes.offset = in.integer(); break;
      case 11: dictionary_offset = in.integer(); break;
      case 12: chunk.statistics = read_statistics(in); break;
      case 13: chunk.data_pages = count_data_pages(in); break;
      case 14: chunk.bloom_filter.offset = in.integer(); break;
      case 15:
        // Dremio had its own use for this id.
        if (in.has_integer()) chunk.bloom_filter.size = in.integer();
        break;
      case 16:
        in.fields([&](int statistic) {
          if (statistic == 1) add_size();
        });
        break;
      default: break;
    }
  });
  chunk.has_dictionary = dictionary_offset > 0 && dictionary_offset < chunk.bytes.offset;
  if (chunk.has_dictionary) chunk.bytes.offset = dictionary_offset;
}

ColumnChunk read_chunk(ThriftReader& in, Footer& footer, size_t column) {
  ColumnChunk chunk;
  chunk.row_group = footer.row_groups.size();
  chunk.column = column;
  std::string_view encrypted_metadata;
  in.fields([&](int id) {
    switch (id) {
      case 3: read_column_metadata(in, chunk); break;
      case 4: chunk.offset_index.offset = in.integer(); break;
      case 5: chunk.offset_index.size = in.integer(); break;
      case 6: chunk.column_index.offset = in.integer(); break;
      case 7: chunk.column_index.size = in.integer(); break;
      case 8: chunk.is_encrypted = true; break;
      case 9:
        chunk.is_encrypted = true;
        encrypted_metadata = in.binary();
        break;
      default: break;
    }
  });
  if (chunk.is_encrypted) chunk.cipher = footer.cipher.get();
  if (chunk.is_locked()) {
    chunk.offset_index = chunk.column_index = chunk.bloom_filter = {};
    chunk.statistics = {};
  } else if (!encrypted_metadata.empty()) {
    ThriftReader decrypted(footer.decrypted.emplace_back(
        chunk.cipher->opened(chunk.module(ModuleId::Kind::ColumnMetadata), encrypted_metadata)));
    read_column_metadata(decrypted, chunk);
  }
  return chunk;
}

RowGroup read_row_group(ThriftReader& in, Footer& footer) {
  RowGroup group;
  group.columns.reserve(footer.schema.columns);
  in.fields([&](int id) {
    if (id == 1) {
      in.items([&] { group.columns.push_back(read_chunk(in, footer, group.columns.size())); });
    }
    if (id == 3) group.rows = in.integer();
  });
  return group;
}

void check_and_place(RowGroup& group, Footer& footer, ByteRange body) {
  if (group.rows < 0 || group.rows > kMaxRows - footer.rows ||
      group.columns.size() != footer.schema.columns) {
    corrupt("a row group does not fit the schema");
  }
  for (ColumnChunk& chunk : group.columns) {
    if (chunk.bloom_filter.offset > 0 && chunk.bloom_filter.size == 0) {
      chunk.bloom_filter.size = body.end() - chunk.bloom_filter.offset;
    }
    bool fits = body.holds(chunk.bytes) && chunk.entries >= group.rows;
    for (const ByteRange range : {chunk.offset_index, chunk.column_index, chunk.bloom_filter}) {
      fits = fits && (range.size == 0 || body.holds(range));
    }
    if (!fits) corrupt("a column chunk does not fit the file");
    group.bytes += chunk.bytes.size;
  }
  group.position = footer.rows;
  footer.rows += group.rows;
}

/// Takes the pending EncryptionAlgorithm, and returns the file's unique bytes.
std::string read_file_id(ThriftReader& in) {
  std::string file_id;
  in.fields([&](int algorithm) {
    if (algorithm != 1) {
      fail(ErrorKind::Unsupported, "it is encrypted with another algorithm than AES_GCM_V1");
    }
    in.fields([&](int id) {
      if (id == 2) file_id = in.binary();
    });
  });
  return file_id;
}

void decrypt_footer(Footer& footer, const crypto::FileKey& key) {
  ThriftReader in(footer.bytes);
  std::string file_id;
  in.fields([&](int id) {
    if (id == 1) file_id = read_file_id(in);
  });
  footer.cipher = std::make_shared<const ModuleCipher>(key.key, key.aad_prefix + file_id);
  footer.bytes = footer.cipher->opened({}, in.rest());
}

/// All before a footer that is stored in so many bytes.
ByteRange body_before(int64_t footer_bytes, int64_t file_bytes) {
  return {kMagicBytes, file_bytes - kTrailerBytes - footer_bytes - kMagicBytes};
}

void parse_footer(Footer& footer, ByteRange body) {
  ThriftReader in(footer.bytes);
  in.fields([&](int id) {
    switch (id) {
      case 2: footer.schema = read_file_schema(in); break;
      case 4: in.items([&] { footer.row_groups.push_back(read_row_group(in, footer)); }); break;
      case 6: footer.created_by = in.binary(); break;
      case 7: in.items([&] { footer.is_ordered.push_back(in.member() == 1); }); break;
      case 8: footer.signing.emplace().file_id = read_file_id(in); break;
      case 9:
        if (footer.signing) footer.signing->key_id = in.binary();
        break;
      default: break;
    }
  });
  std::erase_if(footer.row_groups, [](const RowGroup& group) { return group.rows == 0; });
  for (RowGroup& group : footer.row_groups) check_and_place(group, footer, body);
  footer.is_ordered.resize(footer.schema.columns);
}

}  // namespace

std::shared_ptr<const Footer> read_footer(const InputFile& file, int64_t& fetched,
                                          const std::optional<crypto::FileKey>& key) {
  const int64_t size = file.size();
  if (size < kMagicBytes + kTrailerBytes) corrupt("it is too short to be a Parquet file");
  const int64_t tail_size = std::min(size, kFirstReadBytes);
  const std::string tail = file.read(size - tail_size, tail_size);
  fetched += tail_size;
  if (!key && tail.ends_with("PARE")) {
    fail(ErrorKind::Unsupported, "it is encrypted, and the table has no key for it");
  }
  if (key && tail.ends_with("PAR1")) corrupt("it should be encrypted: it was swapped for another");
  if (!tail.ends_with(key ? "PARE" : "PAR1")) corrupt("it is truncated, or is not a Parquet file");
  const int64_t in_tail = tail_size - kTrailerBytes;
  const int64_t length = load_little_endian<uint32_t>(tail.data() + in_tail);
  const int64_t start = size - kTrailerBytes - length;
  if (start < kMagicBytes) corrupt("its footer is longer than the file");

  auto footer = std::make_shared<Footer>();
  if (length > in_tail) {
    footer->bytes = file.read(start, length - in_tail);
    fetched += length - in_tail;
  }
  footer->bytes.append(tail, in_tail - std::min(length, in_tail), std::min(length, in_tail));
  if (key) decrypt_footer(*footer, *key);
  parse_footer(*footer, body_before(length, size));
  return footer;
}

std::shared_ptr<const Footer> unlock_footer(const Footer& locked, int64_t file_bytes,
                                            std::shared_ptr<const ModuleCipher> cipher) {
  const std::string_view bytes = locked.bytes;
  const size_t signed_bytes = bytes.size() - std::min(bytes.size(), crypto::kSealBytes);
  cipher->check_signature(bytes.substr(0, signed_bytes), bytes.substr(signed_bytes));
  auto footer = std::make_shared<Footer>();
  footer->bytes = bytes.substr(0, signed_bytes);
  footer->cipher = std::move(cipher);
  parse_footer(*footer, body_before(std::ssize(bytes), file_bytes));
  return footer;
}

Statistics read_statistics(ThriftReader& in) {
  Statistics current;
  Statistics legacy{.is_legacy = true};
  in.fields([&](int id) {
    switch (id) {
      case 1: legacy.max = in.binary(); break;
      case 2: legacy.min = in.binary(); break;
      case 3: legacy.nulls = current.nulls = in.integer(); break;
      case 5: current.max = in.binary(); break;
      case 6: current.min = in.binary(); break;
      case 9: legacy.nans = current.nans = in.integer(); break;
      default: break;
    }
  });
  return current.min || current.max ? current : legacy;
}

ParquetFile::ParquetFile(const Context& context, std::shared_ptr<InputFile> input,
                         const DataFile& file, const FileRequest& request, int64_t& fetched)
    : runtime_(context.runtime),
      input_(std::move(input)),
      key_(file.path + '\0' + std::to_string(input_->size()) + '\0' +
           file.key_metadata.value_or("")) {
  load_footer(
      [&] { return read_footer(*input_, fetched, crypto::FileKey::of(file.key_metadata)); });
  if (auto cipher = cipher_for_columns(*runtime_, *footer_, file, request)) {
    // What is decoded without the key must not stand in for what is decoded with it.
    key_ += "unlocked";
    load_footer([&] { return unlock_footer(*footer_, input_->size(), std::move(cipher)); });
  }
}

void ParquetFile::load_footer(const std::function<std::shared_ptr<const Footer>()>& read) {
  if (auto cached = runtime_->cache.find<Footer>(key_)) {
    footer_ = std::move(cached);
    return;
  }
  footer_ = read();
  const size_t column_bytes =
      sizeof(StoredField) + footer_->row_groups.size() * sizeof(ColumnChunk);
  runtime_->cache.put(key_, footer_,
                      footer_->bytes.size() + footer_->schema.columns * column_bytes);
}

std::string ParquetFile::read_part(const ColumnChunk& chunk, ModuleId::Kind kind,
                                   ByteRange range) const {
  std::string bytes = input_->read(range.offset, range.size);
  return chunk.cipher == nullptr ? bytes : chunk.cipher->opened(chunk.module(kind), bytes);
}

std::string ParquetFile::cache_key(const RowGroup& group, size_t column) const {
  std::string key = key_;
  append_little_endian(key, group.position);
  append_little_endian(key, column);
  return key;
}

}  // namespace serac::parquet_read
