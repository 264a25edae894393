#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/file_io.h"

// Streams of bytes, plain or in one of Hadoop's codecs.

namespace serac::hive {

/// No line, record or compressed block may be longer.
inline constexpr size_t kMaxRecordBytes = size_t{256} << 20;

/// Gives the next bytes, which are valid until it is called again. None at the end.
using Pieces = std::move_only_function<std::string_view()>;

/// What they are given must outlive them.
Pieces pieces_of(const InputFile& file);
Pieces pieces_of(std::string_view bytes);

/// Takes exact numbers of bytes. Running out is ErrorKind::Corrupt.
class ByteStream {
 public:
  explicit ByteStream(Pieces pieces) : pieces_(std::move(pieces)) {}

  bool at_end();
  /// Valid until the stream is used again.
  std::string_view take(int64_t count);
  int32_t take_int();
  /// Hadoop's integer of variable length.
  int64_t take_vlong();

 private:
  Pieces pieces_;
  std::string_view piece_;
  std::string joined_;
};

enum class Codec : uint8_t { Zlib, Bzip2, Zstd, Snappy, Lz4 };

/// By its name, as in Hadoop, or else by its first bytes. Nothing if it is not compressed.
std::optional<Codec> codec_of_file(std::string_view location, std::string_view start);
/// "org.apache.hadoop.io.compress.GzipCodec"
Codec codec_of_class(std::string_view name);

/// Zlib takes gzip too, and streams may follow one another.
Pieces inflate(Codec codec, Pieces compressed);

}  // namespace serac::hive
