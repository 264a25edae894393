#include "avro/container.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/properties.h"

namespace serac::avro {
namespace {

constexpr size_t kBlockBytes = 1 << 20;

struct CodecName {
  std::string_view name;
  std::optional<Compression> compression;
};
constexpr auto kCodecNames = std::to_array<CodecName>({{"null", std::nullopt},
                                                       {"deflate", Compression::Deflate},
                                                       {"zstandard", Compression::Zstd},
                                                       {"snappy", Compression::Snappy}});

}  // namespace

std::string_view Header::schema_json() const {
  return find_property(metadata, "avro.schema").value_or("");
}

std::string_view Header::codec_name() const {
  return find_property(metadata, "avro.codec").value_or("null");
}

Header parse_header(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) fail(ErrorKind::Corrupt, "it is not an Avro file");
  Header header;
  Decoder in(bytes.substr(kMagic.size()));
  in.read_items([&] {
    const std::string key(in.read_bytes());
    header.metadata[key] = in.read_bytes();
  });
  header.sync_marker = in.read_fixed(kSyncMarkerBytes);
  header.bytes = static_cast<int64_t>(bytes.size() - in.remaining());
  return header;
}

std::string encode_header(const Runtime& runtime, std::string_view schema_json, Properties metadata,
                          Codec codec) {
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] =
      std::ranges::find(kCodecNames, codec.compression, &CodecName::compression)->name;
  std::string header(kMagic);
  Encoder out(header);
  out.write_items(metadata, [&](const auto& entry) {
    out.write_bytes(entry.first);
    out.write_bytes(entry.second);
  });
  for (size_t i = 0; i < kSyncMarkerBytes; i += sizeof(uint64_t)) {
    append_little_endian(header, runtime.random());
  }
  return header;
}

std::optional<Compression> compression_named(std::string_view codec) {
  const auto* known = std::ranges::find(kCodecNames, codec, &CodecName::name);
  if (known == kCodecNames.end()) {
    fail(ErrorKind::Unsupported, "the Avro codec '{}' is not supported", codec);
  }
  return known->compression;
}

std::string_view inflate_block(Compression compression, std::string_view block,
                               std::string& scratch) {
  if (compression != Compression::Snappy) return decompress(compression, block, scratch);
  if (block.size() < 4) fail_malformed();
  const std::string_view records =
      decompress(compression, block.substr(0, block.size() - 4), scratch);
  if (crc32(records) != load_big_endian<uint32_t>(block.end() - 4)) fail_malformed();
  return records;
}

void append_block(std::string& out, int64_t count, std::string_view records, Codec codec) {
  Encoder block(out);
  block.write_long(count);
  if (!codec.compression) return block.write_bytes(records);
  std::string stored = compress(*codec.compression, records, codec.level);
  if (codec.compression == Compression::Snappy) {
    append_little_endian(stored, std::byteswap(crc32(records)));
  }
  block.write_bytes(stored);
}

ContainerReader::ContainerReader(std::string_view bytes)
    : header_(parse_header(bytes)),
      schema_(parse_schema(header_.schema_json())),
      compression_(compression_named(header_.codec_name())),
      blocks_(bytes.substr(header_.bytes)) {}

void ContainerReader::read_records(const std::function<void(Decoder&)>& read_record) const {
  std::string scratch;
  for (Decoder file(blocks_); file.remaining() > 0;) {
    const auto count = static_cast<uint64_t>(file.read_long());
    const std::string_view block = file.read_bytes();
    if (file.read_fixed(kSyncMarkerBytes) != header_.sync_marker) fail_malformed();
    Decoder records(compression_ ? inflate_block(*compression_, block, scratch) : block);
    if (count > records.remaining()) fail_malformed();
    for (uint64_t i = 0; i < count; ++i) read_record(records);
    if (records.remaining() > 0) fail_malformed();
  }
}

ContainerWriter::ContainerWriter(const Runtime& runtime, std::string_view schema_json,
                                 Properties metadata, Codec codec)
    : codec_(codec),
      file_(encode_header(runtime, schema_json, std::move(metadata), codec)),
      sync_marker_(file_.substr(file_.size() - kSyncMarkerBytes)) {}

Encoder ContainerWriter::add_record() {
  if (block_.size() >= kBlockBytes) flush_block();
  ++block_records_;
  return Encoder(block_);
}

void ContainerWriter::flush_block() {
  if (block_records_ == 0) return;
  append_block(file_, std::exchange(block_records_, 0), block_, codec_);
  file_ += sync_marker_;
  block_.clear();
}

std::string ContainerWriter::finish() && {
  flush_block();
  return std::move(file_);
}

}  // namespace serac::avro
