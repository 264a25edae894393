#include "datafile/parquet_read/bit_packing.h"

#include <algorithm>
#include <array>

#include "datafile/compact_arrays.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace serac::parquet_read {
namespace {

void unpack_one_by_one(const char* packed, int width, size_t first, size_t count, uint32_t* out) {
  const uint64_t mask = (uint64_t{1} << width) - 1;
  for (size_t i = 0, bit = first * width; i < count; ++i, bit += width) {
    out[i] = (load_little_endian<uint64_t>(packed + bit / 8) >> (bit % 8)) & mask;
  }
}

#ifdef __x86_64__
/// A wider value can straddle five bytes.
constexpr int kMaxVectorWidth = 25;

/// Where each of eight values lies: its four bytes, within the half of the vector that loads them,
/// and its first bit.
struct Layout {
  std::array<uint8_t, 32> bytes;
  std::array<uint32_t, 8> shifts;
};

constexpr auto kLayouts = [] {
  std::array<Layout, kMaxVectorWidth + 1> layouts{};
  for (int width = 0; width <= kMaxVectorWidth; ++width) {
    for (int i = 0; i < 8; ++i) {
      const int first_byte = i * width / 8 - (i < 4 ? 0 : width / 2);
      for (int byte = 0; byte < 4; ++byte) layouts[width].bytes[i * 4 + byte] = first_byte + byte;
      layouts[width].shifts[i] = i * width % 8;
    }
  }
  return layouts;
}();

__attribute__((target("avx2"))) void unpack_eights(const char* packed, int width, size_t count,
                                                   uint32_t* out) {
  const Layout& layout = kLayouts[width];
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(layout.bytes.data()));
  const __m256i shifts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(layout.shifts.data()));
  const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  for (size_t i = 0; i < count; i += 8, packed += width) {
    const __m256i halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(packed + width / 2),
                                               reinterpret_cast<const __m128i*>(packed));
    const __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, bytes), shifts);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_and_si256(values, mask));
  }
}
#endif

SERAC_WIDE_LOOP uint32_t highest_in(const uint32_t* values, size_t count) {
  uint32_t highest = 0;
  for (size_t i = 0; i < count; ++i) highest = std::max(highest, values[i]);
  return highest;
}

SERAC_WIDE_LOOP void narrow(const uint32_t* values, size_t count, uint8_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = values[i];
}

}  // namespace

void unpack_bits(const char* packed, int width, size_t first, size_t count, uint32_t* out) {
#ifdef __x86_64__
  if (width <= kMaxVectorWidth && __builtin_cpu_supports("avx2")) {
    const size_t head = std::min(count, -first % 8);
    unpack_one_by_one(packed, width, first, head, out);
    return unpack_eights(packed + (first + head) / 8 * width, width, count - head, out + head);
  }
#endif
  unpack_one_by_one(packed, width, first, count, out);
}

uint32_t highest_of(const uint32_t* values, size_t count) { return highest_in(values, count); }

RunDecoder::RunDecoder(std::string_view bytes, int width) : in_(bytes), width_(width) {
  if (width > 32) corrupt("a page has values of more than 32 bits where 32 is the most");
}

size_t RunDecoder::take(size_t count) {
  if (run_used_ == run_size_) {
    const auto header = static_cast<uint32_t>(in_.varint());
    run_used_ = 0;
    run_size_ = header >> 1;
    if ((header & 1) != 0) {
      // Writers may leave out the padding of the last run.
      const size_t wanted = run_size_ * width_;
      const std::string_view bytes = in_.take(std::min(wanted, in_.rest().size()));
      packed_ = bytes.data();
      run_size_ = bytes.size() == wanted ? run_size_ * 8 : bytes.size() * 8 / width_;
    } else {
      const std::string_view bytes = in_.take((width_ + 7) / 8);
      packed_ = nullptr;
      repeated_ =
          load_little_endian<uint32_t>(bytes.data()) & ((uint64_t{1} << bytes.size() * 8) - 1);
    }
  }
  const size_t taken = std::min(count, run_size_ - run_used_);
  run_used_ += taken;
  return taken;
}

void RunDecoder::read(size_t count, uint32_t* out) {
  while (count > 0) {
    const size_t taken = take(count);
    if (packed_ != nullptr) {
      unpack_bits(packed_, width_, run_used_ - taken, taken, out);
    } else {
      std::fill_n(out, taken, repeated_);
    }
    out += taken;
    count -= taken;
  }
}

void RunDecoder::read_bytes(size_t count, uint32_t highest, uint8_t* out) {
  constexpr size_t kBlock = 2048;
  std::array<uint32_t, kBlock + kUnpackSlack> block;
  for (size_t done = 0; done < count; done += kBlock) {
    const size_t size = std::min(kBlock, count - done);
    read(size, block.data());
    if (highest_in(block.data(), size) > highest)
      corrupt("a page has a level that is out of range");
    narrow(block.data(), size, out + done);
  }
}

void RunDecoder::skip(size_t count) {
  while (count > 0) count -= take(count);
}

size_t RunDecoder::count_up_to(size_t limit) const {
  RunDecoder ahead = *this;
  size_t count = 0;
  while (count < limit && (ahead.run_used_ < ahead.run_size_ || !ahead.in_.rest().empty())) {
    count += ahead.take(limit - count);
  }
  return count;
}

bool RunDecoder::repeats(uint32_t value, size_t count) const {
  RunDecoder ahead = *this;
  while (count > 0) {
    count -= ahead.take(count);
    if (ahead.packed_ != nullptr || ahead.repeated_ != value) return false;
  }
  return true;
}

}  // namespace serac::parquet_read
