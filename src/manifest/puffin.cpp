#include "manifest/puffin.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/bytes.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/json.h"
#include "serac/version.h"

namespace serac {
namespace {

constexpr std::string_view kMagic = "PFA1";
/// The payload's size, flags and the magic bytes.
constexpr int64_t kTailBytes = 12;

PuffinBlob blob_from_json(const Json& json) {
  PuffinBlob blob{.type = std::string(json["type"].as_string()),
                  .snapshot_id = json["snapshot-id"].as_long(),
                  .sequence_number = json["sequence-number"].as_long(),
                  .offset = json["offset"].as_long(),
                  .length = json["length"].as_long()};
  for (const Json& id : json["fields"].items()) blob.fields.push_back(id.as_int());
  if (const auto codec = json.find("compression-codec")) blob.codec = codec->as_string();
  if (const auto properties = json.find("properties"))
    blob.properties = properties->as_properties();
  return blob;
}

void write_json(const PuffinBlob& blob, JsonWriter& json) {
  json.begin_object().key("type").string(blob.type).key("fields").begin_array();
  for (const int32_t id : blob.fields) json.number(id);
  json.end_array();
  json.key("snapshot-id").number(blob.snapshot_id);
  json.key("sequence-number").number(blob.sequence_number);
  json.key("offset").number(blob.offset).key("length").number(blob.length);
  json.key("properties").properties(blob.properties).end_object();
}

}  // namespace

PuffinFooter read_puffin_footer(const InputFile& file) {
  const std::string tail = file.read(file.size() - kTailBytes, kTailBytes);
  if (!tail.ends_with(kMagic)) fail(ErrorKind::Corrupt, "it does not end as a Puffin file does");
  const int64_t size = std::ssize(kMagic) + load_little_endian<uint32_t>(tail.data());
  const std::string bytes = file.read(file.size() - kTailBytes - size, size);
  if (!bytes.starts_with(kMagic)) fail(ErrorKind::Corrupt, "its footer is not as long as it says");

  const std::string_view payload = std::string_view(bytes).substr(kMagic.size());
  const JsonDocument document((tail[4] & 1) != 0 ? decompress_lz4_frame(payload)
                                                 : std::string(payload));
  PuffinFooter footer;
  for (const Json& blob : document.root()["blobs"].items())
    footer.blobs.push_back(blob_from_json(blob));
  if (const auto properties = document.root().find("properties")) {
    footer.properties = properties->as_properties();
  }
  return footer;
}

std::string read_puffin_blob(const InputFile& file, const PuffinBlob& blob) {
  std::string bytes = file.read(blob.offset, blob.length);
  if (blob.codec.empty()) return bytes;
  if (blob.codec == "lz4") return decompress_lz4_frame(bytes);
  if (blob.codec != "zstd")
    fail(ErrorKind::Unsupported, "a blob is compressed with {}", blob.codec);
  std::string scratch;
  return std::string(decompress(Compression::Zstd, bytes, scratch));
}

PuffinWriter::PuffinWriter() : bytes_(kMagic) {}

int64_t PuffinWriter::add(PuffinBlob blob, std::string_view bytes) {
  blob.offset = size();
  blob.length = std::ssize(bytes);
  bytes_ += bytes;
  return blobs_.emplace_back(std::move(blob)).offset;
}

std::string PuffinWriter::finish() && {
  JsonWriter json;
  json.begin_object().key("blobs").begin_array();
  for (const PuffinBlob& blob : blobs_) write_json(blob, json);
  json.end_array().key("properties");
  json.properties({{"created-by", std::format("Serac {}", version())}}).end_object();
  const std::string footer = json.take();
  bytes_.append(kMagic).append(footer);
  append_little_endian(bytes_, static_cast<uint32_t>(footer.size()));
  append_little_endian(bytes_, uint32_t{0});
  return std::move(bytes_.append(kMagic));
}

}  // namespace serac
