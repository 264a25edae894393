#include "datafile/parquet_read/codecs.h"

#include <arrow/util/compression.h>
#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <memory>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/parquet_read/byte_reader.h"

namespace serac::parquet_read {
namespace {

bool inflate_zstd(std::string_view in, std::span<char> out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), in.data(), in.size()) ==
         out.size();
}

bool inflate_snappy(std::string_view in, std::span<char> out) {
  size_t size = 0;
  return snappy::GetUncompressedLength(in.data(), in.size(), &size) && size == out.size() &&
         snappy::RawUncompress(in.data(), in.size(), out.data());
}

/// A page may hold several gzip members.
bool inflate_gzip(std::string_view in, std::span<char> out) {
  thread_local const std::unique_ptr<libdeflate_decompressor,
                                     decltype(&libdeflate_free_decompressor)>
      context(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!context) throw std::bad_alloc();
  while (!out.empty()) {
    size_t used = 0;
    size_t made = 0;
    if (libdeflate_gzip_decompress_ex(context.get(), in.data(), in.size(), out.data(), out.size(),
                                      &used, &made) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    in.remove_prefix(used);
    out = out.subspan(made);
  }
  return true;
}

bool inflate_with_arrow(arrow::Compression::type type, std::string_view in, std::span<char> out) {
  const auto made = unwrap(arrow::util::Codec::Create(type))
                        ->Decompress(in.size(), reinterpret_cast<const uint8_t*>(in.data()),
                                     out.size(), reinterpret_cast<uint8_t*>(out.data()));
  return made.ok() && std::cmp_equal(*made, out.size());
}

bool inflate(int32_t codec, std::string_view in, std::span<char> out) {
  switch (codec) {
    case 1: return inflate_snappy(in, out);
    case 2: return inflate_gzip(in, out);
    case 3: fail(ErrorKind::Unsupported, "it is compressed with LZO, which Serac does not read");
    case 4: return inflate_with_arrow(arrow::Compression::BROTLI, in, out);
    case 5: return inflate_with_arrow(arrow::Compression::LZ4_HADOOP, in, out);
    case 6: return inflate_zstd(in, out);
    case 7: return inflate_with_arrow(arrow::Compression::LZ4, in, out);
    default: fail(ErrorKind::Corrupt, "a column has the unknown codec {}", codec);
  }
}

}  // namespace

int64_t most_decompressed(int32_t codec, int64_t bytes) {
  // By each format's densest code: a copy of 64 bytes in 3, of 258 in two bits, 255 more for each
  // byte of length, and a run of 128 KiB in 4 bytes. Brotli has no such bound.
  switch (codec) {
    case 1: return bytes * 22;
    case 2: return bytes * 1032;
    case 5:
    case 7: return bytes * 255;
    case 6: return bytes * 32768;
    default: return INT32_MAX;
  }
}

void decompress_page(int32_t codec, std::string_view in, std::span<char> out) {
  if (!out.empty() && !inflate(codec, in, out)) corrupt("a page does not decompress");
}

}  // namespace serac::parquet_read
