#include "datafile/parquet_read/codecs.h"

#include <arrow/util/compression.h>
#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <memory>
#include <utility>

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

bool inflate(PageCodec codec, std::string_view in, std::span<char> out) {
  switch (codec) {
    case PageCodec::Snappy: return inflate_snappy(in, out);
    case PageCodec::Gzip: return inflate_gzip(in, out);
    case PageCodec::Lzo:
      fail(ErrorKind::Unsupported, "it is compressed with LZO, which Serac does not read");
    case PageCodec::Brotli: return inflate_with_arrow(arrow::Compression::BROTLI, in, out);
    case PageCodec::HadoopLz4: return inflate_with_arrow(arrow::Compression::LZ4_HADOOP, in, out);
    case PageCodec::Zstd: return inflate_zstd(in, out);
    case PageCodec::Lz4: return inflate_with_arrow(arrow::Compression::LZ4, in, out);
    default:
      fail(ErrorKind::Corrupt, "a column has the unknown codec {}", std::to_underlying(codec));
  }
}

}  // namespace

int64_t most_decompressed(PageCodec codec, int64_t bytes) {
  // By each format's densest code: a copy of 64 bytes in 3, of 258 in two bits, 255 more for each
  // byte of length, and a run of 128 KiB in 4 bytes. Brotli has no such bound.
  switch (codec) {
    case PageCodec::Snappy: return bytes * 22;
    case PageCodec::Gzip: return bytes * 1032;
    case PageCodec::HadoopLz4:
    case PageCodec::Lz4: return bytes * 255;
    case PageCodec::Zstd: return bytes * 32768;
    default: return INT32_MAX;
  }
}

void decompress_page(PageCodec codec, std::string_view in, std::span<char> out) {
  if (!out.empty() && !inflate(codec, in, out)) corrupt("a page does not decompress");
}

}  // namespace serac::parquet_read
