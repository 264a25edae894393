#include "datafile/orc/file_parts.h"

#include <algorithm>

#include "base/bytes.h"

namespace serac {
namespace {

/// Fields of the FileTail message.
constexpr uint8_t kPostScript = 1;
constexpr uint8_t kFooter = 2;
/// Fields of the PostScript message.
constexpr uint8_t kFooterLength = 1;
constexpr uint8_t kMetadataLength = 5;

}  // namespace

OrcTail::OrcTail(const orc::Reader& reader)
    : message_(reader.getSerializedFileTail()),
      chunk_bytes_(
          reader.getCompression() == orc::CompressionKind_NONE ? 0 : reader.getCompressionSize()) {}

std::string_view OrcTail::footer() const { return find_proto_field(message_, kFooter); }

// In a compressed file, a chunk may be left as it is if its header says so.
std::string OrcTail::stored(const ProtoWriter& message) const {
  if (chunk_bytes_ == 0) return message.message();
  std::string chunks;
  for (std::string_view left = message.message(); !left.empty();) {
    const std::string_view chunk = left.substr(0, chunk_bytes_);
    append_little_endian(chunks, static_cast<uint32_t>(chunk.size() << 1 | 1));
    chunks.pop_back();
    chunks += chunk;
    left.remove_prefix(chunk.size());
  }
  return chunks;
}

std::string OrcTail::encode(std::string_view metadata, const ProtoWriter& footer) const {
  const std::string stored_footer = stored(footer);
  ProtoWriter script;
  script.number(kFooterLength, stored_footer.size()).number(kMetadataLength, metadata.size());
  copy_except(find_proto_field(message_, kPostScript), {kFooterLength, kMetadataLength}, script);
  return std::string(metadata) + stored_footer + script.message() +
         static_cast<char>(script.message().size());
}

std::string encode_stripe(uint64_t offset, uint64_t index_bytes, uint64_t data_bytes,
                          uint64_t footer_bytes, uint64_t rows) {
  ProtoWriter out;
  out.number(1, offset).number(2, index_bytes).number(3, data_bytes).number(4, footer_bytes);
  return out.number(5, rows).message();
}

void copy_except(std::string_view message, std::initializer_list<int> fields, ProtoWriter& out) {
  for (const ProtoField& field : proto_fields(message)) {
    if (!std::ranges::contains(fields, field.number)) out.copy(field);
  }
}

}  // namespace serac
