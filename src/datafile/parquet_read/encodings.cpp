#include "datafile/parquet_read/encodings.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "datafile/parquet_read/bit_packing.h"

namespace serac::parquet_read {
namespace {

SharedBytes allocate_page(size_t size) {
  if (size > kMaxPageBytes) corrupt("a page decodes to more than 2 GiB");
  BufferPtr buffer = allocate_padded(size);
  const std::string_view bytes(bytes_of(buffer), size);
  return {std::move(buffer), bytes};
}

/// Adds `count` packed deltas in turn to `last`. Overflow wraps, as the format demands.
template <typename Integer>
Integer add_deltas(std::string_view bytes, int width, size_t count, Integer least, Integer last,
                   Integer* out) {
  const char* packed = bytes.data();
  if (width > 32) {
    for (size_t i = 0, bit = 0; i < count; ++i, bit += width) {
      const auto window = load_little_endian<Int128>(packed + bit / 8) >> (bit % 8);
      out[i] = last += least + (static_cast<uint64_t>(window) & (~uint64_t{0} >> (64 - width)));
    }
    return last;
  }
  constexpr size_t kBlock = 256;
  std::array<uint32_t, kBlock + kUnpackSlack> deltas;
  for (size_t done = 0; done < count; done += kBlock) {
    const size_t size = std::min(kBlock, count - done);
    unpack_bits(packed, width, done, size, deltas.data());
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i) out[done + i] = last += least + deltas[i];
  }
  return last;
}

template <typename Integer>
SharedBytes decode_deltas(ByteReader& in, size_t limit) {
  const uint64_t block_size = in.varint();
  const uint64_t miniblocks = in.varint();
  const uint64_t count = in.varint();
  auto last = static_cast<Integer>(in.zigzag());
  if (miniblocks == 0 || block_size > kMaxPageBytes || block_size < miniblocks ||
      block_size / miniblocks % 8 != 0 || count > limit) {
    corrupt("a delta-encoded page has a malformed header");
  }
  const size_t miniblock_size = block_size / miniblocks;
  SharedBytes plain = allocate_page(count * sizeof(Integer));
  auto* out = reinterpret_cast<Integer*>(bytes_of(plain.owner));
  out[0] = last;
  for (size_t done = 1; done < count;) {
    const auto least = static_cast<Integer>(in.zigzag());
    for (const char width_byte : in.take(miniblocks)) {
      if (done == count) break;
      const size_t width = static_cast<uint8_t>(width_byte);
      if (width > 64) corrupt("a delta-encoded page has deltas of more than 64 bits");
      const size_t size = std::min<size_t>(miniblock_size, count - done);
      // Writers may leave out the padding of the last miniblock.
      const size_t padded = std::min(miniblock_size * width / 8, in.rest().size());
      const std::string_view packed = in.take(std::max(padded, (size * width + 7) / 8));
      last = add_deltas(packed, width, size, least, last, out + done);
      done += size;
    }
  }
  return plain;
}

std::span<const uint32_t> as_lengths(const SharedBytes& plain) {
  return {reinterpret_cast<const uint32_t*>(plain.bytes.data()), plain.bytes.size() / 4};
}

/// Each value is a prefix of the one before it, if there are prefixes, and then a suffix.
SharedBytes join_affixes(std::span<const uint32_t> prefixes, ByteReader& in, size_t limit,
                         size_t width) {
  const SharedBytes suffix_lengths = decode_deltas<uint32_t>(in, limit);
  const std::span<const uint32_t> suffixes = as_lengths(suffix_lengths);
  if (!prefixes.empty() && prefixes.size() != suffixes.size()) {
    corrupt("a delta-encoded page has unequal numbers of prefixes and suffixes");
  }
  size_t total = width == 0 ? 4 * suffixes.size() : 0;
  // Checked first, so that lengths that lie cost no memory.
  for (size_t i = 0, size = 0, left = in.rest().size(); i < suffixes.size(); ++i) {
    const size_t prefix = prefixes.empty() ? 0 : prefixes[i];
    if (prefix > size || suffixes[i] > left || (width != 0 && prefix + suffixes[i] != width)) {
      corrupt("a delta-encoded page has a value of impossible length");
    }
    left -= suffixes[i];
    size = prefix + suffixes[i];
    total += size;
  }
  SharedBytes plain = allocate_page(total);
  char* out = bytes_of(plain.owner);
  std::string_view previous;
  // One short move of fixed size, which the padding allows, beats a call.
  const auto copy = [](char* to, const char* from, size_t size) {
    size <= 32 ? std::memmove(to, from, 32) : std::memmove(to, from, size);
  };
  for (size_t i = 0; i < suffixes.size(); ++i) {
    const uint32_t prefix = prefixes.empty() ? 0 : prefixes[i];
    const uint32_t size = prefix + suffixes[i];
    if (width == 0) out = std::copy_n(reinterpret_cast<const char*>(&size), 4, out);
    if (prefix > 0) copy(out, previous.data(), prefix);
    copy(out + prefix, in.take(suffixes[i]).data(), suffixes[i]);
    previous = {out, size};
    out += size;
  }
  return plain;
}

template <size_t Width>
SERAC_WIDE_LOOP void interleave(std::string_view streams, char* __restrict out) {
  const size_t count = streams.size() / Width;
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < Width; ++byte) out[i * Width + byte] = streams[byte * count + i];
  }
}

