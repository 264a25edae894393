#include "datafile/avro/blocks.h"

#include <arrow/util/compression.h>

#include <algorithm>

#include "base/error.h"
#include "datafile/arrow_status.h"

namespace serac {
namespace {

constexpr int64_t kMostHeaderBytes = 64 << 20;
/// Two numbers of at most ten bytes.
constexpr int64_t kMostBlockHeaderBytes = 20;
constexpr int64_t kSyncBytes = avro::kSyncMarkerBytes;
constexpr int64_t kProbeBytes = 4096;

/// Nothing says how long a header is.
avro::Header read_header(const InputFile& file) {
  const int64_t most = std::min(file.size(), kMostHeaderBytes);
  for (int64_t length = 4 * kProbeBytes;; length *= 8) {
    const std::string start = file.read(0, std::min(length, most));
    try {
      return avro::parse_header(start);
    } catch (const Error&) {
      if (length >= most || !start.starts_with(avro::kMagic)) throw;
    }
  }
}

std::string_view inflate_bzip2(std::string_view data, std::string& out) {
  const auto inflater =
      unwrap(unwrap(arrow::util::Codec::Create(arrow::Compression::BZ2))->MakeDecompressor());
  size_t size = 0;
  out.resize(std::min(8 * data.size() + kProbeBytes, kMaxInflatedBytes));
  while (!inflater->IsFinished()) {
    if (size == kMaxInflatedBytes) {
      fail(ErrorKind::Corrupt, "a block inflates beyond the limit of 1 GiB");
    }
    if (size == out.size()) out.resize(std::min(2 * size, kMaxInflatedBytes));
    const auto step = inflater->Decompress(
        std::ssize(data), reinterpret_cast<const uint8_t*>(data.data()),
        static_cast<int64_t>(out.size() - size), reinterpret_cast<uint8_t*>(out.data() + size));
    if (!step.ok() || step->bytes_read + step->bytes_written == 0) avro::fail_malformed();
    data.remove_prefix(step->bytes_read);
    size += step->bytes_written;
  }
  return {out.data(), size};
}

}  // namespace

AvroBlocks::AvroBlocks(const InputFile& file)
    : file_(file),
      header_(read_header(file)),
      is_bzip2_(header_.codec_name() == "bzip2"),
      compression_(is_bzip2_ ? std::nullopt : avro::compression_named(header_.codec_name())) {
  find_blocks();
}

void AvroBlocks::find_blocks() {
  const int64_t size = file_.size();
  std::string probe;
  int64_t probe_offset = 0;
  // Each step takes a sync marker, and the header of the block that follows it.
  for (int64_t offset = header_.bytes - kSyncBytes;;) {
    const int64_t length = std::min(size - offset, kSyncBytes + kMostBlockHeaderBytes);
    if (offset + length > probe_offset + std::ssize(probe)) {
      probe = file_.read(offset, std::min(size - offset, kProbeBytes));
      probe_offset = offset;
    }
    avro::Decoder in(std::string_view(probe).substr(offset - probe_offset, length));
    if (in.read_fixed(kSyncBytes) != header_.sync_marker) avro::fail_malformed();
    if (in.remaining() == 0) return;
    Block block{.rows = in.read_long()};
    block.bytes = in.read_long();
    block.offset = offset + length - static_cast<int64_t>(in.remaining());
    if (block.rows < 0 || block.rows > static_cast<int64_t>(kMaxInflatedBytes) || block.bytes < 0 ||
        block.bytes > size - block.offset) {
      avro::fail_malformed();
    }
    if (block.bytes > static_cast<int64_t>(kMaxInflatedBytes)) {
      fail(ErrorKind::Unsupported, "it has a block beyond the limit of 1 GiB");
    }
    offset = block.offset + block.bytes;
    if (block.rows > 0) blocks_.push_back(block);
  }
}

std::string_view AvroBlocks::read(const Block& block, std::string& scratch) const {
  std::string stored = file_.read(block.offset, block.bytes);
  if (is_bzip2_) return inflate_bzip2(stored, scratch);
  if (compression_) return avro::inflate_block(*compression_, stored, scratch);
  scratch = std::move(stored);
  return scratch;
}

}  // namespace serac
