#include "datafile/parquet_read/bloom_filter.h"

#include <parquet/xxhasher.h>

#include <algorithm>
#include <array>

namespace serac::parquet_read {
namespace {

constexpr int64_t kBlockBytes = 32;
constexpr int64_t kMaxFilterHeaderBytes = 256;
/// Beyond this many values, the whole filter is fetched at once.
constexpr size_t kMaxSingleProbes = 16;

/// Nothing if some value cannot be looked up.
std::optional<std::vector<uint64_t>> hashes_of(const Conversion& conversion,
                                               std::span<const Value> values) {
  std::vector<uint64_t> hashes;
  const auto add = [&](const Value& value) {
    const std::optional<std::string> bytes = plain_of_value(conversion, value);
    if (bytes) hashes.push_back(parquet::XxHasher().Hash(std::string_view(*bytes)));
    return bytes.has_value();
  };
  for (const Value& value : values) {
    if (!(value == Value(0.0) ? add(0.0) && add(-0.0) : add(value))) return {};
  }
  return hashes;
}

bool block_holds(const char* block, uint32_t key) {
  constexpr std::array<uint32_t, 8> kSalts = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                              0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
  for (size_t i = 0; i < kSalts.size(); ++i) {
    const auto word = load_little_endian<uint32_t>(block + i * 4);
    if (((word >> ((key * kSalts[i]) >> 27)) & 1) == 0) return false;
  }
  return true;
}

std::string decrypt_filter(const ParquetFile& file, const ColumnChunk& chunk, int64_t& fetched) {
  std::string filter;
  int64_t offset = chunk.bloom_filter.offset;
  for (const auto kind : {ModuleId::Kind::BloomFilterHeader, ModuleId::Kind::BloomFilterBits}) {
    const ByteRange module{offset, module_size(file.input().read(offset, kModuleLengthBytes))};
    filter += file.read_part(chunk, kind, module);
    if (kind == ModuleId::Kind::BloomFilterHeader) {
      // Java pads it.
      ThriftReader header(filter);
      header.member();
      filter.resize(filter.size() - header.rest().size());
    }
    fetched += module.size;
    offset = module.end();
  }
  return filter;
}

}  // namespace

bool bloom_filter_admits(const ParquetFile& file, const ColumnChunk& chunk,
                         const Conversion& conversion, std::span<const Value> values,
                         int64_t& fetched) {
  const auto hashes = hashes_of(conversion, values);
  if (!hashes) return true;
  ByteRange range = chunk.bloom_filter;
  // Only all of an encrypted one can be checked.
  const std::string decrypted = chunk.cipher ? decrypt_filter(file, chunk, fetched) : "";
  if (chunk.cipher) range.size = std::ssize(decrypted);
  const auto fetch = [&](int64_t offset, int64_t size) {
    if (chunk.cipher) return decrypted.substr(offset, size);
    fetched += size;
    return file.input().read(range.offset + offset, size);
  };

  const std::string header = fetch(0, std::min(range.size, kMaxFilterHeaderBytes));
  ThriftReader in(header);
  int64_t size = 0;
  bool is_known_kind = true;
  in.fields([&](int id) {
    if (id == 1) size = in.int32();
    if (id >= 2 && id <= 4 && in.member() != 1) is_known_kind = false;
  });
  if (!is_known_kind) return true;
  const int64_t start = header.size() - in.rest().size();
  if (size <= 0 || size % kBlockBytes != 0 || size > range.size - start) {
    corrupt("a bloom filter is malformed");
  }

  const std::string whole = hashes->size() > kMaxSingleProbes ? fetch(start, size) : "";
  return std::ranges::any_of(*hashes, [&](uint64_t hash) {
    const int64_t offset = (((hash >> 32) * (size / kBlockBytes)) >> 32) * kBlockBytes;
    return whole.empty() ? block_holds(fetch(start + offset, kBlockBytes).data(), hash)
                         : block_holds(whole.data() + offset, hash);
  });
}

}  // namespace serac::parquet_read
