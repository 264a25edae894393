#pragma once

#include "datafile/parquet_read/byte_reader.h"

// Input lies in padded buffers, and output needs room for kUnpackSlack values more than are asked
// for.

namespace serac::parquet_read {

inline constexpr size_t kUnpackSlack = 8;

/// Unpacks values of up to 32 bits, from the one at index `first`.
void unpack_bits(const char* packed, int width, size_t first, size_t count, uint32_t* out);

uint32_t highest_of(const uint32_t* values, size_t count);

/// Decodes the mix of repeated and bit-packed runs in which levels and dictionary indices come.
class RunDecoder {
 public:
  RunDecoder() = default;
  RunDecoder(std::string_view bytes, int width);

  void read(size_t count, uint32_t* out);
  /// Throws if a value is above `highest`, which is below 256. Needs no slack.
  void read_bytes(size_t count, uint32_t highest, uint8_t* out);
  void skip(size_t count);

  /// The values that can be had, up to `limit`.
  size_t count_up_to(size_t limit) const;
  /// Whether the next `count` values are all repeats of `value`.
  bool repeats(uint32_t value, size_t count) const;

 private:
  /// Takes up to `count` values from a run, and returns how many.
  size_t take(size_t count);

  ByteReader in_;
  int width_ = 0;
  /// Null in a run of repeats.
  const char* packed_ = nullptr;
  uint32_t repeated_ = 0;
  size_t run_size_ = 0;
  size_t run_used_ = 0;
};

}  // namespace serac::parquet_read
