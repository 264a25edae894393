#include "base/compression.h"

#include <libdeflate.h>
#include <lz4frame.h>
#include <snappy.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <new>
#include <optional>

#include "base/error.h"

namespace serac {
namespace {

template <typename T, typename Free>
auto owned(T* pointer, Free release) {
  if (pointer == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Free>(pointer, release);
}

[[noreturn]] void fail_damaged() { fail(ErrorKind::Corrupt, "compressed data is damaged"); }

[[noreturn]] void fail_too_large() {
  fail(ErrorKind::Corrupt, "a block inflates beyond the limit of 1 GiB");
}

std::string deflate(bool gzip, std::string_view data, int level) {
  const auto compressor =
      owned(libdeflate_alloc_compressor(std::clamp(level, 0, 12)), libdeflate_free_compressor);
  std::string out(libdeflate_gzip_compress_bound(compressor.get(), data.size()), '\0');
  const auto run = gzip ? libdeflate_gzip_compress : libdeflate_deflate_compress;
  out.resize(run(compressor.get(), data.data(), data.size(), out.data(), out.size()));
  return out;
}

// Each of these gives the inflated size, or nothing if `out` is too small.

std::optional<size_t> try_inflate(bool gzip, std::string_view data, std::string& out) {
  thread_local const auto inflater =
      owned(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto run = gzip ? libdeflate_gzip_decompress_ex : libdeflate_deflate_decompress_ex;
  size_t size = 0;
  // A gzip file may have several members.
  do {
    size_t taken = 0;
    size_t made = 0;
    const auto result = run(inflater.get(), data.data(), data.size(), out.data() + size,
                            out.size() - size, &taken, &made);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
    if (result != LIBDEFLATE_SUCCESS) fail_damaged();
    size += made;
    data.remove_prefix(taken);
  } while (gzip && data.starts_with("\x1f\x8b"));
  return size;
}

std::optional<size_t> try_zstd(std::string_view data, std::string& out) {
  thread_local const auto context = owned(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const size_t size =
      ZSTD_decompressDCtx(context.get(), out.data(), out.size(), data.data(), data.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
  if (ZSTD_isError(size) != 0) fail_damaged();
  return size;
}

std::optional<size_t> try_snappy(std::string_view data, std::string& out) {
  size_t size = 0;
  if (!snappy::GetUncompressedLength(data.data(), data.size(), &size)) fail_damaged();
  if (size > kMaxInflatedBytes) fail_too_large();
  if (size > out.size()) {
    if (!snappy::IsValidCompressedBuffer(data.data(), data.size())) fail_damaged();
    return std::nullopt;
  }
  if (!snappy::RawUncompress(data.data(), data.size(), out.data())) fail_damaged();
  return size;
}

}  // namespace

std::string compress(Compression codec, std::string_view data, int level) {
  std::string out;
  if (codec == Compression::Snappy) {
    snappy::Compress(data.data(), data.size(), &out);
  } else if (codec == Compression::Zstd) {
    out.resize(ZSTD_compressBound(data.size()));
    const size_t size = ZSTD_compress(out.data(), out.size(), data.data(), data.size(), level);
    if (ZSTD_isError(size) != 0) fail(ErrorKind::Io, "zstd: {}", ZSTD_getErrorName(size));
    out.resize(size);
  } else {
    out = deflate(codec == Compression::Gzip, data, level);
  }
  return out;
}

std::string_view decompress(Compression codec, std::string_view data, std::string& scratch) {
  for (size_t room = 4 * data.size() + 4096;; room = 4 * scratch.size()) {
    room = std::min(room, kMaxInflatedBytes);
    if (scratch.size() < room) {
      // Growing it in place would hold both buffers, and might double the new one.
      std::string().swap(scratch);
      scratch.resize_and_overwrite(room, [room](char*, size_t) { return room; });
    }
    const auto size = codec == Compression::Zstd ? try_zstd(data, scratch)
                      : codec == Compression::Snappy
                          ? try_snappy(data, scratch)
                          : try_inflate(codec == Compression::Gzip, data, scratch);
    if (size) return {scratch.data(), *size};
    if (scratch.size() >= kMaxInflatedBytes) fail_too_large();
  }
}

std::string decompress_lz4_frame(std::string_view frame) {
  constexpr uint64_t kMostRatio = 256;
  LZ4F_dctx* made = nullptr;
  LZ4F_createDecompressionContext(&made, LZ4F_VERSION);
  const auto context = owned(made, LZ4F_freeDecompressionContext);
  LZ4F_frameInfo_t info{};
  size_t taken = frame.size();
  const char* const start = frame.data();
  if (LZ4F_isError(LZ4F_getFrameInfo(made, &info, start, &taken)) != 0) fail_damaged();
  if (info.contentSize == 0) fail(ErrorKind::Corrupt, "an LZ4 frame does not state its size");
  if (info.contentSize > kMaxInflatedBytes) fail_too_large();
  size_t size = std::min<uint64_t>(info.contentSize, frame.size() * kMostRatio);
  std::string plain(size, '\0');
  size_t left = frame.size() - taken;
  if (LZ4F_decompress(made, plain.data(), &size, start + taken, &left, nullptr) != 0)
    fail_damaged();
  return plain;
}

uint32_t crc32(std::string_view data) { return libdeflate_crc32(0, data.data(), data.size()); }

}  // namespace serac
