#include "datafile/parquet_write/page_compressor.h"

#include <arrow/util/compression.h>
#include <zstd.h>

#include <new>

#include "base/compression.h"
#include "base/error.h"
#include "datafile/arrow_status.h"

namespace serac {
namespace {

// Java's defaults.
constexpr int kZstdLevel = 3;
constexpr int kGzipLevel = 6;
constexpr int kBrotliLevel = 1;

ZSTD_CCtx* zstd_context() {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  &ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  return context.get();
}

}  // namespace

PageCompressor::PageCompressor(PageCodec codec, std::optional<int> level)
    : codec_(codec), level_(level) {
  using arrow::util::Codec;
  if (codec == PageCodec::Snappy) arrow_codec_ = unwrap(Codec::Create(arrow::Compression::SNAPPY));
  if (codec == PageCodec::Lz4) arrow_codec_ = unwrap(Codec::Create(arrow::Compression::LZ4));
  if (codec == PageCodec::Brotli) {
    arrow_codec_ = unwrap(Codec::Create(arrow::Compression::BROTLI, level.value_or(kBrotliLevel)));
  }
}

PageCompressor::~PageCompressor() = default;

std::string_view PageCompressor::compress(std::string_view page) {
  if (codec_ == PageCodec::None) return page;
  if (codec_ == PageCodec::Gzip) {
    output_ = serac::compress(Compression::Gzip, page, level_.value_or(kGzipLevel));
    return output_;
  }
  if (codec_ == PageCodec::Zstd) {
    const size_t capacity = ZSTD_compressBound(page.size());
    char* out = room(capacity);
    const size_t size = ZSTD_compressCCtx(zstd_context(), out, capacity, page.data(), page.size(),
                                          level_.value_or(kZstdLevel));
    if (ZSTD_isError(size)) fail(ErrorKind::Io, "zstd failed: {}", ZSTD_getErrorName(size));
    return {out, size};
  }
  const auto* input = reinterpret_cast<const uint8_t*>(page.data());
  const int64_t capacity = arrow_codec_->MaxCompressedLen(std::ssize(page), input);
  char* out = room(capacity);
  return {out, out + unwrap(arrow_codec_->Compress(std::ssize(page), input, capacity,
                                                   reinterpret_cast<uint8_t*>(out)))};
}

char* PageCompressor::room(size_t bytes) {
  if (output_.size() < bytes) {
    output_.clear();
    output_.resize_and_overwrite(bytes, [bytes](char*, size_t) { return bytes; });
  }
  return output_.data();
}

}  // namespace serac
