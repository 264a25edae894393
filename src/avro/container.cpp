#include "avro/container.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/properties.h"

namespace serac::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr size_t kSyncMarkerBytes = 16;
constexpr size_t kBlockBytes = 1 << 20;

struct CodecName {
  std::string_view name;
  std::optional<Compression> compression;
};
constexpr auto kCodecNames = std::to_array<CodecName>({{"null", std::nullopt},
                                                       {"deflate", Compression::Deflate},
                                                       {"zstandard", Compression::Zstd},
                                                       {"snappy", Compression::Snappy}});

std::string_view inflate_block(Compression compression, std::string_view block,
                               std::string& scratch) {
  if (compression != Compression::Snappy) return decompress(compression, block, scratch);
  if (block.size() < 4) fail_malformed();
  const std::string_view records =
      decompress(compression, block.substr(0, block.size() - 4), scratch);
  if (crc32(records) != load_big_endian<uint32_t>(block.end() - 4)) fail_malformed();
  return records;
}

}  // namespace

ContainerReader::ContainerReader(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) fail(ErrorKind::Corrupt, "it is not an Avro file");
  Decoder header(bytes.substr(kMagic.size()));
  header.read_items([&] {
    const std::string key(header.read_bytes());
    metadata_[key] = header.read_bytes();
  });
  sync_marker_ = header.read_fixed(kSyncMarkerBytes);
  blocks_ = header.read_fixed(header.remaining());

  schema_ = parse_schema(find_property(metadata_, "avro.schema").value_or(""));
  const std::string_view codec = find_property(metadata_, "avro.codec").value_or("null");
  const auto* known = std::ranges::find(kCodecNames, codec, &CodecName::name);
  if (known == kCodecNames.end()) {
    fail(ErrorKind::Unsupported, "the Avro codec '{}' is not supported", codec);
  }
  compression_ = known->compression;
}

void ContainerReader::read_records(const std::function<void(Decoder&)>& read_record) const {
  std::string scratch;
  for (Decoder file(blocks_); file.remaining() > 0;) {
    const auto count = static_cast<uint64_t>(file.read_long());
    const std::string_view block = file.read_bytes();
    if (file.read_fixed(kSyncMarkerBytes) != sync_marker_) fail_malformed();
    Decoder records(compression_ ? inflate_block(*compression_, block, scratch) : block);
    if (count > records.remaining()) fail_malformed();
    for (uint64_t i = 0; i < count; ++i) read_record(records);
    if (records.remaining() > 0) fail_malformed();
  }
}

ContainerWriter::ContainerWriter(const Runtime& runtime, std::string_view schema_json,
                                 Properties metadata, Codec codec)
    : codec_(codec), file_(kMagic) {
  while (sync_marker_.size() < kSyncMarkerBytes)
    append_little_endian(sync_marker_, runtime.random());
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] =
      std::ranges::find(kCodecNames, codec.compression, &CodecName::compression)->name;
  Encoder out(file_);
  out.write_items(metadata, [&](const auto& entry) {
    out.write_bytes(entry.first);
    out.write_bytes(entry.second);
  });
  out.write_fixed(sync_marker_);
}

Encoder ContainerWriter::add_record() {
  if (block_.size() >= kBlockBytes) flush_block();
  ++block_records_;
  return Encoder(block_);
}

void ContainerWriter::flush_block() {
  if (block_records_ == 0) return;
  std::string stored =
      codec_.compression ? compress(*codec_.compression, block_, codec_.level) : block_;
  if (codec_.compression == Compression::Snappy) {
    append_little_endian(stored, std::byteswap(crc32(block_)));
  }
  Encoder out(file_);
  out.write_long(std::exchange(block_records_, 0));
  out.write_bytes(stored);
  out.write_fixed(sync_marker_);
  block_.clear();
}

std::string ContainerWriter::finish() && {
  flush_block();
  return std::move(file_);
}

}  // namespace serac::avro
