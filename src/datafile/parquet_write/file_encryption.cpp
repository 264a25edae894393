#include "datafile/parquet_write/file_encryption.h"

#include "datafile/parquet_write/thrift_writer.h"

namespace serac {
namespace {

constexpr size_t kFileIdBytes = 16;

/// Seals the module at the start of `rest`, and moves past it.
void seal_next_module(const ModuleCipher& cipher, ModuleId id, std::span<char>& rest) {
  const int64_t size = module_size({rest.data(), rest.size()});
  cipher.seal_in_place(id, rest.first(size));
  rest = rest.subspan(size);
}

}  // namespace

ParquetEncryption ParquetEncryption::whole(const crypto::FileKey& key) {
  return {key.key, key.aad_prefix, crypto::random_bytes(kFileIdBytes)};
}

ParquetEncryption ParquetEncryption::of_columns(const crypto::DataKey& key,
                                                std::string_view location) {
  const std::string file_id = crypto::random_bytes(kFileIdBytes);
  ParquetEncryption encryption(key.for_file(file_id), columns_aad_prefix(location), file_id);
  encryption.data_key_id_ = key.id;
  return encryption;
}

void ParquetEncryption::seal(EncodedChunk& chunk, size_t row_group, size_t column) const {
  using enum ModuleId::Kind;
  bool is_dictionary = chunk.layout.dictionary_bytes > 0;
  size_t page = 0;
  // A chunk that has waited in a spill file has all its pages in one string.
  for (std::string& pages : chunk.pages) {
    for (std::span<char> rest(pages); !rest.empty();) {
      for (const ModuleId::Kind kind : {is_dictionary ? DictionaryPageHeader : DataPageHeader,
                                        is_dictionary ? DictionaryPage : DataPage}) {
        seal_next_module(cipher_, {kind, row_group, column, page}, rest);
      }
      if (!std::exchange(is_dictionary, false)) ++page;
    }
  }
  if (std::span<char> rest(chunk.bloom_filter); !rest.empty()) {
    seal_next_module(cipher_, {BloomFilterHeader, row_group, column}, rest);
    seal_next_module(cipher_, {BloomFilterBits, row_group, column}, rest);
  }
}

void ParquetEncryption::write_algorithm(int thrift_id, ThriftWriter& out) const {
  // The reader has to bring the AAD prefix.
  out.begin_struct(thrift_id).begin_struct(1).bytes(2, file_id_).boolean(3, true).end().end();
}

void ParquetEncryption::write_footer_members(ThriftWriter& out) const {
  if (hides_footer()) return;
  write_algorithm(8, out);
  out.bytes(9, data_key_id_);
}

std::string ParquetEncryption::stored_footer(std::string_view footer) const {
  if (!hides_footer()) return std::string(footer) + cipher_.sign(footer);
  ThriftWriter out;
  write_algorithm(1, out.begin_item());
  return out.end().take() + cipher_.sealed({}, footer);
}

}  // namespace serac
