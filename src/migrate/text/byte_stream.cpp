#include "migrate/text/byte_stream.h"

#include <arrow/util/compression.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/bytes.h"
#include "base/compression.h"
#include "base/error.h"
#include "datafile/arrow_status.h"

namespace serac::hive {
namespace {

constexpr int64_t kPieceBytes = 256 << 10;
constexpr size_t kFirstPieceBytes = 4 << 10;

struct CodecName {
  Codec codec;
  std::string_view extension;
  std::string_view java_class;
};

constexpr auto kCodecs = std::to_array<CodecName>({{Codec::Zlib, ".gz", ".GzipCodec"},
                                                   {Codec::Zlib, ".deflate", ".DefaultCodec"},
                                                   {Codec::Zlib, ".deflate", ".DeflateCodec"},
                                                   {Codec::Bzip2, ".bz2", ".BZip2Codec"},
                                                   {Codec::Zstd, ".zst", ".ZStandardCodec"},
                                                   {Codec::Snappy, ".snappy", ".SnappyCodec"},
                                                   {Codec::Lz4, ".lz4", ".Lz4Codec"}});

[[noreturn]] void fail_truncated() { fail(ErrorKind::Corrupt, "it is truncated"); }

template <typename T>
T intact(arrow::Result<T> result) {
  if (!result.ok()) fail(ErrorKind::Corrupt, "its compressed data is damaged");
  return std::move(result).ValueUnsafe();
}

void check_length(int64_t length) {
  if (length >= 0 && std::cmp_less_equal(length, kMaxRecordBytes)) return;
  fail(ErrorKind::Corrupt, "it is damaged, or a record or block is over the limit of 256 MiB");
}

const uint8_t* bytes_in(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}
uint8_t* room_in(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

class StreamInflater {
 public:
  StreamInflater(arrow::Compression::type type, Pieces compressed)
      : compressed_(std::move(compressed)),
        decompressor_(unwrap(unwrap(arrow::util::Codec::Create(type))->MakeDecompressor())) {}

  std::string_view operator()() {
    // A record needs little room, and a file soon gets more.
    out_.resize(std::clamp<size_t>(out_.size() * 2, kFirstPieceBytes, kPieceBytes));
    for (;;) {
      if (piece_.empty() && !is_drained_) piece_ = compressed_();
      is_drained_ = piece_.empty();
      if (decompressor_->IsFinished()) {
        if (is_drained_) return {};
        check(decompressor_->Reset());
      }
      const auto step = intact(decompressor_->Decompress(std::ssize(piece_), bytes_in(piece_),
                                                         std::ssize(out_), room_in(out_)));
      piece_.remove_prefix(step.bytes_read);
      if (step.bytes_written > 0) return std::string_view(out_).substr(0, step.bytes_written);
      if (step.bytes_read == 0 && !decompressor_->IsFinished()) fail_truncated();
    }
  }

 private:
  Pieces compressed_;
  std::shared_ptr<arrow::util::Decompressor> decompressor_;
  std::string_view piece_;
  bool is_drained_ = false;
  std::string out_;
};

/// Hadoop frames Snappy and LZ4 itself: a block's plain length, then chunks, each after its length.
class BlockInflater {
 public:
  BlockInflater(Codec codec, Pieces compressed) : codec_(codec), in_(std::move(compressed)) {}

  std::string_view operator()() {
    while (left_ == 0) {
      if (in_.at_end()) return {};
      left_ = in_.take_int();
      check_length(left_);
    }
    const std::string_view plain = inflate_chunk(in_.take(in_.take_int()));
    if (plain.empty() || std::ssize(plain) > left_) {
      fail(ErrorKind::Corrupt, "its compressed data is damaged");
    }
    left_ -= std::ssize(plain);
    return plain;
  }

 private:
  std::string_view inflate_chunk(std::string_view chunk) {
    if (codec_ == Codec::Snappy) return decompress(Compression::Snappy, chunk, out_);
    static const auto lz4 = unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4));
    if (std::ssize(out_) < left_) out_.resize(left_);
    const int64_t size =
        intact(lz4->Decompress(std::ssize(chunk), bytes_in(chunk), left_, room_in(out_)));
    return std::string_view(out_).substr(0, size);
  }

  Codec codec_;
  ByteStream in_;
  int64_t left_ = 0;
  std::string out_;
};

}  // namespace

Pieces pieces_of(const InputFile& file) {
  return [&file, offset = int64_t{0}, piece = std::string()] mutable -> std::string_view {
    piece.resize(std::min(kPieceBytes, file.size() - offset));
    file.read(offset, std::span(piece));
    offset += std::ssize(piece);
    return piece;
  };
}

Pieces pieces_of(std::string_view bytes) {
  return [bytes] mutable { return std::exchange(bytes, {}); };
}

bool ByteStream::at_end() {
  if (piece_.empty()) piece_ = pieces_();
  return piece_.empty();
}

std::string_view ByteStream::take(int64_t count) {
  check_length(count);
  joined_.clear();
  for (auto missing = static_cast<size_t>(count); missing > 0;) {
    if (at_end()) fail_truncated();
    const std::string_view part = piece_.substr(0, missing);
    piece_.remove_prefix(part.size());
    if (std::ssize(part) == count) return part;
    joined_ += part;
    missing -= part.size();
  }
  return joined_;
}

int32_t ByteStream::take_int() { return load_big_endian<int32_t>(take(4).data()); }

int64_t ByteStream::take_vlong() {
  const int first = static_cast<int8_t>(take(1)[0]);  // NOLINT(bugprone-signed-char-misuse)
  if (first >= -112) return first;
  const bool is_negative = first < -120;
  uint64_t value = 0;
  for (const char byte : take((is_negative ? -120 : -112) - first)) {
    value = value << 8 | static_cast<uint8_t>(byte);
  }
  return static_cast<int64_t>(is_negative ? ~value : value);
}

std::optional<Codec> codec_of_file(std::string_view location, std::string_view start) {
  for (const CodecName& name : kCodecs) {
    if (location.ends_with(name.extension)) return name.codec;
  }
  for (const std::string_view extension : {".lzo", ".lzo_deflate", ".xz", ".zip"}) {
    if (!location.ends_with(extension)) continue;
    fail(ErrorKind::Unsupported, "Serac does not read the compression of {} files", extension);
  }
  if (start.starts_with("\x1F\x8B")) return Codec::Zlib;
  if (start.starts_with("\x28\xB5\x2F\xFD")) return Codec::Zstd;
  if (start.starts_with("BZh") && start.find("1AY&SY") == 4) return Codec::Bzip2;
  return std::nullopt;
}

Codec codec_of_class(std::string_view name) {
  for (const CodecName& known : kCodecs) {
    if (name.ends_with(known.java_class)) return known.codec;
  }
  fail(ErrorKind::Unsupported, "it is compressed with {}, which Serac does not read", name);
}

Pieces inflate(Codec codec, Pieces compressed) {
  switch (codec) {
    case Codec::Zlib: return StreamInflater(arrow::Compression::GZIP, std::move(compressed));
    case Codec::Bzip2: return StreamInflater(arrow::Compression::BZ2, std::move(compressed));
    case Codec::Zstd: return StreamInflater(arrow::Compression::ZSTD, std::move(compressed));
    default: return BlockInflater(codec, std::move(compressed));
  }
}

}  // namespace serac::hive