SharedBytes join_streams(std::string_view streams, size_t width) {
  if (streams.size() % width != 0) corrupt("a page has byte streams of unequal length");
  const size_t count = streams.size() / width;
  SharedBytes plain = allocate_page(streams.size());
  char* out = bytes_of(plain.owner);
  if (width == 4) {
    interleave<4>(streams, out);
  } else if (width == 8) {
    interleave<8>(streams, out);
  } else {
    for (size_t i = 0; i < count; ++i) {
      for (size_t byte = 0; byte < width; ++byte) *out++ = streams[byte * count + i];
    }
  }
  return plain;
}

SharedBytes decode_booleans(Encoding encoding, std::string_view bytes, size_t limit) {
  if (encoding == Encoding::Plain) {
    SharedBytes plain = allocate_page(std::min(limit, bytes.size() * 8));
    unpack_flags(reinterpret_cast<const uint8_t*>(bytes.data()), plain.bytes.size(),
                 reinterpret_cast<uint8_t*>(bytes_of(plain.owner)));
    return plain;
  }
  RunDecoder runs(ByteReader(bytes).sized(), 1);
  SharedBytes plain = allocate_page(runs.count_up_to(limit));
  runs.read_bytes(plain.bytes.size(), 1, reinterpret_cast<uint8_t*>(bytes_of(plain.owner)));
  return plain;
}

}  // namespace

size_t plain_width(const StoredField& field) {
  switch (field.physical) {
    case Physical::Boolean: return 1;
    case Physical::Int32:
    case Physical::Float: return 4;
    case Physical::Int64:
    case Physical::Double: return 8;
    case Physical::Int96: return 12;
    case Physical::Fixed: return field.length;
    default: return 0;
  }
}

SharedBytes decode_to_plain(Encoding encoding, const StoredField& field, SharedBytes values,
                            size_t limit) {
  if (values.bytes.empty()) return values;
  const Physical physical = field.physical;
  const size_t width = plain_width(field);
  ByteReader in(values.bytes);
  if (physical == Physical::Boolean) {
    if (encoding == Encoding::Plain || encoding == Encoding::Runs) {
      return decode_booleans(encoding, values.bytes, limit);
    }
  } else if (encoding == Encoding::Plain) {
    return values;
  } else if (encoding == Encoding::DeltaIntegers && physical == Physical::Int32) {
    return decode_deltas<uint32_t>(in, limit);
  } else if (encoding == Encoding::DeltaIntegers && physical == Physical::Int64) {
    return decode_deltas<uint64_t>(in, limit);
  } else if (encoding == Encoding::DeltaLengths && physical == Physical::Bytes) {
    return join_affixes({}, in, limit, width);
  } else if (encoding == Encoding::DeltaBytes && physical >= Physical::Bytes) {
    const SharedBytes prefixes = decode_deltas<uint32_t>(in, limit);
    return join_affixes(as_lengths(prefixes), in, limit, width);
  } else if (encoding == Encoding::ByteStreamSplit && width != 0) {
    return join_streams(values.bytes, width);
  }
  fail(ErrorKind::Corrupt, "column '{}' has a page in the unknown encoding {}", field.name,
       std::to_underlying(encoding));
}

}  // namespace serac::parquet_read
